package segment

import (
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
	"bole/index/internal/segfile"
)

func TestListsThatSpareLittleWorkAreDroppedFirst(t *testing.T) {
	k := &postingCache{budget: 100_000}
	k.put(Term{Text: "costly"}, new(entry), 100, 40_000)
	k.put(Term{Text: "used"}, new(entry), 10_000, 10_000)
	flood := func(from, to int) {
		for name := from; name < to; name++ {
			k.put(Term{Field: name}, new(entry), 10_000, 10_000)
			require.NotNil(t, k.get(Term{Text: "used"}))
			require.LessOrEqual(t, k.spent, k.budget)
		}
	}
	flood(0, 100)
	require.Nil(t, k.get(Term{}))
	require.NotNil(t, k.get(Term{Text: "costly"}))
	flood(100, 5000)
	require.Nil(t, k.get(Term{Text: "costly"}), "a list that is no longer used must go in time")
}

func TestRowIDsOfAnySizeAreKept(t *testing.T) {
	for _, ids := range [][]int64{{0, 1<<32 - 1}, {5, 1 << 32}, {-1, 5}} {
		builder := NewBuilder(schema.Users(), segfile.Dir{})
		for key, id := range ids {
			builder.Add(schema.Record{Key: schema.Key{Number: uint64(key)}, Row: id, Values: make([]string, 4)}, 0)
		}
		s, err := builder.Build()
		require.NoError(t, err)
		for key, id := range ids {
			require.Equal(t, []schema.Key{{Number: uint64(key)}}, s.AllLive().KeysOfRow(nil, id))
		}
	}
}
