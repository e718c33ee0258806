package termdict

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"bole/index/internal/segfile"
)

// table is a list of distinct strings, with a hash table of their ordinals.
type table struct {
	text segfile.Lazy[byte]
	// ends has where each string ends, after a first 0.
	ends segfile.Lazy[uint64]
	// A slot is 0, or the high half of a string's xxHash over its ordinal plus one. Probing is linear.
	slots segfile.Lazy[uint64]
}

func openTable(f *segfile.File, name string) table {
	return table{segfile.LazyArray[byte](f, name+".text"), segfile.LazyArray[uint64](f, name+".ends"), segfile.LazyArray[uint64](f, name+".slots")}
}

func (t *table) len() int { return t.ends.Len() - 1 }

func (t *table) at(i int) string {
	ends := t.ends.Slice(i, i+2)
	text := t.text.Slice(int(ends[0]), int(ends[1]))
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// home returns the first slot to try for a hash, or for what a slot holds.
func home(hash uint64, slots int) int { return int(hash >> 32 * uint64(slots) >> 32) }

func nextSlot(i, slots int) int {
	if i+1 == slots {
		return 0
	}
	return i + 1
}

func (t *table) find(text string) (ordinal int32, found bool) {
	hash := xxhash.Sum64String(text)
	for i := home(hash, t.slots.Len()); ; i = nextSlot(i, t.slots.Len()) {
		slot := t.slots.At(i)
		if slot == 0 {
			return 0, false
		}
		if slot>>32 == hash>>32 && t.at(int(uint32(slot))-1) == text {
			return int32(slot) - 1, true
		}
	}
}

// tableBuilder gives each distinct string an ordinal.
type tableBuilder struct {
	texts []string
	slots []uint64
}

// slotsFor leaves a third of the slots free, and at least one.
func slotsFor(count int) int { return count + count/2 + 1 }

func newTableBuilder(expected int) *tableBuilder {
	return &tableBuilder{make([]string, 0, expected), make([]uint64, slotsFor(expected))}
}

// add returns the ordinal of a string, which is the next one if the string is new.
func (b *tableBuilder) add(text string) int32 {
	if slotsFor(len(b.texts)+1) > len(b.slots) {
		b.resize(2*len(b.slots) + 1)
	}
	hash := xxhash.Sum64String(text)
	for i := home(hash, len(b.slots)); ; i = nextSlot(i, len(b.slots)) {
		slot := b.slots[i]
		if slot == 0 {
			b.texts = append(b.texts, text)
			b.slots[i] = hash>>32<<32 | uint64(len(b.texts))
			return int32(len(b.texts) - 1)
		}
		if slot>>32 == hash>>32 && b.texts[uint32(slot)-1] == text {
			return int32(slot) - 1
		}
	}
}

func (b *tableBuilder) resize(size int) {
	slots := make([]uint64, size)
	for _, slot := range b.slots {
		if slot == 0 {
			continue
		}
		i := home(slot, size)
		for slots[i] != 0 {
			i = nextSlot(i, size)
		}
		slots[i] = slot
	}
	b.slots = slots
}

// write takes the ordinals in the order that the table is to have, and returns the new
// ordinal of each. It leaves texts in that order.
func (b *tableBuilder) write(w *segfile.Writer, name string, order []int32) (renumbered []int32) {
	renumbered = make([]int32, len(order))
	texts, ends := make([]string, len(order)), make([]uint64, len(order)+1)
	for ordinal, old := range order {
		renumbered[old], texts[ordinal], ends[ordinal+1] = int32(ordinal), b.texts[old], ends[ordinal]+uint64(len(b.texts[old]))
	}
	b.texts = texts
	if size := slotsFor(len(order)); len(b.slots) > size+size/4 {
		b.resize(size)
	}
	for i, slot := range b.slots {
		if slot != 0 {
			b.slots[i] = slot>>32<<32 | uint64(renumbered[uint32(slot)-1]+1)
		}
	}
	text := make([]byte, 0, ends[len(order)])
	for _, one := range texts {
		text = append(text, one...)
	}
	segfile.Put(w, name+".text", text)
	segfile.Put(w, name+".ends", ends)
	segfile.Put(w, name+".slots", b.slots)
	return renumbered
}

// sortedOrder returns the indexes of some strings in the order of their bytes.
func sortedOrder(texts []string) []int32 {
	// Most comparisons end at the first bytes, and so read no string.
	type entry struct {
		head  uint64
		index int32
	}
	entries := make([]entry, len(texts))
	for i, text := range texts {
		var head [8]byte
		copy(head[:], text)
		entries[i] = entry{binary.BigEndian.Uint64(head[:]), int32(i)}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.head != b.head {
			return cmp.Compare(a.head, b.head)
		}
		return strings.Compare(texts[a.index], texts[b.index])
	})
	order := make([]int32, len(texts))
	for i, e := range entries {
		order[i] = e.index
	}
	return order
}

// multimap maps each of the keys 0, 1, 2… to a list of numbers.
type multimap struct {
	values segfile.Lazy[int32]
	// ends has where each key's values end, after a first 0.
	ends segfile.Lazy[uint32]
}

// writeMultimap calls each twice, and both times it must add the same pairs in the same order.
func writeMultimap(w *segfile.Writer, name string, keys int, each func(add func(key, value int32))) {
	// ends[key+1] moves from the key's start to its end as it is filled.
	ends := make([]uint32, keys+2)
	each(func(key, _ int32) { ends[key+2]++ })
	for i := 2; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	values := make([]int32, ends[keys+1])
	each(func(key, value int32) {
		values[ends[key+1]] = value
		ends[key+1]++
	})
	segfile.Put(w, name+".values", values)
	segfile.Put(w, name+".ends", ends[:keys+1])
}

func openMultimap(f *segfile.File, name string) multimap {
	return multimap{segfile.LazyArray[int32](f, name+".values"), segfile.LazyArray[uint32](f, name+".ends")}
}

// between returns the values of the keys from one up to another.
func (m *multimap) between(from, to int) []int32 {
	ends := m.ends.Slice(from, to+1)
	return slices.Clip(m.values.Slice(int(ends[0]), int(ends[to-from])))
}
