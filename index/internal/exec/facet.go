package exec

import (
	"context"
	"slices"
	"time"

	"bole/common/timeslice"
	"bole/index/internal/postings"
	"bole/index/internal/segment"
	"bole/index/internal/shardapi"
)

// Facet is the Collector of how many matches hold each value of an enum or tags, unknown aside.
type Facet struct {
	Field int
	// Counts has each segment's counts in turn.
	Counts shardapi.Counts
}

// Collect implements Collector.
func (f *Facet) Collect(ctx context.Context, m *Matches) error {
	if err := m.beforeCounting(ctx, f.Field); err != nil {
		return err
	}
	field, counts, held := &m.segment.Fields[f.Field], m.counts(f.Field), 0
	for _, count := range counts {
		held += min(count, 1)
	}
	list := slices.Grow(f.Counts.List, held)
	if field.Enum != nil {
		for _, code := range field.Enum.ByValue() {
			list = appendCount(list, field, int(code), counts[code])
		}
	} else {
		for code, count := range counts {
			list = appendCount(list, field, code, count)
		}
	}
	f.Counts.List = list
	return nil
}

// beforeCounting asks the scheduler for the time to count a field and to rank its values.
func (m *Matches) beforeCounting(ctx context.Context, index int) error {
	field, each := &m.segment.Fields[index], perRecord
	if field.Enum != nil && field.Enum.Packed {
		each = perPosting
	}
	return timeslice.Before(ctx, time.Duration(m.Len())*each+time.Duration(min(m.Len(), field.Column.Distinct()))*perValue)
}

// counts returns how many matches hold each code of a field. The caller must not
// change them, nor keep them past the next call.
func (m *Matches) counts(field int) []int {
	if m.Len() == m.segment.Len() && m.segment.Fields[field].Counts != nil {
		return m.segment.LiveCounts(field)
	}
	enum, work := m.segment.Fields[field].Enum, m.work
	if enum == nil || !enum.Packed {
		return m.segment.CountCodes(m.set, field)
	}
	ofTerm := m.loneTermCounts()
	if !m.counted {
		read := m.set
		if ofTerm != nil {
			read = postings.Set{}
			if m.Len() < m.loneTerm.Len() {
				read = work.scratch.AndNot(m.loneTerm.Set, m.set)
			}
		}
		work.counter.Take(m.segment.Space, read)
		m.counted = true
	}
	work.counts = append(work.counts[:0], make([]int, len(enum.Codes))...)
	work.counter.Count(work.counts, enum.Bits)
	if ofTerm != nil {
		for code, count := range ofTerm[field] {
			work.counts[code] = int(count) - work.counts[code]
		}
	}
	return work.counts
}

// loneTermCounts returns, by field, the counts of packed enums among all records of a query that is
// one common term, or else nil. They are cached with its list, so a search counts only the deleted.
func (m *Matches) loneTermCounts() [][]int32 {
	if m.loneTerm == nil || m.Len() < m.loneTerm.Len()/2 {
		return nil
	}
	if cached := m.loneTerm.EnumCounts.Load(); cached != nil {
		return *cached
	}
	// The counts must be small beside the list.
	const recordsPerValue = 16
	values := 0
	for i := range m.segment.Fields {
		if enum := m.segment.Fields[i].Enum; enum != nil {
			values += len(enum.Codes)
		}
	}
	if m.Len() < recordsPerValue*values {
		return nil
	}
	byField := make([][]int32, len(m.segment.Fields))
	m.work.counter.Take(m.segment.Space, m.loneTerm.Set)
	for i := range byField {
		if enum := m.segment.Fields[i].Enum; enum != nil && enum.Packed {
			counts := make([]int, len(enum.Codes))
			m.work.counter.Count(counts, enum.Bits)
			for _, count := range counts {
				byField[i] = append(byField[i], int32(count))
			}
		}
	}
	m.loneTerm.EnumCounts.Store(&byField)
	return byField
}

func appendCount(out []shardapi.Count, field *segment.Field, code, count int) []shardapi.Count {
	if count == 0 {
		return out
	}
	entry := shardapi.Count{Value: field.Column.Value(code), Count: count}
	if entry.Value == "" {
		return out
	}
	if field.Tags != nil {
		if folded := field.Tags.Dict.Term(field.Tags.Dict.TermOf()[code]); folded != entry.Value {
			entry.Group = folded
		}
	}
	return append(out, entry)
}
