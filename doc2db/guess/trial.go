package guess

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"bole/common/schema"
	"bole/doc2db/internal/cell"
)

// trial is how a column's values fared as one type.
type trial struct {
	field  *schema.Field
	column *cell.Column

	passed, failed int
	// first is why the first that failed did.
	first error
	// waiting counts the first ambiguous cells, which settle tries when all others have been seen.
	waiting map[cell.Value]int
}

func newTrial(heading string, kind schema.Type) trial {
	field := &schema.Field{Name: "the value", Headers: []string{heading}, Type: kind, Zone: schema.Zone{Location: time.UTC}}
	return trial{field: field, column: cell.NewColumn(field), waiting: map[cell.Value]int{}}
}

// hopeless says that the column is plainly of another type. Errors are costly to make.
func (t *trial) hopeless() bool { return t.failed > 100+t.passed }

func (t *trial) count(cells int, err error) {
	if err != nil {
		t.failed, t.first = t.failed+cells, cmp.Or(t.first, err)
	} else {
		t.passed += cells
	}
}

func (t *trial) try(text string) {
	if !t.hopeless() {
		_, err := t.field.Parse(text)
		t.count(1, err)
	}
}

func (t *trial) tryCell(value cell.Value) {
	switch {
	case t.hopeless():
	case !t.column.Observe(value):
		_, err := t.column.Parse(value)
		t.count(1, err)
	case len(t.waiting) < keptValues:
		t.waiting[value]++
	}
}

func (t *trial) settle() {
	for _, value := range slices.SortedFunc(maps.Keys(t.waiting), func(a, b cell.Value) int { return cmp.Compare(a.Text, b.Text) }) {
		_, err := t.column.Parse(value)
		t.count(t.waiting[value], err)
	}
	clear(t.waiting)
}
