package segment

import (
	"cmp"
	"iter"
	"slices"
	"sync"

	"bole/common/schema"
	"bole/index/internal/postings"
)

// LiveSegment is a segment less the records that were replaced or deleted since it was
// built. It is immutable.
type LiveSegment struct {
	*Segment
	Live postings.Set

	// counts maps a field to its LiveCounts. It and text are filled on first use.
	counts   sync.Map
	text     LiveText
	textOnce sync.Once
}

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
		bytes += l.Fields[field].Text.Bytes()
	}
	return l.Len() + l.links.Len() + bytes/profileBytes
}

// Find returns the docID of the live record with a key, if there is one.
func (l *LiveSegment) Find(key schema.Key) (docID int, live bool) {
	docID, found := l.Seek(key)
	return docID, found && l.Space.Has(l.Live, docID)
}

// Without returns the segment with the records of some keys deleted too.
func (l *LiveSegment) Without(keys []schema.Key) *LiveSegment {
	var docIDs []int
	for _, key := range keys {
		if docID, live := l.Find(key); live {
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
func (l *LiveSegment) Records() iter.Seq2[schema.Key, uint64] {
	return func(yield func(schema.Key, uint64) bool) {
		for docID := range l.Space.Docs(l.Live, 0) {
			if !yield(l.Key(docID), l.Digests.At(docID)) {
				return
			}
		}
	}
}

// KeysOfRow appends the keys of the live records that came from an SQL row.
func (l *LiveSegment) KeysOfRow(keys []schema.Key, row int64) []schema.Key {
	docIDs := l.byRow()
	first, _ := slices.BinarySearchFunc(docIDs, row, func(docID int32, row int64) int { return cmp.Compare(l.rows.At(int(docID)), row) })
	for _, docID := range docIDs[first:] {
		if l.rows.At(int(docID)) != row {
			break
		}
		if l.Space.Has(l.Live, int(docID)) {
			keys = append(keys, l.Key(int(docID)))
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
	counts, codes := make([]int, column.Distinct()), column.Codes()
	for docID := range s.Space.Docs(set, 0) {
		for i, end := codes.Span(docID); i < end; i++ {
			counts[codes.At(i)]++
		}
	}
	return counts
}

// LiveCounts returns how many live records hold each code of an enum or tags. The caller
// must not change them.
func (l *LiveSegment) LiveCounts(field int) []int {
	if l.Len() == l.Size() {
		return l.Fields[field].Counts()
	}
	if counts, found := l.counts.Load(field); found {
		return counts.([]int)
	}
	var counts []int
	if 2*l.Len() < l.Size() {
		counts = l.CountCodes(l.Live, field)
	} else {
		counts = l.CountCodes(l.deleted(), field)
		for code, all := range l.Fields[field].Counts() {
			counts[code] = all - counts[code]
		}
	}
	l.counts.Store(field, counts)
	return counts
}
