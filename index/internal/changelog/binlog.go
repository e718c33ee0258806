package changelog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"

	"github.com/go-mysql-org/go-mysql/client"
	gomysql "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"bole/common/schema"
	"bole/common/table"
	"bole/index/internal/cascade"
)

// After readTimeout the server is taken for frozen or cut off, since an idle one sends heartbeats.
const readTimeout = 5 * Heartbeat

// binlog reads the log as a replica would.
type binlog struct {
	events  *events
	decoder *decoder
	syncer  *replication.BinlogSyncer
	stream  *replication.BinlogStreamer
	hangUp  context.CancelFunc
	advice  string
	// End sends the statement in status through pool.
	pool    *sql.DB
	status  string
	replica replicaWatch
	// position is after the last event, and head was the log's end at Open.
	position, head Position
	// laggingBeats counts the heartbeats in a row for which endsElsewhere held.
	laggingBeats int
	// first is the commit that Next returns before any event.
	first *Commit
}

func openBinlog(ctx context.Context, db *table.DB, collection *schema.Collection, graph *cascade.Graph, from Position) (Log, error) {
	server, err := inspect(ctx, db)
	if err != nil {
		return nil, err
	}
	b := &binlog{events: newEvents(db, collection, graph), replica: server.replica, head: server.head, advice: server.advice, pool: db.SQL(), status: server.status, first: &Commit{Compare: noPosition}}
	b.decoder = newDecoder(server.flavor, b.events.follows)
	if from.File != "" {
		b.first.Compare = ""
		err = b.start(ctx, db, server, from)
		if errors.Is(err, ErrLost) {
			b.first.Compare = err.Error()
		}
	}
	if b.first.Compare != "" {
		err = b.start(ctx, db, server, server.head)
	}
	if err == nil {
		return b, nil
	}
	// A proxy, or a way of logging in that only the SQL driver knows, must not keep the index empty.
	if _, unavailable := errors.AsType[*UnavailableError](err); !unavailable {
		if _, gone := inspect(ctx, db); gone == nil {
			err = &UnavailableError{fmt.Sprint("the server answers SQL but does not send its binlog: ", err)}
		}
	}
	return nil, err
}

// start connects, and reads up to the description that opens every log file.
func (b *binlog) start(ctx context.Context, db *table.DB, s server, from Position) (err error) {
	config, dialed := db.MySQL(), false
	if config.AllowFallbackToPlaintext && !s.encrypted {
		config.TLS = nil
	}
	ctx, b.hangUp = context.WithCancel(ctx)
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
			b.Close()
			err = s.explain(err)
		}
	}()
	b.stream, err = b.syncer.StartSync(gomysql.Position{Name: from.File, Pos: uint32(from.Offset)})
	if err != nil {
		return err
	}
	for b.position = (Position{File: from.File, Offset: from.Offset}); b.position.Origin == ""; {
		event, err := b.stream.GetEvent(ctx)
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

// advance moves the position past an event.
func (b *binlog) advance(event *replication.BinlogEvent) {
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

func (b *binlog) Next(ctx context.Context) (Commit, error) {
	commit, idle := b.first, false
	for b.first = nil; commit == nil; {
		event, err := b.stream.GetEvent(ctx)
		if err != nil {
			return Commit{}, server{}.explain(err)
		}
		b.advance(event)
		idle = isHeartbeat(event)
		if idle && b.endsElsewhere(ctx) {
			b.laggingBeats++
		} else {
			b.laggingBeats = 0
		}
		if b.laggingBeats > 1 {
			return Commit{}, errors.New("the server sends heartbeats but not its log, as after a reset")
		}
		if b.replica.startedReplicating(ctx, b.pool) {
			return Commit{}, fmt.Errorf("%w: the server has begun to replicate, and does not log what it applies", ErrLost)
		}
		if err := b.decoder.decode(event.RawData, func(decoded *replication.BinlogEvent) { b.events.read(ctx, decoded) }); err != nil {
			return Commit{}, err
		}
		commit = b.events.take()
		if b.position.Origin == "" {
			// Between a rotation and the new file's description, no commit ends.
			commit = nil
		}
	}
	commit.Position, commit.Current = b.position, idle || !b.position.Before(b.head)
	return *commit, nil
}

// endsElsewhere reports whether the log has moved since Open, and ends elsewhere than
// the stream. After a reset MySQL may go on with heartbeats for the deleted file.
func (b *binlog) endsElsewhere(ctx context.Context) bool {
	end, err := b.End(ctx)
	return err == nil && end != b.head && end != Position{File: b.position.File, Offset: b.position.Offset}
}

func (b *binlog) End(ctx context.Context) (Position, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	status, err := firstRow(ctx, b.pool, b.status)
	if err != nil {
		return Position{}, err
	}
	return endOf(status)
}

func (b *binlog) Kind() string   { return "binlog" }
func (b *binlog) Advice() string { return b.advice }

// Passed does nothing: the server purges its log by its own rules.
func (b *binlog) Passed(context.Context, Position) error { return nil }

func (b *binlog) Close() {
	b.hangUp()
	b.syncer.Close()
}
