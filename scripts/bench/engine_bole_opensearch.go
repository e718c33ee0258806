package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bole/common/table"
	"bole/common/testkit/proctest"
)

const (
	// boleOnOpenSearchName is its name in -peers.
	boleOnOpenSearchName = "bole-opensearch"
	// usersAlias leads to the index in use.
	usersAlias = "bole-users"
	// oneShardConfig gives the index the peer's layout.
	oneShardConfig = "collections:\n  users:\n    opensearch: {shards: 1, replicas: 0}\n"
)

// boleOnOpenSearch is three nodes that follow MariaDB's binlog, and keep their index in a server like the peer's.
type boleOnOpenSearch struct {
	// at has the nodes' processes and then the server's. Its data is the server's.
	at      deployment
	nodes   *bole
	server  openSearchServer
	records int

	db                    *table.DB
	database, databasePID string
	stopDatabase          func()
}

// newBoleOnOpenSearch starts nothing. It takes a free address for each node's profiles.
func newBoleOnOpenSearch(o options, at deployment, addresses []string) (*boleOnOpenSearch, error) {
	own, err := newBole(build{at.name, o.bin}, filepath.Join(at.folder, "nodes"), 0)
	if err != nil {
		return nil, err
	}
	own.configure(o, addresses)
	own.pprofFolder = filepath.Join(own.pprofFolder, boleOnOpenSearchName)
	own.flags = append(own.flags, "-config", own.config())
	return &boleOnOpenSearch{at: at, nodes: own}, nil
}

func (b *boleOnOpenSearch) deployment() *deployment { return &b.at }

func (b *boleOnOpenSearch) close() {
	b.nodes.close()
	b.server.close()
	if b.db != nil {
		b.db.Close()
	}
	if b.stopDatabase != nil {
		b.stopDatabase()
	}
}

func (b *boleOnOpenSearch) prepare(ctx context.Context, rows []row) (err error) {
	b.records = len(rows)
	err = errors.Join(os.MkdirAll(b.nodes.at.folder, 0o700), os.WriteFile(b.nodes.config(), []byte(oneShardConfig), 0o600), b.nodes.prepare(ctx, nil))
	if err != nil {
		return err
	}
	b.nodes.cluster.DSN, b.stopDatabase, err = startKeptDatabase(filepath.Join(b.at.folder, "mariadb"))
	if err != nil {
		return err
	}
	b.db, err = table.Open(b.nodes.cluster.DSN, false)
	if err != nil {
		return err
	}
	b.database, b.databasePID, err = describe(ctx, b.db)
	if err != nil || b.at.earlier != nil {
		return err
	}
	return b.server.start(ctx, &b.at)
}

func (b *boleOnOpenSearch) fill(ctx context.Context) (err error) {
	cost := &b.at.cost
	cost.Import, err = timed(b.at.name+": importing", func() error { return b.nodes.cluster.Import(ctx, b.at.profiles) })
	if err != nil {
		return err
	}
	progress(b.at.name + ": imported in " + cost.Import.Round(100*time.Millisecond).String())
	serverBefore := b.server.cpu()
	databaseBefore, err := databaseWorkOf(ctx, b.db, b.databasePID)
	if err != nil {
		return err
	}
	if err := b.nodes.profileDuring(ctx, "load", func() error { return b.startNodes(ctx) }); err != nil {
		return err
	}
	cost.OpenSearchCPU, cost.BoleCPU = b.server.cpu()-serverBefore, cpuOf(b.nodes.cluster.Nodes)
	databaseAfter, err := databaseWorkOf(ctx, b.db, b.databasePID)
	cost.Database = databaseAfter.since(databaseBefore)
	return err
}

func (b *boleOnOpenSearch) start(ctx context.Context) error {
	if err := b.server.start(ctx, &b.at); err != nil {
		return err
	}
	if err := b.server.Call(ctx, http.MethodGet, "/_cluster/health?wait_for_status=yellow&timeout=3m", nil, nil); err != nil {
		return err
	}
	return b.startNodes(ctx)
}

// startNodes returns once they count every row.
func (b *boleOnOpenSearch) startNodes(ctx context.Context) error {
	b.nodes.cluster.Env = []string{"BOLE_OPENSEARCH=" + b.server.URL}
	if err := b.nodes.start(ctx); err != nil {
		return err
	}
	b.at.processes = slices.Concat(b.nodes.cluster.Nodes, []*proctest.Process{b.server.Process})
	b.at.version = fmt.Sprintf("%s on %s", b.nodes.at.version, b.at.version)
	return awaitAnswer(ctx, b, func() error { return checkCount(ctx, b.nodes.cluster, b.records) })
}

func (b *boleOnOpenSearch) settle(ctx context.Context) error {
	// The nodes answer a moment before they set the alias.
	if err := awaitAnswer(ctx, b, func() error { return b.server.Call(ctx, http.MethodGet, "/_alias/"+usersAlias, nil, nil) }); err != nil {
		return err
	}
	return b.server.merge(ctx, usersAlias, &b.at.cost)
}

func (b *boleOnOpenSearch) load(c class, queries []query) load { return b.nodes.load(c, queries) }

func (b *boleOnOpenSearch) read(c class, reply []byte) (replySummary, error) {
	return b.nodes.read(c, reply)
}

// isBole reports whether an engine is Bole, on whichever index. Those are no peers, and must find every typed tag.
func isBole(e engine) bool {
	switch e.(type) {
	case *bole, *boleOnOpenSearch:
		return true
	}
	return false
}
