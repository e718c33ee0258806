package httpserver_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/connlimit"
	"bole/common/schema"
	"bole/common/search"
	httpserver "bole/http_server"
	"bole/index"
	"bole/index/indextest"
)

// stalling is a node on which a search with a facet_limit of 7 lasts until thaw is closed
// or its client leaves, as with a frozen peer.
type stalling struct {
	*index.Node
	thaw chan struct{}
}

type stallingBackend struct {
	search.Backend
	thaw chan struct{}
}

func (n stalling) Collections() []*search.Collection {
	return wrapBackends(n.Node, func(b search.Backend) search.Backend { return stallingBackend{b, n.thaw} })
}

func (s stallingBackend) Search(ctx context.Context, request *search.Request) (*search.Result, error) {
	if request.FacetLimit == 7 {
		select {
		case <-s.thaw:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return s.Backend.Search(ctx, request)
}

const (
	stalledPath = searchPath + "?facets=city&facet_limit=7"
	exportPath  = "/v1/collections/users/export"
	// busyRecords make three pages of a stream, each larger than the sockets' buffers.
	busyRecords     = 2500
	busyConnections = 16
)

// busySite is one node with one slot and one place in the queue of each lane.
type busySite struct {
	*site
	address string
	thaw    chan struct{}
}

// narrow gives its connections small buffers, so that a client which does not read soon blocks a write.
type narrow struct{ net.Listener }

func (l narrow) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		err = conn.(*net.TCPConn).SetWriteBuffer(64 << 10)
	}
	return conn, err
}

func startBusy(t *testing.T, change func(*httpserver.Limits)) *busySite {
	records := make([]schema.Record, busyRecords)
	for i := range records {
		records[i] = schema.Record{Key: schema.Key{Number: uint64(i)}, Values: []string{"go|" + strings.Repeat("x", 1200), "男", "本科", "北京"}}
	}
	limits := httpserver.Limits{Searches: 1, Writes: 1, Streams: 1, Queue: 1, QueueTimeout: time.Hour, SearchTimeout: time.Hour, ClientTimeout: time.Hour, BufferMB: 1}
	if change != nil {
		change(&limits)
	}
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := &busySite{&site{Cluster: indextest.Start(t, indextest.SQLite(t, records), nil, 1), t: t}, socket.Addr().String(), make(chan struct{})}
	s.urls = []string{"http://" + s.address}
	listener := connlimit.Limit(narrow{socket}, busyConnections)
	server := httpserver.NewServer(httpserver.New(httpserver.Options{
		Node: stalling{s.Nodes[0], s.thaw}, DB: httpserver.Tables(s.Options[0].DB.Table), Queries: parserOf(nil), Limits: limits, Connections: listener,
	}), limits)
	go server.Serve(listener) //nolint:errcheck // It ends with the test.
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), indextest.Patience)
		defer cancel()
		http.DefaultClient.CloseIdleConnections()
		require.NoError(t, server.Shutdown(ctx), "a request outlived its client")
	})
	return s
}

// send opens a connection, writes to it and reads nothing.
func (s *busySite) send(text string) net.Conn {
	conn, err := net.Dial("tcp", s.address)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	require.NoError(s.t, conn.SetDeadline(time.Now().Add(indextest.Patience)))
	require.NoError(s.t, conn.(*net.TCPConn).SetReadBuffer(64<<10))
	_, err = io.WriteString(conn, text)
	require.NoError(s.t, err)
	return conn
}

// begin sends a request that announces a body of some length, and a part of it.
func (s *busySite) begin(method, path string, length int, part string) net.Conn {
	return s.send(fmt.Sprintf("%s %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n%s", method, path, s.address, length, part))
}

func (s *busySite) ask(path string) net.Conn { return s.begin(http.MethodGet, path, 0, "") }

func (s *busySite) read(conn net.Conn, status int) (string, error) {
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(s.t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.Equal(s.t, status, reply.StatusCode, "%.200s", body)
	return string(body), err
}

func (s *busySite) answered(conn net.Conn, status int) string {
	body, err := s.read(conn, status)
	require.NoError(s.t, err)
	return body
}

// await returns once /metrics has a line that starts so.
func (s *busySite) await(line string) {
	s.t.Helper()
	for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		_, text := s.do(0, http.MethodGet, "/metrics", "")
		if strings.Contains(text, "\n"+line) {
			return
		}
		require.Less(s.t, time.Since(began), indextest.Patience, "no %s in\n%s", line, text)
	}
}

func (s *busySite) awaitLane(lane string, running, waiting int) {
	s.t.Helper()
	s.await(fmt.Sprintf("bole_requests_running{lane=%q} %d\n", lane, running))
	s.await(fmt.Sprintf("bole_requests_waiting{lane=%q} %d\n", lane, waiting))
}

func (s *busySite) answers(paths ...string) {
	for _, path := range paths {
		response, body := s.do(0, http.MethodGet, path, "")
		require.Equal(s.t, http.StatusOK, response.StatusCode, "%s: %.200s", path, body)
	}
}

func TestOverloadIsRefusedAndALeavingClientGivesUpItsPlace(t *testing.T) {
	s := startBusy(t, nil)
	running := s.ask(stalledPath)
	s.awaitLane("searches", 1, 0)
	waiting := s.ask(searchPath)
	s.awaitLane("searches", 1, 1)

	s.refuses(http.StatusTooManyRequests, "-max_searches", http.MethodGet, searchPath, "")
	response, text := s.do(0, http.MethodGet, "/search?query=go&city=x", "")
	require.Equal(t, http.StatusTooManyRequests, response.StatusCode)
	require.Equal(t, "1", response.Header.Get("Retry-After"))
	require.True(t, strings.HasPrefix(text, "this node has too many searches"), text)
	s.await(`bole_refusals_total{lane="searches",reason="full"} 2`)
	s.answers("/healthz", "/readyz", "/", "/v1/cluster", recordsPath+"/1")

	waiting.Close()
	s.awaitLane("searches", 1, 0)
	next := s.ask(stalledPath)
	s.awaitLane("searches", 1, 1)
	running.Close()
	s.awaitLane("searches", 1, 0)
	close(s.thaw)
	require.Contains(t, s.answered(next, http.StatusOK), fmt.Sprint(`"total":`, busyRecords))
	s.awaitLane("searches", 0, 0)
	s.await(`bole_request_duration_seconds_count{method="GET",route="/v1/collections/:name/search",status="499"} 2`)
}

func TestOverloadEndsAWaitAtItsDeadline(t *testing.T) {
	s := startBusy(t, func(l *httpserver.Limits) { l.QueueTimeout = time.Millisecond })
	s.ask(stalledPath)
	s.awaitLane("searches", 1, 0)
	s.refuses(http.StatusTooManyRequests, "-queue_timeout", http.MethodGet, searchPath, "")
	s.awaitLane("searches", 1, 0)
}

func TestOverloadBySlowClients(t *testing.T) {
	s := startBusy(t, nil)
	const body = `{"limit": 1}`
	sender, writer := s.begin(http.MethodPost, searchPath, len(body), body[:5]), s.begin(http.MethodPost, recordsPath, 30<<20, "{")
	// Two such replies spend the budget.
	const large = searchPath + "?limit=700"
	readers := []net.Conn{s.ask(large), s.ask(large)}
	s.await(`bole_buffered_bytes{lane="replies"} 1.`)
	s.awaitLane("searches", 0, 0)

	s.answers(searchPath)
	response, _ := s.do(0, http.MethodPut, recordsPath+"/1", `{"keywords": ["go"]}`)
	require.Equal(t, http.StatusOK, response.StatusCode)
	s.refuses(http.StatusTooManyRequests, "-buffer_mb", http.MethodGet, large, "")

	_, err := io.WriteString(sender, body[5:])
	require.NoError(t, err)
	s.answered(sender, http.StatusOK)
	for _, reader := range readers {
		s.answered(reader, http.StatusOK)
	}
	writer.Close()
	s.await(`bole_buffered_bytes{lane="replies"} 0`)
	s.answers(large)
}

func TestOverloadCutsOffSlowClientsButNotSlowWork(t *testing.T) {
	s := startBusy(t, func(l *httpserver.Limits) { l.Searches, l.Queue, l.ClientTimeout = 2, 4, time.Second })
	working := s.ask(stalledPath)
	s.awaitLane("searches", 1, 0)
	sender, reader, exporter := s.begin(http.MethodPost, searchPath, 100, "{"), s.ask(searchPath+"?limit=700"), s.ask(exportPath)
	require.Contains(t, s.answered(sender, http.StatusBadRequest), "timeout")
	s.await(`bole_request_duration_seconds_count{method="GET",route="/v1/collections/:name/search",status="200"} 1`)
	s.await(`bole_request_duration_seconds_count{method="GET",route="/v1/collections/:name/export",status="broken"} 1`)
	for _, conn := range []net.Conn{reader, exporter} {
		_, err := s.read(conn, http.StatusOK)
		require.Error(t, err)
	}
	close(s.thaw)
	s.answered(working, http.StatusOK)
}

func TestOverloadByLongExports(t *testing.T) {
	s := startBusy(t, nil)
	first := s.ask(exportPath)
	s.awaitLane("streams", 1, 0)
	second := s.ask(exportPath)
	s.awaitLane("streams", 1, 1)
	response, text := s.do(0, http.MethodGet, exportPath, "")
	require.Equal(t, http.StatusTooManyRequests, response.StatusCode)
	require.Contains(t, text, "-max_streams")
	require.Contains(t, response.Header.Get("Content-Type"), "json")
	require.Empty(t, response.Header.Get("Content-Disposition"))

	s.answers(searchPath, exportPath+encode("filter", "uid < 10"))
	first.Close()
	require.Equal(t, 1+busyRecords, strings.Count(s.answered(second, http.StatusOK), "\n"))
	s.awaitLane("streams", 0, 0)
}

func TestOverloadByWritesThatWaitForSQL(t *testing.T) {
	s := startBusy(t, nil)
	lock, err := s.Options[0].DB.SQL().BeginTx(t.Context(), nil)
	require.NoError(t, err)
	first := s.begin(http.MethodDelete, recordsPath+"/1", 0, "")
	s.awaitLane("writes", 1, 0)
	second := s.begin(http.MethodDelete, recordsPath+"/2", 0, "")
	s.awaitLane("writes", 1, 1)
	s.refuses(http.StatusTooManyRequests, "-max_writes", http.MethodDelete, recordsPath+"/3", "")
	s.answers(searchPath, recordsPath+"/3")
	require.NoError(t, lock.Rollback())
	s.answered(first, http.StatusOK)
	s.answered(second, http.StatusOK)
	require.Equal(t, busyRecords-2, s.search(0).Total)
}

func TestOverloadByHugeRequests(t *testing.T) {
	s := startBusy(t, nil)
	s.answered(s.begin(http.MethodPost, recordsPath, 1<<30, ""), http.StatusRequestEntityTooLarge)
	s.answered(s.ask(searchPath+"?q="+strings.Repeat("x", 140<<10)), http.StatusRequestHeaderFieldsTooLarge)

	// Exactly the budget, and the part that is free.
	holder := s.begin(http.MethodPost, recordsPath, 30<<20, strings.Repeat("\n", 1<<20+16<<10))
	s.await(`bole_buffered_bytes{lane="bodies"} 1.048576e+06`)
	large := strings.Repeat("\n", 32<<10) + `{"uid": 9999}`
	s.refuses(http.StatusTooManyRequests, "-buffer_mb", http.MethodPost, recordsPath, large)
	response, _ := s.do(0, http.MethodPost, searchPath, `{"q": "go"}`)
	require.Equal(t, http.StatusOK, response.StatusCode)

	holder.Close()
	s.await(`bole_buffered_bytes{lane="bodies"} 0`)
	response, _ = s.do(0, http.MethodPost, recordsPath, strings.Repeat("\n", 3<<20)+large)
	require.Equal(t, http.StatusOK, response.StatusCode, "a body larger than the budget never has its turn")
}

func TestOverloadByGarbageAndSilence(t *testing.T) {
	s := startBusy(t, nil)
	working := s.ask(stalledPath)
	s.awaitLane("searches", 1, 0)
	http.DefaultClient.CloseIdleConnections()
	s.answered(s.send("\x00\xff\x16garbage\r\n\r\n"), http.StatusBadRequest)
	for range 2 * busyConnections {
		s.send("GET / HT")
	}
	s.answers("/healthz")
	close(s.thaw)
	s.answered(working, http.StatusOK)
	_, text := s.do(0, http.MethodGet, "/metrics", "")
	require.NotContains(t, text, "\nbole_connections_dropped_total 0\n")
}

func TestMetricsTellOfShardsAndPeers(t *testing.T) {
	s := withTags(t, nil, "go", "go", "go", "go")
	s.search(1)
	s.Stop(2)
	s.do(1, http.MethodGet, searchPath, "")
	s.do(1, "BREW", "/secret", "")
	_, text := s.do(1, http.MethodGet, "/metrics", "")
	for _, line := range []string{
		`bole_request_duration_seconds_count{method="GET",route="/v1/collections/:name/search",status="200"} 1`,
		`bole_request_duration_seconds_count{method="GET",route="/v1/collections/:name/search",status="503"} 1`,
		`bole_request_duration_seconds_count{method="other",route="other",status="404"} 1`,
		`bole_shard_records{collection="users",shard="1"} 2`, `bole_shard_state{collection="users",shard="1",state="loading"} 0`,
		`bole_shard_lag_seconds{collection="users",shard="1"} `, `bole_peer_up{peer="0"} 1`, `bole_peer_up{peer="2"} 0`,
		"bole_ready 1", "bole_disk_free_bytes ", "go_memstats_heap_inuse_bytes ",
	} {
		require.Contains(t, text, "\n"+line)
	}
	page := manual(t, "operations.md")
	for _, name := range captures(`# TYPE (bole_\w+)`, text) {
		require.Contains(t, page, "`"+name+"`")
	}
}
