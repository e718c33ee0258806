package exec

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"bole/index/internal/segment"
	"bole/index/internal/shardapi"
)

// Tally adds up the counts of values over segments by their hashes, and reads the text only
// of those that are asked for. So a field may have millions.
type Tally struct{ sources []tallied }

// tallied has the count of each code of one segment's field.
type tallied struct {
	field  *segment.Field
	counts []int
	// folded says that the spellings of one term are a group.
	folded bool
}

func (s tallied) groups() segment.Groups {
	if s.folded {
		return s.field.TermGroups()
	}
	return s.field.Groups()
}

// Sketch returns the totals of all groups but the unknown value.
func (t *Tally) Sketch(ctx context.Context) (sum shardapi.Sketch, _ error) {
	// The first segments are the largest, so each sum copies little but the last.
	for _, source := range slices.Backward(t.sources) {
		if err := before(ctx, len(source.counts), perRecord); err != nil {
			return sum, err
		}
		sum = sum.Plus(source.sketch())
	}
	return sum, nil
}

func (s tallied) sketch() shardapi.Sketch {
	groups, unknown := s.groups(), s.unknown()
	// In a loop of their own, these random reads wait for memory together.
	counts, held := make([]int, len(groups.Codes)), 0
	for i, code := range groups.Codes {
		if int(code) != unknown {
			counts[i] = s.counts[code]
		}
	}
	for _, count := range counts {
		held += min(count, 1)
	}
	hashes := make([]uint64, 0, held)
	for i, count := range counts {
		switch last := len(hashes) - 1; {
		case count == 0:
		case last >= 0 && hashes[last] == groups.Hashes[i]:
			counts[last] += count
		default:
			hashes, counts[last+1] = append(hashes, groups.Hashes[i]), count
		}
	}
	return shardapi.Sketch{Hashes: hashes, Counts: counts[:len(hashes)]}
}

// unknown returns the code of the empty value, or -1.
func (s tallied) unknown() int { return s.field.Column.FirstKnown() - 1 }

// appendGroup appends the count of each spelling with a hash.
func (t *Tally) appendGroup(out []shardapi.Count, hash uint64) []shardapi.Count {
	for _, source := range t.sources {
		groups := source.groups()
		at, _ := slices.BinarySearch(groups.Hashes, hash)
		for ; at < len(groups.Hashes) && groups.Hashes[at] == hash; at++ {
			out = appendCount(out, source.field, int(groups.Codes[at]), source.counts[groups.Codes[at]], source.folded)
		}
	}
	return out
}

// Top returns limit of the most used groups. Which of those that tie for the last place is left open.
func (t *Tally) Top(ctx context.Context, limit int) (top shardapi.Counts, _ error) {
	sketch, err := t.Sketch(ctx)
	if err != nil {
		return top, err
	}
	best := newTopK(min(limit, len(sketch.Counts)) + 1)
	for i, count := range sketch.Counts {
		best.offer(uint64(^uint32(count))<<32 | uint64(i))
	}
	for place, rank := range best.sorted() {
		if place == limit {
			top.Rest = sketch.Counts[uint32(rank)]
		} else {
			top.List = t.appendGroup(top.List, sketch.Hashes[uint32(rank)])
		}
	}
	return top, nil
}

// Pick returns the counts that a pick asks for.
func (t *Tally) Pick(ctx context.Context, pick *shardapi.Pick) (*shardapi.Tally, error) {
	sketch, err := t.Sketch(ctx)
	if err != nil {
		return nil, err
	}
	if len(pick.Tied) != (len(sketch.Hashes)+7)/8 || pick.Limit < 0 {
		return nil, errors.New("the pick does not fit the sketch")
	}
	var tied []spelling
	for _, source := range t.sources {
		tied = append(tied, source.firstTied(sketch, pick)...)
	}
	slices.SortFunc(tied, func(a, b spelling) int { return cmp.Compare(a.value, b.value) })
	answer, hashes := new(shardapi.Tally), slices.Clone(pick.Hashes)
	if len(tied) > pick.Limit {
		answer.Next, tied = strings.Clone(tied[pick.Limit].value), tied[:pick.Limit]
	}
	for _, one := range tied {
		hashes = append(hashes, one.hash)
	}
	slices.Sort(hashes)
	for _, hash := range slices.Compact(hashes) {
		answer.Counts = t.appendGroup(answer.Counts, hash)
	}
	return answer, nil
}

// spelling is a value, which lies in a segment's file, with the hash of its group.
type spelling struct {
	value string
	hash  uint64
}

// firstTied returns one more of the tied groups' first spellings than the pick's Limit.
func (s tallied) firstTied(sketch shardapi.Sketch, pick *shardapi.Pick) (first []spelling) {
	groups, unknown, lowest, at := s.groups(), s.unknown(), newTopK(min(pick.Limit, len(s.counts))+1), 0
	for i, code := range groups.Codes {
		if uint64(code)<<32 > lowest.bound || s.counts[code] == 0 || int(code) == unknown {
			continue
		}
		for sketch.Hashes[at] != groups.Hashes[i] {
			at++
		}
		if pick.Tied[at/8]>>(at%8)&1 != 0 {
			// Codes are in the order of their values.
			lowest.offer(uint64(code)<<32 | uint64(at))
		}
	}
	for _, rank := range lowest.sorted() {
		first = append(first, spelling{s.field.Column.Value(int(rank >> 32)), sketch.Hashes[uint32(rank)]})
	}
	return first
}
