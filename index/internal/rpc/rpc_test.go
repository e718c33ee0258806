package rpc

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"net"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/bytedance/sonic"
	"github.com/stretchr/testify/require"

	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/shardapi"
)

// counter makes the total of a search.
type counter func(context.Context) (int, error)

func total(n int) counter { return func(context.Context) (int, error) { return n, nil } }

func nodeOne() Self { return Self{Hello: Hello{Node: 1}} }

func serve(t *testing.T, self Self, run counter) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	done := make(chan struct{})
	go func() {
		defer close(done)
		Serve(t.Context(), listener, self, func(ctx context.Context, _ *Request) *Response {
			n, err := run(ctx)
			if err != nil {
				return Failure(err)
			}
			return &Response{Result: &shardapi.Result{Total: n}}
		})
	}()
	t.Cleanup(func() { <-done })
	return listener.Addr().String()
}

func newPeer(t *testing.T, self Self, address string) *Peer {
	peer := NewPeer(1, address, self)
	t.Cleanup(peer.Close)
	return peer
}

func count(ctx context.Context, peer *Peer) (int, error) {
	reply, err := peer.Call(ctx, &Request{Search: new(shardapi.SearchRequest)}, nil)
	if err != nil {
		return 0, err
	}
	return reply.Result.Total, nil
}

func requireCount(t *testing.T, want int, peer *Peer) {
	got, err := count(t.Context(), peer)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestPackingLosesNothing(t *testing.T) {
	counts := shardapi.Counts{Rest: 2, Greatest: "9", List: []shardapi.Count{{Value: "a|\"后端\x00", Count: 3}, {Count: 1}, {Value: "Go", Count: 4, Group: "go"}}}
	sent := &Response{Behind: true, Suggestions: &counts, Result: &shardapi.Result{Version: 5, Total: 9, Facets: []shardapi.Counts{counts}, Hits: []shardapi.Hit{
		{Key: schema.Key{Number: 1 << 63}, Sort: []string{""}, Record: &search.Stored{Row: 7, JSON: []byte(`{"a":1}`), Highlights: []byte(`{}`)}},
		{Key: schema.Key{Number: 2}, Score: 0.1, Sort: []string{"b"}, Record: &search.Stored{JSON: []byte(`{}`), Cropped: []string{"a"}, Highlights: []byte(`{"a":[]}`)}},
		{Key: schema.Key{Number: 3}, Sort: []string{"c"}},
	}}}
	text, err := sonic.Marshal(new(packer).pack(nil, sent))
	require.NoError(t, err)
	var reused packer
	var arena shardapi.Arena
	for range 3 {
		received, err := reused.unpack(&arena, text)
		require.NoError(t, err)
		require.Equal(t, sent, received)
		arena.Reset()
		received, err = reused.unpack(&arena, []byte(`{"result":{"total":1,"k":[4],"f":[{}]}}`))
		require.NoError(t, err)
		require.Equal(t, &shardapi.Result{Total: 1, Hits: []shardapi.Hit{{Key: schema.Key{Number: 4}}}, Facets: []shardapi.Counts{{List: []shardapi.Count{}}}}, received.Result)
	}

	received, err := reused.unpack(nil, bytes.Replace(text, []byte(`"l":[`), []byte(`"l":[1`), 1))
	require.NoError(t, err)
	require.ErrorContains(t, received.Err(&Request{Scan: new(shardapi.ScanRequest)}), "incomplete")
}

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

func TestTheHandshakeSaysWhatDiffers(t *testing.T) {
	own := Self{Hello: Hello{Protocol: Protocol, Node: 1, Shards: 3, Replicas: 1}, Key: "secret"}
	for cause, change := range map[string]func(*Self){
		"protocol version is 99": func(s *Self) { s.Protocol = 99 }, "shard count is 5": func(s *Self) { s.Shards = 5 },
		"it is node 2":   func(s *Self) { s.Node = 2 },
		"-replicas is 2": func(s *Self) { s.Replicas = 2 }, "-etcd": func(s *Self) { s.Shards = 0 },
		"BOLE_CLUSTER_KEY": func(s *Self) { s.Key = "" },
	} {
		other := own
		change(&other)
		_, err := count(t.Context(), newPeer(t, own, serve(t, other, total(7))))
		require.ErrorContains(t, err, cause)
	}
	requireCount(t, 7, newPeer(t, own, serve(t, own, total(7))))
}

func TestAStrangerLearnsNothing(t *testing.T) {
	conn, err := net.Dial("tcp", serve(t, Self{Hello: Hello{Shards: 3}, Key: "secret"}, total(7)))
	require.NoError(t, err)
	w := newFrameConn(conn, nil, nil)
	defer w.Close()
	var theirs challenge
	var shown proof
	require.NoError(t, w.exchange(true, &theirs, func() any { return challenge{} }))
	require.NoError(t, w.exchange(true, &shown, func() any { return proof{MAC: []byte(theirs.Nonce)} }))
	require.Zero(t, shown)
	require.Error(t, w.exchange(true, new(packedResponse), func() any { return Request{} }))
}

func TestPeersSpeakTLS(t *testing.T) {
	site := httptest.NewTLSServer(nil)
	site.Close()
	self := nodeOne()
	self.TLS = &tls.Config{Certificates: site.TLS.Certificates, RootCAs: x509.NewCertPool()}
	address := serve(t, self, total(7))
	_, err := count(t.Context(), newPeer(t, self, address))
	require.ErrorContains(t, err, "unknown authority")
	_, err = count(t.Context(), newPeer(t, nodeOne(), address))
	require.ErrorContains(t, err, "handshake failed")
	self.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	self.TLS.RootCAs.AddCert(site.Certificate())
	trusted := newPeer(t, self, address)
	for range 3 {
		requireCount(t, 7, trusted)
	}
}

func TestWorkMayOutlastTheSilenceOfAFrozenPeer(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	f := newPeer(t, nodeOne(), serve(t, nodeOne(), func(context.Context) (int, error) {
		if calls.Add(1) == 2 {
			time.Sleep(PeerTimeout + heartbeat)
		}
		return int(calls.Load()), nil
	}))
	for call := range 3 {
		requireCount(t, call+1, f)
	}
}

func TestAPeerKeepsTheDeadlineOfACallerThatIsFrozen(t *testing.T) {
	t.Parallel()
	stopped := make(chan struct{})
	peer := NewPeer(1, serve(t, nodeOne(), func(work context.Context) (int, error) {
		<-work.Done()
		close(stopped)
		return 0, work.Err()
	}), nodeOne())
	defer peer.Close()
	w, err := peer.dial(t.Context())
	require.NoError(t, err)
	defer w.Close()
	require.NoError(t, w.send([]addressed{{Call: Request{Status: true, Timeout: time.Millisecond}}}))
	select {
	case <-stopped:
	case <-time.After(workTimeout / 2):
		t.Error("the peer works on")
	}
}
