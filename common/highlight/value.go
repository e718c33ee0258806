package highlight

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"bole/common/fold"
	"bole/common/query"
	"bole/common/schema"
)

// value is a tag, an enum's value or a whole text.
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

// spelling is how a word stands in a value.
type spelling uint8

const (
	asWritten spelling = iota
	// asNeighbours is two Latin words for one.
	asNeighbours
	asPhone
)

// occurrence is the folded bytes of a value at which one of the query's words stands.
type occurrence struct {
	word       int32
	start, end int
	spelling   spelling
}

// meets reports whether an occurrence of a need's word is what the need asks for.
func (v *value) meets(n *need, o occurrence) bool {
	whole := o.end-o.start == len(v.folded)
	switch {
	case n.field != "" && n.field != v.field.Name, n.field == "" && !n.in.Has(v.field.Type):
		return false
	case n.op == query.OpPhone || o.spelling == asPhone:
		return n.op == query.OpPhone && o.spelling == asPhone
	case o.spelling == asNeighbours:
		return n.op == query.OpContains
	case n.op == query.OpEqual:
		return whole
	case v.field.Type == schema.Enum && !whole && utf8.RuneCountInString(v.folded[o.start:o.end]) == 1:
		return false
	}
	return v.bounds[o.start] == outsideWord && (n.op == query.OpPrefix || v.bounds[o.end] != insideWord)
}
