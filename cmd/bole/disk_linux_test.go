package main_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/status"
	"bole/common/testkit/corpus"
	"bole/common/testkit/proctest"
)

// smallDisk is a file system of 160 MB.
type smallDisk struct {
	t   *testing.T
	dir string
}

// mountSmallDisk skips in CI too, since many containers may not mount, and
// TestDiskBelowTheLeastFreeSpace runs anywhere.
func mountSmallDisk(t *testing.T) smallDisk {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=160m"); err != nil {
		t.Skipf("cannot mount a tmpfs (%v); run the test as root, or under unshare -rm", err)
	}
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return smallDisk{t, dir}
}

// fill takes the last byte, and returns what gives the space back.
func (d smallDisk) fill() (free func()) {
	file, err := os.Create(filepath.Join(d.dir, "ballast"))
	require.NoError(d.t, err)
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	require.ErrorIs(d.t, err, syscall.ENOSPC)
	require.NoError(d.t, file.Close())
	return func() { require.NoError(d.t, os.Remove(file.Name())) }
}

// putNewcomer adds a record that the tests' usual query does not find.
func putNewcomer(t *testing.T, c *proctest.Cluster) (int, string) {
	request, err := http.NewRequestWithContext(proctest.Context(t), http.MethodPut, c.URL(0, "/v1/collections/users/records/4294967295"), strings.NewReader(`{"keywords": ["newcomer"]}`))
	require.NoError(t, err)
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	return reply.StatusCode, string(body)
}

func awaitOnlyShard(t *testing.T, c *proctest.Cluster, state status.State, detail string, records int) {
	t.Helper()
	ctx := proctest.Context(t)
	var all status.Cluster
	err := c.Nodes[0].Until(ctx, func() bool {
		all = status.Cluster{}
		reply, err := c.Get(ctx, 0, "/v1/cluster")
		return err == nil && json.Unmarshal(reply.Body, &all) == nil && len(all.Shards) == 1 &&
			all.Shards[0].State == state && strings.Contains(all.Shards[0].Detail, detail) && all.Shards[0].Records == records
	})
	require.NoError(t, err, "%+v", all)
}

const tooFull = "the disk is too full"

func TestDiskBelowTheLeastFreeSpace(t *testing.T) {
	c, unmet := imported(t, 1, ""), []string{"-min_free_mb", "1000000000"}
	require.NoError(t, c.Start(0, unmet...))
	awaitOnlyShard(t, c, status.Loading, tooFull, 0)
	require.Equal(t, http.StatusServiceUnavailable, get(t, c, 0, searchPath(false)).Status)
	require.NoError(t, c.Nodes[0].Stop(proctest.Context(t)))
	start(t, c, 0)
	require.NoError(t, c.Nodes[0].Stop(proctest.Context(t)))

	require.NoError(t, c.StartAll(proctest.Context(t), unmet...))
	code, body := putNewcomer(t, c)
	require.Equal(t, http.StatusAccepted, code, body)
	require.Contains(t, body, "-min_free_mb")
	awaitOnlyShard(t, c, status.Behind, tooFull, corpus.SampleRows)
	expectWhole(t, c)
	require.NoError(t, c.Nodes[0].Stop(proctest.Context(t)))
	start(t, c, 0)
	awaitOnlyShard(t, c, status.Ready, "", corpus.SampleRows+1)
}

func TestDiskOfTheIndexFills(t *testing.T) {
	disk := mountSmallDisk(t)
	c := imported(t, 1, "sqlite:"+filepath.Join(t.TempDir(), "bole.db"))
	c.DataDir = disk.dir
	require.NoError(t, c.StartAll(proctest.Context(t), "-min_free_mb", "8"))
	require.NoError(t, c.Nodes[0].Until(proctest.Context(t), func() bool {
		saved, _ := filepath.Glob(filepath.Join(disk.dir, "index0/users/*/manifest"))
		return saved != nil
	}))

	free := disk.fill()
	code, body := putNewcomer(t, c)
	require.Equal(t, http.StatusAccepted, code, body)
	require.Contains(t, body, tooFull)
	awaitOnlyShard(t, c, status.Behind, tooFull, corpus.SampleRows)
	expectWhole(t, c)
	free()
	awaitOnlyShard(t, c, status.Ready, "", corpus.SampleRows+1)

	// Badger now has a record in its memory table, which closing would flush.
	free = disk.fill()
	require.NoError(t, c.Nodes[0].Stop(proctest.Context(t)))
	require.NoError(t, c.Start(0))
	require.ErrorContains(t, c.Nodes[0].Wait(proctest.Context(t)), tooFull)
	require.Equal(t, 1, c.Nodes[0].ExitCode())
	free()
	require.NoError(t, c.StartAll(proctest.Context(t), "-min_free_mb", "8"))
	awaitOnlyShard(t, c, status.Ready, "", corpus.SampleRows+1)
	expectWhole(t, c)
	require.NotContains(t, c.Nodes[0].Logs(), "rebuilding")
}

func TestDiskOfSQLiteFills(t *testing.T) {
	disk := mountSmallDisk(t)
	c := imported(t, 1, "sqlite:"+filepath.Join(disk.dir, "bole.db"))
	start(t, c, 0)
	more := filepath.Join(t.TempDir(), "more.csv")
	require.NoError(t, os.WriteFile(more, []byte("4294967294,newcomer,,,\n"), 0o600))

	free := disk.fill()
	code, body := putNewcomer(t, c)
	require.Equal(t, http.StatusInsufficientStorage, code, body)
	require.Contains(t, body, "disk is full")
	require.ErrorContains(t, c.Import(proctest.Context(t), more), "disk is full")
	expectWhole(t, c)

	free()
	code, body = putNewcomer(t, c)
	require.Equal(t, http.StatusOK, code, body)
	require.NoError(t, c.Import(proctest.Context(t), more))
	awaitOnlyShard(t, c, status.Ready, "", corpus.SampleRows+2)
}
