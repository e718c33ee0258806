// Package serve wires one node together, and runs it.
package serve

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/golang/glog"

	"bole/common/access"
	"bole/common/config"
	"bole/common/connlimit"
	"bole/common/table"
	httpserver "bole/http_server"
	"bole/index"
	"bole/index/logs"
)

// Options are the flags of bole serve.
type Options struct {
	index.Network
	DataDir, DSN, Config, HTTP string
	// LogStore is a folder or an s3:// address. S3Endpoint may be empty.
	LogStore, S3Endpoint string
	// Listen is the address for peers' connections, if it differs from this node's entry in Peers.
	Listen                          string
	Number                          int
	CompareInterval, JoinedInterval time.Duration
	Limits                          Limits
	// Pprof is where profiles are served, or empty.
	Pprof   string
	Keys    access.Keys
	Origins httpserver.Origins
}

// drainTimeout is how long open requests may go on after a signal.
const drainTimeout = 20 * time.Second

// Run serves until ctx ends, and then finishes the open requests.
func Run(ctx context.Context, o Options) (err error) {
	if o.TLS != nil && o.TLS.Certificates == nil {
		return errors.New("a node with -tls_ca needs -tls_cert and -tls_key too")
	}
	// From here on a SIGHUP waits for the node, and does not end it.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	keepTwoThreads()
	stopPprof, err := servePprof(o.Pprof)
	if err != nil {
		return err
	}
	defer stopPprof()
	settings, err := config.Load(o.Config)
	if err != nil {
		return err
	}
	db, err := table.Open(table.ResolveDSN(o.DSN, o.DataDir), false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	logStore, err := logs.Open(logs.Options{Address: o.LogStore, Endpoint: o.S3Endpoint, Settings: settings.Logs})
	if err != nil {
		return err
	}
	defer logStore.Close()
	dir := filepath.Join(o.DataDir, fmt.Sprint("index", o.Number))
	node, err := index.Open(ctx, index.Options{
		Dir: dir, DB: db, Logs: logStore, Config: settings, Network: o.Network, Number: o.Number,
		CompareInterval: o.CompareInterval, JoinedInterval: o.JoinedInterval, MinFree: int64(o.Limits.MinFreeMB) << 20,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, node.Close()) }()

	peers, err := listen("-peers", cmp.Or(o.Listen, o.Peers[o.Number]), o.ClusterKey != "", "BOLE_CLUSTER_KEY")
	if err != nil {
		return err
	}
	defer peers.Close()
	users, err := listen("-http", o.HTTP, o.Keys.Set(), access.ReadVariable)
	if err != nil {
		return err
	}
	defer users.Close()
	connections := connlimit.Limit(users, o.Limits.Connections)
	users = connections
	scheme := "http"
	if o.TLS != nil {
		scheme, users = "https", tls.NewListener(users, o.TLS)
	}

	// The node outlives ctx, for open requests still need it.
	nodeCtx, stopNode := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { node.Run(nodeCtx, peers) })
	running.Go(func() { paceGC(nodeCtx) })
	defer func() {
		node.Linger()
		stopNode()
		running.Wait()
	}()

	configs := &reloader{path: o.Config, scratch: filepath.Join(dir, "jieba"), node: node}
	cutter, err := configs.cutterFor(settings)
	if err != nil {
		return err
	}
	configs.parseBy(settings, cutter)
	running.Go(func() { configs.run(nodeCtx, hangUps) })
	node.Settle(ctx)
	glog.Infof("node %d: %s://%s, peers on %s, %s", o.Number, scheme, users.Addr(), peers.Addr(), db)
	if o.OpenSearch != nil {
		glog.Infof("node %d: OpenSearch at %s", o.Number, o.OpenSearch)
	}
	host, _, _ := net.SplitHostPort(o.HTTP)
	handler := httpserver.New(httpserver.Options{
		Node: node, DB: httpserver.Tables(db.Table), Logs: logStore, Keys: o.Keys, Origins: o.Origins, Host: host, Queries: configs.parser.Load,
		Limits: o.Limits.Limits, Connections: connections, SlowQuery: o.Limits.SlowQuery, SlowQueryText: o.Limits.SlowQueryText,
	})
	return serveHTTP(ctx, users, httpserver.NewServer(handler, o.Limits.Limits))
}

// keepTwoThreads lets the system run a light search beside a heavy one on a machine with
// one processor. Alone, Go would notice a request only every 10 ms. GOMAXPROCS overrules it.
func keepTwoThreads() {
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < 2 {
		runtime.GOMAXPROCS(2)
	}
}

// serveHTTP serves until ctx ends.
func serveHTTP(ctx context.Context, listener net.Listener, server *http.Server) error {
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	select {
	case err := <-served:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if server.Shutdown(draining) != nil {
		glog.Warningf("broke off the requests that were still open after %v", drainTimeout)
		return server.Close()
	}
	return nil
}

// listen refuses a non-loopback address unless keyed. The error names key, the environment variable to set.
func listen(flag, address string, keyed bool, key string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	if !keyed && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("%s: %s is not a loopback address, and anyone who reached it could read every record; use 127.0.0.1, or set %s", flag, address, key)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s: address %s is already in use; stop the program that has the port, or choose another", flag, address)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
}
