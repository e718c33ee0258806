// Package highlight shows where a query matched in a record's stored text.
package highlight

import (
	"bytes"
	"context"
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
	// bounds has, for each offset in folded, whether it lies inside a Latin word.
	bounds []bound
}

type bound uint8

const (
	outsideWord bound = iota
	insideWord
	beforeVersion
)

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
	bounds := make([]bound, len(folded)+1)
	for run := range query.Runs(folded) {
		if run.Chinese {
			continue
		}
		for at := run.Start + 1; at < run.End; at++ {
			bounds[at] = insideWord
		}
		if run.Stem < run.End {
			bounds[run.Stem] = beforeVersion
		}
	}
	return value{field, stored, folded, origin, bounds}
}

// matchKind is a bit set of how a word occurs in a record, by the rules of query.Find.
type matchKind uint8

const (
	wordInTag matchKind = 1 << iota
	prefixInTag
	wordInText
	prefixInText
)

// kinds returns how the folded bytes from start to end occur in the value.
func (v *value) kinds(start, end int) matchKind {
	word, prefix := wordInTag, prefixInTag
	if v.field.Type == schema.Text {
		word, prefix = wordInText, prefixInText
	}
	switch {
	case v.bounds[start] != outsideWord:
		return 0
	case v.bounds[end] == insideWord:
		return prefix
	}
	return word | prefix
}

// mark is where a word of the query stands in the stored text of one value.
type mark struct {
	fold.Span
	// word is an index of the Highlighter's words.
	word int32
}

// Highlighter marks the matches of one query, in time and memory that are linear in the text.
type Highlighter struct {
	whole bool
	// conditions has the query's Match and its bonuses. Those hold the whole terms, which
	// adds the dot of node.js to its words.
	conditions []condition
	words      []string
	automaton  *automaton
}

// condition is a query.Node whose words have been numbered.
type condition struct {
	op   query.Op
	args []condition
	// needs has what a test looks for in tags, and in texts. Either will do.
	needs []need
}

type need struct {
	word int32
	kind matchKind
}

// New takes a typed query. With whole a text is one fragment, and not its best passages.
func New(q *query.Query, whole bool) *Highlighter {
	h, numbers := &Highlighter{whole: whole}, map[string]int32{}
	h.conditions = append(h.conditions, h.compile(&q.Match, numbers))
	for i := range q.Bonuses {
		h.conditions = append(h.conditions, h.compile(&q.Bonuses[i].When, numbers))
	}
	h.automaton = newAutomaton(h.words)
	return h
}

func (h *Highlighter) compile(node *query.Node, numbers map[string]int32) condition {
	number := func(word string) int32 {
		if _, known := numbers[word]; !known {
			numbers[word], h.words = int32(len(h.words)), append(h.words, word)
		}
		return numbers[word]
	}
	c := condition{op: node.Op}
	switch node.Op {
	case query.OpContains:
		c.needs = []need{{number(node.Text), wordInTag}, {number(query.Squeeze(node.Text)), wordInText}}
	case query.OpPrefix:
		c.needs = []need{{number(node.Text), prefixInTag}, {number(query.Squeeze(node.Text)), prefixInText}}
	}
	for i := range node.Args {
		c.args = append(c.args, h.compile(&node.Args[i], numbers))
	}
	return c
}

// meet reports whether a record with the words in found meets the condition, and appends
// the needs by which. An alternative that fails adds none, even if some of its words are there.
func (c *condition) meet(found []matchKind, met []need) (_ []need, meets bool) {
	before := len(met)
	for _, n := range c.needs {
		if found[n.word]&n.kind != 0 {
			met, meets = append(met, n), true
		}
	}
	for i := range c.args {
		var ok bool
		met, ok = c.args[i].meet(found, met)
		if c.op == query.OpNot {
			return met[:before], !ok
		}
		if !ok && c.op == query.OpAnd {
			return met[:before], false
		}
		meets = meets || ok
	}
	return met, meets || c.op == query.OpAnd
}

// Record returns the tags and passages that make a record match, by field. stored has
// the value of each of the collection's Fields.
func (h *Highlighter) Record(ctx context.Context, collection *schema.Collection, stored []string) (map[string][]Fragment, error) {
	fragments := map[string][]Fragment{}
	if len(h.words) == 0 {
		return fragments, nil
	}
	var values []value
	for i := range collection.Fields {
		switch field := &collection.Fields[i]; field.Type {
		case schema.Tags:
			for _, tag := range field.Split(stored[i]) {
				values = append(values, newValue(field, tag))
			}
		case schema.Text:
			values = append(values, newValue(field, stored[i]))
		}
	}
	wanted, err := h.wanted(ctx, values)
	if err != nil {
		return nil, err
	}
	for i := range values {
		v := &values[i]
		marks, err := h.marks(ctx, v, wanted)
		switch {
		case err != nil:
			return nil, err
		case marks == nil:
		case v.field.Type == schema.Text && !h.whole:
			fragments[v.field.Name] = passages(v.stored, marks, h.words)
		default:
			fragments[v.field.Name] = append(fragments[v.field.Name], cut(v.stored, marks, fold.Span{End: len(v.stored)}))
		}
	}
	return fragments, nil
}

// wanted returns, for each word, the kinds of occurrence by which it makes the values match.
func (h *Highlighter) wanted(ctx context.Context, values []value) ([]matchKind, error) {
	found := make([]matchKind, len(h.words))
	for i := range values {
		err := h.automaton.scan(ctx, values[i].folded, func(word int32, start int) bool {
			found[word] |= values[i].kinds(start, start+len(h.words[word]))
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	var met []need
	for i := range h.conditions {
		met, _ = h.conditions[i].meet(found, met)
	}
	wanted := make([]matchKind, len(h.words))
	for _, n := range met {
		wanted[n.word] |= n.kind
	}
	return wanted, nil
}

// maxNested bounds the marks that start at one offset. The longest covers the others,
// which only help to choose a passage.
const maxNested = 4

// marks returns where the wanted words stand in a value, by their starts.
func (h *Highlighter) marks(ctx context.Context, v *value, wanted []matchKind) (marks []mark, _ error) {
	last, nested := -1, 0
	err := h.automaton.scan(ctx, v.folded, func(word int32, start int) bool {
		if start != last {
			last, nested = start, 0
		}
		if end := start + len(h.words[word]); wanted[word]&v.kinds(start, end) != 0 {
			marks = append(marks, mark{fold.Span{Start: v.origin[start].Start, End: v.origin[end-1].End}, word})
			nested++
		}
		return nested < maxNested
	})
	slices.Reverse(marks)
	return marks, err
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
		start, end = max(start, done), min(end, stretch.End)
		if start >= end {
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
