package guess

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"bole/common/schema"
	"bole/doc2db/internal/cell"
)

// typeTrial counts how many of a column's values parse as one type.
type typeTrial struct {
	field  *schema.Field
	column *cell.Column

	passed, failed int
	// first is the error of the first value that failed.
	first error
	// waiting counts the first ambiguous cells, which settle tries when all others have been seen.
	waiting map[cell.Value]int
}

func newTypeTrial(heading string, kind schema.Type) typeTrial {
	field := &schema.Field{Name: "the value", Headers: []string{heading}, Type: kind, Zone: schema.Zone{Location: time.UTC}}
	return typeTrial{field: field, column: cell.NewColumn(field), waiting: map[cell.Value]int{}}
}

// ruledOut reports whether so many values failed that parsing more, which allocates an error for each, is pointless.
func (t *typeTrial) ruledOut() bool { return t.failed > 100+t.passed }

func (t *typeTrial) count(cells int, err error) {
	if err != nil {
		t.failed, t.first = t.failed+cells, cmp.Or(t.first, err)
	} else {
		t.passed += cells
	}
}

func (t *typeTrial) try(text string) {
	if !t.ruledOut() {
		_, err := t.field.Parse(text)
		t.count(1, err)
	}
}

func (t *typeTrial) tryCell(value cell.Value) {
	switch {
	case t.ruledOut():
	case !t.column.Observe(value):
		_, err := t.column.Parse(value)
		t.count(1, err)
	case len(t.waiting) < maxSampleValues:
		t.waiting[value]++
	}
}

func (t *typeTrial) settle() {
	for _, value := range slices.SortedFunc(maps.Keys(t.waiting), func(a, b cell.Value) int { return cmp.Compare(a.Text, b.Text) }) {
		_, err := t.column.Parse(value)
		t.count(t.waiting[value], err)
	}
	clear(t.waiting)
}
