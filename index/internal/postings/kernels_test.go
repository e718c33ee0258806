package postings

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// randomList draws from a span of values, half of which have the top bit set.
func randomList(random *rand.Rand, length, span int) []uint64 {
	list := make([]uint64, length)
	for i := range list {
		list[i] = 1<<63 - uint64(span/2) + uint64(random.IntN(span))
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// randomBitmap has about one bit set in 2 to the power of thinness.
func randomBitmap(random *rand.Rand, words, thinness int) []uint64 {
	bitmap := slices.Repeat([]uint64{1<<64 - 1}, words)
	for range thinness {
		for i := range bitmap {
			bitmap[i] &= random.Uint64()
		}
	}
	return bitmap
}

func TestVectorKernelsEqualThePlainOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	const guard = 0xdead
	// run gives a kernel just the room that it is promised, and sees that it writes no further.
	run := func(room int, kernel func(out []uint64) []uint64) []uint64 {
		out := slices.Repeat([]uint64{guard}, room+8)
		got := kernel(out[:room:room])
		require.Equal(t, slices.Repeat([]uint64{guard}, 8), out[room:])
		return got
	}
	for range 3000 {
		most, want := 1<<random.IntN(10), make([]uint64, 2000)
		span := 1 + random.IntN(4*most)
		short, long := randomList(random, random.IntN(most), span), randomList(random, random.IntN(2*most), span)
		require.Equal(t, want[:intersectPlain(want, short, long)], run(len(short)+slack, func(out []uint64) []uint64 { return intersect(out, short, long) }))

		for _, few := range [][]uint64{short, short[:len(short)/8]} {
			both := slices.Compact(slices.Sorted(slices.Values(slices.Concat(few, long))))
			require.True(t, slices.Equal(both, run(len(few)+len(long), func(out []uint64) []uint64 { return unite(out, few, long) })))
		}

		mask := random.Uint64N(16)
		code := random.Uint64() & mask
		require.Equal(t, want[:maskedPlain(want, long, mask, code)], run(len(long), func(out []uint64) []uint64 { return masked(out, long, mask, code) }))

		words := random.IntN(2 * most)
		a, b := randomBitmap(random, words, random.IntN(10)), randomBitmap(random, words, random.IntN(3))
		count := andPlain(want[:words], a, b)
		require.Equal(t, want[:words], run(words, func(out []uint64) []uint64 {
			require.Equal(t, count, and(out, a, b))
			return out
		}))

		first := random.IntN(words + 1)
		require.Equal(t, want[:filledPlain(want, a[first:min(words, first+blockWords)], first)], new(filledWords).find(a, first))
	}
}

func TestClusteredKeysKeepTheirPlaces(t *testing.T) {
	keys := []uint64{1<<32 - 1}
	for key := range uint64(200_000) {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	space := NewDocSpace(slices.Clone(keys))
	require.LessOrEqual(t, space.usedBits, docBits)
	for docID, key := range keys {
		if sought, found := space.Seek(key); !found || sought != docID || space.DocID(space.Postings[docID]) != docID {
			t.Fatalf("the key %d is not at %d", key, docID)
		}
	}
}

// The sizes are those of one shard of three, at a million records and at ten.
func BenchmarkKernels(b *testing.B) {
	for _, records := range []int{333_333, 3_333_333} {
		random, out := rand.New(rand.NewPCG(5, 6)), make([]uint64, records/32)
		short, long := randomList(random, records/512, records), randomList(random, records/denseShare, records)
		x, y := randomBitmap(random, records/64, 7), randomBitmap(random, records/64, 3)
		var block filledWords
		for _, kernel := range []struct {
			name          string
			chosen, plain func()
		}{
			{"and", func() { and(out[:len(x)], x, y) }, func() { andPlain(out[:len(x)], x, y) }},
			{"masked", func() { masked(out, long, 7, 3) }, func() { maskedPlain(out, long, 7, 3) }},
			{"intersect", func() { intersect(out, short, long) }, func() { intersectPlain(out, short, long) }},
			{"filled", func() {
				for first := 0; first < len(x); first += blockWords {
					block.find(x, first)
				}
			}, func() { filledPlain(out, x, 0) }},
		} {
			for i, form := range []func(){kernel.chosen, kernel.plain} {
				b.Run(fmt.Sprintf("%s/%d/%s", kernel.name, records, []string{"chosen", "plain"}[i]), func(b *testing.B) {
					for b.Loop() {
						form()
					}
				})
			}
		}
	}
}
