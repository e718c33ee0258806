//go:build unix

package main_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

func startUp(t *testing.T, c *proctest.Cluster) *proctest.Process {
	t.Helper()
	up, err := c.Up()
	require.NoError(t, err)
	require.NoError(t, up.Until(proctest.Context(t), func() bool { return strings.Contains(up.Stdout(), "ready") }))
	return up
}

func TestUpServesUntilCtrlC(t *testing.T) {
	c := imported(t, 3, "")
	up := startUp(t, c)
	for node := range c.Nodes {
		require.Contains(t, up.Stdout(), c.URL(node, "/"))
		require.Empty(t, checkShort(t, c, get(t, c, node, shortPath())))
		require.Equal(t, http.StatusOK, get(t, c, node, "/").Status)
	}

	// The first cluster's /readyz must not pass for the second's.
	second, err := c.Up()
	require.NoError(t, err)
	require.Contains(t, refusal(t, second), c.HTTP[0])
	require.Empty(t, second.Stdout())

	// A terminal signals the whole process group.
	require.NoError(t, syscall.Kill(-up.PID(), syscall.SIGINT))
	require.NoError(t, up.Wait(proctest.Context(t)))
	require.False(t, slices.ContainsFunc(slices.Concat(c.Peers, c.HTTP), listens))
}

func TestUpOutlivesANodeAndLeavesNoOrphans(t *testing.T) {
	if runtime.GOOS != "linux" {
		proctest.Missing(t, "only Linux ends a process with its parent")
	}
	c := imported(t, 3, "")
	up := startUp(t, c)

	require.NoError(t, syscall.Kill(childWith(t, up, c.HTTP[1]), syscall.SIGKILL))
	require.NoError(t, up.Until(proctest.Context(t), func() bool { return strings.Contains(up.Logs(), "node 1 ended") }))
	expectMissing(t, c, 0, 1)

	up.Kill()
	expectClosed(t, slices.Concat(c.Peers, c.HTTP)...)
}

// childWith returns the id of the child of a process that has the given argument.
func childWith(t *testing.T, parent *proctest.Process, argument string) int {
	t.Helper()
	folders, err := filepath.Glob("/proc/[0-9]*")
	require.NoError(t, err)
	for _, folder := range folders {
		// Another process may end while it is being read.
		status, _ := os.ReadFile(folder + "/status")
		if !strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", parent.PID())) {
			continue
		}
		command, err := os.ReadFile(folder + "/cmdline")
		require.NoError(t, err)
		if slices.Contains(strings.Split(string(command), "\x00"), argument) {
			pid, err := strconv.Atoi(filepath.Base(folder))
			require.NoError(t, err)
			return pid
		}
	}
	require.FailNow(t, "no child has the argument "+argument)
	return 0
}

func TestUpTellsASharedFailureOnce(t *testing.T) {
	up, err := proctest.New(t, 3).Up()
	require.NoError(t, err)
	require.Contains(t, refusal(t, up), "doc2db")
}

func TestUpStopsTheOthersWhenANodeCannotStart(t *testing.T) {
	c := imported(t, 3, "")
	occupy(t, c.Peers[2])
	up, err := c.Up()
	require.NoError(t, err)
	require.Error(t, up.Wait(proctest.Context(t)))
	require.Equal(t, 1, up.ExitCode())

	// The other nodes may have logged their progress before.
	lines := strings.Split(strings.TrimSpace(up.Logs()), "\n")
	require.Contains(t, lines[len(lines)-1], "node 2")
	require.Contains(t, lines[len(lines)-1], c.Peers[2])
	require.False(t, slices.ContainsFunc(slices.Concat(c.Peers[:2], c.HTTP), listens))
}
