package cluster

import (
	"encoding/base64"
	"encoding/json"

	"github.com/bytedance/sonic"

	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/shardapi"
)

// cursor is a position in one search's order. It names no node and no snapshot, so
// it works everywhere and never expires.
type cursor struct {
	shardapi.Hit
	Fingerprint uint32 `json:"h"`
	// Stats are the first page's, so that a write elsewhere moves no text across the
	// cursor. They leave out hidden texts, whose very number is outside the scope.
	Stats *shardapi.Stats `json:"t,omitempty"`
}

func (f *Fanout) cursorAfter(m *merged, fingerprint uint32) string {
	text, _ := sonic.Marshal(&cursor{m.hits[len(m.hits)-1], fingerprint, m.stats.Resized(-f.hiddenTexts())})
	return base64.RawURLEncoding.EncodeToString(text)
}

// resume makes a selection go on from the request's cursor, if it has one.
func (f *Fanout) resume(selection *shardapi.Selection, wanted *search.Request) error {
	if wanted.Cursor == "" {
		return nil
	}
	var c cursor
	text, err := base64.RawURLEncoding.DecodeString(wanted.Cursor)
	if err != nil || json.Unmarshal(text, &c) != nil {
		return search.ErrMalformedCursor
	}
	if c.Fingerprint != wanted.Fingerprint || len(c.Sort) != len(wanted.Order) {
		return search.ErrForeignCursor
	}
	selection.After = &c.Hit
	// The cursor of a corrected search has the Stats of the correction, which the query as typed may not fit.
	if c.Stats != nil && c.Stats.Fits(f.scope.Visible(f.Collection), &wanted.Query) {
		selection.Stats = c.Stats.Resized(f.hiddenTexts())
	}
	return nil
}

// hiddenTexts counts the text fields that the scope hides.
func (f *Fanout) hiddenTexts() (n int) {
	if f.scope == nil {
		return 0
	}
	for _, index := range f.scope.Hidden {
		if f.Collection.Fields[index].Type == schema.Text {
			n++
		}
	}
	return n
}
