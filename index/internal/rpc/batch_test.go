package rpc

import (
	"context"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/timeslice"
	"bole/index/internal/shardapi"
)

// echo returns a peer whose searches run work, and then answer with their Limit as the total.
func echo(t *testing.T, work func(ctx context.Context, search *shardapi.SearchRequest)) *Peer {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	scheduler := timeslice.NewScheduler(64)
	serving.Go(func() {
		Serve(t.Context(), listener, nodeOne(), func(ctx context.Context, call *Request) *Response {
			if call.Search == nil {
				return new(Response)
			}
			task := scheduler.Start(ctx, 0)
			defer task.End()
			work(task, call.Search)
			return &Response{Result: &shardapi.Result{Total: call.Search.Limit}}
		})
	})
	return newPeer(t, nodeOne(), listener.Addr().String())
}

func numbered(number int) *Request {
	return &Request{Search: &shardapi.SearchRequest{Selection: shardapi.Selection{Limit: number}}}
}

// postTogether puts the calls 0 to count-1 in one frame.
func postTogether(peer *Peer, count int) (sent []*Pending) {
	peer.mu.Lock()
	peer.flying += peer.window
	peer.mu.Unlock()
	for number := range count {
		sent = append(sent, peer.Post(numbered(number)))
	}
	peer.mu.Lock()
	peer.flying -= peer.window
	peer.dispatchAndUnlock()
	return sent
}

func TestASlowSearchHoldsUpNoneOfItsFrame(t *testing.T) {
	for name, warn := range map[string]func(context.Context){
		"heavy":   func(ctx context.Context) { _ = timeslice.Before(ctx, time.Second) },
		"blocked": func(context.Context) {},
	} {
		t.Run(name, func(t *testing.T) {
			const slow = 2
			var runs [6]atomic.Int32
			stopped := make(chan struct{})
			peer := echo(t, func(ctx context.Context, search *shardapi.SearchRequest) {
				runs[search.Limit].Add(1)
				if search.Limit == slow {
					warn(ctx)
					<-ctx.Done()
					close(stopped)
				}
			})
			sent := postTogether(peer, len(runs))
			for number := range sent {
				if number != slow {
					reply, err := peer.Call(t.Context(), nil, sent[number])
					require.NoError(t, err)
					require.Equal(t, number, reply.Result.Total)
				}
			}
			// Wait must return, so that the caller can hedge.
			sent[slow].Wait()
			require.False(t, sent[slow].Ready())
			ctx, hangUp := context.WithCancel(t.Context())
			hangUp()
			_, err := peer.Call(ctx, nil, sent[slow])
			require.ErrorIs(t, err, context.Canceled)
			<-stopped
			require.True(t, peer.Up())
			for number := range runs {
				require.EqualValues(t, 1, runs[number].Load(), number)
			}
		})
	}
}

func TestEachCallerGetsItsOwnAnswer(t *testing.T) {
	peer := echo(t, func(ctx context.Context, search *shardapi.SearchRequest) {
		switch search.Limit % 50 {
		case 0:
			_ = timeslice.Before(ctx, time.Second)
		case 1:
			time.Sleep(3 * lateAfter)
		}
	})
	var callers sync.WaitGroup
	for caller := range 40 {
		callers.Go(func() {
			random, arena := rand.New(rand.NewPCG(1, uint64(caller))), new(shardapi.Arena)
			for range 50 {
				call, patience := numbered(random.IntN(1e6)), time.Minute
				call.Search.Arena = arena
				if random.IntN(8) == 0 {
					patience = time.Duration(random.IntN(300)) * time.Microsecond
				}
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				reply, err := peer.Call(ctx, call, nil)
				cancel()
				if err == nil && reply.Result.Total != call.Search.Limit || err != nil && patience == time.Minute {
					t.Errorf("call %d got %v, %v", call.Search.Limit, reply, err)
				}
				arena.Reset()
			}
		})
	}
	callers.Wait()
	require.True(t, peer.Up())
	require.Eventually(t, func() bool {
		peer.mu.Lock()
		defer peer.mu.Unlock()
		return peer.flying == 0 && len(peer.queue) == 0
	}, time.Minute, time.Millisecond)
}
