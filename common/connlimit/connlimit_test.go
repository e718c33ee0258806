package connlimit

import (
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheLongestIdleConnectionMakesRoom(t *testing.T) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	l, accepted := Limit(socket, 3), make(chan *Conn)
	defer l.Close()
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			accepted <- conn.(*Conn)
		}
	}()
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", l.Addr().String())
		require.NoError(t, err)
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	closed := func(conn net.Conn) {
		_, err := conn.Read(make([]byte, 1))
		require.ErrorIs(t, err, io.EOF)
	}
	_, busy := dial(), <-accepted
	_, used := dial(), <-accepted
	silent, _ := dial(), <-accepted
	busy.Busy()
	used.Idle()

	_, newcomer := dial(), <-accepted
	closed(silent)
	require.Equal(t, 3, l.Open())

	used.Busy()
	newcomer.Busy()
	closed(dial())
	require.Equal(t, 2, l.Dropped())
	for _, conn := range []*Conn{busy, used, newcomer} {
		require.NoError(t, conn.Close(), "a busy connection was closed")
	}
	require.Zero(t, l.Open())
}
