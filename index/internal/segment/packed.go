package segment

import (
	"hash/maphash"
	"strings"
	"unsafe"

	"bole/index/internal/postings"
)

// A field may have millions of tags that occur once. As strings, each would be an
// object that the collector must trace, so the types here hold them without pointers.

// packed is a list of strings that lie end to end.
type packed struct {
	text string
	// ends has where each string ends, after a first 0.
	ends []int
}

// pack copies the count strings that at returns.
func pack(count int, at func(i int) string) packed {
	ends := make([]int, count+1)
	for i := range count {
		ends[i+1] = ends[i] + len(at(i))
	}
	text := make([]byte, 0, ends[count])
	for i := range count {
		text = append(text, at(i)...)
	}
	postings.UseHugePages(text)
	postings.UseHugePages(ends)
	return packed{unsafe.String(unsafe.SliceData(text), len(text)), ends}
}

func (p *packed) len() int { return len(p.ends) - 1 }

func (p *packed) at(i int) string { return p.text[p.ends[i]:p.ends[i+1]] }

// dictionary numbers distinct strings.
type dictionary struct {
	packed
	// numbers has each string's number under its hash or, if that was taken, the next free one.
	numbers map[uint32]int32
	seed    maphash.Seed
	growing *strings.Builder
}

func newDictionary(expected int) dictionary {
	return dictionary{packed{ends: make([]int, 1, expected+1)}, make(map[uint32]int32, expected), maphash.MakeSeed(), new(strings.Builder)}
}

func (d *dictionary) seek(text string) (number int32, hash uint32, found bool) {
	for hash = uint32(maphash.String(d.seed, text)); ; hash++ {
		if number, found = d.numbers[hash]; !found || d.at(int(number)) == text {
			return number, hash, found
		}
	}
}

func (d *dictionary) find(text string) (number int32, found bool) {
	number, _, found = d.seek(text)
	return number, found
}

// add returns the number of a string, which is the next one if the string is new.
func (d *dictionary) add(text string) int32 {
	number, hash, found := d.seek(text)
	if !found {
		number = int32(d.len())
		d.growing.WriteString(text)
		d.numbers[hash], d.text, d.ends = number, d.growing.String(), append(d.ends, d.growing.Len())
	}
	return number
}

// reorder gives the strings new numbers, and returns them. order has the old number of
// each. Nothing can be added after it.
func (d *dictionary) reorder(order []int32) (renumbered []int32) {
	renumbered = make([]int32, len(order))
	for number, old := range order {
		renumbered[old] = int32(number)
	}
	for hash, old := range d.numbers {
		d.numbers[hash] = renumbered[old]
	}
	d.packed, d.growing = pack(len(order), func(i int) string { return d.at(int(order[i])) }), nil
	return renumbered
}

// groups has a list of numbers for each of some groups.
type groups struct {
	members []int32
	// ends has where each group's members end, after a first 0.
	ends []int
}

// newGroups calls each twice, and both times it must add the same members in the same order.
func newGroups(each func(add func(group, member int32))) groups {
	// ends[group+1] moves from the group's start to its end as it is filled.
	ends := []int{0, 0}
	each(func(group, _ int32) {
		if int(group)+2 >= len(ends) {
			ends = append(ends, make([]int, int(group)+3-len(ends))...)
		}
		ends[group+2]++
	})
	for i := 2; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	members := make([]int32, ends[len(ends)-1])
	each(func(group, member int32) {
		members[ends[group+1]] = member
		ends[group+1]++
	})
	return groups{members, ends}
}

func (g *groups) of(group int32) []int32 { return g.members[g.ends[group]:g.ends[group+1]] }
