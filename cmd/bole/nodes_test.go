//go:build unix

package main_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
	"bole/common/testkit/sqltest"
)

func TestNodesOnSQLite(t *testing.T) {
	testNodes(t, imported(t, 3, ""))
}

func TestNodesOnMariaDB(t *testing.T) {
	testNodes(t, imported(t, 3, sqltest.MariaDB(t).DSN))
}

// testNodes takes one cluster through its life, since each start costs a load.
func testNodes(t *testing.T, c *proctest.Cluster) {
	for _, step := range []struct {
		name string
		run  func(*testing.T, *proctest.Cluster)
	}{
		{"start in any order", startOutOfOrder},
		{"SIGKILL and restart", killAndRestart},
		{"frozen peer", freezeAndThaw},
		{"SIGTERM finishes an open request", stopDuringRequest},
		{"SIGINT", interrupt},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(t, c) }) {
			return
		}
	}
}

func startOutOfOrder(t *testing.T, c *proctest.Cluster) {
	start(t, c, 2)
	expectMissing(t, c, 2, 0, 1)
	start(t, c, 0)
	expectMissing(t, c, 2, 1)
	start(t, c, 1)
	expectWhole(t, c)
}

func killAndRestart(t *testing.T, c *proctest.Cluster) {
	c.Nodes[1].Kill()
	expectMissing(t, c, 0, 1)
	expectMissing(t, c, 2, 1)

	// While it loads, its peers must count it as missing rather than take a part of its shard.
	require.NoError(t, c.Start(1))
	expectMissing(t, c, 0)
	require.NoError(t, c.WaitReady(proctest.Context(t), 1))
	expectWhole(t, c)
}

func freezeAndThaw(t *testing.T, c *proctest.Cluster) {
	require.NoError(t, c.Nodes[2].Signal(syscall.SIGSTOP))
	expectMissing(t, c, 0, 2)
	require.NoError(t, c.Nodes[2].Signal(syscall.SIGCONT))
	expectWhole(t, c)
}

func stopDuringRequest(t *testing.T, c *proctest.Cluster) {
	conn, err := net.Dial("tcp", c.HTTP[0])
	require.NoError(t, err)
	defer conn.Close()
	deadline, _ := proctest.Context(t).Deadline()
	require.NoError(t, conn.SetDeadline(deadline))
	replies := bufio.NewReader(conn)
	read := func() proctest.Reply {
		reply, err := http.ReadResponse(replies, nil)
		require.NoError(t, err)
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		require.NoError(t, err)
		return proctest.Reply{Status: reply.StatusCode, Body: body}
	}

	// "100 Continue" proves that the handler has begun. It then waits for the body.
	body := fmt.Sprintf(`{"filter": %q, "limit": 1000}`, filter)
	_, err = fmt.Fprintf(conn, "POST /v1/collections/users/search HTTP/1.1\r\nHost: %s\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n", c.HTTP[0], len(body))
	require.NoError(t, err)
	require.Equal(t, http.StatusContinue, read().Status)

	require.NoError(t, c.Nodes[0].Signal(syscall.SIGTERM))
	expectClosed(t, c.HTTP[0])
	_, err = io.WriteString(conn, body)
	require.NoError(t, err)
	require.Empty(t, checkSearch(t, c, read()))
	require.NoError(t, c.Nodes[0].Wait(proctest.Context(t)))
	expectMissing(t, c, 1, 0)
}

func interrupt(t *testing.T, c *proctest.Cluster) {
	require.NoError(t, c.Nodes[1].Signal(syscall.SIGINT))
	require.NoError(t, c.Nodes[1].Wait(proctest.Context(t)))
	expectMissing(t, c, 2, 0, 1)
}
