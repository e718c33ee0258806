package cluster

import (
	"context"
	"errors"

	"bole/common/search"
	"bole/common/status"
)

// Shard returns the peer's copy of a shard.
func (p *Peer) Shard(collection string, shard int) Copy {
	return &remote{p, collection, shard}
}

type remote struct {
	peer       *Peer
	collection string
	shard      int
}

var errIncomplete = errors.New("the peer's answer is incomplete")

func (r *remote) call(ctx context.Context, call request) (*response, error) {
	call.Collection, call.Shard = r.collection, r.shard
	return r.peer.call(ctx, &call)
}

func (r *remote) Search(ctx context.Context, asked *search.Request) (*search.Result, error) {
	reply, err := r.call(ctx, request{Search: asked})
	if err != nil {
		return nil, err
	}
	if reply.Result == nil || len(reply.Result.Facets) != len(asked.Facets) || asked.Survey && reply.Result.Stats == nil {
		return nil, errIncomplete
	}
	return reply.Result, nil
}

func (r *remote) Fetch(ctx context.Context, asked *search.FetchRequest) ([]search.Stored, error) {
	reply, err := r.call(ctx, request{Fetch: asked})
	if err != nil {
		return nil, err
	}
	if len(reply.Records) != len(asked.Keys) {
		return nil, errIncomplete
	}
	return reply.Records, nil
}

func (r *remote) Tags(ctx context.Context, asked *search.TagRequest) (*search.TagResult, error) {
	reply, err := r.call(ctx, request{Tags: asked})
	if err != nil {
		return nil, err
	}
	if reply.Tags == nil {
		return nil, errIncomplete
	}
	return reply.Tags, nil
}

func (r *remote) Refresh(ctx context.Context, keys []uint64) error {
	_, err := r.call(ctx, request{Refresh: keys})
	return err
}

func (r *remote) Status(ctx context.Context) (*status.Shard, error) {
	reply, err := r.call(ctx, request{Status: true})
	if err != nil {
		return nil, err
	}
	if reply.Status == nil {
		return nil, errIncomplete
	}
	return reply.Status, nil
}
