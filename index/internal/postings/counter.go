package postings

import (
	"math/bits"
	"slices"
)

// Counter counts the packed attributes of one set. Its memory is used again, so it
// serves one goroutine at a time.
type Counter struct {
	space *DocSpace
	// codes has the attribute bits of each record, or else joint has how many
	// records have each value of those bits.
	codes, joint []uint32
}

// maxJointBits keeps the joint counts, and a copy of every record's attributes, in a core's cache.
const maxJointBits = 16

// Take reads the set's records once, for any number of Counts.
func (t *Counter) Take(space *DocSpace, set Set) {
	t.space, t.codes, t.joint = space, t.codes[:0], t.joint[:0]
	shift, width := bits.Len64(space.docMask), space.usedBits-bits.Len64(space.docMask)
	switch {
	case set.list != nil || set.count == 0:
		t.codes = slices.Grow(t.codes, set.count)[:set.count]
		for i, posting := range set.list {
			t.codes[i] = uint32(posting) >> shift
		}
	case width > maxJointBits:
		for docID := range space.Docs(set, 0) {
			t.codes = append(t.codes, uint32(space.Postings[docID])>>shift)
		}
	case set.array != nil:
		t.codes = slices.Grow(t.codes, set.count)[:set.count]
		lookUp(t.codes, set.array, space.attributes())
	default:
		t.codes = slices.Grow(t.codes, set.count)[:set.count]
		gather(t.codes, set.bitmap, space.attributes())
	}
	// One count for each record then serves every attribute.
	if width <= maxJointBits && len(t.codes) > 2<<width {
		t.joint = append(t.joint, make([]uint32, 1<<width)...)
		for _, code := range t.codes {
			t.joint[code]++
		}
	}
}

// gather writes the value of each set bit to out, in no order. It takes one bit from
// each word that has any, and again from those that have more, so no branch depends on the bits.
func gather(out []uint32, bitmap []uint64, values []uint16) {
	var block filledWords
	var left [blockWords]uint64
	for first := 0; first < len(bitmap); first += blockWords {
		indexes := block.find(bitmap, first)
		for i, index := range indexes {
			left[i%blockWords] = bitmap[index]
		}
		for len(indexes) > 0 {
			kept, written := 0, out[:len(indexes)]
			for i, index := range indexes {
				word := left[i%blockWords]
				written[i] = uint32(values[index<<6|uint64(bits.TrailingZeros64(word))])
				word &= word - 1
				left[kept%blockWords], block[kept%blockWords] = word, index
				kept += one(word != 0)
			}
			out, indexes = out[len(indexes):], indexes[:kept]
		}
	}
}

// Count adds, for each code of an attribute, how many of the records hold it.
func (t *Counter) Count(counts []int, field Field) {
	shift, mask := (field.Shift-uint(bits.Len64(t.space.docMask)))&31, uint32(field.Mask>>field.Shift)
	if len(t.joint) == 0 {
		for _, code := range t.codes {
			counts[code>>shift&mask]++
		}
	}
	for code, count := range t.joint {
		if count != 0 {
			counts[uint32(code)>>shift&mask] += int(count)
		}
	}
}

// Release lets go of the space.
func (t *Counter) Release() { t.space = nil }
