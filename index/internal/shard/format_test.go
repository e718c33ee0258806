package shard

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/query"
	"bole/common/schema"
	"bole/index/internal/shardapi"
)

// sample is what a folder under testdata holds. Its first record has the word 后端.
type sample struct {
	collection *schema.Collection
	records    []schema.Record
}

func samples() []sample {
	jobs := &schema.Collection{Name: "jobs", MaxKey: math.MaxUint64, Key: schema.Field{Name: "id", Type: schema.KeyType}, Fields: []schema.Field{
		{Name: "title", Type: schema.Text, Weight: 1}, {Name: "body", Type: schema.Text, Weight: 1},
		{Name: "pay", Type: schema.Number}, {Name: "posted", Type: schema.Time, Zone: schema.Zone{Location: time.UTC}},
	}}
	return []sample{
		{schema.Users(), []schema.Record{
			{Key: schema.Key{Number: 0}, Row: 1, Values: []string{"Java开发|後端", "男", "本科", "北京"}},
			{Key: schema.Key{Number: 7}, Row: 2, Values: []string{"", "", "", ""}},
			{Key: schema.Key{Number: 1<<32 - 1}, Row: 3, Values: []string{"Go|🚀", "女", "高中", "乌鲁木齐"}},
		}},
		{jobs, []schema.Record{
			{Key: schema.Key{Number: 0}, Values: []string{"工程师", "负责 HTML5 与後端开发", "35.5", "2026-03-01T00:00:00.000000Z"}},
			{Key: schema.Key{Number: 7}, Row: 7, Values: []string{"", "", "", ""}},
			{Key: schema.Key{Number: math.MaxUint64}, Row: -1, Values: []string{"前端", "🚀", "-8", ""}},
		}},
	}
}

func (s sample) write(t *testing.T, dir string) {
	require.NoDirExists(t, dir)
	shard, err := Open(dir, s.collection, 0, identity())
	require.NoError(t, err)
	update := shard.Update()
	for _, record := range append(s.records, schema.Record{Key: schema.Key{Number: 9}, Values: s.records[0].Values}) {
		require.NoError(t, update.Put(record))
	}
	require.NoError(t, update.Commit())
	require.NoError(t, shard.MarkLoaded())
	update = shard.Update()
	require.NoError(t, update.Delete(schema.Key{Number: 9}))
	require.NoError(t, update.Commit())
	require.NoError(t, shard.Save([]byte("note")))
	require.NoError(t, shard.Close())
	// Badger makes this megabyte of statistics anew.
	require.NoError(t, os.Remove(filepath.Join(dir, recordsName, "DISCARD")))
}

func (s sample) check(t *testing.T, saved string) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(saved)))
	shard, err := Open(dir, s.collection, 0, identity())
	require.NoError(t, err)
	require.True(t, shard.Loaded())
	require.Equal(t, "note", string(shard.Checkpoint()))
	require.ElementsMatch(t, s.records, slices.Collect(maps.Values(read(t, shard, everything()))))
	found := read(t, shard, shardapi.Selection{Query: query.Query{Match: query.Node{Op: query.OpContains, Text: "后端"}}})
	require.Equal(t, map[uint64]schema.Record{0: s.records[0]}, found)
	require.NoError(t, shard.Close())
}

// The folder under testdata was written by the first release of its format, and must never be
// changed. Those of earlier formats are loaded from SQL again, which cmd/bole tests.
func TestTheReleasedFormatOpensWhole(t *testing.T) {
	for _, s := range samples() {
		folder := func(format int) string { return fmt.Sprintf("testdata/format%d/%s", format, s.collection.Name) }
		if *writeFixture {
			s.write(t, folder(Format))
		}
		s.check(t, folder(Format))
		fresh := filepath.Join(t.TempDir(), "shard")
		s.write(t, fresh)
		s.check(t, fresh)
	}
}
