package textindex

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/index/internal/segfile"
)

func TestUnpackingEqualsPlainGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for width := range uint(32) {
		for n := 1; n <= BlockSize; n++ {
			base, values, want := random.Uint32(), make([]uint32, n), make([]uint32, n)
			sum := base
			for i := range values {
				values[i] = random.Uint32() & (1<<width - 1)
				sum += values[i] + 1
				want[i] = sum
			}
			data := pack(nil, values, width)
			for range segfile.Padding {
				data = append(data, byte(random.Uint32()))
			}
			var plain, chosen [BlockSize]uint32
			prefixSumsPlain(&plain, data, n, width, base)
			prefixSums(&chosen, data, n, width, base)
			require.Equal(t, want, plain[:n], "width %d", width)
			require.Equal(t, want, chosen[:n], "width %d", width)
			unpackPlusOnePlain(&plain, data, n, width)
			unpackPlusOne(&chosen, data, n, width)
			require.Equal(t, values[n-1]+1, plain[n-1], "width %d", width)
			require.Equal(t, plain[:n], chosen[:n], "width %d", width)
		}
	}
}

func TestScoreEqualsPlainGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 2000 {
		scorer := NewScorer(random.Float32()*(1<<24), 1+random.ExpFloat64()*300)
		scorer.Reserve = random.Float32() * float32(round%2<<24)
		var freqs, lengths [BlockSize]uint32
		for i := range freqs {
			freqs[i] = 1 + random.Uint32N(1<<random.IntN(26))
			lengths[i] = freqs[i] + random.Uint32N(1<<random.IntN(26))
		}
		var plain, chosen [BlockSize]uint64
		n := 1 + round%BlockSize
		scorePlain(&plain, &freqs, &lengths, n, &scorer)
		score(&chosen, &freqs, &lengths, n, &scorer)
		require.Equal(t, plain[:n], chosen[:n])
	}
}

func TestMarkReachingEqualsPlainGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for points := range uint32(40) {
		sums, plain, chosen := make([]uint64, 64*points), make([]uint64, points), make([]uint64, points)
		for i := range sums {
			sums[i] = random.Uint64N(20)<<32 | random.Uint64N(20)
		}
		markReachingPlain(plain, sums, points/2*2)
		MarkReaching(chosen, sums, points/2*2)
		require.Equal(t, plain, chosen)
	}
}
