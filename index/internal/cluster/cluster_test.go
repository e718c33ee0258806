package cluster

import (
	"bytes"
	"context"
	"encoding/binary"
	"net"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"bole/common/search"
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

// stub is a shard whose Search runs a function.
type stub struct {
	Copy
	search func(context.Context) (*search.Result, error)
}

func (s stub) Search(ctx context.Context, _ *search.Request) (*search.Result, error) {
	return s.search(ctx)
}

func serveStub(t *testing.T, hello Hello, run func(context.Context) (*search.Result, error)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	done := make(chan struct{})
	go func() {
		defer close(done)
		Serve(t.Context(), listener, hello, func(string, int) (Copy, error) { return stub{search: run}, nil })
	}()
	t.Cleanup(func() { <-done })
	return listener.Addr().String()
}

func ask(ctx context.Context, address string, hello Hello) (*search.Result, error) {
	peer := NewPeers([]string{"", address}, hello)[1]
	defer peer.Close()
	return peer.Shard("users", 1).Search(ctx, new(search.Request))
}

func TestTheHandshakeSaysWhatDiffers(t *testing.T) {
	own := Hello{Protocol: Protocol, Shards: 3, Schema: "a"}
	seven := func(context.Context) (*search.Result, error) { return &search.Result{Total: 7}, nil }
	for cause, other := range map[string]Hello{
		"protocol version is 99": {Protocol: 99, Node: 1, Shards: 3, Schema: "a"},
		"shard count is 5":       {Protocol: Protocol, Node: 1, Shards: 5, Schema: "a"},
		"schema is b":            {Protocol: Protocol, Node: 1, Shards: 3, Schema: "b"},
		"it is node 2":           {Protocol: Protocol, Node: 2, Shards: 3, Schema: "a"},
	} {
		_, err := ask(t.Context(), serveStub(t, other, seven), own)
		require.ErrorContains(t, err, cause)
	}
	result, err := ask(t.Context(), serveStub(t, Hello{Protocol: Protocol, Node: 1, Shards: 3, Schema: "a"}, seven), own)
	require.NoError(t, err)
	require.Equal(t, 7, result.Total)
}

func TestACallEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	address := serveStub(t, Hello{Node: 1}, func(context.Context) (*search.Result, error) {
		cancel()
		<-t.Context().Done()
		return nil, context.Canceled
	})
	_, err := ask(ctx, address, Hello{})
	require.ErrorIs(t, err, context.Canceled)
}

func TestAShardsPanicIsAnError(t *testing.T) {
	address := serveStub(t, Hello{Node: 1}, func(context.Context) (*search.Result, error) { panic("broken") })
	_, err := ask(t.Context(), address, Hello{})
	require.ErrorContains(t, err, "internal error: broken")
}
