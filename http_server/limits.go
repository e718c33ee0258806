package httpserver

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"time"

	"github.com/golang/glog"

	"bole/common/connlimit"
)

// Limits bounds what a node takes on. docs/operations.md gives the reasons.
type Limits struct {
	// Searches, Writes and Streams say how many of each run at once.
	Searches, Writes, Streams int
	// Queue is how many requests of one kind may wait, and QueueTimeout for how long.
	Queue        int
	QueueTimeout time.Duration
	// SearchTimeout bounds all the work of a search, or of one page of a stream.
	SearchTimeout time.Duration
	// ClientTimeout is how long a client may take to send a body, or to read a reply
	// or one page of a stream.
	ClientTimeout time.Duration
	// BufferMB bounds the large bodies that are in memory, and again the large replies.
	BufferMB int
}

// DefaultLimits returns those of a node that is given no flags.
func DefaultLimits() Limits {
	return Limits{Searches: 64, Writes: 32, Streams: 64, Queue: 512, QueueTimeout: 5 * time.Second, SearchTimeout: 10 * time.Second, ClientTimeout: time.Minute, BufferMB: 128}
}

const (
	// maxHeader includes the URL. A longer search goes in the body of a POST.
	maxHeader     = 128 << 10
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
)

type connKey struct{}

// NewServer returns a server that no client can hold up for long. Its listener
// should be a connlimit.Listener, with or without TLS on top.
func NewServer(handler http.Handler, limits Limits) *http.Server {
	return &http.Server{
		Handler: handler, MaxHeaderBytes: maxHeader, ErrorLog: glog.NewStandardLogger("WARNING"),
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		// The first ends with the body. The second starts again with each write of a route that has a lane.
		ReadTimeout: limits.ClientTimeout, WriteTimeout: limits.ClientTimeout,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			if secured, ok := conn.(*tls.Conn); ok {
				conn = secured.NetConn()
			}
			return context.WithValue(ctx, connKey{}, conn)
		},
	}
}

// connOf returns nil if the request came through no connlimit.Listener.
func connOf(request *http.Request) *connlimit.Conn {
	conn, _ := request.Context().Value(connKey{}).(*connlimit.Conn)
	return conn
}
