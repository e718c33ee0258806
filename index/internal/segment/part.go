package segment

import (
	"cmp"
	"iter"
	"slices"
	"sync"

	"bole/common/search"
	"bole/index/internal/postings"
)

// Part is a segment less the records that were replaced or deleted since it was
// built. It is immutable.
type Part struct {
	*Segment
	live postings.Set

	// lessDead maps a field to the segment's counts without the dead records, and
	// lengths has the live records' share of the text. Both are made on first use.
	lessDead    sync.Map
	lengths     *search.Stats
	lengthsOnce sync.Once
}

// Whole returns the part that has all of the segment's records.
func (s *Segment) Whole() *Part { return &Part{Segment: s, live: s.space.All()} }

// Size returns the number of records that the segment was built with.
func (s *Segment) Size() int { return s.space.Len() }

// Len returns the number of live records.
func (p *Part) Len() int { return p.live.Len() }

// Weight is about how much work it is to merge the part, in profiles.
func (p *Part) Weight() int {
	const profileBytes = 30
	bytes := 0
	for _, field := range p.texts {
		bytes += len(p.columns[field].Text.Lists())
	}
	return p.Len() + bytes/profileBytes
}

func (p *Part) find(key uint64) (place int, live bool) {
	place, found := p.space.Seek(key)
	return place, found && p.space.Has(p.live, place)
}

// Hash returns the digest of the live record with that key, if there is one.
func (p *Part) Hash(key uint64) (uint64, bool) {
	if place, live := p.find(key); live {
		return p.hashes[place], true
	}
	return 0, false
}

// Without returns the part less the records with those keys.
func (p *Part) Without(keys []uint64) *Part {
	var places []int
	for _, key := range keys {
		if place, live := p.find(key); live {
			places = append(places, place)
		}
	}
	if places == nil {
		return p
	}
	slices.Sort(places)
	return &Part{Segment: p.Segment, live: p.space.Without(p.live, slices.Compact(places))}
}

// Hashes yields the key and the digest of each live record, by key.
func (p *Part) Hashes() iter.Seq2[uint64, uint64] {
	return func(yield func(uint64, uint64) bool) {
		for place := range p.space.Places(p.live, 0) {
			if !yield(p.space.Key(place), p.hashes[place]) {
				return
			}
		}
	}
}

// KeysOfRow appends the keys of the live records that came from an SQL row.
func (p *Part) KeysOfRow(keys []uint64, row int64) []uint64 {
	places := p.byRow()
	first, _ := slices.BinarySearchFunc(places, row, func(place int32, row int64) int { return cmp.Compare(p.rows.at(int(place)), row) })
	for _, place := range places[first:] {
		if p.rows.at(int(place)) != row {
			break
		}
		if p.space.Has(p.live, int(place)) {
			keys = append(keys, p.space.Key(int(place)))
		}
	}
	return keys
}

func (s *Segment) sortByRow() []int32 {
	places := numbers[int32](s.Size())
	slices.SortFunc(places, func(a, b int32) int { return cmp.Compare(s.rows.at(int(a)), s.rows.at(int(b))) })
	return places
}
