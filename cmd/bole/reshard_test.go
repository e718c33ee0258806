//go:build unix

package main_test

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/status"
	"bole/common/testkit/proctest"
)

func TestReshardingWhileServing(t *testing.T) {
	etcd, c := proctest.StartEtcd(t), imported(t, 5, "")
	serve := func(nodes ...int) {
		for _, node := range nodes {
			require.NoError(t, c.Start(node, "-etcd", etcd.URL, "-peers", strings.Join(c.Peers[:max(3, node+1)], ",")))
		}
		for _, node := range nodes {
			require.NoError(t, c.WaitReady(proctest.Context(t), node))
		}
	}
	reshard := func(args ...string) *proctest.Process {
		p, err := proctest.Start(c.Programs.Bole, append([]string{"reshard", "-etcd", etcd.URL, "-shards"}, args...)...)
		require.NoError(t, err)
		t.Cleanup(p.Kill)
		return p
	}
	// expect waits until the nodes' folders are those of one layout.
	expect := func(shards, replicas int) {
		require.Eventually(t, func() bool {
			folders, _ := filepath.Glob(filepath.Join(c.DataDir, "index*", "users", "shard*"))
			return len(folders) == shards*replicas
		}, 2*time.Minute, 50*time.Millisecond)
		var all status.Cluster
		require.NoError(t, proctest.GetJSON(proctest.Context(t), c.URL(4, "/v1/cluster"), &all))
		require.Equal(t, []int{shards, replicas, shards * replicas}, []int{len(all.Nodes), all.Replicas, len(all.Shards)})
	}
	serve(0, 1, 2)
	require.Contains(t, refusal(t, reshard("5")), "node 3 is not running")
	serve(3, 4)
	searches := searchAll(t, c, 0, 4)
	expect(3, 1)

	// A frozen node holds the change up, until the command is killed or the node counts as dead.
	for _, killCommand := range []bool{true, false} {
		require.NoError(t, c.Nodes[3].Signal(syscall.SIGSTOP))
		p := reshard("5")
		require.NoError(t, p.Until(proctest.Context(t), func() bool {
			folders, _ := filepath.Glob(filepath.Join(c.DataDir, "index0", "users", "shard*"))
			return len(folders) == 2
		}))
		if killCommand {
			p.Kill()
		} else {
			require.ErrorContains(t, p.Wait(proctest.Context(t)), "the old layout still serves")
		}
		c.Nodes[3].Kill()
		serve(3)
		expect(3, 1)
	}

	require.NoError(t, reshard("5", "-replicas", "2").Wait(proctest.Context(t)))
	putAndFind(t, c, 1, "five")(3)
	expect(5, 2)

	etcd.Kill()
	c.Nodes[1].Kill()
	serve(1)
	putAndFind(t, c, 1, "alone")(2)
	searches.await()
	etcd.Restart()

	require.Eventually(t, func() bool { return reshard("3", "-replicas", "1").Wait(proctest.Context(t)) == nil }, 2*time.Minute, time.Second)
	expect(3, 1)
	searches.await()
	searches.stop()
	p, err := proctest.Start(c.Programs.Bole, "verify", "-data_dir", c.DataDir, "-etcd", etcd.URL)
	require.NoError(t, err)
	require.NoError(t, p.Wait(proctest.Context(t)))
}
