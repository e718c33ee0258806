package index_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
	"bole/common/testkit/sqltest"
	"bole/index/indextest"
)

func TestAMappedFileThatIsDamagedInUseIsLoadedAgain(t *testing.T) {
	records := make([]schema.Record, 12_000)
	for i := range records {
		records[i] = schema.Record{Key: schema.Key{Number: uint64(i)}, Values: []string{fmt.Sprintf("工程师%d|t%d", i, i%3), "", "", ""}}
	}
	c := indextest.Start(t, indextest.SQLite(t, records), nil, 1)
	ask := func() (*search.Result, error) {
		return c.Backend(0, "users").Search(t.Context(), &search.Request{Query: query.Query{Match: query.Node{Op: query.OpEqual, Text: "t1"}}, Limit: 1000})
	}
	want, err := ask()
	require.NoError(t, err)
	garble := func(path string) error {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = file.Write(slices.Repeat([]byte{0xfe}, int(info.Size())))
		return err
	}
	cut := func(path string) error { return os.Truncate(path, 100) }
	for _, pattern := range []string{"*.segment", "records/*.sst"} {
		for _, spoil := range []func(string) error{garble, cut} {
			var paths []string
			require.Eventually(t, func() bool {
				paths, _ = filepath.Glob(filepath.Join(c.Options[0].Dir, "users", "shard0of1-*", pattern))
				return paths != nil
			}, indextest.Patience, 10*time.Millisecond)
			require.NoError(t, spoil(paths[0]))
			_, err := ask()
			require.ErrorContains(t, err, "damaged", pattern)
			var got *search.Result
			require.Eventually(t, func() bool { got, err = ask(); return err == nil }, indextest.Patience, 10*time.Millisecond)
			require.Equal(t, want.Total, got.Total)
			require.Equal(t, want.Hits, got.Hits)
		}
	}
}

// Format 2 first had no generation in the name of a shard's folder, and no definition beside it.
func TestAFolderThatNamesNoGenerationIsServedWithoutTheDatabase(t *testing.T) {
	f := onServer(t, sqltest.Start(t)).start()
	before := f.stored()
	f.stop()
	f.server.Kill()
	for shard, o := range f.Options {
		paths, _ := filepath.Glob(filepath.Join(o.Dir, "users", "*"))
		require.Len(t, paths, 2)
		require.NoError(t, os.Remove(paths[0]))
		require.NoError(t, os.Rename(paths[1], filepath.Join(o.Dir, "users", fmt.Sprintf("shard%dof%d", shard, shards))))
	}
	f.restart()
	f.serves(before)
}
