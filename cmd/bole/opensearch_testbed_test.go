//go:build unix

package main_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bole/common/status"
	"bole/common/testkit/opensearchtest"
	"bole/common/testkit/proctest"
	"bole/common/testkit/sqltest"
)

const (
	// All three collections copy the table person. people has a join, plain takes writes over HTTP, and moving changes its engine.
	people, plain, moving = "/v1/collections/people", "/v1/collections/plain", "/v1/collections/moving"
	// peopleAlias shows the index that is in use.
	peopleAlias = "bole-people"
	// The first steadyRows rows have the note "steady", and are never written.
	steadyRows, personRows = 100, 700
	// A change notes changedRows rows, which is enough for some in each share.
	changedRows = 16
)

// testbed is two nodes with -replicas 2 between MariaDB and OpenSearch.
type testbed struct {
	*proctest.Cluster
	database *sqltest.Server
	server   *opensearchtest.Cluster
	proxy    *proxy
	config   peopleConfig
	// written is the last key that a change has had. No other change writes it, and so none repairs a lost one.
	written int
}

func newTestbed(t *testing.T) *testbed {
	b := &testbed{server: opensearchtest.New(t, opensearchtest.Options{}), database: sqltest.MariaDB(t), written: steadyRows}
	b.proxy = newProxy(t, b.server.URL, 2)
	b.Cluster = proctest.New(t, 2)
	b.DSN = b.database.DSN
	b.database.Exec(t, "CREATE TABLE company (id INT PRIMARY KEY, name VARCHAR(20))")
	b.database.Exec(t, "CREATE TABLE person (id INT PRIMARY KEY, note VARCHAR(20), city VARCHAR(20), company_id INT, KEY (company_id))")
	b.database.Exec(t, "INSERT INTO company SELECT seq, CONCAT('company', seq) FROM seq_0_to_9")
	b.database.Exec(t, fmt.Sprintf("INSERT INTO person SELECT seq, IF(seq <= %d, 'steady', 'first'), 'xiamen', seq %% 10 FROM seq_1_to_%d", steadyRows, personRows))
	b.config = peopleConfig{table: "person", engine: "opensearch"}
	b.config.write(t, b.configFile())
	b.startAll(t)
	return b
}

func (b *testbed) configFile() string { return filepath.Join(b.DataDir, "bole.yaml") }

// peopleConfig has the table and a further field of people, and the engine of moving.
type peopleConfig struct{ table, field, engine string }

func (c peopleConfig) write(t *testing.T, path string) {
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, `collections:
  people:
    table: %[1]s
    opensearch: {shards: 2}
    joins:
      company: {on: company.id = %[1]s.company_id}
    fields:
      note: {type: enum}
      employer: {type: enum, column: company.name}
      %[2]s
  plain: {table: person, fields: {note: {type: enum}}}
  moving: {table: person, fields: {note: {type: enum}}, engine: %[3]s}
`, c.table, c.field, c.engine), 0o600))
}

func (b *testbed) reconfigure(t *testing.T) {
	b.config.write(t, b.configFile())
	for _, p := range b.Nodes {
		require.NoError(t, p.Signal(syscall.SIGHUP))
	}
}

func (b *testbed) flags(node int) []string {
	return []string{"-config", b.configFile(), "-replicas", "2", "-opensearch", b.proxy.urls[node]}
}

func (b *testbed) start(t *testing.T, node int) {
	require.NoError(t, b.Start(node, append(b.flags(node), unaided, "-search_timeout=3s")...))
}

func (b *testbed) startAll(t *testing.T) {
	for node := range b.Nodes {
		b.start(t, node)
	}
	for node := range b.Nodes {
		require.NoError(t, b.WaitReady(proctest.Context(t), node))
	}
}

func (b *testbed) logs() string { return b.Nodes[0].Logs() + b.Nodes[1].Logs() }

// await waits until check reports nothing, and shows its last report if that hangs.
func (*testbed) await(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, 2*time.Minute, 50*time.Millisecond)
}

// change updates, deletes and inserts rows by SQL, so that changedRows have the note. It returns the first of the keys that it updates.
func (b *testbed) change(t *testing.T, note string) (first int) {
	const half = changedRows / 2
	first = b.written + 1
	b.written += changedRows
	require.LessOrEqual(t, b.written, personRows)
	tx, err := b.database.DB.Begin()
	require.NoError(t, err)
	// A new key deletes one record and inserts another.
	_, err = tx.Exec("UPDATE person SET note = ?, id = IF(id < ?, id, id + ?) WHERE id BETWEEN ? AND ?", note, first+half, personRows, first, b.written)
	require.NoError(t, err)
	require.NoError(t, tx.Commit())
	return first
}

// put writes over HTTP as many new rows as a change has, and returns the status.
func (b *testbed) put(t *testing.T, node int, note string) int {
	var body strings.Builder
	for range changedRows {
		b.written++
		fmt.Fprintf(&body, "{\"id\": %d, \"note\": %q}\n", 2*personRows+b.written, note)
	}
	reply, err := http.Post(b.URL(node, plain+"/records"), "application/x-ndjson", strings.NewReader(body.String()))
	require.NoError(t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	require.Equal(t, reply.StatusCode == http.StatusOK, strings.Contains(string(text), `"searchable":true`), "%s", text)
	return reply.StatusCode
}

// found is the reply to a search. Its status is 0 if there was none.
type found struct {
	status  int
	Total   int
	Hits    []struct{ ID int }
	Missing []int `json:"missing_shards"`
	Behind  []int `json:"behind_shards"`
	Error   struct{ Code, Message string }
}

func (b *testbed) ask(ctx context.Context, node int, path string) (f found) {
	reply, err := b.Get(ctx, node, path)
	if err == nil && json.Unmarshal(reply.Body, &f) == nil {
		f.status = reply.Status
	}
	return f
}

func noted(note string) string { return "/search?limit=1000&filter=note='" + note + "'" }

// awaitCurrent waits until each of the nodes finds so many people, and marks nothing.
func (b *testbed) awaitCurrent(t *testing.T, search string, total int, nodes ...int) {
	t.Helper()
	for _, node := range nodes {
		b.await(t, func(c *assert.CollectT) {
			f := b.ask(t.Context(), node, people+search)
			require.Equal(c, http.StatusOK, f.status, f.Error)
			assert.Equal(c, total, f.Total)
			assert.Empty(c, f.Behind)
		})
	}
}

// awaitBehind waits until both nodes answer, and mark both shares as behind.
func (b *testbed) awaitBehind(t *testing.T) {
	t.Helper()
	for node := range b.Nodes {
		b.await(t, func(c *assert.CollectT) {
			f := b.ask(t.Context(), node, people+noted("steady"))
			assert.Equal(c, []int{0, 1}, f.Behind, f.Error)
		})
	}
}

func (b *testbed) expectRefused(t *testing.T) {
	t.Helper()
	strict := b.ask(t.Context(), 0, people+noted("steady"))
	require.Equal(t, http.StatusServiceUnavailable, strict.status, "%+v", strict)
	require.Equal(t, "missing_shards", strict.Error.Code)
	require.Equal(t, http.StatusServiceUnavailable, get(t, b.Cluster, 0, people+"/export").Status)
}

// expectIncomplete requires a search to be refused, or with allow_partial to list every share as missing.
func (b *testbed) expectIncomplete(t *testing.T) (partial found) {
	t.Helper()
	b.expectRefused(t)
	partial = b.ask(t.Context(), 1, people+noted("steady")+"&allow_partial=true")
	require.Equal(t, http.StatusOK, partial.status, partial.Error)
	require.Equal(t, []int{0, 1}, partial.Missing)
	return partial
}

// watch searches the steady rows on each node until stop is called. An answer must have them all, or say that it does not.
func (b *testbed) watch(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var searchers sync.WaitGroup
	for node := range b.Nodes {
		searchers.Go(func() {
			for partial := false; ctx.Err() == nil && !t.Failed(); partial = !partial {
				f := b.ask(ctx, node, fmt.Sprint(people, noted("steady"), "&allow_partial=", partial))
				if f.status != http.StatusOK {
					assert.Contains(t, []int{0, http.StatusServiceUnavailable, http.StatusGatewayTimeout}, f.status, f.Error)
				} else if !partial || len(f.Missing) == 0 {
					assert.Equal(t, []int{steadyRows, steadyRows}, []int{f.Total, len(f.Hits)}, "node %d gave a short answer at %v", node, time.Now())
				}
				time.Sleep(250 * time.Millisecond)
			}
		})
	}
	return func() {
		cancel()
		searchers.Wait()
	}
}

// shares returns what a node says of every replica.
func (b *testbed) shares(t require.TestingT, node int) []status.Shard {
	var all status.Cluster
	require.NoError(t, proctest.GetJSON(context.Background(), b.URL(node, "/v1/cluster"), &all))
	return all.Shards
}

func (b *testbed) awaitReady(t *testing.T) {
	t.Helper()
	b.await(t, func(c *assert.CollectT) {
		for node := range b.Nodes {
			for _, share := range b.shares(c, node) {
				assert.Equal(c, status.Ready, share.State, "%+v", share)
			}
		}
	})
}

// verify returns what bole verify prints, and its exit status.
func (b *testbed) verify(t *testing.T) (string, int) {
	p, err := proctest.Start(b.Programs.Bole, append([]string{"verify", "-dsn", b.DSN, "-peers", strings.Join(b.Peers, ",")}, b.flags(0)...)...)
	require.NoError(t, err)
	code := p.ExitCode()
	return p.Stdout() + p.Logs(), code
}

// awaitEqual waits until the exports equal the table. It costs far less than a run of bole verify.
func (b *testbed) awaitEqual(t *testing.T) {
	t.Helper()
	b.awaitReady(t)
	var want string
	require.NoError(t, b.database.DB.QueryRow(`SET STATEMENT group_concat_max_len = 1000000 FOR
		SELECT GROUP_CONCAT(id, ',', note ORDER BY id SEPARATOR ' ') FROM person`).Scan(&want))
	for node, collection := range []string{people, plain} {
		b.await(t, func(c *assert.CollectT) {
			reply, err := b.Get(t.Context(), node, collection+"/export?format=jsonl&fields=id,note&sort=id:asc")
			require.NoError(c, err)
			require.Equal(c, http.StatusOK, reply.Status, "%s", reply.Body)
			var rows []string
			for line := range bytes.Lines(reply.Body) {
				var row struct {
					ID   int
					Note string
				}
				require.NoError(c, json.Unmarshal(line, &row))
				rows = append(rows, fmt.Sprintf("%d,%s", row.ID, row.Note))
			}
			assert.Equal(c, want, strings.Join(rows, " "), collection)
		})
	}
}

func (b *testbed) expectVerified(t *testing.T) {
	output, code := b.verify(t)
	require.Zero(t, code, output)
	require.Equal(t, 3, strings.Count(output, " 0 keys differ"), output)
}

// indexState is what OpenSearch tells of an index.
type indexState struct {
	Aliases  map[string]any
	Mappings map[string]any
	Settings struct{ Index struct{ UUID string } }
}

// indexes returns those that an alias or a pattern names.
func (b *testbed) indexes(t require.TestingT, pattern string) (all map[string]indexState) {
	require.NoError(t, b.server.Call(context.Background(), http.MethodGet, "/"+pattern+"?ignore_unavailable=true&expand_wildcards=all", nil, &all))
	return all
}

// inUse returns the one index that the alias of people shows.
func (b *testbed) inUse(t require.TestingT) (name string, _ indexState) {
	all := b.indexes(t, peopleAlias)
	require.Len(t, all, 1)
	name = slices.Collect(maps.Keys(all))[0]
	return name, all[name]
}
