package exec

import (
	"context"
	"slices"
	"strings"
	"time"

	"bole/common/timeslice"
	"bole/index/internal/postings"
	"bole/index/internal/segment"
	"bole/index/internal/shardapi"
)

// Facet is the Collector of how many matches hold each value of an enum or tags, unknown aside.
type Facet struct {
	Field int
	// Tally, if set, takes the counts. Otherwise list has those of each segment in turn.
	Tally *Tally
	list  []shardapi.Count
}

// Up to fewValues, it is quicker to list every value than to add them up by their hashes.
const fewValues = 1024

// NewFacet returns the collector that suits a field of some segments.
func NewFacet(segments []*segment.LiveSegment, field int) *Facet {
	if slices.ContainsFunc(segments, func(s *segment.LiveSegment) bool { return s.Fields[field].Column.Distinct() > fewValues }) {
		return &Facet{Field: field, Tally: new(Tally)}
	}
	return &Facet{Field: field}
}

// Collect implements Collector.
func (f *Facet) Collect(ctx context.Context, m *Matches) error {
	if err := m.beforeCounting(ctx, f.Field); err != nil || m.Len() == 0 {
		return err
	}
	field, counts, held := &m.segment.Fields[f.Field], m.counts(f.Field), 0
	if f.Tally != nil {
		if field.Enum != nil && field.Enum.Packed {
			counts = slices.Clone(counts)
		}
		f.Tally.sources = append(f.Tally.sources, tallied{field, counts, field.Tags != nil})
		return nil
	}
	for _, count := range counts {
		held += min(count, 1)
	}
	if f.list == nil {
		f.list = m.work.Arena.Counts(held)[:0]
	}
	f.list = slices.Grow(f.list, held)
	for code, count := range counts {
		f.list = appendCount(f.list, field, code, count, field.Tags != nil)
	}
	return nil
}

// Top returns the limit most used groups.
func (f *Facet) Top(ctx context.Context, limit int) (shardapi.Counts, error) {
	if f.Tally != nil {
		return f.Tally.Top(ctx, limit)
	}
	return shardapi.Counts{List: f.list}.Top(limit), nil
}

// beforeCounting asks the scheduler for the time to count a field and to rank its values.
func (m *Matches) beforeCounting(ctx context.Context, index int) error {
	field, each := &m.segment.Fields[index], perRecord
	if field.Enum != nil && field.Enum.Packed {
		each = perPosting
	}
	return timeslice.Before(ctx, time.Duration(m.Len())*each+time.Duration(min(m.Len(), field.Column.Distinct(), fewValues))*perValue)
}

// counts returns how many matches hold each code of a field. The caller must not
// change them, nor keep those of a packed enum past the next call.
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
	work.counts = append(work.counts[:0], make([]int, m.segment.Fields[field].Column.Distinct())...)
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
		if field := &m.segment.Fields[i]; field.Enum != nil {
			values += field.Column.Distinct()
		}
	}
	if m.Len() < recordsPerValue*values {
		return nil
	}
	byField := make([][]int32, len(m.segment.Fields))
	m.work.counter.Take(m.segment.Space, m.loneTerm.Set)
	for i := range byField {
		if enum := m.segment.Fields[i].Enum; enum != nil && enum.Packed {
			counts := make([]int, m.segment.Fields[i].Column.Distinct())
			m.work.counter.Count(counts, enum.Bits)
			for _, count := range counts {
				byField[i] = append(byField[i], int32(count))
			}
		}
	}
	m.loneTerm.EnumCounts.Store(&byField)
	return byField
}

// appendCount appends that of a code. With folded, the spellings of one term are a group.
func appendCount(out []shardapi.Count, field *segment.Field, code, count int, folded bool) []shardapi.Count {
	if count == 0 {
		return out
	}
	entry := shardapi.Count{Value: field.Column.CopyValue(code), Count: count}
	if entry.Value == "" {
		return out
	}
	if folded {
		if term := field.Dict.Term(field.Dict.TermOf(code)); term != entry.Value {
			entry.Group = strings.Clone(term)
		}
	}
	return append(out, entry)
}
