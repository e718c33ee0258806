package shard

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/shardapi"
)

var writeFixture = flag.Bool("write_fixture", false, "write the test data of this Format, which must not exist yet")

func TestMain(m *testing.M) {
	_ = flag.Set("logtostderr", "true")
	os.Exit(m.Run())
}

func identity() Identity { return Identity{Shards: 1, Database: "db", Schema: "s"} }

// model is a shard beside the plain map that it must equal.
type model struct {
	*Shard
	t       *testing.T
	random  *rand.Rand
	records map[uint64]schema.Record
}

func newModel(t *testing.T, dir string, records int) *model {
	m := &model{t: t, random: rand.New(rand.NewPCG(3, 4)), records: map[uint64]schema.Record{}}
	m.open(dir, identity())
	m.change(records, 4*records)
	require.NoError(t, m.MarkLoaded())
	return m
}

func (m *model) open(dir string, id Identity) {
	var err error
	m.Shard, err = Open(dir, schema.Users(), 0, id)
	require.NoError(m.t, err)
}

// change puts or deletes n of the first keys keys.
func (m *model) change(n, keys int) {
	update := m.Update()
	for _, i := range m.random.Perm(keys)[:n] {
		key := uint64(i) * 99_991
		if m.random.IntN(4) == 0 {
			delete(m.records, key)
			require.NoError(m.t, update.Delete(schema.Key{Number: key}))
			continue
		}
		m.records[key] = schema.Record{Key: schema.Key{Number: key}, Row: int64(i), Values: []string{
			fmt.Sprintf("工程师%d|t%d", m.random.IntN(400), m.random.IntN(3)), "女", "", fmt.Sprint("城", m.random.IntN(9))}}
		require.NoError(m.t, update.Put(m.records[key]))
	}
	require.NoError(m.t, update.Commit())
}

// withRecords fetches the record of each of a result's hits.
func withRecords(t *testing.T, s *Shard, result *shardapi.Result) *shardapi.Result {
	for hits := result.Hits; len(hits) > 0; {
		fetch := shardapi.FetchRequest{Version: result.Version}
		for _, hit := range hits {
			fetch.Keys = append(fetch.Keys, hit.Key)
		}
		records, err := s.Fetch(t.Context(), &fetch)
		require.NoError(t, err)
		for i := range records {
			hits[i].Record = &records[i]
		}
		hits = hits[len(records):]
	}
	return result
}

func read(t *testing.T, s *Shard, request shardapi.Selection) map[uint64]schema.Record {
	request.Limit = 1 << 20
	result, err := s.Search(t.Context(), &shardapi.SearchRequest{Selection: request})
	require.NoError(t, err)
	return decoded(t, s, result)
}

func decoded(t *testing.T, s *Shard, result *shardapi.Result) map[uint64]schema.Record {
	page := withRecords(t, s, result)
	records := map[uint64]schema.Record{}
	for _, hit := range page.Hits {
		record, err := s.collection.DecodeJSON(hit.Record.JSON)
		require.NoError(t, err)
		record.Row = hit.Record.Row
		records[hit.Key.Number] = record
	}
	require.Len(t, records, page.Total)
	return records
}

func everything() shardapi.Selection {
	return shardapi.Selection{Query: query.Query{Match: query.And()}}
}

func (m *model) check() {
	require.Equal(m.t, m.records, read(m.t, m.Shard, everything()))
	want := maps.Clone(m.records)
	maps.DeleteFunc(want, func(_ uint64, r schema.Record) bool { return !strings.HasSuffix(r.Values[0], "t1") })
	require.Equal(m.t, want, read(m.t, m.Shard, shardapi.Selection{Query: query.Query{Match: query.Node{Op: query.OpContains, Text: "t1"}}}))
	tags, err := m.Suggest(m.t.Context(), &shardapi.SuggestRequest{Mode: search.Complete, Text: "t1", Limit: 5})
	require.NoError(m.t, err)
	require.Equal(m.t, []search.Count{{Value: "t1", Count: len(want)}}, tags.Shown(nil))
}

func TestRandomChangesAgreeWithAMap(t *testing.T) {
	dir := t.TempDir()
	m, mostParts := newModel(t, dir, 5000), 0
	for round := range 60 {
		m.change([]int{1, 3, 20, 150, 1500}[m.random.IntN(1+m.random.IntN(5))], 20_000)
		mostParts = max(mostParts, len(m.current.Load().segments))
		if round%10 == 9 {
			m.check()
			require.NoError(t, m.Save([]byte{byte(round)}))
			require.NoError(t, m.Close())
			m.open(dir, identity())
			require.Equal(t, []byte{byte(round)}, m.Checkpoint())
			m.check()
		}
	}
	require.Greater(t, mostParts, 2)
	require.Less(t, mostParts, 12)
	require.NoError(t, m.Close())
}

func TestARecordIsFetchedAsItWasWhenItMatched(t *testing.T) {
	m := newModel(t, t.TempDir(), 100)
	defer m.Close()
	before, request := maps.Clone(m.records), everything()
	request.Limit = 100
	result, err := m.Search(t.Context(), &shardapi.SearchRequest{Selection: request})
	require.NoError(t, err)
	for range 3 {
		m.change(150, 400)
	}
	withRecords(t, m.Shard, result)
	require.Len(t, result.Hits, len(before))
	for _, hit := range result.Hits {
		require.Equal(t, string(schema.Users().AppendJSON(nil, before[hit.Key.Number], nil)), string(hit.Record.JSON))
	}
	_, err = m.Scan(t.Context(), &shardapi.ScanRequest{Selection: request, Version: result.Version})
	require.ErrorIs(t, err, shardapi.ErrExpired, "nothing holds the segments of a replaced snapshot")
}

func TestAHeldSnapshotCanBeSearchedAgain(t *testing.T) {
	m := newModel(t, t.TempDir(), 100)
	defer m.Close()
	before, request := maps.Clone(m.records), everything()
	result, err := m.Scan(t.Context(), &shardapi.ScanRequest{Selection: request})
	require.NoError(t, err)
	m.change(400, 400)
	require.NoError(t, m.Save(nil))
	request.Limit = len(before)
	result, err = m.Scan(t.Context(), &shardapi.ScanRequest{Selection: request, Version: result.Version})
	require.NoError(t, err)
	require.Equal(t, before, decoded(t, m.Shard, result))
}

func TestWhatFollowedTheLastSaveIsTakenBack(t *testing.T) {
	dir := t.TempDir()
	m := newModel(t, dir, 300)
	require.NoError(t, m.Save(nil))
	saved := maps.Clone(m.records)
	for range 2 {
		m.change(600, 1200)
		require.NoError(t, m.Close())
		m.open(dir, identity())
		m.records = maps.Clone(saved)
		m.check()
		m.change(1, 1200)
		m.check()
	}
	require.NoError(t, m.Close())
}

func TestAnotherIdentityMeansARebuild(t *testing.T) {
	for cause, change := range map[string]func(*Identity){
		"shard count": func(id *Identity) { id.Shards = 2 }, "another database": func(id *Identity) { id.Database = "x" },
		"schema": func(id *Identity) { id.Schema = "x" },
	} {
		dir, other := t.TempDir(), identity()
		m := newModel(t, dir, 10)
		require.NoError(t, m.Save(nil))
		require.NoError(t, m.Close())
		change(&other)
		_, err := readManifest(dir, other)
		require.ErrorContains(t, err, cause)
		m.open(dir, other)
		require.False(t, m.Loaded())
		require.Zero(t, m.Len())
		require.NoError(t, m.Close())
	}
}

func TestDamageMeansARebuildOrNothing(t *testing.T) {
	sound := t.TempDir()
	m := newModel(t, sound, 2000)
	m.change(30, 8000)
	require.NoError(t, m.Save(nil))
	require.NoError(t, m.Close())
	var files []string
	require.NoError(t, fs.WalkDir(os.DirFS(sound), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}))
	flip := func(at func(size int) int) func([]byte) []byte {
		return func(data []byte) []byte {
			data[max(at(len(data)), 0)] ^= 0x55
			return data
		}
	}
	rebuilt := 0
	for _, file := range files {
		for name, damage := range map[string]func([]byte) []byte{
			"removed": nil, "emptied": func([]byte) []byte { return nil }, "halved": func(data []byte) []byte { return data[:len(data)/2] },
			"zeroed":     func(data []byte) []byte { return make([]byte, len(data)) },
			"garbage":    func(data []byte) []byte { return slices.Repeat([]byte{0xfe}, len(data)) },
			"first byte": flip(func(int) int { return 0 }), "middle byte": flip(func(size int) int { return size / 2 }),
			"last byte": flip(func(size int) int { return size - 1 }), "late byte": flip(func(size int) int { return size - 40 }),
		} {
			t.Run(file+" "+name, func(t *testing.T) {
				dir := t.TempDir()
				require.NoError(t, os.CopyFS(dir, os.DirFS(sound)))
				path := filepath.Join(dir, file)
				data, err := os.ReadFile(path)
				require.NoError(t, err)
				require.NoError(t, os.Remove(path))
				if damage != nil {
					require.NoError(t, os.WriteFile(path, damage(data), 0o600))
				}
				damaged := model{t: t, random: m.random, records: maps.Clone(m.records)}
				damaged.open(dir, identity())
				if !damaged.Loaded() {
					rebuilt++
					clear(damaged.records)
					damaged.change(50, 50)
					require.NoError(t, damaged.MarkLoaded())
				}
				damaged.check()
				require.NoError(t, damaged.Close())
			})
		}
	}
	require.Greater(t, rebuilt, 30)
}

func TestADamagedRecordEmptiesTheShard(t *testing.T) {
	m := newModel(t, t.TempDir(), 50)
	defer m.Close()
	key := slices.Min(slices.Collect(maps.Keys(m.records)))
	batch := m.store.Write(m.current.Load().version)
	require.NoError(t, batch.Put(schema.Key{Number: key}, []byte("rot")))
	require.NoError(t, batch.Flush())
	_, err := m.Fetch(t.Context(), &shardapi.FetchRequest{Keys: []schema.Key{{Number: key}}})
	require.ErrorIs(t, err, errWrongRecord)
	require.Contains(t, m.Stale(), "damaged")
	_, err = m.Search(t.Context(), &shardapi.SearchRequest{Selection: everything()})
	require.ErrorIs(t, err, errDamaged)
	m.reload()
}

// reload drops a damaged shard, and loads other records.
func (m *model) reload() {
	require.NoError(m.t, m.DropDamaged())
	require.False(m.t, m.Loaded())
	require.Empty(m.t, m.Stale())
	clear(m.records)
	m.change(50, 50)
	require.NoError(m.t, m.MarkLoaded())
	m.check()
}

func TestAScrubFindsDamageThatNoSearchReads(t *testing.T) {
	for _, pattern := range []string{"*.segment", "records/*.sst"} {
		dir := t.TempDir()
		m := newModel(t, dir, 30_000)
		require.NoError(t, m.Save(nil))
		paths, err := filepath.Glob(filepath.Join(dir, pattern))
		require.NoError(t, err)
		info, err := os.Stat(paths[0])
		require.NoError(t, err)
		file, err := os.OpenFile(paths[0], os.O_WRONLY, 0)
		require.NoError(t, err)
		_, err = file.WriteAt([]byte("rot"), info.Size()/2)
		require.NoError(t, errors.Join(err, file.Close(), os.Chtimes(paths[0], info.ModTime(), info.ModTime())))
		require.NoError(t, m.startScrub(m.current.Load()))
		require.Eventually(t, func() bool { return strings.Contains(m.Stale(), "damaged") }, time.Minute, time.Millisecond, pattern)
		m.reload()
		require.NoError(t, m.Close())
	}
}
