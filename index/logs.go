package index

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"bole/common/config"
	"bole/index/internal/rpc"
	"bole/index/logs"
)

// logPeer is a logs.Peer.
type logPeer struct{ *rpc.Peer }

func (p logPeer) Ask(ctx context.Context, call json.RawMessage) (json.RawMessage, error) {
	request := rpc.Request{Logs: call}.Timed(ctx)
	reply, err := p.Call(ctx, &request, nil)
	if err != nil {
		return nil, err
	}
	return reply.Logs, reply.Err(&request)
}

func (n *Node) logPeers() []logs.Peer {
	v := n.view.Load()
	peers := make([]logs.Peer, max(len(v.peers), 1))
	for i, peer := range v.peers {
		if peer != nil {
			peers[i] = logPeer{peer}
		}
	}
	return peers
}

func (n *Node) answerLogs(ctx context.Context, call *rpc.Request) *rpc.Response {
	if n.options.Logs == nil {
		return rpc.Failure(errors.New("it has no log store"))
	}
	n.lastCall.Store(time.Now().UnixNano())
	answer, err := n.options.Logs.Answer(ctx, bytes.Clone(call.Logs))
	if err != nil {
		return rpc.Failure(err)
	}
	return &rpc.Response{Logs: answer}
}

// hasLogs reports whether the node has something to serve without a table.
func (n *Node) hasLogs(ctx context.Context, settings *config.Config) bool {
	return n.options.Logs != nil && (len(settings.Logs.Streams) > 0 || n.options.Logs.Exists(ctx))
}
