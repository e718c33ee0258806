package main_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/status"
	"bole/common/testkit/corpus"
	"bole/common/testkit/proctest"
)

// smallDisk is a folder whose disk a test can fill.
type smallDisk struct {
	t   *testing.T
	dir string
	// env makes a program see a simulated disk. It is nil for a real one.
	env []string
}

// onSmallDisks runs a test on a simulated disk, which needs no rights. Where mounting
// is allowed it runs the test again on a tmpfs, where writes to mapped files fail too.
func onSmallDisks(t *testing.T, test func(*testing.T, smallDisk)) {
	proctest.Slow(t)
	t.Run("simulated", func(t *testing.T) {
		library := filepath.Join(t.TempDir(), "fulldisk.so")
		output, err := exec.Command("cc", "-shared", "-fPIC", "-o", library, "testdata/fulldisk.c", "-ldl").CombinedOutput()
		require.NoError(t, err, "%s", output)
		dir, err := filepath.EvalSymlinks(t.TempDir())
		require.NoError(t, err)
		test(t, smallDisk{t, dir, []string{"LD_PRELOAD=" + library, "SMALL_DISK=" + dir}})
	})
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=160m"); err != nil {
		t.Logf("only the simulated disk was tested, since a tmpfs cannot be mounted: %v", err)
		return
	}
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	t.Run("tmpfs", func(t *testing.T) { test(t, smallDisk{t: t, dir: dir}) })
}

// fill takes the last byte, and returns what gives the space back.
func (d smallDisk) fill() (free func()) {
	file, err := os.Create(filepath.Join(d.dir, "ballast"))
	require.NoError(d.t, err)
	if d.env == nil {
		for block := make([]byte, 1<<20); err == nil; {
			_, err = file.Write(block)
		}
		require.ErrorIs(d.t, err, syscall.ENOSPC)
	}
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

func TestDiskOfTheIndexFills(t *testing.T) { onSmallDisks(t, fillDiskOfIndex) }

func fillDiskOfIndex(t *testing.T, disk smallDisk) {
	c := imported(t, 1, "sqlite:"+filepath.Join(t.TempDir(), "bole.db"))
	c.DataDir, c.Env = disk.dir, append(c.Env, disk.env...)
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

func TestDiskOfSQLiteFills(t *testing.T) { onSmallDisks(t, fillDiskOfSQLite) }

func fillDiskOfSQLite(t *testing.T, disk smallDisk) {
	c := imported(t, 1, "sqlite:"+filepath.Join(disk.dir, "bole.db"))
	c.Env = append(c.Env, disk.env...)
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
