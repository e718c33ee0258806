package segment

import (
	"cmp"
	"iter"
	"slices"
	"sync"

	"bole/index/internal/postings"
)

// LiveSegment is a segment less the records that were replaced or deleted since it was
// built. It is immutable.
type LiveSegment struct {
	*Segment
	Live postings.Set

	// counts maps a field to its LiveCounts. It and lengths are filled on first use.
	counts      sync.Map
	lengths     []TextLength
	lengthsOnce sync.Once
}

// TextLength counts the records that have some text in a field, and their tokens.
type TextLength struct{ Records, Tokens int }

// AllLive returns the segment with all its records live.
func (s *Segment) AllLive() *LiveSegment { return &LiveSegment{Segment: s, Live: s.Space.All()} }

// Less returns the segment with some records deleted, as Deleted lists them.
func (s *Segment) Less(docIDs []int) *LiveSegment {
	if len(docIDs) == 0 {
		return s.AllLive()
	}
	return &LiveSegment{Segment: s, Live: s.Space.Without(s.Space.All(), docIDs)}
}

// Len returns the number of live records.
func (l *LiveSegment) Len() int { return l.Live.Len() }

func (l *LiveSegment) deleted() postings.Set {
	scratch := postings.Scratch{DocSpace: l.Space}
	return scratch.AndNot(l.Space.All(), l.Live)
}

// Deleted returns the docIDs that are not live.
func (l *LiveSegment) Deleted() []int { return slices.Collect(l.Space.Docs(l.deleted(), 0)) }

// MergeCost is about how much work it is to merge the segment, in profiles.
func (l *LiveSegment) MergeCost() int {
	const profileBytes = 30
	bytes := 0
	for _, field := range l.Texts {
		bytes += len(l.Fields[field].Text.Lists())
	}
	return l.Len() + bytes/profileBytes
}

func (l *LiveSegment) find(key uint64) (docID int, live bool) {
	docID, found := l.Space.Seek(key)
	return docID, found && l.Space.Has(l.Live, docID)
}

// Digest returns that of the live record with a key, if there is one.
func (l *LiveSegment) Digest(key uint64) (uint64, bool) {
	if docID, live := l.find(key); live {
		return l.Digests[docID], true
	}
	return 0, false
}

// Without returns the segment with the records of some keys deleted too.
func (l *LiveSegment) Without(keys []uint64) *LiveSegment {
	var docIDs []int
	for _, key := range keys {
		if docID, live := l.find(key); live {
			docIDs = append(docIDs, docID)
		}
	}
	if docIDs == nil {
		return l
	}
	slices.Sort(docIDs)
	return &LiveSegment{Segment: l.Segment, Live: l.Space.Without(l.Live, slices.Compact(docIDs))}
}

// Records yields the key and the digest of each live record, by key.
func (l *LiveSegment) Records() iter.Seq2[uint64, uint64] {
	return func(yield func(uint64, uint64) bool) {
		for docID := range l.Space.Docs(l.Live, 0) {
			if !yield(l.Space.Key(docID), l.Digests[docID]) {
				return
			}
		}
	}
}

// KeysOfRow appends the keys of the live records that came from an SQL row.
func (l *LiveSegment) KeysOfRow(keys []uint64, row int64) []uint64 {
	docIDs := l.byRow()
	first, _ := slices.BinarySearchFunc(docIDs, row, func(docID int32, row int64) int { return cmp.Compare(l.rows.At(int(docID)), row) })
	for _, docID := range docIDs[first:] {
		if l.rows.At(int(docID)) != row {
			break
		}
		if l.Space.Has(l.Live, int(docID)) {
			keys = append(keys, l.Space.Key(int(docID)))
		}
	}
	return keys
}

func (s *Segment) sortByRow() []int32 {
	docIDs := numbers[int32](s.Size())
	slices.SortFunc(docIDs, func(a, b int32) int { return cmp.Compare(s.rows.At(int(a)), s.rows.At(int(b))) })
	return docIDs
}

// CountCodes returns how many records of set hold each code of a field.
func (s *Segment) CountCodes(set postings.Set, field int) []int {
	column := &s.Fields[field].Column
	counts := make([]int, column.Distinct())
	for docID := range s.Space.Docs(set, 0) {
		for i, end := column.Span(docID); i < end; i++ {
			counts[column.Code(i)]++
		}
	}
	return counts
}

// LiveCounts returns how many live records hold each code of an enum or tags. The caller
// must not change them.
func (l *LiveSegment) LiveCounts(field int) []int {
	if l.Len() == l.Size() {
		return l.Fields[field].Counts
	}
	if counts, found := l.counts.Load(field); found {
		return counts.([]int)
	}
	var counts []int
	if 2*l.Len() < l.Size() {
		counts = l.CountCodes(l.Live, field)
	} else {
		counts = l.CountCodes(l.deleted(), field)
		for code, deleted := range counts {
			counts[code] = l.Fields[field].Counts[code] - deleted
		}
	}
	l.counts.Store(field, counts)
	return counts
}

// TextLengths returns the live records' sums for each of Texts. The caller must not change them.
func (l *LiveSegment) TextLengths() []TextLength {
	l.lengthsOnce.Do(func() {
		l.lengths = make([]TextLength, len(l.Texts))
		for i, field := range l.Texts {
			lengths := l.Fields[field].Text.Lengths
			for docID := range l.Space.Docs(l.Live, 0) {
				l.lengths[i].Records += int(min(lengths[docID], 1))
				l.lengths[i].Tokens += int(lengths[docID])
			}
		}
	})
	return l.lengths
}
