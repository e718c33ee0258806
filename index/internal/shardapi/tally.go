package shardapi

import (
	"encoding/binary"
	"errors"

	"github.com/cespare/xxhash/v2"

	"bole/common/query"
	"bole/common/search"
)

// TallyRequest settles which values lead where the shards' own leaders leave that in doubt, as
// when a million counts tie. Without a Pick it asks for the Sketch of all values, and holds
// the snapshot. It is about the values of a Facet among the records that Match, or else those of a Suggest.
type TallyRequest struct {
	// Version names the snapshot, or is 0 for the current one.
	Version uint64          `json:"version,omitempty"`
	Scope   *search.Scope   `json:"scope,omitempty"`
	Facet   string          `json:"facet,omitempty"`
	Match   *query.Node     `json:"match,omitempty"`
	Suggest *SuggestRequest `json:"suggest,omitempty"`
	Pick    *Pick           `json:"pick,omitempty"`
}

// Pick asks for the spellings of some groups.
type Pick struct {
	// Hashes names groups that are all wanted.
	Hashes []uint64 `json:"hashes,omitempty"`
	// Tied has a bit for each entry of the shard's sketch. Of the groups that it marks,
	// those with the first Limit spellings in byte order are wanted.
	Tied  []byte `json:"tied,omitempty"`
	Limit int    `json:"limit,omitempty"`
}

// Tally answers a TallyRequest, with Version and Sketch or else with the rest.
type Tally struct {
	Version uint64 `json:"version,omitempty"`
	// Sketch is from Sketch.Encode.
	Sketch []byte  `json:"sketch,omitempty"`
	Counts []Count `json:"counts,omitempty"`
	// Next is the first spelling of a Tied group that passes the Limit, or is empty.
	Next string `json:"next,omitempty"`
}

// GroupHash is that of an enum's value or a folded tag. Segments store it, so it is part of their format.
func GroupHash(group string) uint64 { return xxhash.Sum64String(group) }

// Sketch has the count of every group by its GroupHash, in ascending order of those. Groups
// whose hashes collide are one entry, so a count is never too low.
type Sketch struct {
	Hashes []uint64
	Counts []int
}

// Plus returns the sum of two sketches, which may be one of them.
func (s Sketch) Plus(other Sketch) Sketch {
	if len(s.Hashes) == 0 {
		return other
	}
	size := len(s.Hashes) + len(other.Hashes)
	sum, i, j, n := Sketch{make([]uint64, size), make([]int, size)}, 0, 0, 0
	for ; i < len(s.Hashes) && j < len(other.Hashes); n++ {
		// Which hash is less cannot be predicted, so this compiles to no branch.
		a, b, first, second := s.Hashes[i], other.Hashes[j], 0, 0
		if a <= b {
			first = 1
		}
		if b <= a {
			second = 1
		}
		sum.Hashes[n], sum.Counts[n] = min(a, b), first*s.Counts[i]+second*other.Counts[j]
		i, j = i+first, j+second
	}
	return Sketch{append(append(sum.Hashes[:n], s.Hashes[i:]...), other.Hashes[j:]...), append(append(sum.Counts[:n], s.Counts[i:]...), other.Counts[j:]...)}
}

// Encode returns each entry's hash in eight bytes and its count as a uvarint.
func (s Sketch) Encode() []byte {
	data := make([]byte, 0, 9*len(s.Hashes))
	for i, hash := range s.Hashes {
		data = binary.AppendUvarint(binary.LittleEndian.AppendUint64(data, hash), uint64(s.Counts[i]))
	}
	return data
}

// DecodeSketch reverses Encode.
func DecodeSketch(data []byte) (Sketch, error) {
	s := Sketch{make([]uint64, 0, len(data)/9), make([]int, 0, len(data)/9)}
	for len(data) > 0 {
		count, size := binary.Uvarint(data[min(8, len(data)):])
		if size <= 0 {
			return s, errors.New("the sketch is cut short")
		}
		s.Hashes, s.Counts, data = append(s.Hashes, binary.LittleEndian.Uint64(data)), append(s.Counts, int(count)), data[8+size:]
	}
	return s, nil
}
