// Package highlight shows where a query matched in a record's stored text.
package highlight

import (
	"context"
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

// Fragment is a tag or a passage of a text, in pieces.
type Fragment []Piece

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
	numbers    map[string]int32
	automaton  *automaton
	// needs has every test of the conditions once, and needsOf the indexes of each word's.
	needs   []need
	needsOf [][]int32
}

// condition is a query.Node whose tests have been numbered.
type condition struct {
	op   query.Op
	args []condition
	// needs has indexes of the Highlighter's. Any will do.
	needs []int32
}

// need is a test for a word.
type need struct {
	op    query.Op
	field string
	in    query.Kinds
}

// New takes a typed query. With whole a text is one fragment, and not its best passages.
func New(q *query.Query, whole bool) *Highlighter {
	h := &Highlighter{whole: whole, numbers: map[string]int32{}}
	h.conditions = append(h.conditions, h.compile(&q.Match, false))
	for i := range q.Bonuses {
		h.conditions = append(h.conditions, h.compile(&q.Bonuses[i].When, true))
	}
	h.automaton = newAutomaton(h.words)
	return h
}

// number returns the index of a need for a word.
func (h *Highlighter) number(text string, n need) int32 {
	word, known := h.numbers[text]
	if !known {
		word = int32(len(h.words))
		h.numbers[text], h.words, h.needsOf = word, append(h.words, text), append(h.needsOf, nil)
	}
	if at := slices.IndexFunc(h.needsOf[word], func(i int32) bool { return h.needs[i] == n }); at >= 0 {
		return h.needsOf[word][at]
	}
	h.needs, h.needsOf[word] = append(h.needs, n), append(h.needsOf[word], int32(len(h.needs)))
	return int32(len(h.needs) - 1)
}

// compile takes a bonus on tags for one on texts too.
func (h *Highlighter) compile(node *query.Node, bonus bool) condition {
	c := condition{op: node.Op}
	switch {
	case node.Op == query.OpNot:
	case node.Op.LooksForWords():
		n := need{node.Op, node.Field, node.In}
		if bonus && n.in&query.InTags != 0 {
			n.in |= query.InTexts
		}
		c.needs = []int32{h.number(node.Text, n), h.number(query.Squeeze(node.Text), n)}
	default:
		for i := range node.Args {
			c.args = append(c.args, h.compile(&node.Args[i], bonus))
		}
	}
	return c
}

// meet reports whether a record with the needs in found meets the condition, and appends the needs by which. An
// alternative that fails adds none, even if some of its words are there. Exclusions and comparisons are taken as met.
func (c *condition) meet(found []bool, met []int32) (_ []int32, meets bool) {
	before := len(met)
	for _, n := range c.needs {
		if found[n] {
			met, meets = append(met, n), true
		}
	}
	for i := range c.args {
		var ok bool
		met, ok = c.args[i].meet(found, met)
		if !ok && c.op == query.OpAnd {
			return met[:before], false
		}
		meets = meets || ok
	}
	return met, meets || c.op != query.OpOr && c.needs == nil
}

// Record returns the tags, values and passages that make a record match, by field. stored has
// the value of each of the collection's Fields.
func (h *Highlighter) Record(ctx context.Context, collection *schema.Collection, stored []string) (map[string][]Fragment, error) {
	fragments := map[string][]Fragment{}
	if len(h.words) == 0 {
		return fragments, nil
	}
	var values []value
	for i := range collection.Fields {
		field := &collection.Fields[i]
		for member := range field.Members(stored[i]) {
			switch {
			case !field.Searched() || member == "":
			case field.Type == schema.Tags:
				for _, tag := range field.Split(member) {
					values = append(values, newValue(field, tag))
				}
			default:
				values = append(values, newValue(field, field.Readable(member)))
			}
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
			all := append(fragments[v.field.Name], passages(v.stored, marks, h.words)...)
			fragments[v.field.Name] = all[:min(len(all), maxPassages)]
		default:
			fragments[v.field.Name] = append(fragments[v.field.Name], cut(v.stored, marks, fold.Span{End: len(v.stored)}))
		}
	}
	return fragments, nil
}

// scan calls found for each occurrence of a word. At one start it goes from the longest word down, for as long as found returns true.
func (h *Highlighter) scan(ctx context.Context, v *value, found func(occurrence) bool) error {
	spelled := func(text string, start, end int, how spelling) {
		if word, known := h.numbers[text]; known {
			found(occurrence{word, start, end, how})
		}
	}
	for first, second := range query.Neighbours(v.folded) {
		spelled(v.folded[first.Start:first.End]+v.folded[second.Start:second.End], first.Start, second.End, asNeighbours)
		if second.Stem < second.End {
			spelled(v.folded[first.Start:first.End]+v.folded[second.Start:second.Stem], first.Start, second.Stem, asNeighbours)
		}
	}
	for phone := range query.Phones(v.folded) {
		spelled(phone.Number, phone.Start, phone.End, asPhone)
		spelled(phone.LastFour(), phone.End-len(phone.LastFour()), phone.End, asPhone)
	}
	return h.automaton.scan(ctx, v.folded, func(word int32, start int) bool {
		return found(occurrence{word, start, start + len(h.words[word]), asWritten})
	})
}

// wanted returns, for each need, whether it makes the values match.
func (h *Highlighter) wanted(ctx context.Context, values []value) ([]bool, error) {
	found := make([]bool, len(h.needs))
	for i := range values {
		err := h.scan(ctx, &values[i], func(o occurrence) bool {
			for _, n := range h.needsOf[o.word] {
				found[n] = found[n] || values[i].meets(&h.needs[n], o)
			}
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	var met []int32
	for i := range h.conditions {
		met, _ = h.conditions[i].meet(found, met)
	}
	wanted := make([]bool, len(h.needs))
	for _, n := range met {
		wanted[n] = true
	}
	return wanted, nil
}

// maxNested bounds the marks that start at one offset. The longest covers the others,
// which only help to choose a passage.
const maxNested = 4

// marks returns where the wanted words stand in a value, by their starts.
func (h *Highlighter) marks(ctx context.Context, v *value, wanted []bool) (marks []mark, _ error) {
	last, nested, ordered := -1, 0, true
	err := h.scan(ctx, v, func(o occurrence) bool {
		if o.start != last {
			last, nested = o.start, 0
		}
		if slices.ContainsFunc(h.needsOf[o.word], func(n int32) bool { return wanted[n] && v.meets(&h.needs[n], o) }) {
			marks = append(marks, mark{fold.Span{Start: v.origin[o.start].Start, End: v.origin[o.end-1].End}, o.word})
			nested, ordered = nested+1, ordered && o.spelling == asWritten
		}
		return nested < maxNested
	})
	slices.Reverse(marks)
	if !ordered {
		slices.SortStableFunc(marks, func(a, b mark) int { return a.Start - b.Start })
	}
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
