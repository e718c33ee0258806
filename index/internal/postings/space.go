// Package postings holds sets of records and the kernels that combine them.
//
// A posting is uid<<32|bits. The lowest of the bits lead to the record's place
// among all records in uid order, which is its bit in a bitmap. The others hold
// the codes of its attributes, so a filter on a list needs no lookup. Where keys
// pass 32 bits, the place stands in for the uid.
package postings

import (
	"math/bits"
	"slices"
	"sync"
)

// Space is the records that sets are drawn from. It is read-only once its
// attributes are packed.
type Space struct {
	// Postings has every record's posting, by place.
	Postings []uint64
	// keys has each record's key, if some do not fit a posting.
	keys []uint64
	// directory has the first place for each value of a posting's top bits, and then the end.
	directory []uint32
	shift     uint
	placeMask uint64
	usedBits  int
	// attributes is copyAttributes, run on first use.
	attributes func() []uint16
}

// maxDirectoryBits leaves at most 65,536 uids to one entry, so the place within
// an entry never takes more than 16 of a posting's bits.
const maxDirectoryBits = 16

// NewSpace takes over distinct keys, in ascending order.
func NewSpace(keys []uint64) *Space {
	width := min(bits.Len(uint(len(keys))), maxDirectoryBits)
	s := &Space{Postings: make([]uint64, len(keys)), directory: make([]uint32, 1<<width+1), shift: uint(64 - width)}
	var within, widest uint64
	if len(keys) > 0 && keys[len(keys)-1]>>32 != 0 {
		s.keys = keys
	}
	for place, key := range keys {
		if s.keys != nil {
			// Spread over the upper half, few places share an entry of the directory.
			key = uint64(place) << (32 - bits.Len(uint(len(keys))))
		}
		posting := key << 32
		if within++; place == 0 || posting>>s.shift != s.Postings[place-1]>>s.shift {
			within = 0
		}
		s.directory[posting>>s.shift+1]++
		s.Postings[place] = posting | within
		widest |= within
	}
	for i := range s.directory[1:] {
		s.directory[i+1] += s.directory[i]
	}
	s.usedBits = bits.Len64(widest)
	s.placeMask = 1<<s.usedBits - 1
	s.attributes = sync.OnceValue(s.copyAttributes)
	return s
}

// Field is where an attribute's code lies in a posting.
type Field struct {
	Shift uint
	Mask  uint64
}

// Pack puts each record's code, which is below values, into its posting. It
// reports false, and changes nothing, if too few bits are left.
func (s *Space) Pack(codes []uint32, values int) (Field, bool) {
	width := bits.Len(uint(max(values, 1) - 1))
	if s.usedBits+width > 32 {
		return Field{}, false
	}
	field := Field{Shift: uint(s.usedBits), Mask: (1<<width - 1) << s.usedBits}
	s.usedBits += width
	for place, code := range codes {
		s.Postings[place] |= uint64(code) << field.Shift
	}
	return field, true
}

// Len returns the number of records.
func (s *Space) Len() int { return len(s.Postings) }

func (s *Space) words() int { return (len(s.Postings) + 63) / 64 }

// Place returns the place of a posting of this space.
func (s *Space) Place(posting uint64) int {
	return int(s.directory[posting>>(s.shift&63)]) + int(posting&s.placeMask)
}

// Key returns the key of the record at a place.
func (s *Space) Key(place int) uint64 {
	if s.keys != nil {
		return s.keys[place]
	}
	return s.Postings[place] >> 32
}

// Seek returns the first place whose key is key or greater, and whether it is key.
func (s *Space) Seek(key uint64) (place int, found bool) {
	if s.keys != nil {
		return slices.BinarySearch(s.keys, key)
	}
	if key>>32 != 0 {
		return len(s.Postings), false
	}
	entry := key << 32 >> s.shift
	place, _ = slices.BinarySearch(s.Postings[s.directory[entry]:s.directory[entry+1]], key<<32)
	place += int(s.directory[entry])
	return place, place < len(s.Postings) && s.Key(place) == key
}
