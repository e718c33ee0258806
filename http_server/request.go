package httpserver

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bytedance/sonic"
	"github.com/cespare/xxhash/v2"

	"bole/common/query"
	"bole/common/search"
)

// selection is the parameters that say which records, in which order, and with
// which fields. Searches and exports share it.
type selection struct {
	q, filterText string
	mode          query.Mode
	// typed is q alone, without the filter.
	typed  query.Query
	filter query.Node
	order  []search.SortKey
	// fields has the indexes of the fields to show. Nil means all.
	fields []int
	// shown is what the shards are asked to send. It lacks Highlight, which follows typed.
	shown       search.Projection
	highlighted bool
}

// readSelection comes after every other read of p, for it reports p's first mistake.
func (s *server) readSelection(ctx context.Context, p *params, target collection) (*selection, error) {
	sel := &selection{q: p.text("q"), filterText: p.text("filter")}
	if p.choice("match", "all", "any") == "any" {
		sel.mode = query.MatchAny
	}
	for _, item := range p.list("sort") {
		name, direction, _ := strings.Cut(strings.ToLower(item), ":")
		if direction != "" && direction != "asc" && direction != "desc" {
			p.refuse("sort has %.40q; write field:asc or field:desc", item)
		}
		sel.order = append(sel.order, search.SortKey{Field: name, Descending: direction == "desc"})
	}
	if _, err := search.NewOrder(target.Collection, sel.order); err != nil {
		p.refuse("sort: %v", err)
	}
	for _, name := range p.list("fields") {
		_, index, err := target.Find(name)
		if err != nil {
			p.refuse("fields: %v", err)
		}
		if !slices.Contains(sel.fields, index) {
			sel.fields, sel.shown.Fields = append(sel.fields, index), append(sel.shown.Fields, name)
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	return sel, s.scheduled(ctx, parseCost(sel.q, sel.filterText), func() (err error) {
		if sel.typed, err = target.queries.Parse(sel.q, sel.mode); err != nil {
			return badRequest("bad_query", "%v", err)
		}
		if sel.filter, err = query.ParseFilter(target.Collection, sel.filterText); err != nil {
			return badRequest("bad_filter", "%v", err)
		}
		return nil
	})
}

// parseCost is about how long it takes to parse a search, and to send its tree to a shard.
// The bound keeps a text that will be refused for its length from waiting behind heavy searches.
func parseCost(q, filter string) time.Duration {
	return min(time.Duration(len(q))*2*time.Microsecond+time.Duration(len(filter))*time.Microsecond/4, 16*time.Millisecond)
}

func (sel *selection) request() search.Request {
	request := search.Request{Query: sel.typed.Where(sel.filter), Order: sel.order}
	if sel.shown.Fields != nil || sel.shown.Crop != nil || sel.highlighted {
		request.Projection = new(sel.shown)
	}
	if sel.highlighted {
		request.Projection.Highlight = &query.Query{Match: sel.typed.Match, Bonuses: sel.typed.Bonuses}
	}
	return request
}

// cursor is a place in one search's order. It names no node and no snapshot, so
// it works everywhere and never expires.
type cursor struct {
	Key    uint64   `json:"k"`
	Score  float32  `json:"s,omitempty"`
	Sort   []string `json:"o,omitempty"`
	Search uint32   `json:"h"`
	// Stats are the first page's, so that a write elsewhere moves no text across the cursor.
	Stats *search.Stats `json:"t,omitempty"`
}

// digest names the search, so that a cursor is not used on another by mistake.
func (sel *selection) digest() uint32 {
	order := "[]"
	if sel.order != nil {
		order = fmt.Sprint(sel.order)
	}
	return uint32(xxhash.Sum64String(sel.q + "\x00" + sel.filterText + "\x00" + strconv.Itoa(int(sel.mode)) + " " + order))
}

func (sel *selection) cursorAfter(hit search.Hit, stats *search.Stats) string {
	text, _ := sonic.Marshal(&cursor{hit.Key, hit.Score, hit.Sort, sel.digest(), stats})
	return base64.RawURLEncoding.EncodeToString(text)
}

func (sel *selection) readCursor(encoded string) (cursor, error) {
	var c cursor
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(text, &c) != nil {
		return c, badRequest("bad_cursor", "the cursor is malformed; pass a reply's next_cursor unchanged")
	}
	if c.Search != sel.digest() || len(c.Sort) != len(sel.order) {
		return c, badRequest("bad_cursor", "the cursor belongs to another search; repeat its q, match, filter and sort, or start without a cursor")
	}
	return c, nil
}
