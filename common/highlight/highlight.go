// Package highlight shows where a query matched in a record's stored text.
package highlight

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"bole/common/fold"
	"bole/common/query"
	"bole/common/schema"
)

// Piece is a stretch of stored text.
type Piece struct {
	Text  string `json:"text"`
	Match bool   `json:"match,omitempty"`
}

// Fragment is a tag or a passage of a text, in pieces.
type Fragment []Piece

// value is a tag or a whole text.
type value struct {
	field          *schema.Field
	stored, folded string
	// origin has the stored characters behind each folded byte.
	origin []fold.Span
}

func newValue(field *schema.Field, stored string) value {
	folded, origin := fold.Mapped(stored)
	if field.Type == schema.Text && strings.ContainsFunc(folded, unicode.IsSpace) {
		// This is query.Squeeze, with the origins kept in step.
		squeezed, kept := make([]byte, 0, len(folded)), origin[:0]
		for at, r := range folded {
			if !unicode.IsSpace(r) {
				squeezed = utf8.AppendRune(squeezed, r)
			} else if !bytes.HasSuffix(squeezed, []byte(" ")) {
				squeezed = append(squeezed, ' ')
			}
			kept = append(kept, origin[at:][:len(squeezed)-len(kept)]...)
		}
		folded, origin = string(squeezed), kept
	}
	return value{field, stored, folded, origin}
}

// mark is where a word of the query stands in the stored text of one value.
type mark struct {
	fold.Span
	value int
	word  string
}

// Record returns the tags and passages that make the record match a typed query, by field.
func Record(collection *schema.Collection, record schema.Record, q *query.Query) map[string][]Fragment {
	var values []value
	for i := range collection.Fields {
		switch field := &collection.Fields[i]; field.Type {
		case schema.Tags:
			for _, tag := range field.Split(record.Values[i]) {
				values = append(values, newValue(field, tag))
			}
		case schema.Text:
			values = append(values, newValue(field, record.Values[i]))
		}
	}
	marks, _ := find(values, &q.Match)
	// The bonuses hold the whole terms, which adds the dot of node.js to its words.
	for i := range q.Bonuses {
		more, _ := find(values, &q.Bonuses[i].When)
		marks = append(marks, more...)
	}
	slices.SortFunc(marks, func(a, b mark) int { return cmp.Or(a.Start-b.Start, a.End-b.End, strings.Compare(a.word, b.word)) })
	byValue := make([][]mark, len(values))
	for _, m := range marks {
		byValue[m.value] = append(byValue[m.value], m)
	}
	fragments := map[string][]Fragment{}
	for i, v := range values {
		switch marks := slices.Compact(byValue[i]); {
		case marks == nil:
		case v.field.Type == schema.Text:
			fragments[v.field.Name] = passages(v.stored, marks)
		default:
			fragments[v.field.Name] = append(fragments[v.field.Name], cut(v.stored, marks, fold.Span{End: len(v.stored)}))
		}
	}
	return fragments
}

// find reports whether the values match node, and where. An alternative that fails
// leaves no marks, even if some of its words are there.
func find(values []value, node *query.Node) (marks []mark, matches bool) {
	switch node.Op {
	case query.OpNot:
		_, matches = find(values, &node.Args[0])
		return nil, !matches
	case query.OpAnd, query.OpOr:
		for i := range node.Args {
			more, ok := find(values, &node.Args[i])
			if !ok && node.Op == query.OpAnd {
				return nil, false
			}
			marks, matches = append(marks, more...), matches || ok
		}
		return marks, matches || node.Op == query.OpAnd
	case query.OpContains, query.OpPrefix:
		for i, v := range values {
			word := node.Text
			if v.field.Type == schema.Text {
				word = query.Squeeze(word)
			}
			for at := 0; ; at++ {
				if at = query.Find(v.folded, word, node.Op == query.OpPrefix, at); at < 0 {
					break
				}
				marks = append(marks, mark{fold.Span{Start: v.origin[at].Start, End: v.origin[at+len(word)-1].End}, i, word})
			}
		}
	}
	return marks, marks != nil
}

// cut returns a stretch of text in pieces. It joins marks, which are in order, that overlap or touch.
func cut(text string, marks []mark, stretch fold.Span) Fragment {
	var pieces Fragment
	done := stretch.Start
	for i := 0; i < len(marks); {
		start, end := marks[i].Start, marks[i].End
		for ; i < len(marks) && marks[i].Start <= end; i++ {
			end = max(end, marks[i].End)
		}
		if start, end = max(start, done), min(end, stretch.End); start >= end {
			continue
		}
		if start > done {
			pieces = append(pieces, Piece{Text: text[done:start]})
		}
		pieces, done = append(pieces, Piece{text[start:end], true}), end
	}
	if done < stretch.End {
		pieces = append(pieces, Piece{Text: text[done:stretch.End]})
	}
	return pieces
}
