// Package postings holds sets of records and the kernels that combine them.
//
// A posting is uid<<32|bits. The lowest of the bits lead to the record's docID: its rank
// among the segment's records in uid order, and its bit in a bitmap. The others hold
// the codes of its attributes, so a filter on a list needs no lookup. Where keys
// pass 32 bits, the docID stands in for the uid.
package postings

import (
	"math/bits"
	"slices"
	"sync"

	"bole/index/internal/segfile"
)

// DocSpace is the records that sets are drawn from. NewDocSpace makes one that is only for
// packing and writing, and OpenDocSpace one that is searched and is read-only.
type DocSpace struct {
	// Postings has every record's posting, by docID.
	Postings []uint64
	// keys has each record's key, if some do not fit a posting.
	keys []uint64
	// directory has the first docID for each value of a posting's top bits, and then the end.
	directory []uint32
	shift     uint
	docMask   uint64
	usedBits  int
	// attributes has each record's attribute bits, if they fit, which is less to read than Postings.
	attributes func() []uint16
	// scratches lets Materialize allocate only what it returns.
	scratches sync.Pool
}

const (
	// Every test of a posting against a bitmap reads the directory, so it is small
	// enough to stay in a core's nearest cache.
	directoryBits = 10
	// Where uids lie in clusters it grows, until a docID within an entry fits these bits of a posting.
	docBits = 16
)

// NewDocSpace takes over distinct keys, in ascending order.
func NewDocSpace(keys []uint64) *DocSpace {
	s := &DocSpace{Postings: make([]uint64, len(keys))}
	if len(keys) > 0 && keys[len(keys)-1]>>32 != 0 {
		s.keys = keys
	}
	var last uint64
	for docID, key := range keys {
		if s.keys != nil {
			key = uint64(docID)
		}
		s.Postings[docID], last = key<<32, key
	}
	s.shift = uint(32 + max(0, bits.Len64(last)-min(directoryBits, bits.Len(uint(len(keys))|1))))
	for s.usedBits = s.direct(last << 32); s.usedBits > docBits; s.usedBits = s.direct(last << 32) {
		s.shift--
	}
	for docID, posting := range s.Postings {
		s.Postings[docID] |= uint64(docID) - uint64(s.directory[posting>>s.shift])
	}
	s.docMask = 1<<s.usedBits - 1
	return s
}

// direct makes the directory, and returns the bits that a docID within its fullest entry needs.
func (s *DocSpace) direct(last uint64) int {
	s.directory = make([]uint32, last>>s.shift+2)
	for _, posting := range s.Postings {
		s.directory[posting>>s.shift+1]++
	}
	fullest := max(slices.Max(s.directory), 1)
	for i := range s.directory[1:] {
		s.directory[i+1] += s.directory[i]
	}
	return bits.Len32(fullest - 1)
}

// Field is where an attribute's code lies in a posting.
type Field struct {
	Shift uint
	Mask  uint64
}

// Pack puts each record's code, which is below values, into its posting. It
// reports false, and changes nothing, if too few bits are left.
func (s *DocSpace) Pack(codes []uint32, values int) (Field, bool) {
	width := bits.Len(uint(max(values, 1) - 1))
	if s.usedBits+width > 32 {
		return Field{}, false
	}
	field := Field{Shift: uint(s.usedBits), Mask: (1<<width - 1) << s.usedBits}
	s.usedBits += width
	for docID, code := range codes {
		s.Postings[docID] |= uint64(code) << field.Shift
	}
	return field, true
}

const (
	postingsSection   = "space/postings"
	keysSection       = "space/keys"
	directorySection  = "space/directory"
	layoutSection     = "space/layout"
	attributesSection = "space/attributes"
)

// Write must come after the last Pack. The names of its sections begin with prefix.
func (s *DocSpace) Write(w *segfile.Writer, prefix string) {
	shift := bits.Len64(s.docMask)
	segfile.Put(w, prefix+layoutSection, []int{int(s.shift), shift, s.usedBits})
	segfile.Put(w, prefix+directorySection, s.directory)
	segfile.Put(w, prefix+postingsSection, s.Postings)
	if s.keys != nil {
		segfile.Put(w, prefix+keysSection, s.keys)
	}
	var attributes []uint16
	if s.usedBits-shift <= maxJointBits {
		attributes = make([]uint16, s.Len())
	}
	for docID := range attributes {
		attributes[docID] = uint16(uint32(s.Postings[docID]) >> shift)
	}
	segfile.Put(w, prefix+attributesSection, attributes)
}

// OpenDocSpace returns the space that Write wrote. It verifies the postings now, since
// every kernel reads them.
func OpenDocSpace(f *segfile.File, prefix string) *DocSpace {
	layout := segfile.Array[int](f, prefix+layoutSection)
	s := &DocSpace{
		Postings: segfile.Array[uint64](f, prefix+postingsSection), directory: segfile.Array[uint32](f, prefix+directorySection),
		shift: uint(layout[0]), docMask: 1<<layout[1] - 1, usedBits: layout[2],
		attributes: segfile.Deferred[uint16](f, prefix+attributesSection),
	}
	if f.Has(prefix + keysSection) {
		s.keys = segfile.Array[uint64](f, prefix+keysSection)
	}
	return s
}

// Len returns the number of records.
func (s *DocSpace) Len() int { return len(s.Postings) }

func (s *DocSpace) words() int { return (len(s.Postings) + 63) / 64 }

// DocID returns the docID of a posting of this space.
func (s *DocSpace) DocID(posting uint64) int {
	return int(s.directory[posting>>(s.shift&63)]) + int(posting&s.docMask)
}

// Key returns the key of the record at a docID.
func (s *DocSpace) Key(docID int) uint64 {
	if s.keys != nil {
		return s.keys[docID]
	}
	return s.Postings[docID] >> 32
}

// Seek returns the first docID whose key is key or greater, and whether it is key.
func (s *DocSpace) Seek(key uint64) (docID int, found bool) {
	if s.keys != nil {
		return slices.BinarySearch(s.keys, key)
	}
	entry := key >> (s.shift - 32)
	if entry >= uint64(len(s.directory)-1) {
		return len(s.Postings), false
	}
	docID, _ = slices.BinarySearch(s.Postings[s.directory[entry]:s.directory[entry+1]], key<<32)
	docID += int(s.directory[entry])
	return docID, docID < len(s.Postings) && s.Key(docID) == key
}
