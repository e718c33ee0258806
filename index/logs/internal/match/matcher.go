package match

import (
	"bytes"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"bole/common/fold"
	"bole/common/query"
)

// Query is a parsed one, ready for use by several goroutines.
type Query struct {
	tree query.Node
	// marks says that some term has more than words and Chinese, and letters that some has ASCII letters.
	marks, letters bool
}

// Compile takes a tree from Parse.
func Compile(tree query.Node) *Query {
	q := &Query{tree: tree}
	leaves(&tree, false, func(node *query.Node, _ bool) {
		for _, r := range node.Text {
			q.marks, q.letters = q.marks || !inWord(r) && !query.IsChinese(r), q.letters || 'a' <= r && r <= 'z'
		}
	})
	return q
}

// All reports whether the query has no term, and so matches every entry.
func (q *Query) All() bool { return q.tree.Op == query.OpAnd && len(q.tree.Args) == 0 }

// Matcher matches one block of entries after another.
type Matcher struct {
	folder Folder
	text   []byte
	lines  []int
	// ends has where each entry ends in text, once a term has been found.
	ends []int
}

// Match returns the entries of a text that match. steady is what a Folder said of the text, and lines has the number of each entry's lines.
func (m *Matcher) Match(q *Query, text []byte, steady bool, lines []int) *bitset.BitSet {
	m.text, m.lines, m.ends = text, lines, m.ends[:0]
	if q.marks || !steady && !q.All() {
		m.text = m.folder.Fold(text)
	} else if q.letters {
		m.text = m.folder.lower(text)
	}
	return m.eval(&q.tree)
}

func (m *Matcher) eval(node *query.Node) *bitset.BitSet {
	found := bitset.New(uint(len(m.lines)))
	switch node.Op {
	case query.OpNot:
		return m.eval(&node.Args[0]).Complement()
	case query.OpAnd:
		found.SetAll()
		for i := 0; i < len(node.Args) && found.Any(); i++ {
			found.InPlaceIntersection(m.eval(&node.Args[i]))
		}
	case query.OpOr:
		for i := range node.Args {
			found.InPlaceUnion(m.eval(&node.Args[i]))
		}
	default:
		t, entry := termOf(node), 0
		for at := t.find(m.text, 0); at >= 0; at = t.find(m.text, m.ends[entry]) {
			if len(m.ends) == 0 {
				m.ends = Ends(m.ends, m.text, m.lines)
			}
			for m.ends[entry] <= at {
				entry++
			}
			found.Set(uint(entry))
		}
	}
	return found
}

// Ends appends where each entry of a text ends, given the number of its lines.
func Ends(ends []int, text []byte, lines []int) []int {
	at := 0
	for _, count := range lines {
		for range count {
			at += bytes.IndexByte(text[at:], '\n') + 1
		}
		ends = append(ends, at)
	}
	return ends
}

// Spans returns where the terms that are not excluded stand in a text. It takes the first most of each term.
func (q *Query) Spans(text []byte, most int) (spans []fold.Span) {
	folder := Folder{origins: make([]fold.Span, 0, len(text))}
	folded := folder.Fold(text)
	leaves(&q.tree, false, func(node *query.Node, excluded bool) {
		t := termOf(node)
		for at, n := t.find(folded, 0), 0; at >= 0 && n < most && !excluded; at, n = t.find(folded, at+len(t.text)), n+1 {
			spans = append(spans, fold.Span{Start: folder.origins[at].Start, End: folder.origins[at+len(t.text)-1].End})
		}
	})
	return spans
}

// Merged sorts spans, and makes one of those that touch.
func Merged(spans []fold.Span) []fold.Span {
	slices.SortFunc(spans, func(a, b fold.Span) int { return a.Start - b.Start })
	merged := spans[:0]
	for _, span := range spans {
		if last := len(merged) - 1; last >= 0 && span.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, span.End)
		} else if span.Start < span.End {
			merged = append(merged, span)
		}
	}
	return merged
}
