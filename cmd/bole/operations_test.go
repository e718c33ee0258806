//go:build unix

package main_test

import (
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

func TestOperationSlowLogProfilesAndGarbage(t *testing.T) {
	c := imported(t, 2, "")
	pprof := sparePorts(t, 1)[0]
	require.NoError(t, c.Start(0, "-slow_query", "1ns", "-pprof", pprof))
	require.NoError(t, c.Start(1, "-slow_query", "1ns", "-slow_query_text"))
	for node := range c.Nodes {
		require.NoError(t, c.WaitReady(proctest.Context(t), node))
	}

	for _, garbage := range []string{"", "\x00", "\xff\xff\xff\xff", "\x00\x00\xff\xff{", "\x00\x00\x00\x02[]", "GET / HTTP/1.1\r\n\r\n"} {
		for _, address := range []string{c.Peers[0], c.Peers[1], c.HTTP[0]} {
			conn, err := net.Dial("tcp", address)
			require.NoError(t, err)
			defer conn.Close()
			_, err = io.WriteString(conn, garbage)
			require.NoError(t, err)
		}
	}
	for node, line := range []string{" filter_length=31 limit=\"1000\"", " filter=\"" + filter + "\""} {
		require.Empty(t, checkSearch(t, c, get(t, c, node, searchPath(false))))
		require.NoError(t, c.Nodes[node].Until(proctest.Context(t), func() bool { return strings.Contains(c.Nodes[node].Logs(), "slow query: ") }))
		require.Contains(t, c.Nodes[node].Logs(), `GET /v1/collections/:name/search collection="users" status=200 worked=`)
		require.Contains(t, c.Nodes[node].Logs(), line)
	}
	require.NotContains(t, c.Nodes[0].Logs(), tag)

	for path, status := range map[string]int{"heap": http.StatusOK, "cmdline": http.StatusNotFound} {
		reply, err := proctest.Get(proctest.Context(t), "http://"+pprof+"/debug/pprof/"+path)
		require.NoError(t, err)
		require.Equal(t, status, reply.Status, path)
	}
	require.Equal(t, http.StatusNotFound, get(t, c, 0, "/debug/pprof/heap").Status)

	metrics := string(get(t, c, 0, "/metrics").Body)
	rules, err := os.ReadFile("../../scripts/deploy/alerts.yaml")
	require.NoError(t, err)
	for _, name := range regexp.MustCompile(`bole_\w+`).FindAllString(string(rules), -1) {
		require.Contains(t, metrics, "\n"+name, "an alert reads a metric that does not exist")
	}
}

func TestOperationFlagsAreCheckedAndDocumented(t *testing.T) {
	c := proctest.New(t, 1)
	for cause, flags := range map[string][]string{
		"-max_searches is 0":        {"-max_searches", "0"},
		"must be above zero":        {"-queue_timeout", "0s"},
		"is not a loopback address": {"-pprof", ":0"},
	} {
		p, err := c.Serve(0, flags...)
		require.NoError(t, err)
		require.ErrorContains(t, p.Wait(proctest.Context(t)), cause)
	}
	page, err := os.ReadFile("../../docs/operations.md")
	require.NoError(t, err)
	p, err := c.Serve(0, "-h")
	require.NoError(t, err)
	require.NoError(t, p.Wait(proctest.Context(t)))
	expectDocumented(t, string(page), p.Stdout())
}

func expectDocumented(t *testing.T, page, help string) {
	t.Helper()
	flags := regexp.MustCompile(`(?m)^  (-\w+)`).FindAllStringSubmatch(help, -1)
	require.NotEmpty(t, flags)
	for _, flag := range flags {
		require.True(t, strings.Contains(page, "`"+flag[1]+"`"), "the manual lacks %s", flag[1])
	}
}
