package main_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"bole/common/testkit/proctest"
)

// Go's writes bypass the simulated disk, so a limit on the size of files stands in for a full one. It cuts a write short in the same way.
func TestLogsAreFollowedThroughAFullDisk(t *testing.T) {
	s := newLogStore(t, 1)
	follower := s.start("add", "-stream", "app", "-follow", s.write("app.log", appLog(0, 10)))
	await := func(holds func() bool) { require.NoError(t, follower.Until(proctest.Context(t), holds)) }
	await(func() bool { return strings.Contains(follower.Stdout(), "10 entries added") })

	var usual unix.Rlimit
	require.NoError(t, unix.Prlimit(follower.PID(), unix.RLIMIT_FSIZE, nil, &usual))
	require.NoError(t, unix.Prlimit(follower.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1000, Max: usual.Max}, nil))
	s.write("app.log", appLog(10, 3000))
	await(func() bool { return strings.Contains(follower.Logs(), "file too large") })
	require.True(t, strings.HasPrefix(s.run(0, "search", "-stream", "app").Stdout(), appLog(0, 10)))

	require.NoError(t, unix.Prlimit(follower.PID(), unix.RLIMIT_FSIZE, &usual, nil))
	await(func() bool { return s.start("search", "-stream", "app", "n=2999").ExitCode() == 0 })
	require.NoError(t, follower.Stop(proctest.Context(t)))
	s.expect(appLog(0, 3000))
	left, err := os.ReadDir(s.DataDir + "/logs/.tmp")
	require.NoError(t, err)
	require.Empty(t, left)
}
