package membership

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"bole/index/internal/cluster"
)

// Reshard moves the cluster to the nodes from 0 up to, and without, shards. A
// replicas of 0 keeps the present one. Until the switch, which is one transaction,
// a failure leaves the old layout serving.
func (e *Etcd) Reshard(ctx context.Context, shards, replicas int, progress func(string)) error {
	state, members, err := e.Read(ctx)
	if err != nil {
		return err
	}
	old := state.Layout
	next, err := choose(members, shards, cmp.Or(replicas, old.Replicas))
	if err != nil {
		return err
	}
	if next.Equal(old) {
		progress(fmt.Sprintf("The layout is %v already.", old))
		return nil
	}
	session, end, err := e.lease(ctx)
	if err != nil {
		return err
	}
	defer end()
	leased := clientv3.WithLease(session.Lease())
	unchanged := clientv3.Compare(clientv3.Value(e.layout), "=", encode(old))
	revision, err := e.commit(ctx, fmt.Sprintf("another change of layout is under way, or ended less than %d seconds ago", leaseSeconds),
		[]clientv3.Cmp{unchanged, clientv3.Compare(clientv3.Version(e.other), "=", 0)}, clientv3.OpPut(e.other, encode(next), leased))
	if err != nil {
		return err
	}
	progress(fmt.Sprintf("Loading %v, while %v serve.", next, old))
	// Once every node knows of the new copies, all writes reach them. A copy that is
	// fresh a whole Fresh later has also read the writes from before.
	for _, pause := range []time.Duration{0, cluster.Fresh + pollPause} {
		sleep(ctx, pause)
		if err := e.await(ctx, revision, &next); err != nil {
			return fmt.Errorf("%w; the old layout still serves", err)
		}
	}
	revision, err = e.commit(ctx, "the command lost its lease; the old layout still serves",
		[]clientv3.Cmp{unchanged, clientv3.Compare(clientv3.ModRevision(e.other), "=", revision)},
		clientv3.OpPut(e.layout, encode(next)), clientv3.OpPut(e.other, encode(old), leased))
	if err != nil {
		return err
	}
	if err := e.await(ctx, revision, nil); err != nil {
		return fmt.Errorf("%w; the new layout serves, and each node takes it up when it reaches etcd", err)
	}
	progress(fmt.Sprintf("The layout is now %v. The nodes drop the old one when nothing uses it.", next))
	return nil
}

// choose returns the layout of the first live nodes.
func choose(members []Member, shards, replicas int) (cluster.Layout, error) {
	layout := cluster.Layout{Replicas: replicas}
	for node := range shards {
		switch {
		case node >= len(members) || members[node].Node != node:
			return layout, fmt.Errorf("%d shards need the nodes 0 to %d, and node %d is not running; start it with -index_num %d and the same -etcd", shards, shards-1, node, node)
		case members[node].Schema != members[0].Schema:
			return layout, fmt.Errorf("node %d does not serve what node 0 does; give every node the same -config and -dsn", node)
		}
		layout.Peers = append(layout.Peers, members[node].Address)
	}
	return layout, layout.Check()
}

// commit returns the revision of its change, or refusal if a condition fails.
func (e *Etcd) commit(ctx context.Context, refusal string, conditions []clientv3.Cmp, change ...clientv3.Op) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	result, err := e.client.Txn(ctx).If(conditions...).Then(change...).Commit()
	if err != nil {
		return 0, fmt.Errorf("%w; /v1/cluster shows which layout serves", e.wrap(err))
	} else if !result.Succeeded {
		return 0, errors.New(refusal)
	}
	return result.Header.Revision, nil
}

// await returns when every live node acts on a revision and, if a layout is
// loading, all of its nodes are ready.
func (e *Etcd) await(ctx context.Context, revision int64, loading *cluster.Layout) error {
	for ; ; sleep(ctx, pollPause) {
		state, members, err := e.Read(ctx)
		switch {
		case ctx.Err() != nil:
			return errors.New("the command was stopped")
		case err != nil:
			return err
		case state.Revision != revision:
			return errors.New("the command lost its lease")
		}
		if loading != nil {
			if now, err := choose(members, len(loading.Peers), loading.Replicas); err != nil || !now.Equal(*loading) {
				return cmp.Or(err, errors.New("a node has moved to another address"))
			}
		}
		if !slices.ContainsFunc(members, func(m Member) bool { return m.Revision != revision || loading != nil && !m.Ready }) {
			return nil
		}
	}
}
