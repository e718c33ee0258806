package index

import (
	"context"
	"slices"
	"sync"

	"github.com/golang/glog"

	"bole/index/internal/cluster"
	"bole/index/internal/membership"
)

// followLayout takes the layouts from etcd, and tells it how far this node has come.
func (n *Node) followLayout(ctx context.Context) {
	var registering sync.WaitGroup
	defer registering.Wait()
	registering.Go(func() { n.etcd.Register(ctx, n.member) })
	n.etcd.Watch(ctx, func(state membership.State) {
		if before := n.view.Load().state; !before.Layout.Equal(state.Layout) {
			glog.Infof("the layout is now %v", state.Layout)
		}
		n.reconcileOrLog(func(a *reconciler) { a.state = state })
	})
}

func (n *Node) member() membership.Member {
	v := n.view.Load()
	return membership.Member{
		Node: n.options.Number, Address: n.options.Peers[n.options.Number], Schema: digest(v.wanted), Revision: v.state.Revision,
		Ready: !slices.ContainsFunc(v.needed[1], func(r *replica) bool { return r.Ready() != nil || r.Age() > cluster.Fresh }),
	}
}

// presentLayout is for a program that is no node.
func (n Network) presentLayout(ctx context.Context) (cluster.Layout, error) {
	if len(n.Etcd) == 0 {
		return n.layout(), n.layout().Check()
	}
	etcd, err := n.dialEtcd()
	if err != nil {
		return cluster.Layout{}, err
	}
	defer etcd.Close()
	state, _, err := etcd.Read(ctx)
	return state.Layout, err
}

// Reshard moves a running cluster to the registered nodes from 0 up to, and without,
// shards. replicas may be 0 to keep that. It tells of each step through progress.
func Reshard(ctx context.Context, network Network, shards, replicas int, progress func(string)) error {
	etcd, err := network.dialEtcd()
	if err != nil {
		return err
	}
	defer etcd.Close()
	return etcd.Reshard(ctx, shards, replicas, progress)
}
