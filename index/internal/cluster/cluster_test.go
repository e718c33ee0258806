package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"net"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
	"bole/common/search"
	"bole/common/timeslice"
)

func FuzzReadFrame(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x02{}rest"))
	f.Add([]byte("\xff\xff\xff\xff"))
	f.Add([]byte("\x00\x00\x00\x09short"))
	f.Add([]byte("GET / HTTP/1.1\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		frame, err := readFrame(iotest.OneByteReader(bytes.NewReader(data)), nil, maxHello)
		if len(data) < headerBytes {
			require.Error(t, err)
			return
		}
		size := int(binary.BigEndian.Uint32(data))
		if size > maxHello || size > len(data)-headerBytes {
			require.Error(t, err)
			return
		}
		require.NoError(t, err)
		require.Equal(t, string(data[headerBytes:headerBytes+size]), string(frame))
	})
}

// stub is a copy whose Search runs a function.
type stub struct {
	Copy
	run    func(context.Context) (total int, _ error)
	age    time.Duration
	behind bool
}

func (s stub) Search(ctx context.Context, _ *search.Request) (*search.Result, error) {
	total, err := s.run(ctx)
	return &search.Result{Total: total}, err
}

func (s stub) Age() time.Duration { return s.age }

func (s stub) Behind() bool { return s.behind }

func (stub) Scheduler() *timeslice.Scheduler { return timeslice.NewScheduler(1) }

func (s stub) lend(Name) (Copy, func(), error) { return s, func() {}, nil }

func total(n int) stub { return stub{run: func(context.Context) (int, error) { return n, nil }} }

func serveStub(t *testing.T, self Self, s stub) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	done := make(chan struct{})
	go func() {
		defer close(done)
		Serve(t.Context(), listener, self, s.lend)
	}()
	t.Cleanup(func() { <-done })
	return listener.Addr().String()
}

// oneShard returns the Fanout of one shard with a copy at each address.
func oneShard(t *testing.T, self Self, addresses ...string) *Fanout {
	c := &copies{name: Name{"users", 0, 1}}
	for _, address := range addresses {
		peer := NewPeer(1, address, self)
		t.Cleanup(peer.Close)
		c.holders = append(c.holders, holder{peer: peer})
	}
	return &Fanout{Collection: schema.Users(), shards: []*copies{c}}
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

func nodeOne() Self { return Self{Hello: Hello{Node: 1}} }

func TestTheHandshakeSaysWhatDiffers(t *testing.T) {
	own := Self{Hello: Hello{Protocol: Protocol, Node: 1, Shards: 3, Replicas: 1, Schema: "a"}, Key: "secret"}
	for cause, change := range map[string]func(*Self){
		"protocol version is 99": func(s *Self) { s.Protocol = 99 }, "shard count is 5": func(s *Self) { s.Shards = 5 },
		"schema is b": func(s *Self) { s.Schema = "b" }, "it is node 2": func(s *Self) { s.Node = 2 },
		"-replicas is 2": func(s *Self) { s.Replicas = 2 }, "-etcd": func(s *Self) { s.Shards = 0 },
		"BOLE_CLUSTER_KEY": func(s *Self) { s.Key = "" },
	} {
		other := own
		change(&other)
		_, err := count(t.Context(), oneShard(t, own, serveStub(t, other, total(7))))
		require.ErrorContains(t, err, cause)
	}
	requireCount(t, 7, oneShard(t, own, serveStub(t, own, total(7))))
}

func TestAStrangerLearnsNothing(t *testing.T) {
	conn, err := net.Dial("tcp", serveStub(t, Self{Hello: Hello{Shards: 3, Schema: "a"}, Key: "secret"}, total(7)))
	require.NoError(t, err)
	w := newWire(conn, nil, nil)
	defer w.Close()
	var theirs challenge
	var shown proof
	require.NoError(t, w.swap(true, &theirs, func() any { return challenge{} }))
	require.NoError(t, w.swap(true, &shown, func() any { return proof{MAC: []byte(theirs.Nonce)} }))
	require.Zero(t, shown)
	require.Error(t, w.swap(true, new(response), func() any { return request{} }))
}

func TestPeersSpeakTLS(t *testing.T) {
	site := httptest.NewTLSServer(nil)
	site.Close()
	self := nodeOne()
	self.TLS = &tls.Config{Certificates: site.TLS.Certificates, RootCAs: x509.NewCertPool()}
	address := serveStub(t, self, total(7))
	_, err := count(t.Context(), oneShard(t, self, address))
	require.ErrorContains(t, err, "unknown authority")
	_, err = count(t.Context(), oneShard(t, nodeOne(), address))
	require.ErrorContains(t, err, "handshake failed")
	self.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	self.TLS.RootCAs.AddCert(site.Certificate())
	trusted := oneShard(t, self, address)
	for range 3 {
		requireCount(t, 7, trusted)
	}
}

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

func TestWorkMayOutlastTheSilenceOfAFrozenPeer(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	f := oneShard(t, nodeOne(), serveStub(t, nodeOne(), stub{run: func(context.Context) (int, error) {
		if calls.Add(1) == 2 {
			time.Sleep(silence + pulse)
		}
		return int(calls.Load()), nil
	}}))
	for call := range 3 {
		requireCount(t, call+1, f)
	}
}

func TestAPeerThatHangsUpIsNotTheEndOfAStream(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = readFrame(conn, nil, maxHello)
			_ = conn.Close()
		}
	}()
	_, err = search.NewStream(schema.Users(), oneShard(t, nodeOne(), listener.Addr().String()), search.Request{}).Next(t.Context())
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
	avoided.shards[0].holders[0].peer.avoided.Store(true)
	requireCount(t, 1, avoided)

	// A peer that has only been slow is waited for, rather than answer from a copy that is behind.
	late := oneShard(t, nodeOne(), aged(2, time.Minute), serveStub(t, nodeOne(), stub{run: func(context.Context) (int, error) {
		time.Sleep(2 * lastChance)
		return 1, nil
	}}))
	late.shards[0].holders[1].peer.avoided.Store(true)
	requireCount(t, 1, late)

	_, err := count(t.Context(), oneShard(t, nodeOne(), loading, serveStub(t, Self{Key: "other"}, total(1))))
	require.ErrorContains(t, err, "loading")
	require.ErrorContains(t, err, "cluster key")
}

func TestACopyThatIsBehindLosesOrIsNamed(t *testing.T) {
	fresh, stale := serveStub(t, nodeOne(), total(1)), serveStub(t, nodeOne(), stub{run: total(2).run, behind: true})
	old := serveStub(t, nodeOne(), stub{run: total(3).run, age: time.Minute})
	for _, c := range []struct {
		copies []string
		total  int
		behind []int
	}{{[]string{stale, fresh}, 1, nil}, {[]string{old, stale}, 2, []int{0}}, {[]string{old}, 3, []int{0}}} {
		result, err := oneShard(t, nodeOne(), c.copies...).Search(t.Context(), new(search.Request))
		require.NoError(t, err)
		require.Equal(t, c.total, result.Total)
		require.Equal(t, c.behind, result.Behind)
	}
}

func TestAPeerKeepsTheDeadlineOfACallerThatIsFrozen(t *testing.T) {
	t.Parallel()
	stopped := make(chan struct{})
	peer := NewPeer(1, serveStub(t, nodeOne(), stub{run: func(work context.Context) (int, error) {
		<-work.Done()
		close(stopped)
		return 0, work.Err()
	}}), nodeOne())
	defer peer.Close()
	w, err := peer.dial(t.Context())
	require.NoError(t, err)
	defer w.Close()
	require.NoError(t, w.send(&request{Name: Name{"users", 0, 1}, Search: new(search.Request), Timeout: time.Millisecond}))
	select {
	case <-stopped:
	case <-time.After(workTimeout / 2):
		t.Error("the peer works on")
	}
}
