package postings

// BitmapSet takes over a bitmap with count records.
func BitmapSet(bitmap []uint64, count int) Set { return Set{bitmap: bitmap, count: count} }

// Bitmap returns a set's bitmap, which the caller must not change.
func (s *Scratch) Bitmap(set Set) []uint64 { return s.bitmapOf(set) }

// NewBitmap returns a bitmap with a set's records, which the caller may change.
func (s *Scratch) NewBitmap(set Set) []uint64 {
	bitmap := s.take(s.words())
	clear(bitmap)
	s.fill(bitmap, set)
	return bitmap
}

// UnsetBitmap returns a bitmap of any content.
func (s *Scratch) UnsetBitmap() []uint64 { return s.take(s.words()) }

// Subtract takes a set's records out of a bitmap that has count, and returns how many are left.
func (s *Scratch) Subtract(bitmap []uint64, count int, set Set) int {
	if set.bitmap != nil {
		return andNot(bitmap, bitmap, set.bitmap)
	}
	for docID := range s.Docs(set, 0) {
		count -= int(bitmap[docID>>6] >> (docID & 63) & 1)
		bitmap[docID>>6] &^= 1 << (docID & 63)
	}
	return count
}

// Mark returns a point for Rewind.
func (s *Scratch) Mark() int { return s.used }

// Rewind frees the sets that were returned since Mark.
func (s *Scratch) Rewind(mark int) { s.used = mark }
