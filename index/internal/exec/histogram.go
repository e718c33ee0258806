package exec

import (
	"context"
	"iter"
	"slices"

	"bole/common/search"
	"bole/index/internal/shardapi"
)

// Histogram is the Collector of the values of a number or a time, in about Bars bars.
type Histogram struct {
	Field, Bars int
	// Counts has one Count for each bar, with the least value in it.
	Counts shardapi.Counts
}

// Collect implements Collector.
func (h *Histogram) Collect(ctx context.Context, m *Matches) error {
	if err := m.beforeCounting(ctx, h.Field); err != nil {
		return err
	}
	h.Counts.AddBars(&m.segment.Collection.Fields[h.Field], h.bars(m))
	return nil
}

func (h *Histogram) bars(m *Matches) shardapi.Counts {
	field, codes := &m.segment.Fields[h.Field], m.codes(h.Field)
	least, greatest := field.Column.Distinct(), -1
	for code := range codes {
		if code >= field.Numeric.FirstKnown {
			least, greatest = min(least, code), max(greatest, code)
		}
	}
	if greatest < 0 {
		return shardapi.Counts{}
	}
	edges := search.Edges(&m.segment.Collection.Fields[h.Field], field.Column.Value(least), field.Column.Value(greatest), h.Bars)
	ends := make([]int, len(edges)-2)
	for i := range ends {
		ends[i], _ = field.Numeric.Seek(edges[i+1])
	}
	counts, leasts := make([]int, len(edges)-1), slices.Repeat([]int{greatest}, len(edges)-1)
	for code, count := range codes {
		if code >= field.Numeric.FirstKnown {
			bar, _ := slices.BinarySearch(ends, code+1)
			counts[bar], leasts[bar] = counts[bar]+count, min(leasts[bar], code)
		}
	}
	bars := shardapi.Counts{Greatest: field.Column.CopyValue(greatest)}
	for bar, count := range counts {
		bars.List = appendCount(bars.List, field, leasts[bar], count, false)
	}
	return bars
}

// codes yields the matches' codes with counts. Where there are more values than matches, it
// yields each match by itself, so a code may come several times.
func (m *Matches) codes(field int) iter.Seq2[int, int] {
	column := &m.segment.Fields[field].Column
	var counts []int
	if column.Distinct() < m.Len() {
		counts = m.counts(field)
	}
	return func(yield func(code, count int) bool) {
		for code, count := range counts {
			if count > 0 && !yield(code, count) {
				return
			}
		}
		if counts != nil {
			return
		}
		codes := column.Codes()
		for docID := range m.segment.Space.Docs(m.set, 0) {
			for i, end := codes.Span(docID); i < end; i++ {
				if !yield(int(codes.At(i)), 1) {
					return
				}
			}
		}
	}
}
