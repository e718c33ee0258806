package changelog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"

	"github.com/go-mysql-org/go-mysql/client"
	gomysql "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

// After readTimeout the server is taken for frozen or cut off, since an idle one sends heartbeats.
const readTimeout = 5 * Heartbeat

// stream is one connection that reads the binlog as a replica would, for any number of readers.
type stream struct {
	logs    *Logs
	server  server
	decoder *decoder
	syncer  *replication.BinlogSyncer
	events  *replication.BinlogStreamer
	life    context.Context
	hangUp  context.CancelFunc
	// ended is closed once the connection is.
	ended chan struct{}
	// active has the readers that get the present event.
	active []*binlog
	// laggingBeats counts the heartbeats in a row for which endsElsewhere held.
	laggingBeats int

	// The stream's goroutine changes these only under logs.mu. position is after the last event, and current says
	// that it has reached where the log ended at the start.
	position Position
	current  bool
	// readers is guarded by logs.mu.
	readers []*binlog
}

func (l *Logs) newStream(s server) *stream {
	b := &stream{logs: l, server: s, ended: make(chan struct{})}
	b.decoder = newDecoder(s.flavor, func(mapped *replication.TableMapEvent) bool {
		return slices.ContainsFunc(b.active, func(r *binlog) bool { return r.events.follows(mapped) })
	})
	return b
}

// start connects, and reads up to the description that opens every log file.
func (b *stream) start(ctx context.Context, from Position) (err error) {
	s, config, dialed := b.server, b.logs.db.MySQL(), false
	if config.AllowFallbackToPlaintext && !s.encrypted {
		config.TLS = nil
	}
	// The stream outlives the reader that starts it.
	b.life, b.hangUp = context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, b.hangUp)()
	ctx = b.life
	b.syncer = replication.NewBinlogSyncer(replication.BinlogSyncerConfig{
		// The server disconnects a reader when another connects with its id. Real replicas have small ids.
		ServerID: 1<<31 | rand.Uint32(), Localhost: "bole", Flavor: s.flavor,
		Host: config.Addr, User: config.User, Password: config.Passwd, TLSConfig: config.TLS,
		HeartbeatPeriod: Heartbeat, ReadTimeout: readTimeout, DisableRetrySync: true, FillZeroLogPos: true,
		RawModeEnabled: true, EventCacheCount: 256, Logger: slog.New(slog.DiscardHandler),
		// The library's own queries must get their rows, whatever the server's default limit.
		Option: func(conn *client.Conn) error {
			_, err := conn.Execute("SET sql_select_limit = 1000")
			return err
		},
		Dialer: func(dialing context.Context, _, _ string) (net.Conn, error) {
			// On Close the library dials again to KILL its connection's id, which after
			// a restart of the server is some other client's.
			if dialed {
				return nil, net.ErrClosed
			}
			dialed = true
			conn, err := new(net.Dialer).DialContext(dialing, config.Net, config.Addr)
			if err == nil {
				context.AfterFunc(ctx, func() { shutDown(conn) })
			}
			return conn, err
		},
	})
	defer func() {
		if err != nil {
			b.disconnect()
			err = s.explain(err)
		}
	}()
	b.events, err = b.syncer.StartSync(gomysql.Position{Name: from.File, Pos: uint32(from.Offset)})
	if err != nil {
		return err
	}
	for b.position = (Position{File: from.File, Offset: from.Offset}); b.position.Origin == ""; {
		event, err := b.events.GetEvent(ctx)
		if err != nil {
			return err
		}
		b.advance(event)
		if err := b.decoder.decode(event.RawData, func(*replication.BinlogEvent) {}); err != nil {
			return err
		}
	}
	if from.Origin != "" && from.Origin != b.position.Origin {
		return fmt.Errorf("%w: %s is not the file that it was", ErrLost, from.File)
	}
	return nil
}

// shutDown ends the reads and writes that wait on a connection, and leaves closing it to the library.
// If the library finds its socket closed, it resets the connection's state under its own reader.
func shutDown(conn net.Conn) {
	socket, ok := conn.(interface {
		CloseRead() error
		CloseWrite() error
	})
	if ok {
		_, _ = socket.CloseRead(), socket.CloseWrite()
	}
}

func (b *stream) disconnect() {
	b.hangUp()
	b.syncer.Close()
}

// advance moves the position past an event.
func (b *stream) advance(event *replication.BinlogEvent) {
	switch e := event.Event.(type) {
	case *replication.RotateEvent:
		if name := string(e.NextLogName); name != b.position.File {
			b.position = Position{File: name, Offset: e.Position}
		}
	case *replication.FormatDescriptionEvent:
		// The server resends this event at each connection, even when reading starts in the middle of a file.
		b.position.Origin = fmt.Sprint(event.Header.ServerID, "@", event.Header.Timestamp)
		if b.position.Offset <= uint64(len(replication.BinLogFileHeader)) {
			b.position.Offset = max(b.position.Offset, uint64(event.Header.LogPos))
		}
	default:
		if !isHeartbeat(event) {
			b.position.Offset = max(b.position.Offset, uint64(event.Header.LogPos))
		}
	}
}

func isHeartbeat(event *replication.BinlogEvent) bool {
	return event.Header.EventType == replication.HEARTBEAT_EVENT || event.Header.EventType == replication.HEARTBEAT_LOG_EVENT_V2
}

// run passes events on until the connection fails, or the stream has no reader left.
func (b *stream) run() {
	defer close(b.ended)
	defer b.disconnect()
	var err error
	for err == nil && !b.handOver() {
		err = b.readEvent(b.life)
	}
	b.logs.mu.Lock()
	defer b.logs.mu.Unlock()
	b.logs.streams = slices.DeleteFunc(b.logs.streams, func(other *stream) bool { return other == b })
	for _, r := range b.readers {
		r.fail(err)
	}
}

func (b *stream) readEvent(ctx context.Context) error {
	event, err := b.events.GetEvent(ctx)
	if err != nil {
		return server{}.explain(err)
	}
	idle := isHeartbeat(event)
	b.logs.mu.Lock()
	b.active = b.active[:0]
	for _, r := range b.readers {
		if !b.position.Before(r.from) {
			b.active = append(b.active, r)
		}
	}
	b.advance(event)
	b.current = b.current || idle || !b.position.Before(b.server.head)
	b.logs.mu.Unlock()

	if idle && b.endsElsewhere(ctx) {
		b.laggingBeats++
	} else {
		b.laggingBeats = 0
	}
	if b.laggingBeats > 1 {
		return errors.New("the server sends heartbeats but not its log, as after a reset")
	}
	if b.server.replica.startedReplicating(ctx, b.logs.db.SQL()) {
		return fmt.Errorf("%w: the server has begun to replicate, and does not log what it applies", ErrLost)
	}
	err = b.decoder.decode(event.RawData, func(decoded *replication.BinlogEvent) {
		for _, r := range b.active {
			r.events.read(ctx, decoded)
		}
	})
	// Between a rotation and the new file's description, no commit ends.
	if err != nil || b.position.Origin == "" {
		return err
	}
	for _, r := range b.active {
		if commit := r.events.take(); commit != nil {
			commit.Position, commit.Current = b.position, idle || !b.position.Before(r.server.head)
			r.deliver(*commit)
		}
	}
	return nil
}

// handOver gives the readers to another stream that is current and no further on, if this one is between
// two transactions. A stream that is catching up keeps its own, and so delays no other.
func (b *stream) handOver() bool {
	if !b.current || b.position.Origin == "" || slices.ContainsFunc(b.active, func(r *binlog) bool { return r.events.inTransaction }) {
		return false
	}
	l := b.logs
	l.mu.Lock()
	defer l.mu.Unlock()
	at := slices.IndexFunc(l.streams, func(other *stream) bool {
		return other != b && other.current && other.position.File == b.position.File && other.position.Origin == b.position.Origin && !b.position.Before(other.position)
	})
	if at < 0 {
		return false
	}
	for _, r := range b.readers {
		if r.from.Before(b.position) {
			r.from = b.position
		}
		l.streams[at].add(r)
	}
	b.readers, l.streams = nil, slices.DeleteFunc(l.streams, func(other *stream) bool { return other == b })
	return true
}

// add needs logs.mu.
func (b *stream) add(r *binlog) { r.stream, b.readers = b, append(b.readers, r) }

// endsElsewhere reports whether the log has moved since the start, and ends elsewhere than
// the stream. After a reset MySQL may go on with heartbeats for the deleted file.
func (b *stream) endsElsewhere(ctx context.Context) bool {
	end, err := b.server.end(ctx, b.logs.db.SQL())
	return err == nil && end != b.server.head && end != Position{File: b.position.File, Offset: b.position.Offset}
}
