package segment

import (
	"slices"
	"time"

	"bole/common/search"
	"bole/index/internal/postings"
)

// Count appends how many matches hold each value of a field, leaving out unknown.
func (m Matches) Count(out []search.Count, field int) []search.Count {
	counts := m.counts(field)
	held := 0
	for _, count := range counts {
		held += min(count, 1)
	}
	out = slices.Grow(out, held)
	if enum := m.part.enums[field]; enum != nil {
		for _, code := range enum.byValue() {
			out = m.part.appendCount(out, field, code, counts[code])
		}
		return out
	}
	for code, count := range counts {
		out = m.part.appendCount(out, field, uint32(code), count)
	}
	return out
}

// CountCost is about how long it takes to count a field and to rank its values.
func (m Matches) CountCost(field int) time.Duration {
	each := perRecord
	if enum := m.part.enums[field]; enum != nil && enum.packed {
		each = perPosting
	}
	return time.Duration(m.Len())*each + time.Duration(min(m.Len(), m.part.columns[field].distinct()))*perValue
}

// counts returns how many matches hold each code of a field. The caller must not
// change them, nor keep them past the next call.
func (m Matches) counts(field int) []int {
	if m.Len() == m.part.Len() && m.part.counts[field] != nil {
		return m.part.liveCounts(field)
	}
	enum, work := m.part.enums[field], m.work
	if enum == nil || !enum.packed {
		return m.part.countCodes(m.set, field)
	}
	ready := m.ready()
	if !work.tallied {
		taken := m.set
		if work.tallied = true; ready != nil {
			taken = postings.Set{}
			if m.Len() < m.alone.Len() {
				taken = work.scratch.AndNot(m.alone.Set, m.set)
			}
		}
		work.tally.Take(m.part.space, taken)
	}
	work.counts = append(work.counts[:0], make([]int, len(enum.codes))...)
	if work.tally.Count(work.counts, enum.bits); ready != nil {
		for code, count := range ready[field] {
			work.counts[code] = int(count) - work.counts[code]
		}
	}
	return work.counts
}

// ready returns, by field, the counts of packed enums among all records of a lone
// common term. They are kept with its list, so only the dead are counted each time.
func (m Matches) ready() [][]int32 {
	if m.alone == nil || m.Len() < max(m.part.readyFrom, m.alone.Len()/2) {
		return nil
	}
	if kept := m.alone.tally.Load(); kept != nil {
		return *kept
	}
	made := make([][]int32, len(m.part.enums))
	m.work.tally.Take(m.part.space, m.alone.Set)
	for field, enum := range m.part.enums {
		if enum != nil && enum.packed {
			counts := make([]int, len(enum.codes))
			m.work.tally.Count(counts, enum.bits)
			for _, count := range counts {
				made[field] = append(made[field], int32(count))
			}
		}
	}
	m.alone.tally.Store(&made)
	return made
}

func (s *Segment) appendCount(out []search.Count, field int, code uint32, count int) []search.Count {
	if count == 0 {
		return out
	}
	entry := search.Count{Value: s.columns[field].value(int(code)), Count: count}
	if entry.Value == "" {
		return out
	}
	if v := s.tags[field]; v != nil && v.text(v.tagOf[code]) != entry.Value {
		entry.Group = v.text(v.tagOf[code])
	}
	return append(out, entry)
}

// countCodes returns how many records of set hold each code of a field.
func (s *Segment) countCodes(set postings.Set, field int) []int {
	column := &s.columns[field]
	counts := make([]int, column.distinct())
	for place := range s.space.Places(set, 0) {
		for i, end := column.span(place); i < end; i++ {
			counts[column.code(i)]++
		}
	}
	return counts
}

// liveCounts returns how many live records hold each code of a field. The caller
// must not change them.
func (p *Part) liveCounts(field int) []int {
	if p.Len() == p.Size() {
		return p.counts[field]
	}
	if counts, made := p.lessDead.Load(field); made {
		return counts.([]int)
	}
	var counts []int
	if 2*p.Len() < p.Size() {
		counts = p.countCodes(p.live, field)
	} else {
		counts = p.countCodes(p.dead(), field)
		for code, dead := range counts {
			counts[code] = p.counts[field][code] - dead
		}
	}
	p.lessDead.Store(field, counts)
	return counts
}
