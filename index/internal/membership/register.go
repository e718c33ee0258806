package membership

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/golang/glog"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
)

// Member is what a live node says of itself.
type Member struct {
	Node    int    `json:"node"`
	Address string `json:"address"`
	// Schema is a digest of the collections that it serves.
	Schema string `json:"schema"`
	// Revision is that of the State that it acts on. Ready says that its copies in
	// that State's Other have caught up.
	Revision int64 `json:"revision"`
	Ready    bool  `json:"ready"`
}

// lease lasts until ctx ends or etcd is lost. end gives it back.
func (e *Etcd) lease(ctx context.Context) (session *concurrency.Session, end func(), _ error) {
	bounded, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	granted, err := e.client.Grant(bounded, leaseSeconds)
	if err == nil {
		session, err = concurrency.NewSession(e.client, concurrency.WithLease(granted.ID), concurrency.WithContext(ctx))
	}
	if err != nil {
		return nil, nil, e.wrap(err)
	}
	return session, func() {
		session.Orphan()
		// If this fails the lease runs out.
		bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout/3)
		defer cancel()
		_, _ = e.client.Revoke(bounded, granted.ID)
	}, nil
}

// Register keeps what describe says in etcd, until ctx ends.
func (e *Etcd) Register(ctx context.Context, describe func() Member) {
	for logged := ""; ctx.Err() == nil; sleep(ctx, pollPause) {
		err := e.register(ctx, describe)
		if ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			glog.Warningf("this node is not registered: %v; trying again", err)
		}
	}
}

func (e *Etcd) register(ctx context.Context, describe func() Member) error {
	session, end, err := e.lease(ctx)
	if err != nil {
		return err
	}
	defer end()
	for told := (Member{}); ; sleep(ctx, pollPause/2) {
		select {
		case <-session.Done():
			return e.wrap(errors.New("the lease has run out"))
		default:
		}
		if member := describe(); member != told {
			if err := e.put(ctx, member, session.Lease()); err != nil {
				return err
			}
			told = member
		}
	}
}

// put takes over from the same node before a restart, but not from another.
func (e *Etcd) put(ctx context.Context, member Member, lease clientv3.LeaseID) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	key := fmt.Sprint(e.nodes, member.Node)
	_, err := concurrency.NewSTM(e.client, func(keys concurrency.STM) error {
		var there Member
		if json.Unmarshal([]byte(keys.Get(key)), &there) == nil && there.Address != member.Address {
			return fmt.Errorf("the node at %s has the number %d; give each its own -index_num", there.Address, member.Node)
		}
		keys.Put(key, encode(member), clientv3.WithLease(lease))
		return nil
	}, concurrency.WithAbortContext(ctx))
	if err != nil {
		return e.wrap(err)
	}
	return nil
}
