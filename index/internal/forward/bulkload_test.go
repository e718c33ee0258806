package forward

import (
	"bytes"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"bole/common/schema"

	"github.com/stretchr/testify/require"
)

func TestAFilledStoreHoldsTheLastValueOfEachKey(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "records")
	s, err := Open(dir, SmallBlocks)
	require.NoError(t, err)
	random, want := rand.New(rand.NewPCG(1, 2)), map[uint64][]byte{}
	for version, batches := uint64(1), 2; batches > 0; version, batches = version+1, batches-1 {
		batch := s.BulkLoad(version)
		for n := range 20000 {
			key, value := random.Uint64N(9000)<<50, bytes.Repeat([]byte{byte(n)}, 1+random.IntN(400))
			if n%7 == 0 {
				delete(want, key)
				require.NoError(t, batch.Delete(schema.Key{Number: key}))
				continue
			}
			if n == 19998 {
				value = bytes.Repeat([]byte("long"), 1<<19)
			}
			want[key] = value
			require.NoError(t, batch.Put(schema.Key{Number: key}, value))
		}
		require.NoError(t, batch.Flush())
		require.NoError(t, s.Close())
		got := map[uint64][]byte{}
		s, err = Reopen(dir, SmallBlocks, version, version+1, func(key schema.Key, value []byte) { got[key.Number] = bytes.Clone(value) })
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	require.NoError(t, s.Close())
}

func TestFillingStopsBeforeTheDiskIsFull(t *testing.T) {
	s, err := Open(filepath.Join(t.TempDir(), "records"), SmallBlocks)
	require.NoError(t, err)
	defer s.Close()
	s.KeepFree(math.MaxInt64 / 2)
	batch := s.BulkLoad(1)
	require.ErrorIs(t, batch.Put(schema.Key{Number: 1}, []byte("a")), ErrFull)
	require.NoError(t, batch.Flush())
}
