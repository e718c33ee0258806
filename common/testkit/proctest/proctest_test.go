package proctest

import (
	"context"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFailureCarriesLogsButNoArguments(t *testing.T) {
	t.Setenv("BOLE_DSN", "inherited")
	p, err := Start("sh", "-c", `echo "dsn=$BOLE_DSN"; echo why >&2; exit 3`, "secret")
	require.NoError(t, err)
	require.EqualError(t, p.Wait(Context(t)), "sh: exit status 3\nwhy\n")
	require.Equal(t, 3, p.ExitCode())
	require.Equal(t, "dsn=\n", p.Stdout())
	require.ErrorContains(t, p.Until(Context(t), func() bool { return false }), "ended early")
}

func TestWaitKillsWhenItsContextEnds(t *testing.T) {
	p, err := Start("sleep", "600")
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, p.Wait(ctx), context.Canceled)
	require.True(t, p.Ended())
}

func TestReservedPortsAreFreeButNotGivenTwice(t *testing.T) {
	ports, err := Reserve(2)
	require.NoError(t, err)
	defer ports.Release()
	first, err := strconv.Atoi(strings.TrimPrefix(ports.Addresses[0], "127.0.0.1:"))
	require.NoError(t, err)
	require.Equal(t, "127.0.0.1:"+strconv.Itoa(first+1), ports.Addresses[1])
	require.Error(t, new(Ports).claim(first, 1))

	listener, err := net.Listen("tcp", ports.Addresses[0])
	require.NoError(t, err)
	require.NoError(t, listener.Close())
}
