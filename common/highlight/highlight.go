// Package highlight shows where a query matched in a record's stored text.
package highlight

import (
	"slices"

	"bole/common/fold"
	"bole/common/query"
	"bole/common/schema"
)

// Piece is a stretch of stored text.
type Piece struct {
	Text  string `json:"text"`
	Match bool   `json:"match,omitempty"`
}

// Fragment is a tag, in pieces.
type Fragment []Piece

type tag struct {
	field          string
	stored, folded string
	// origin has the stored characters behind each folded byte.
	origin []fold.Span
}

// mark is some folded bytes of one tag.
type mark struct{ tag, start, end int }

// Record returns the tags that make the record match a typed query, by field.
func Record(collection *schema.Collection, record schema.Record, q *query.Query) map[string][]Fragment {
	var tags []tag
	for i := range collection.Fields {
		if field := &collection.Fields[i]; field.Type == schema.Tags {
			for _, stored := range field.Split(record.Values[i]) {
				folded, origin := fold.Mapped(stored)
				tags = append(tags, tag{field.Name, stored, folded, origin})
			}
		}
	}
	marks, _ := find(tags, &q.Match)
	// The bonuses hold the whole terms, which adds the dot of node.js to its words.
	for i := range q.Bonuses {
		more, _ := find(tags, &q.Bonuses[i].When)
		marks = append(marks, more...)
	}
	spans := make([][]fold.Span, len(tags))
	for _, m := range marks {
		origin := tags[m.tag].origin
		spans[m.tag] = append(spans[m.tag], fold.Span{Start: origin[m.start].Start, End: origin[m.end-1].End})
	}
	fragments := map[string][]Fragment{}
	for i, t := range tags {
		if spans[i] != nil {
			fragments[t.field] = append(fragments[t.field], cut(t.stored, spans[i]))
		}
	}
	return fragments
}

// find reports whether the tags match node, and where. An alternative that fails
// leaves no marks, even if some of its words are there.
func find(tags []tag, node *query.Node) (marks []mark, matches bool) {
	switch node.Op {
	case query.OpNot:
		_, matches = find(tags, &node.Args[0])
		return nil, !matches
	case query.OpAnd, query.OpOr:
		for i := range node.Args {
			more, ok := find(tags, &node.Args[i])
			if !ok && node.Op == query.OpAnd {
				return nil, false
			}
			marks, matches = append(marks, more...), matches || ok
		}
		return marks, matches || node.Op == query.OpAnd
	case query.OpContains, query.OpPrefix:
		for i, t := range tags {
			for at := 0; ; at++ {
				if at = query.Find(t.folded, node.Text, node.Op == query.OpPrefix, at); at < 0 {
					break
				}
				marks = append(marks, mark{i, at, at + len(node.Text)})
			}
		}
	}
	return marks, marks != nil
}

// cut joins spans that overlap or touch, and returns all of text.
func cut(text string, spans []fold.Span) Fragment {
	slices.SortFunc(spans, func(a, b fold.Span) int { return a.Start - b.Start })
	var pieces Fragment
	done := 0
	for i := 0; i < len(spans); {
		start, end := spans[i].Start, spans[i].End
		for ; i < len(spans) && spans[i].Start <= end; i++ {
			end = max(end, spans[i].End)
		}
		if start > done {
			pieces = append(pieces, Piece{Text: text[done:start]})
		}
		pieces, done = append(pieces, Piece{text[start:end], true}), end
	}
	if done < len(text) {
		pieces = append(pieces, Piece{Text: text[done:]})
	}
	return pieces
}
