package postings

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/index/internal/segfile"
)

func written(t *testing.T, write func(*segfile.Writer)) *segfile.File {
	w := segfile.Dir{}.NewWriter()
	write(w)
	f, err := w.Finish()
	require.NoError(t, err)
	return f
}

// sample is a set beside the plain truth about it.
type sample struct {
	Set
	has []bool
}

func randomSample(random *rand.Rand, space *DocSpace) sample {
	share := []float64{0, 0.0003, 0.003, 0.01, 0.1, 0.9, 1}[random.IntN(7)]
	has := make([]bool, space.Len())
	var list []uint64
	for docID := range has {
		has[docID] = random.Float64() < share
		if has[docID] {
			list = append(list, space.Postings[docID])
		}
	}
	forms := []Set{ListSet(list), space.NewSet(list), space.Without(ListSet(list), nil)}
	array := space.newArraySet(forms[0])
	forms = append(forms, Set{list: list, bitmap: forms[2].bitmap, count: len(list)}, array, array, Set{list: list, array: array.array, count: len(list)})
	return sample{forms[random.IntN(len(forms))], has}
}

func TestSetsAgreeWithPlainSlices(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var scratch Scratch
	for _, c := range []struct{ records, step int }{{0, 1}, {1, 1}, {64, 9}, {1000, 4_000_000}, {1 << 16, 1}, {140_000, 1}, {20_000, 200_000}} {
		keys, codes := make([]uint64, c.records), make([]uint32, c.records)
		for i := range keys {
			keys[i], codes[i] = uint64(i*c.step+random.IntN(c.step)), random.Uint32N(5)
		}
		space := NewDocSpace(keys)
		field, fits := space.Pack(codes, 5)
		require.True(t, fits)
		space = OpenDocSpace(written(t, func(w *segfile.Writer) { space.Write(w, "") }), "")
		holders := space.NewSet(masked(make([]uint64, len(keys)), space.Postings, field.Mask, 3<<field.Shift))
		for range 100 {
			scratch.Reset(space)
			a, b, from := randomSample(random, space), randomSample(random, space), random.IntN(c.records+1)
			check := func(got Set, want func(docID int) bool) {
				var docIDs []int
				for docID := range keys {
					if want(docID) {
						docIDs = append(docIDs, docID)
					}
				}
				require.Equal(t, len(docIDs), got.Len())
				require.True(t, slices.Equal(docIDs, slices.Collect(space.Docs(scratch.Compact(got), 0))))
				first, _ := slices.BinarySearch(docIDs, from)
				require.True(t, slices.Equal(docIDs[first:], slices.Collect(space.Docs(got, from))))
				slices.Reverse(docIDs[:first])
				require.True(t, slices.Equal(docIDs[:first], slices.Collect(space.DocsBefore(got, from))))
				require.True(t, from == c.records || space.Has(got, from) == want(from))
			}
			check(scratch.And(a.Set, b.Set), func(i int) bool { return a.has[i] && b.has[i] })
			check(scratch.AndNot(a.Set, b.Set), func(i int) bool { return a.has[i] && !b.has[i] })
			check(scratch.Or([]Set{a.Set, b.Set}), func(i int) bool { return a.has[i] || b.has[i] })
			check(space.Materialize(func(s *Scratch) Set { return s.And(a.Set, a.Set) }), func(i int) bool { return a.has[i] })
			check(scratch.AndNot(scratch.And(a.Set, b.Set), holders), func(i int) bool { return a.has[i] && b.has[i] && codes[i] != 3 })
			want, got, tally := make([]int, 5), make([]int, 5), new(Counter)
			for docID, has := range a.has {
				want[codes[docID]] += one(has)
			}
			tally.Take(space, a.Set)
			tally.Count(got, field)
			require.Equal(t, want, got)
			check(scratch.Having(a.Set, field, 3, holders), func(i int) bool { return a.has[i] && codes[i] == 3 })
		}
	}
}

func TestUnionsOfGroupsAgreeWithAScan(t *testing.T) {
	const records, groups = 100_000, 5000
	random := rand.New(rand.NewPCG(5, 6))
	keys, held, counts := make([]uint64, records), make([][]uint32, records), make([]int, groups)
	for docID := range keys {
		// The first groups are common, and most have a few records or none.
		first := uint32(random.IntN(1 + random.IntN(1+random.IntN(1+random.IntN(groups-1)))))
		keys[docID], held[docID] = uint64(docID*40_000), []uint32{first, first + 1}
		counts[first]++
		counts[first+1]++
	}
	space := NewDocSpace(keys)
	inverted := space.OpenInverted(written(t, func(w *segfile.Writer) {
		space.WriteInverted(w, "groups", counts, func(docID int) []uint32 { return held[docID] })
	}), "groups")
	for _, first := range []int32{0, 100, 3000} {
		for _, size := range []int32{0, 1, 2, mergedSets, mergedSets + 1, 2000} {
			var chosen []int32
			for group := range size {
				chosen = append(chosen, first+group)
			}
			var want []int
			for docID := range held {
				if slices.ContainsFunc(held[docID], func(group uint32) bool { return group-uint32(first) < uint32(size) }) {
					want = append(want, docID)
				}
			}
			union := inverted.Union(chosen).Set
			require.Equal(t, len(want), union.Len())
			require.True(t, slices.Equal(want, slices.Collect(space.Docs(union, 0))), "%d groups from %d", size, first)
		}
	}
}

func TestAnAttributeThatDoesNotFitIsRefused(t *testing.T) {
	space := NewDocSpace([]uint64{0, 1<<32 - 1})
	_, fits := space.Pack([]uint32{1, 2}, 1<<30)
	require.True(t, fits)
	_, fits = space.Pack([]uint32{1, 2}, 8)
	require.False(t, fits)
	require.Equal(t, uint64(1<<32-1), space.Key(1))
}
