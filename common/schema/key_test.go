package schema

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestKeysOfSeveralPartsKeepThemAndTheirOrder(t *testing.T) {
	c := &Collection{Key: Field{Name: "id"}, KeyColumns: []string{"a", "b", "c"}, KeyForms: KeyForms{TextPart, IntegerPart, TextPart}}
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (s string) {
		for range random.IntN(3) {
			s += []string{"\x00", "\x01", "\x02", ",", "[", `"`, "a", "北"}[random.IntN(8)]
		}
		return s
	}
	for range 20000 {
		var parts [2][]string
		var keys [2]Key
		numbers := [2]int64{random.Int64() >> random.IntN(64) * int64(random.IntN(3)-1), int64(random.IntN(21) - 10)}
		for i := range parts {
			parts[i] = []string{text(), strconv.FormatInt(numbers[i], 10), text()}
			keys[i] = c.KeyForms.Join(parts[i])
			require.Equal(t, parts[i], c.KeyForms.Split(keys[i]))
			for _, written := range []string{c.KeyText(keys[i]), string(c.AppendKey(nil, keys[i]))} {
				parsed, err := c.ParseKey(written)
				require.NoError(t, err)
				require.Equal(t, keys[i], parsed)
			}
			var decoded Key
			encoded, _ := json.Marshal(keys[i])
			require.NoError(t, json.Unmarshal(encoded, &decoded))
			require.Equal(t, keys[i], decoded)
		}
		require.Equal(t, cmp.Or(cmp.Compare(parts[0][0], parts[1][0]), cmp.Compare(numbers[0], numbers[1]), cmp.Compare(parts[0][2], parts[1][2])), keys[0].Compare(keys[1]), parts)
	}
}

func TestKeysSpreadEvenlyWhateverTheirStep(t *testing.T) {
	const keys = 6000
	numbers, texts := &Collection{Hashed: true}, &Collection{Hashed: true, KeyForms: KeyForms{TextPart}}
	for _, step := range []uint64{1, 2, 3, 10, 1000, 4096, 1 << 22, 1 << 32, firstPrime, 1e12} {
		for shards := 2; shards <= 16; shards++ {
			counts := make([]int, 2*shards)
			for i := range uint64(keys) {
				number := 1_900_000_000_000_000_000 + i*step
				counts[numbers.ShardOf(Key{Number: number}, shards)]++
				counts[shards+texts.ShardOf(Key{Text: strconv.FormatUint(number, 10)}, shards)]++
			}
			for _, count := range counts {
				require.InEpsilon(t, keys/shards, count, 0.25, "%d shards and a step of %d", shards, step)
			}
		}
	}
	require.Equal(t, 1, Users().ShardOf(Key{Number: 4096}, 3))
}
