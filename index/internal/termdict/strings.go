package termdict

import (
	"hash/maphash"
	"strings"
	"unsafe"
)

// A field may have millions of terms that occur once. As Go strings, each would be an
// object for the garbage collector to trace, so the types here hold no pointers.

// Strings is a list of strings that lie end to end.
type Strings struct {
	text string
	// ends has where each string ends, after a first 0.
	ends []int
}

// Pack copies the count strings that at returns.
func Pack(count int, at func(i int) string) Strings {
	ends := make([]int, count+1)
	for i := range count {
		ends[i+1] = ends[i] + len(at(i))
	}
	text := make([]byte, 0, ends[count])
	for i := range count {
		text = append(text, at(i)...)
	}
	return Strings{unsafe.String(unsafe.SliceData(text), len(text)), ends}
}

// Len returns the number of strings.
func (s *Strings) Len() int { return len(s.ends) - 1 }

// At returns one string.
func (s *Strings) At(i int) string { return s.text[s.ends[i]:s.ends[i+1]] }

// hashTable gives each distinct string an ordinal.
type hashTable struct {
	Strings
	// ordinals has each string's under its hash or, if that was taken, the next free one.
	ordinals map[uint32]int32
	seed     maphash.Seed
	growing  *strings.Builder
}

func newHashTable(expected int) hashTable {
	return hashTable{Strings{ends: make([]int, 1, expected+1)}, make(map[uint32]int32, expected), maphash.MakeSeed(), new(strings.Builder)}
}

func (t *hashTable) seek(text string) (ordinal int32, hash uint32, found bool) {
	for hash = uint32(maphash.String(t.seed, text)); ; hash++ {
		ordinal, found = t.ordinals[hash]
		if !found || t.At(int(ordinal)) == text {
			return ordinal, hash, found
		}
	}
}

func (t *hashTable) find(text string) (ordinal int32, found bool) {
	ordinal, _, found = t.seek(text)
	return ordinal, found
}

// add returns the ordinal of a string, which is the next one if the string is new.
func (t *hashTable) add(text string) int32 {
	ordinal, hash, found := t.seek(text)
	if !found {
		ordinal = int32(t.Len())
		t.growing.WriteString(text)
		t.ordinals[hash], t.text, t.ends = ordinal, t.growing.String(), append(t.ends, t.growing.Len())
	}
	return ordinal
}

// reorder takes the old ordinals in their new order, and returns the new ordinal of each
// old one. Nothing can be added after it.
func (t *hashTable) reorder(order []int32) (renumbered []int32) {
	renumbered = make([]int32, len(order))
	for ordinal, old := range order {
		renumbered[old] = int32(ordinal)
	}
	for hash, old := range t.ordinals {
		t.ordinals[hash] = renumbered[old]
	}
	t.Strings, t.growing = Pack(len(order), func(i int) string { return t.At(int(order[i])) }), nil
	return renumbered
}

// multimap maps each of the keys 0, 1, 2… to a list of numbers.
type multimap struct {
	values []int32
	// ends has where each key's values end, after a first 0.
	ends []int
}

// newMultimap calls each twice, and both times it must add the same pairs in the same order.
func newMultimap(each func(add func(key, value int32))) multimap {
	// ends[key+1] moves from the key's start to its end as it is filled.
	ends := []int{0, 0}
	each(func(key, _ int32) {
		if int(key)+2 >= len(ends) {
			ends = append(ends, make([]int, int(key)+3-len(ends))...)
		}
		ends[key+2]++
	})
	for i := 2; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	values := make([]int32, ends[len(ends)-1])
	each(func(key, value int32) {
		values[ends[key+1]] = value
		ends[key+1]++
	})
	return multimap{values, ends}
}

func (m *multimap) of(key int32) []int32 { return m.values[m.ends[key]:m.ends[key+1]] }
