//go:build unix

package main_test

import (
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/corpus"
	"bole/common/testkit/proctest"
)

// Every test asks for one tag in one city. The sample has some on each shard.
const (
	sample = "../../data/doc.txt"
	tag    = "外包"
	city   = "北京"
	filter = "keywords = '" + tag + "' and city = '" + city + "'"
)

func shortPath() string {
	return "/search?" + url.Values{"query": {tag}, "city": {city}}.Encode()
}

func searchPath(allowPartial bool) string {
	return "/v1/collections/users/search?" + url.Values{
		"filter": {filter}, "limit": {"1000"}, "allow_partial": {strconv.FormatBool(allowPartial)}}.Encode()
}

// imported returns a cluster, not yet started, whose database holds the sample.
func imported(t *testing.T, size int, dsn string) *proctest.Cluster {
	t.Helper()
	c := proctest.New(t, size)
	c.DSN = dsn
	require.NoError(t, c.Import(proctest.Context(t), sample))
	return c
}

func start(t *testing.T, c *proctest.Cluster, node int) {
	t.Helper()
	require.NoError(t, c.Start(node))
	require.NoError(t, c.WaitReady(proctest.Context(t), node))
}

func get(t *testing.T, c *proctest.Cluster, node int, path string) proctest.Reply {
	t.Helper()
	reply, err := c.Get(proctest.Context(t), node, path)
	require.NoError(t, err)
	return reply
}

// scan returns the uids that the tests' query must find, in order, when some shards are missing.
func scan(t *testing.T, c *proctest.Cluster, missing []int) []uint32 {
	t.Helper()
	var uids []uint32
	for p := range corpus.Generate(corpus.SampleSeed, corpus.SampleRows) {
		shard := int(p.UID % uint32(len(c.Nodes)))
		if p.City == city && slices.Contains(p.Tags, tag) && !slices.Contains(missing, shard) {
			uids = append(uids, p.UID)
		}
	}
	require.NotEmpty(t, uids)
	slices.Sort(uids)
	return uids
}

// checkShort requires a reply of /search to be exact but for the shards that it names, and returns those.
func checkShort(t *testing.T, c *proctest.Cluster, reply proctest.Reply) (missing []int) {
	t.Helper()
	require.Equal(t, http.StatusOK, reply.Status, "%s", reply.Body)
	require.NoError(t, json.Unmarshal([]byte("["+reply.Header.Get("X-Missing-Shards")+"]"), &missing))
	var people []struct{ UID uint32 }
	require.NoError(t, json.Unmarshal(reply.Body, &people))
	var uids []uint32
	for _, person := range people {
		uids = append(uids, person.UID)
	}
	require.Equal(t, scan(t, c, missing), uids)
	return missing
}

// checkSearch is checkShort for a reply from /v1.
func checkSearch(t *testing.T, c *proctest.Cluster, reply proctest.Reply) []int {
	t.Helper()
	require.Equal(t, http.StatusOK, reply.Status, "%s", reply.Body)
	var result struct {
		Total   int
		Hits    []struct{ ID uint32 }
		Missing []int `json:"missing_shards"`
	}
	require.NoError(t, json.Unmarshal(reply.Body, &result))
	var uids []uint32
	for _, hit := range result.Hits {
		uids = append(uids, hit.ID)
	}
	require.Equal(t, scan(t, c, result.Missing), uids)
	require.Len(t, uids, result.Total)
	return result.Missing
}

// expectMissing waits until a node misses just the given shards, then checks how
// each route says so. Every answer on the way must be exact for the shards that it does not list as missing.
func expectMissing(t *testing.T, c *proctest.Cluster, node int, shards ...int) {
	t.Helper()
	ctx := proctest.Context(t)
	for !slices.Equal(shards, checkShort(t, c, get(t, c, node, shortPath()))) {
		require.NoError(t, ctx.Err(), "node %d never missed just the shards %v", node, shards)
		time.Sleep(50 * time.Millisecond)
	}
	require.ElementsMatch(t, shards, checkSearch(t, c, get(t, c, node, searchPath(true))))

	strict := get(t, c, node, searchPath(false))
	if len(shards) == 0 {
		require.Empty(t, checkSearch(t, c, strict))
		return
	}
	require.Equal(t, http.StatusServiceUnavailable, strict.Status, "%s", strict.Body)
	var refusal struct{ Error struct{ Message string } }
	require.NoError(t, json.Unmarshal(strict.Body, &refusal))
	require.Contains(t, refusal.Error.Message, strconv.Itoa(shards[0]))
}

func expectWhole(t *testing.T, c *proctest.Cluster) {
	t.Helper()
	for node := range c.Nodes {
		expectMissing(t, c, node)
	}
}

func listens(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func expectClosed(t *testing.T, addresses ...string) {
	t.Helper()
	ctx := proctest.Context(t)
	for slices.ContainsFunc(addresses, listens) {
		require.NoError(t, ctx.Err(), "still open: one of %s", strings.Join(addresses, ", "))
		time.Sleep(10 * time.Millisecond)
	}
}
