//go:build unix

package main_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

// TestOpenSearchFaults takes one cluster through every fault, since its servers are slow to start.
func TestOpenSearchFaults(t *testing.T) {
	t.Parallel()
	b := newTestbed(t)
	expectUntouched := b.makeNeighbours(t)
	for _, step := range []struct {
		name string
		run  func(*testbed, *testing.T)
	}{
		{"to the own engine", (*testbed).leaveOpenSearch},
		{"a new config", (*testbed).changeConfig},
		{"another database or table", (*testbed).refuseStrangers},
		{"busy server", (*testbed).rejectForNow},
		{"rejected row", (*testbed).rejectForGood},
		{"timed out search", (*testbed).timeOut},
		{"read-only index", (*testbed).blockWrites},
		{"late bulk", (*testbed).delayBulk},
		{"late heartbeat", (*testbed).delayHeartbeats},
		{"frozen node", (*testbed).freezeWriter},
		{"killed node, and a restart without files", (*testbed).killWriter},
		{"frozen server", (*testbed).freezeServer},
		{"killed server", (*testbed).killServer},
		{"missing shard", (*testbed).loseShard},
		{"verify before a rebuild repairs anything", (*testbed).expectVerified},
		{"deleted index", (*testbed).deleteIndex},
		{"deleted state", (*testbed).deleteState},
		{"restored snapshot", (*testbed).restoreSnapshot},
		{"joined row", (*testbed).changeJoinedRow},
		{"old indexes are removed", (*testbed).awaitRemoval},
		{"failover of the database", (*testbed).failOver},
		{"back to OpenSearch", (*testbed).returnToOpenSearch},
	} {
		passed := t.Run(step.name, func(t *testing.T) {
			defer b.watch(t)()
			step.run(b, t)
			b.proxy.pass()
			b.awaitEqual(t)
		})
		if !passed {
			return
		}
	}
	b.expectVerified(t)
	expectUntouched()
}

// makeNeighbours makes indexes whose names differ from Bole's only in the prefix.
func (b *testbed) makeNeighbours(t *testing.T) (expectUntouched func()) {
	var name string
	b.await(t, func(c *assert.CollectT) { name, _ = b.inUse(c) })
	var names []string
	for _, prefix := range []string{"bole2", "bole-eu", "mybole"} {
		neighbour := prefix + strings.TrimPrefix(name, "bole")
		b.server.Must(t, http.MethodPut, "/"+neighbour, `{"aliases": {"`+prefix+`-people": {}}, "settings": {"number_of_replicas": 0}}`, nil)
		b.server.Must(t, http.MethodPut, "/"+neighbour+"/_doc/1?refresh=true", `{"note": "steady"}`, nil)
		names = append(names, neighbour)
	}
	all := strings.Join(names, ",")
	before := b.indexes(t, all)
	return func() {
		require.Equal(t, before, b.indexes(t, all))
		var documents struct{ Count int }
		b.server.Must(t, http.MethodGet, "/"+all+"/_count", nil, &documents)
		require.Equal(t, len(names), documents.Count)
	}
}

// moveTo gives a collection another engine, and waits until both nodes show a change by it.
func (b *testbed) moveTo(t *testing.T, engine string) {
	var searched atomic.Bool
	b.proxy.intercept(func(c call) bool { return c.isSearch() && c.mentions(engine) }, func(ctx context.Context, c call) proctest.Reply {
		searched.Store(true)
		return c.send(ctx)
	})
	b.config.engine = engine
	b.reconfigure(t)
	b.change(t, engine)
	for node := range b.Nodes {
		b.await(t, func(c *assert.CollectT) {
			searched.Store(false)
			f := b.ask(t.Context(), node, moving+noted(engine))
			assert.Equal(c, changedRows, f.Total, f.Error)
			assert.Empty(c, f.Behind)
			assert.Equal(c, engine == "opensearch", searched.Load())
		})
	}
}

func (b *testbed) leaveOpenSearch(t *testing.T) {
	require.NotEmpty(t, b.indexes(t, "bole-moving.*"))
	b.moveTo(t, "bole")
}

func (b *testbed) returnToOpenSearch(t *testing.T) { b.moveTo(t, "opensearch") }

func (b *testbed) changeConfig(t *testing.T) {
	old, _ := b.inUse(t)
	// Only the new index gets cities, so it cannot finish its load.
	var rejected atomic.Bool
	b.proxy.intercept(func(c call) bool { return c.isBulk() && c.mentions("xiamen") }, rejectItems(t, func([]byte) int {
		rejected.Store(true)
		return http.StatusTooManyRequests
	}))
	b.config.field = "city: {type: enum}"
	b.reconfigure(t)
	b.await(t, func(c *assert.CollectT) { assert.True(c, rejected.Load()) })
	b.awaitBehind(t)
	b.change(t, "meanwhile")
	b.await(t, func(c *assert.CollectT) {
		assert.Equal(c, changedRows, b.ask(t.Context(), 0, people+noted("meanwhile")).Total)
	})
	name, _ := b.inUse(t)
	require.Equal(t, old, name)

	b.proxy.pass()
	b.awaitCurrent(t, "/search?filter=city='xiamen'", personRows, 0, 1)
	b.await(t, func(c *assert.CollectT) {
		name, _ := b.inUse(c)
		assert.NotEqual(c, old, name)
	})
}

func (b *testbed) awaitRemoval(t *testing.T) {
	name, _ := b.inUse(t)
	b.await(t, func(c *assert.CollectT) {
		assert.Equal(c, []string{name, name + ".state"}, slices.Sorted(maps.Keys(b.indexes(c, peopleAlias+".*"))))
		assert.Empty(c, b.indexes(c, "bole-moving*"))
	})
}

func (b *testbed) refuseStrangers(t *testing.T) {
	for _, statement := range []string{
		"CREATE DATABASE staging", "CREATE TABLE staging.person LIKE person", "CREATE TABLE staging.company LIKE company", "CREATE TABLE applicant LIKE person",
	} {
		b.database.Exec(t, statement)
	}
	stranger := proctest.New(t, 1)
	stranger.DSN = strings.TrimSuffix(b.DSN, "bole") + "staging"
	line := serveRefusal(t, stranger, "-config", b.configFile(), "-opensearch", b.server.URL)
	require.Contains(t, line, "staging")
	require.Contains(t, line, "-opensearch_prefix")

	stranger.DSN = b.DSN
	config := filepath.Join(stranger.DataDir, "bole.yaml")
	peopleConfig{table: "applicant", engine: "bole"}.write(t, config)
	line = serveRefusal(t, stranger, "-config", config, "-opensearch", b.server.URL)
	require.Contains(t, line, "applicant")
	require.Contains(t, line, "person")
}

func (b *testbed) rejectForNow(t *testing.T) {
	statuses := []int{http.StatusTooManyRequests, http.StatusServiceUnavailable, 0}
	var count atomic.Int64
	var open atomic.Int64
	open.Store(2)
	b.proxy.intercept(call.isBulk, rejectItems(t, func([]byte) int { return statuses[count.Add(1)%open.Load()] }))
	b.change(t, "busy")
	b.awaitBehind(t)
	require.Zero(t, b.ask(t.Context(), 0, people+noted("busy")).Total)
	// From here on one item in three goes in.
	open.Store(3)
	b.awaitCurrent(t, noted("busy"), changedRows, 0, 1)
	require.Zero(t, b.skipped(t))
}

// skipped counts the rows that the index of people lacks, as node 0 reports them.
func (b *testbed) skipped(t require.TestingT) int {
	var byShare [2]int
	for _, share := range b.shares(t, 0) {
		if share.Collection == "people" {
			byShare[share.Shard] = max(byShare[share.Shard], share.Skipped)
		}
	}
	return byShare[0] + byShare[1]
}

func (b *testbed) rejectForGood(t *testing.T) {
	b.proxy.intercept(call.isBulk, func(ctx context.Context, c call) proctest.Reply {
		items := c.items()
		for i, item := range items {
			if action, document, _ := bytes.Cut(item, []byte("\n")); bytes.Contains(document, []byte("unfit")) {
				// The server itself refuses a text in a field of numbers.
				items[i] = fmt.Appendf(nil, "%s\n{\"row\": \"unfit\"}\n", action)
			}
		}
		return c.with(items).send(ctx)
	})
	key := b.change(t, "fit")
	b.awaitCurrent(t, noted("fit"), changedRows, 0)
	b.database.Exec(t, "UPDATE person SET note = IF(id = ?, 'unfit', 'beside') WHERE note = 'fit'", key)
	b.awaitCurrent(t, noted("beside"), changedRows-1, 0, 1)
	// The row's earlier state must not stay in its place.
	b.awaitCurrent(t, noted("fit"), 0, 0, 1)
	b.await(t, func(c *assert.CollectT) { assert.Equal(c, 1, b.skipped(c)) })
	require.Regexp(t, fmt.Sprintf(`people.*\b%d\b.*OpenSearch says`, key), b.logs())
	output, code := b.verify(t)
	require.Equal(t, 1, code, output)
	require.Contains(t, output, fmt.Sprintf("people: id %d is in the table but not in the index", key))

	b.database.Exec(t, "UPDATE person SET note = 'beside' WHERE id = ?", key)
	b.awaitCurrent(t, noted("beside"), changedRows, 0, 1)
	b.await(t, func(c *assert.CollectT) { assert.Zero(c, b.skipped(c)) })
}

func (b *testbed) timeOut(t *testing.T) {
	b.proxy.intercept(call.isSearch, func(ctx context.Context, c call) proctest.Reply {
		reply := c.send(ctx)
		reply.Body = bytes.ReplaceAll(reply.Body, []byte(`"timed_out":false`), []byte(`"timed_out":true`))
		return reply
	})
	b.expectIncomplete(t)
}

func (b *testbed) blockWrites(t *testing.T) {
	// The first is what a full disk sets, on every index of the node.
	for block, indexes := range map[string]string{"read_only_allow_delete": "bole-p*", "write": peopleAlias + ",bole-plain"} {
		set := func(value any) {
			b.server.Must(t, http.MethodPut, "/"+indexes+"/_settings?expand_wildcards=all", map[string]any{"index.blocks." + block: value}, nil)
		}
		set(true)
		note := block[:4]
		b.change(t, note)
		b.awaitBehind(t)
		b.await(t, func(c *assert.CollectT) { assert.Contains(c, fmt.Sprint(b.shares(c, 0)), "block") })
		require.Equal(t, http.StatusAccepted, b.put(t, 0, note))
		set(nil)
		b.awaitCurrent(t, noted(note), 2*changedRows, 0, 1)
		require.Zero(t, b.skipped(t))
	}
}

// withholdChange makes a change, and returns a bulk of it whose sender still waits for the answer.
func (b *testbed) withholdChange(t *testing.T, note string) (bulk call, hangUp func()) {
	withheld, hangUp := b.proxy.withhold(note)
	t.Cleanup(hangUp)
	b.change(t, note)
	b.await(t, func(c *assert.CollectT) { assert.NotNil(c, withheld.Load()) })
	return *withheld.Load(), hangUp
}

// supersede deletes some rows of a change, rewrites the others and brings back the deleted ones, and waits until a node shows that.
func (b *testbed) supersede(t *testing.T, note string, node int) {
	b.database.Exec(t, "INSERT INTO person SELECT id - ?, 'revived', city, company_id FROM person WHERE note = ? AND id > ?", personRows, note, personRows)
	b.database.Exec(t, "DELETE FROM person WHERE note = ? AND id > ?", note, personRows)
	b.database.Exec(t, "UPDATE person SET note = 'newer' WHERE note = ?", note)
	b.awaitCurrent(t, noted(note), 0, node)
	var rows int
	require.NoError(t, b.database.DB.QueryRow("SELECT COUNT(*) FROM person WHERE note = 'newer'").Scan(&rows))
	b.awaitCurrent(t, noted("newer"), rows, node)
}

// deliverLate requires the server to refuse each item of a bulk as outdated.
func (b *testbed) deliverLate(t *testing.T, bulk call) {
	reply := bulk.send(t.Context())
	require.Equal(t, http.StatusOK, reply.Status, "%s", reply.Body)
	var answer struct {
		Items []map[string]struct{ Status int }
	}
	require.NoError(t, json.Unmarshal(reply.Body, &answer))
	require.Len(t, answer.Items, len(bulk.items()))
	for _, item := range answer.Items {
		for _, result := range item {
			require.Equal(t, http.StatusConflict, result.Status, "%s", reply.Body)
		}
	}
}

func (b *testbed) delayBulk(t *testing.T) {
	bulk, hangUp := b.withholdChange(t, "delayed")
	hangUp()
	b.awaitCurrent(t, noted("delayed"), changedRows, 0)
	b.supersede(t, "delayed", 0)
	b.deliverLate(t, bulk)
}

// delayHeartbeats holds up every write, and then delivers only the first heartbeats, which say that their shares are current.
func (b *testbed) delayHeartbeats(t *testing.T) {
	var beats sync.Map
	var readings atomic.Int64
	released, release := context.WithCancel(t.Context())
	defer release()
	b.proxy.intercept(func(c call) bool { return strings.Contains(c.url, peopleAlias+".") }, func(ctx context.Context, c call) proctest.Reply {
		path, _, _ := strings.Cut(c.url, "?")
		switch {
		case c.method == http.MethodPut:
			beats.LoadOrStore(path, c)
		case !c.isBulk():
			if c.node == 0 && strings.Contains(c.url, "_source_excludes") {
				readings.Add(1)
			}
			return c.send(ctx)
		}
		<-released.Done()
		return proctest.Reply{}
	})
	b.change(t, "unheard")
	b.awaitBehind(t)
	for _, beat := range beats.Range {
		require.Equal(t, http.StatusOK, beat.(call).send(t.Context()).Status)
	}
	// A node has taken in one reading by the time that it begins the next.
	enough := readings.Load() + 2
	b.await(t, func(c *assert.CollectT) { assert.GreaterOrEqual(c, readings.Load(), enough) })
	require.Equal(t, []int{0, 1}, b.ask(t.Context(), 0, people+noted("unheard")).Behind)
	b.proxy.pass()
	release()
	b.awaitCurrent(t, noted("unheard"), changedRows, 0, 1)
}

// expectTakeover requires a node to follow both shares by itself, and to take writes to them.
func (b *testbed) expectTakeover(t *testing.T, node int, note string) {
	b.awaitCurrent(t, noted(note), changedRows, node)
	b.await(t, func(c *assert.CollectT) {
		assert.Empty(c, b.ask(t.Context(), node, plain+"/search").Behind)
	})
	require.Equal(t, http.StatusOK, b.put(t, node, note+"put"))
	require.Equal(t, changedRows, b.ask(t.Context(), node, plain+noted(note+"put")).Total)
}

func (b *testbed) freezeWriter(t *testing.T) {
	bulk, hangUp := b.withholdChange(t, "frozen")
	frozen, other := b.Nodes[bulk.node], 1-bulk.node
	require.NoError(t, frozen.Signal(syscall.SIGSTOP))
	b.expectTakeover(t, other, "frozen")
	b.supersede(t, "frozen", other)
	b.deliverLate(t, bulk)
	// The node wakes with rows in hand that are out of date, and an error that invites a retry.
	hangUp()
	require.NoError(t, frozen.Signal(syscall.SIGCONT))
	b.change(t, "awake")
	b.awaitCurrent(t, noted("awake"), changedRows, 0, 1)
}

func (b *testbed) killWriter(t *testing.T) {
	_, before := b.inUse(t)
	bulk, _ := b.withholdChange(t, "killed")
	items := bulk.items()
	require.Equal(t, http.StatusOK, bulk.with(items[:(len(items)+1)/2]).send(t.Context()).Status)
	b.Nodes[bulk.node].Kill()
	b.expectTakeover(t, 1-bulk.node, "killed")

	b.Nodes[1-bulk.node].Kill()
	for node := range b.Nodes {
		require.NoError(t, os.RemoveAll(filepath.Join(b.DataDir, fmt.Sprint("index", node))))
	}
	// The other collection also loses its position, so it must find the deletions by itself.
	b.server.Must(t, http.MethodDelete, "/bole-plain.*.state", nil, nil)
	b.change(t, "unseen")
	b.startAll(t)
	b.awaitCurrent(t, noted("unseen"), changedRows, 0, 1)
	require.NotRegexp(t, `people.*(loaded \d+ records|whole table|rebuilding)`, b.logs())
	require.Regexp(t, `plain.*loaded \d+ records`, b.logs())
	_, after := b.inUse(t)
	require.Equal(t, before.Settings, after.Settings)
}

// expectOutage changes rows while the server is away, and requires searches and writes to say so.
func (b *testbed) expectOutage(t *testing.T, note string) {
	b.change(t, note)
	f := b.ask(t.Context(), 0, people+noted(note))
	require.Contains(t, []int{http.StatusServiceUnavailable, http.StatusGatewayTimeout}, f.status, "%+v", f)
	require.Equal(t, http.StatusAccepted, b.put(t, 1, note))
	require.Equal(t, steadyRows, b.ask(t.Context(), 0, moving+noted("steady")).Total, "the own engine goes on")
}

func (b *testbed) freezeServer(t *testing.T) {
	require.NoError(t, b.server.Freeze())
	b.expectOutage(t, "silent")
	require.NoError(t, b.server.Thaw())
	b.awaitCurrent(t, noted("silent"), 2*changedRows, 0, 1)
}

func (b *testbed) killServer(t *testing.T) {
	require.Equal(t, http.StatusOK, b.put(t, 0, "down"))
	b.server.Kill()
	b.expectOutage(t, "down")
	require.NoError(t, b.server.Restart(proctest.Context(t)))
	b.awaitCurrent(t, noted("down"), 3*changedRows, 0, 1)
}

// loseShard takes one shard's folder away, so that the server finds no copy to start.
func (b *testbed) loseShard(t *testing.T) {
	name, index := b.inUse(t)
	folder := filepath.Join(b.server.DataDir, "nodes", "0", "indices", index.Settings.Index.UUID, "1")
	aside := filepath.Join(b.server.DataDir, "aside")
	b.server.Must(t, http.MethodPost, "/"+name+"/_close?wait_for_active_shards=1", nil, nil)
	b.expectRefused(t)
	require.NoError(t, os.Rename(folder, aside))
	b.server.Must(t, http.MethodPost, "/"+name+"/_open?wait_for_active_shards=0", nil, nil)
	b.await(t, func(c *assert.CollectT) {
		assert.Positive(c, b.ask(t.Context(), 1, people+noted("steady")+"&allow_partial=true").Total)
	})
	require.Less(t, b.expectIncomplete(t).Total, steadyRows)
	b.change(t, "red")
	b.await(t, func(c *assert.CollectT) {
		var shard struct {
			Allocate string `json:"can_allocate"`
		}
		assert.NoError(c, b.server.Call(t.Context(), http.MethodGet, "/_cluster/allocation/explain", map[string]any{"index": name, "shard": 1, "primary": true}, &shard))
		assert.Equal(c, "no_valid_shard_copy", shard.Allocate)
	})
	require.NoError(t, os.RemoveAll(folder))
	require.NoError(t, os.Rename(aside, folder))
	b.server.Must(t, http.MethodPost, "/_cluster/reroute",
		`{"commands": [{"allocate_stale_primary": {"index": "`+name+`", "shard": 1, "node": "node0", "accept_data_loss": true}}]}`, nil)
	b.awaitCurrent(t, noted("red"), changedRows, 0, 1)
}

func (b *testbed) deleteIndex(t *testing.T) {
	name, before := b.inUse(t)
	bulk, hangUp := b.withholdChange(t, "homeless")
	b.server.Must(t, http.MethodDelete, "/"+name, nil, nil)
	// The server would make an index for it, with a guessed mapping, if the bulk let it.
	require.NotZero(t, bulk.send(t.Context()).Status)
	hangUp()
	b.awaitCurrent(t, noted("homeless"), changedRows, 0, 1)
	b.await(t, func(c *assert.CollectT) {
		_, after := b.inUse(c)
		assert.Equal(c, before.Mappings["properties"], after.Mappings["properties"])
	})
	for name, index := range b.indexes(t, "bole-p*,-*.state") {
		require.Equal(t, "strict", index.Mappings["dynamic"], "%s has a guessed mapping", name)
	}
}

func (b *testbed) deleteState(t *testing.T) {
	name, _ := b.inUse(t)
	name += ".state"
	before := b.indexes(t, name)[name]
	b.server.Must(t, http.MethodDelete, "/"+name, nil, nil)
	b.change(t, "stateless")
	b.awaitCurrent(t, noted("stateless"), changedRows, 0, 1)
	b.await(t, func(c *assert.CollectT) {
		assert.Equal(c, before.Mappings, b.indexes(c, name)[name].Mappings)
	})
	// Rows that were written before, by another holder of the lease, must still take changes.
	b.database.Exec(t, "UPDATE person SET note = 'again' WHERE note = 'homeless'")
	b.awaitCurrent(t, noted("homeless"), 0, 0, 1)
}

func (b *testbed) changeJoinedRow(t *testing.T) {
	var employees int
	require.NoError(t, b.database.DB.QueryRow("SELECT COUNT(*) FROM person WHERE company_id = 3").Scan(&employees))
	b.database.Exec(t, "UPDATE company SET name = 'renamed' WHERE id = 3")
	b.awaitCurrent(t, "/search?filter=employer='renamed'", employees, 0, 1)
	b.database.Exec(t, "DELETE FROM company WHERE id = 3")
	b.awaitCurrent(t, "/search?filter=employer='renamed'", 0, 0, 1)
}
