package segment

import (
	"slices"

	"bole/common/search"
	"bole/index/internal/postings"
)

// Count appends how many matches hold each value of a field, leaving out unknown.
func (m Matches) Count(out []search.Count, field int) []search.Count {
	counts := m.counts(field)
	out = slices.Grow(out, min(len(counts), m.Len()))
	for code, count := range counts {
		out = m.part.appendCount(out, field, uint32(code), count)
	}
	return out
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
	if !work.tallied {
		work.tallied = true
		work.tally.Take(m.part.space, m.set)
	}
	work.counts = append(work.counts[:0], make([]int, len(enum.holders))...)
	work.tally.Count(work.counts, enum.bits)
	return work.counts
}

func (s *Segment) appendCount(out []search.Count, field int, code uint32, count int) []search.Count {
	if count == 0 || s.columns[field].Values[code] == "" {
		return out
	}
	entry := search.Count{Value: s.columns[field].Values[code], Count: count}
	if v := s.tags[field]; v != nil && v.folded[v.tagOf[code]] != entry.Value {
		entry.Group = v.folded[v.tagOf[code]]
	}
	return append(out, entry)
}

// countCodes returns how many records of set hold each code of a field.
func (s *Segment) countCodes(set postings.Set, field int) []int {
	column := &s.columns[field]
	counts := make([]int, len(column.Values))
	for place := range s.space.Places(set, 0) {
		for _, code := range column.of(place) {
			counts[code]++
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
