// Package membership keeps a cluster's layout and its list of nodes in etcd.
//
// Under the prefix, layout has the one that searches use. nodes/N has each live node,
// under its lease. During a change, other has the layout that is loading or, after
// the switch, the one that was left. It is under the lease of the command that
// makes the change, so a command that dies leaves just one layout.
package membership

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/golang/glog"
	"github.com/google/renameio/v2"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"bole/index/internal/cluster"
)

const (
	// leaseSeconds is how long a dead node or command still counts.
	leaseSeconds = 5
	callTimeout  = 3 * time.Second
	pollPause    = 200 * time.Millisecond
)

// State is the layouts that nodes must hold.
type State struct {
	Layout cluster.Layout
	Other  *cluster.Layout
	// Revision is etcd's, and rises with each change of either.
	Revision int64
	// Remembered says that the layout is from disk, because etcd did not answer.
	Remembered bool
}

// Layouts returns Layout, and then Other if there is one.
func (s State) Layouts() []cluster.Layout {
	if s.Other == nil {
		return []cluster.Layout{s.Layout}
	}
	return []cluster.Layout{s.Layout, *s.Other}
}

// Etcd is a client for one cluster's keys.
type Etcd struct {
	client               *clientv3.Client
	layout, other, nodes string
	prefix               string
	// memory is the file in which a node remembers the layout.
	memory string
}

// Dial does not wait for a connection. secure is used for https:// addresses.
func Dial(addresses []string, prefix string, secure *tls.Config) (*Etcd, error) {
	config := clientv3.Config{Endpoints: addresses, Logger: zap.NewNop(), DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: callTimeout}
	if strings.HasPrefix(addresses[0], "https://") {
		config.TLS = secure
	}
	client, err := clientv3.New(config)
	if err != nil {
		return nil, fmt.Errorf("-etcd: %w", err)
	}
	prefix = strings.TrimSuffix(prefix, "/") + "/"
	return &Etcd{client: client, prefix: prefix, layout: prefix + "layout", other: prefix + "other", nodes: prefix + "nodes/"}, nil
}

// Close ends every call.
func (e *Etcd) Close() { _ = e.client.Close() }

func (e *Etcd) wrap(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("no answer in time")
	}
	return fmt.Errorf("etcd at %s: %w", strings.Join(e.client.Endpoints(), ","), err)
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

var errNoLayout = errors.New("it has no layout; start the nodes with the same -etcd and -etcd_prefix")

// Read returns the state and the live nodes, by number, at one moment.
func (e *Etcd) Read(ctx context.Context) (State, []Member, error) {
	state, members, _, err := e.read(ctx)
	return state, members, err
}

func (e *Etcd) read(ctx context.Context) (state State, members []Member, moment int64, _ error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	all, err := e.client.Get(ctx, e.prefix, clientv3.WithPrefix())
	if err != nil {
		return state, nil, 0, e.wrap(err)
	}
	for _, kv := range all.Kvs {
		switch key := string(kv.Key); {
		case key == e.layout, key == e.other:
			var layout cluster.Layout
			err = json.Unmarshal(kv.Value, &layout)
			if err == nil {
				err = layout.Check()
			}
			state.Revision = max(state.Revision, kv.ModRevision)
			if key == e.layout {
				state.Layout = layout
			} else {
				state.Other = &layout
			}
		case strings.HasPrefix(key, e.nodes):
			members = append(members, Member{})
			err = json.Unmarshal(kv.Value, &members[len(members)-1])
		}
		if err != nil {
			return state, nil, 0, e.wrap(fmt.Errorf("%s: %w", kv.Key, err))
		}
	}
	if state.Layout.Peers == nil {
		return state, nil, 0, e.wrap(errNoLayout)
	}
	slices.SortFunc(members, func(a, b Member) int { return a.Node - b.Node })
	return state, members, all.Header.Revision, nil
}

// Join returns the state for a node that starts. It keeps the layout in the file
// memory, which stands in while etcd does not answer. An etcd without a layout gets
// the remembered one, or else first.
func (e *Etcd) Join(ctx context.Context, first cluster.Layout, memory string) (State, error) {
	e.memory = memory
	remembered, known := e.recall()
	if known {
		first = remembered
	}
	state, _, err := e.fetch(ctx, first)
	if err != nil && known {
		glog.Warningf("%v; using the last layout, %v", err, remembered)
		return State{Layout: remembered, Remembered: true}, nil
	}
	return state, err
}

func (e *Etcd) recall() (layout cluster.Layout, known bool) {
	text, err := os.ReadFile(e.memory)
	known = err == nil && json.Unmarshal(text, &layout) == nil && layout.Check() == nil
	return layout, known
}

func (e *Etcd) fetch(ctx context.Context, first cluster.Layout) (State, int64, error) {
	state, _, moment, err := e.read(ctx)
	if errors.Is(err, errNoLayout) && first.Peers != nil {
		bounded, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		if _, err := e.client.Txn(bounded).If(clientv3.Compare(clientv3.Version(e.layout), "=", 0)).Then(clientv3.OpPut(e.layout, encode(first))).Commit(); err != nil {
			return state, 0, e.wrap(err)
		}
		state, _, moment, err = e.read(ctx)
	}
	if remembered, _ := e.recall(); err == nil && !remembered.Equal(state.Layout) {
		if err := renameio.WriteFile(e.memory, []byte(encode(state.Layout)), 0o600); err != nil {
			glog.Errorf("cannot remember the layout: %v", err)
		}
	}
	return state, moment, err
}

// Watch follows Join. It calls use with the state now and after each change, until ctx ends.
func (e *Etcd) Watch(ctx context.Context, use func(State)) {
	for failing := false; ctx.Err() == nil; {
		remembered, _ := e.recall()
		state, moment, err := e.fetch(ctx, remembered)
		if err != nil {
			if !failing && ctx.Err() == nil {
				glog.Warningf("%v; searches go on with the last layout", err)
			}
			failing = true
			sleep(ctx, pollPause)
			continue
		}
		failing = false
		use(state)
		// The bound makes up for a watch that an etcd restored from a backup never serves.
		watching, cancel := context.WithTimeout(clientv3.WithRequireLeader(ctx), 2*leaseSeconds*time.Second)
		<-e.client.Watch(watching, e.prefix, clientv3.WithPrefix(), clientv3.WithRev(moment+1))
		cancel()
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
