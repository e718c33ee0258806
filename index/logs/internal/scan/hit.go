package scan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"bole/common/fold"
	"bole/common/logsearch"
	"bole/index/logs/internal/entry"
	"bole/index/logs/internal/match"
	"bole/index/logs/internal/store"
)

const (
	// maxShown is the longest text of a hit. A longer one is cut, with lead bytes before its first match.
	maxShown, lead = 16 << 10, 2 << 10
	// maxMarks bounds those of each term in one text.
	maxMarks = 200
)

// Hit is a match with a text of its own.
type Hit struct {
	store.Entry
	// fields is set if Text was cut, and has those of the whole entry.
	fields map[string]json.RawMessage
}

// Shortened returns an entry as a hit, which is cut if it is long.
func (c *Condition) Shortened(e store.Entry) Hit {
	text := Trimmed(e.Text)
	if len(text) <= maxShown {
		e.Text = bytes.Clone(e.Text)
		return Hit{Entry: e}
	}
	start := 0
	if spans := c.spans(text, 1); len(spans) > 0 {
		start = min(max(spans[0].Start-lead, 0), len(text)-maxShown)
	}
	end := start + maxShown
	for i := 1; i < utf8.UTFMax && !utf8.RuneStart(text[start]); i++ {
		start++
	}
	for i := 1; i < utf8.UTFMax && end < len(text) && !utf8.RuneStart(text[end]); i++ {
		end--
	}
	// The shortest fields stay, as far as they fit in as much again.
	fields, room := c.fields(valid(text)), maxShown
	for _, name := range slices.SortedFunc(maps.Keys(fields), func(a, b string) int { return cmp.Or(len(fields[a])-len(fields[b]), strings.Compare(a, b)) }) {
		room -= len(name) + len(fields[name])
		if room < 0 {
			delete(fields, name)
		}
	}
	e.Text = bytes.Clone(text[start:end])
	return Hit{e, fields}
}

func valid(text []byte) string { return strings.ToValidUTF8(string(text), "\ufffd") }

func (c *Condition) fields(text string) map[string]json.RawMessage {
	fields := entry.Fields{Pattern: c.Pattern}
	fields.Read(text)
	return fields.JSON()
}

func (c *Condition) spans(text []byte, most int) (spans []fold.Span) {
	if !c.Query.All() {
		spans = c.Query.Spans(text, most)
	}
	if c.Regex != nil {
		for _, found := range c.Regex.FindAllIndex(text, most) {
			spans = append(spans, fold.Span{Start: found[0], End: found[1]})
		}
	}
	return match.Merged(spans)
}

// Show returns a hit of a day as a reply has it.
func (c *Condition) Show(hit Hit, day string, zone *time.Location, highlight bool) logsearch.Entry {
	shown := logsearch.Entry{
		ID: fmt.Sprintf("%s.%x.%x", day, hit.Origin, hit.Offset), Time: time.Unix(0, hit.Time).In(zone).Format(time.RFC3339Nano),
		Source: hit.From.Source, Text: valid(Trimmed(hit.Text)), Truncated: hit.fields != nil, Fields: hit.fields,
	}
	if !shown.Truncated {
		shown.Fields = c.fields(shown.Text)
	}
	if !highlight {
		return shown
	}
	var pieces []logsearch.Piece
	at := 0
	add := func(end int, match bool) {
		if end > at {
			pieces, at = append(pieces, logsearch.Piece{Text: shown.Text[at:end], Match: match}), end
		}
	}
	for _, span := range c.spans([]byte(shown.Text), maxMarks) {
		add(span.Start, false)
		add(span.End, true)
	}
	if at > 0 {
		add(len(shown.Text), false)
		shown.Highlights = map[string][][]logsearch.Piece{"text": {pieces}}
	}
	return shown
}

// ParseID returns what the id of a shown entry says.
func ParseID(id string) (day string, origin uint64, offset int64, ok bool) {
	parts := strings.Split(id, ".")
	if len(parts) != 3 {
		return "", 0, 0, false
	}
	origin, badOrigin := strconv.ParseUint(parts[1], 16, 64)
	offset, badOffset := strconv.ParseInt(parts[2], 16, 64)
	return parts[0], origin, offset, store.IsDay(parts[0]) && badOrigin == nil && badOffset == nil
}
