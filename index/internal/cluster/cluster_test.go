package cluster

import (
	"context"
	"errors"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
	"bole/common/search"
	"bole/common/timeslice"
	"bole/index/internal/rpc"
	"bole/index/internal/shardapi"
)

// stub is a copy whose Search runs a function.
type stub struct {
	LocalReplica
	shardapi.Shard
	run    func(context.Context) (total int, _ error)
	age    time.Duration
	behind bool
}

func (s stub) Search(ctx context.Context, _ *shardapi.SearchRequest) (*shardapi.Result, error) {
	total, err := s.run(ctx)
	return &shardapi.Result{Total: total}, err
}

func (s stub) Age() time.Duration { return s.age }

func (s stub) Behind() bool { return s.behind }

func (stub) Scheduler() *timeslice.Scheduler { return timeslice.NewScheduler(1) }

func always(c LocalReplica) Local {
	return func(shardapi.Name) (LocalReplica, func(), error) { return c, func() {}, nil }
}

func total(n int) stub { return stub{run: func(context.Context) (int, error) { return n, nil }} }

func serveStub(t testing.TB, self rpc.Self, s LocalReplica) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	done := make(chan struct{})
	go func() {
		defer close(done)
		rpc.Serve(t.Context(), listener, self, always(s).Handle)
	}()
	t.Cleanup(func() { <-done })
	return listener.Addr().String()
}

// oneShard returns the Fanout of one shard with a copy at each address.
func oneShard(t *testing.T, self rpc.Self, addresses ...string) *Fanout {
	c := &replicaSet{name: shardapi.Name{Collection: "users", Of: 1}}
	for _, address := range addresses {
		peer := rpc.NewPeer(1, address, self)
		t.Cleanup(peer.Close)
		c.replicas = append(c.replicas, replica{peer: peer})
	}
	return &Fanout{arenas: newArenas(), Collection: schema.Users(), shards: []*replicaSet{c}}
}

func count(ctx context.Context, f *Fanout) (int, error) {
	result, err := f.Search(ctx, new(search.Request))
	if err != nil {
		return 0, err
	}
	return result.Total, nil
}

func requireCount(t *testing.T, want int, f *Fanout) {
	got, err := count(t.Context(), f)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func nodeOne() rpc.Self { return rpc.Self{Hello: rpc.Hello{Node: 1}} }

func TestACallerThatLeavesStopsThePeersWork(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	address := serveStub(t, nodeOne(), stub{run: func(work context.Context) (int, error) {
		cancel()
		<-work.Done()
		close(stopped)
		return 0, work.Err()
	}})
	_, err := count(ctx, oneShard(t, nodeOne(), address))
	require.ErrorIs(t, err, context.Canceled)
	<-stopped
}

func TestAPeerThatHangsUpIsNotTheEndOfAStream(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = conn.Read(make([]byte, 1024))
			_ = conn.Close()
		}
	}()
	_, err = oneShard(t, nodeOne(), listener.Addr().String()).Scan(new(search.ScanRequest)).Next(t.Context())
	require.ErrorContains(t, err, "EOF")
}

func TestAShardsPanicIsAnError(t *testing.T) {
	_, err := count(t.Context(), oneShard(t, nodeOne(), serveStub(t, nodeOne(), stub{run: func(context.Context) (int, error) { panic("broken") }})))
	require.ErrorContains(t, err, "internal error")
}

func TestTheBestCopyAnswers(t *testing.T) {
	aged := func(n int, age time.Duration) string {
		return serveStub(t, nodeOne(), stub{run: total(n).run, age: age})
	}
	loading := serveStub(t, nodeOne(), stub{run: func(context.Context) (int, error) { return 0, errors.New("loading") }})
	slow := serveStub(t, nodeOne(), stub{run: func(ctx context.Context) (int, error) { <-ctx.Done(); return 0, ctx.Err() }})
	requireCount(t, 1, oneShard(t, nodeOne(), loading, aged(1, 0)))
	requireCount(t, 1, oneShard(t, nodeOne(), slow, aged(1, 0)))
	requireCount(t, 1, oneShard(t, nodeOne(), aged(2, time.Minute), aged(1, Fresh)))
	requireCount(t, 1, oneShard(t, nodeOne(), aged(2, time.Hour), aged(1, time.Minute), loading))

	avoided := oneShard(t, nodeOne(), aged(1, 0), loading)
	avoided.shards[0].replicas[0].peer.Avoid()
	requireCount(t, 1, avoided)

	// A peer that has only been slow is waited for, rather than answer from a copy that is behind.
	late := oneShard(t, nodeOne(), aged(2, time.Minute), serveStub(t, nodeOne(), stub{run: func(context.Context) (int, error) {
		time.Sleep(2 * lastChance)
		return 1, nil
	}}))
	late.shards[0].replicas[1].peer.Avoid()
	requireCount(t, 1, late)

	_, err := count(t.Context(), oneShard(t, nodeOne(), loading, serveStub(t, rpc.Self{Key: "other"}, total(1))))
	require.ErrorContains(t, err, "loading")
	require.ErrorContains(t, err, "cluster key")
}

func TestACopyThatIsBehindLosesOrIsNamed(t *testing.T) {
	fresh, stale := serveStub(t, nodeOne(), total(1)), serveStub(t, nodeOne(), stub{run: total(2).run, behind: true})
	old := serveStub(t, nodeOne(), stub{run: total(3).run, age: time.Minute})
	for _, c := range []struct {
		replicaSet []string
		total      int
		behind     []int
	}{{[]string{stale, fresh}, 1, nil}, {[]string{old, stale}, 2, []int{0}}, {[]string{old}, 3, []int{0}}} {
		result, err := oneShard(t, nodeOne(), c.replicaSet...).Search(t.Context(), new(search.Request))
		require.NoError(t, err)
		require.Equal(t, c.total, result.Total)
		require.Equal(t, c.behind, result.Behind)
	}
}

// endless is a copy that always has another page, but keeps no snapshot. It is behind until freshAt.
type endless struct {
	stub
	freshAt time.Time
}

func (e *endless) Behind() bool { return time.Now().Before(e.freshAt) }

func (e *endless) Scan(_ context.Context, asked *shardapi.ScanRequest) (*shardapi.Result, error) {
	if asked.Version != 0 {
		return nil, shardapi.ErrExpired
	}
	result := &shardapi.Result{Version: 1, Hits: make([]shardapi.Hit, asked.Limit)}
	for i := range result.Hits {
		result.Hits[i].Record = new(search.Stored)
	}
	return result, nil
}

func TestAScanTakesNoPageThatIsMoreBehindThanItsFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shard := new(endless)
		// A call to a peer without an address fails before it touches the network.
		lost := rpc.NewPeer(1, "", nodeOne())
		defer lost.Close()
		f := &Fanout{arenas: newArenas(), Collection: schema.Users(), shards: []*replicaSet{{name: shardapi.Name{Collection: "users", Of: 1}, replicas: []replica{{local: always(shard)}, {peer: lost}}}}}
		pages := f.Scan(new(search.ScanRequest))
		for _, lag := range []time.Duration{0, time.Second} {
			shard.freshAt = time.Now().Add(lag)
			page, err := pages.Next(t.Context())
			require.NoError(t, err)
			require.Empty(t, page.Behind)
		}
		shard.freshAt = time.Now().Add(time.Hour)
		_, err := pages.Next(t.Context())
		require.ErrorContains(t, err, "shard 0")

		pages = f.Scan(new(search.ScanRequest))
		for range 2 {
			page, err := pages.Next(t.Context())
			require.NoError(t, err)
			require.Equal(t, []int{0}, page.Behind)
		}
	})
}
