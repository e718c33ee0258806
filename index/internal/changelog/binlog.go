package changelog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	gomysql "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/go-sql-driver/mysql"

	"bole/common/schema"
	"bole/common/table"
)

const (
	// An idle server sends heartbeats, so silence means that it is frozen or cut off.
	heartbeat = time.Second
	silence   = 5 * time.Second
)

// binlog reads the log as a replica would.
type binlog struct {
	events *events
	syncer *replication.BinlogSyncer
	stream *replication.BinlogStreamer
	hangUp context.CancelFunc
	advice string
	// position is after the last event, and head was the log's end at Open.
	position, head Position
	// first is the commit that Next returns before any event.
	first *Commit
}

func openBinlog(ctx context.Context, db *table.DB, collection *schema.Collection, from Position) (Log, error) {
	server, err := inspect(ctx, db)
	if err != nil {
		return nil, err
	}
	b := &binlog{events: newEvents(db, collection), head: server.head, advice: server.advice, first: &Commit{Compare: noPosition}}
	if from.File != "" {
		b.first.Compare = ""
		if err = b.start(ctx, db, server, from); errors.Is(err, ErrLost) {
			b.first.Compare = err.Error()
		}
	}
	if b.first.Compare != "" {
		err = b.start(ctx, db, server, server.head)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

// server is what a binlog's reader must know of it.
type server struct {
	flavor string
	head   Position
	// grant is the statement that gives the rights to read the log.
	grant, advice string
}

func inspect(ctx context.Context, db *table.DB) (s server, _ error) {
	ctx, cancel := context.WithTimeout(ctx, 2*silence)
	defer cancel()
	var version, format, user string
	var logging bool
	err := db.SQL().QueryRowContext(ctx, "SELECT VERSION(), @@global.log_bin, @@global.binlog_format, CURRENT_USER()").Scan(&version, &logging, &format, &user)
	if err != nil {
		return s, err
	}
	if !logging {
		return s, &UnavailableError{"the server writes no binlog; start it with log_bin=binlog, binlog_format=ROW and server_id=1"}
	}
	if s.flavor = gomysql.MySQLFlavor; strings.Contains(version, "MariaDB") {
		s.flavor = gomysql.MariaDBFlavor
	}
	if format != "ROW" {
		s.advice = fmt.Sprintf("binlog_format is %s, so a write may cost a comparison with the whole table; set binlog_format=ROW", format)
	}
	at := strings.LastIndex(user, "@")
	s.grant = fmt.Sprintf("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO '%s'@'%s'", user[:max(at, 0)], user[at+1:])
	// MySQL has had only the first since 8.4, and MariaDB 10 has only the second.
	status, err := firstRow(ctx, db.SQL(), "SHOW BINARY LOG STATUS")
	if errorNumber(err) == gomysql.ER_PARSE_ERROR {
		status, err = firstRow(ctx, db.SQL(), "SHOW MASTER STATUS")
	}
	if err != nil {
		return s, s.explain(err)
	}
	name, only, ignored := db.MySQL().DBName, status[2], status[3]
	if only != "" && !slices.Contains(strings.Split(only, ","), name) || slices.Contains(strings.Split(ignored, ","), name) {
		return s, &UnavailableError{fmt.Sprintf("the binlog leaves out the database %s; change binlog_do_db or binlog_ignore_db", name)}
	}
	s.head.File = status[0]
	s.head.Offset, err = strconv.ParseUint(status[1], 10, 64)
	return s, err
}

// firstRow takes a row of any width, since servers differ in their later columns.
func firstRow(ctx context.Context, db *sql.DB, query string) ([]string, error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil || !rows.Next() {
		return nil, errors.Join(err, rows.Err(), fmt.Errorf("%s gave no row", query))
	}
	texts, targets := make([]string, len(names)), make([]any, len(names))
	for i := range texts {
		targets[i] = &texts[i]
	}
	return texts, rows.Scan(targets...)
}

// errorNumber returns the server's number for an error of either client library, or 0.
func errorNumber(err error) uint16 {
	if refused, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return refused.Number
	}
	if refused, ok := errors.AsType[*gomysql.MyError](err); ok {
		return refused.Code
	}
	return 0
}

// explain tells apart a missing right, a position that is no good, and a passing fault.
func (s server) explain(err error) error {
	switch number := errorNumber(err); {
	case number == gomysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, number == gomysql.ER_ACCESS_DENIED_ERROR:
		return &UnavailableError{"this user may not read the binlog; run " + s.grant}
	case number == gomysql.ER_MASTER_FATAL_ERROR_READING_BINLOG:
		return fmt.Errorf("%w: %w", ErrLost, err)
	}
	// The library's message for an event that it cannot parse holds the event's rows.
	if unparsed, ok := errors.AsType[*replication.EventError](err); ok {
		return fmt.Errorf("%w: a %v cannot be parsed", ErrLost, unparsed.Header.EventType)
	}
	return err
}

// start connects, and reads up to the description that opens every log file.
func (b *binlog) start(ctx context.Context, db *table.DB, s server, from Position) (err error) {
	config, dialed := db.MySQL(), false
	ctx, b.hangUp = context.WithCancel(ctx)
	b.syncer = replication.NewBinlogSyncer(replication.BinlogSyncerConfig{
		// Two readers with one id throw each other off. Real replicas have small ones.
		ServerID: 1<<31 | rand.Uint32(), Localhost: "bole", Flavor: s.flavor,
		Host: config.Addr, User: config.User, Password: config.Passwd, TLSConfig: config.TLS,
		HeartbeatPeriod: heartbeat, ReadTimeout: silence, DisableRetrySync: true, FillZeroLogPos: true,
		RowsEventDecodeFunc: b.events.decodeRows, EventCacheCount: 256, Logger: slog.New(slog.DiscardHandler),
		Dialer: func(dialing context.Context, _, _ string) (net.Conn, error) {
			// On Close the library dials again to KILL its connection's id, which after
			// a restart of the server is some other client's.
			if dialed {
				return nil, net.ErrClosed
			}
			dialed = true
			conn, err := new(net.Dialer).DialContext(dialing, config.Net, config.Addr)
			if err == nil {
				context.AfterFunc(ctx, func() { _ = conn.Close() })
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
	if b.stream, err = b.syncer.StartSync(gomysql.Position{Name: from.File, Pos: uint32(from.Offset)}); err != nil {
		return err
	}
	for b.position = (Position{File: from.File, Offset: from.Offset}); b.position.Origin == ""; {
		event, err := b.stream.GetEvent(ctx)
		if err != nil {
			return err
		}
		b.advance(event)
	}
	if from.Origin != "" && from.Origin != b.position.Origin {
		return fmt.Errorf("%w: %s is not the file that it was", ErrLost, from.File)
	}
	return nil
}

// advance moves the position past an event.
func (b *binlog) advance(event *replication.BinlogEvent) {
	switch e := event.Event.(type) {
	case *replication.RotateEvent:
		if name := string(e.NextLogName); name != b.position.File {
			b.position = Position{File: name, Offset: e.Position}
		}
	case *replication.FormatDescriptionEvent:
		// It is sent again, out of place, at each connection.
		b.position.Origin = fmt.Sprint(event.Header.ServerID, "@", event.Header.Timestamp)
		if b.position.Offset <= uint64(len(replication.BinLogFileHeader)) {
			b.position.Offset = max(b.position.Offset, uint64(event.Header.LogPos))
		}
	case *replication.HeartbeatEvent:
	default:
		b.position.Offset = max(b.position.Offset, uint64(event.Header.LogPos))
	}
}

func (b *binlog) Next(ctx context.Context) (Commit, error) {
	commit, idle := b.first, false
	for b.first = nil; commit == nil; {
		event, err := b.stream.GetEvent(ctx)
		if err != nil {
			return Commit{}, server{}.explain(err)
		}
		b.advance(event)
		_, idle = event.Event.(*replication.HeartbeatEvent)
		if commit = b.events.take(ctx, event); b.position.Origin == "" {
			// Between a rotation and the new file's description, no commit ends.
			commit = nil
		}
	}
	at, head := gomysql.Position{Name: b.position.File, Pos: uint32(b.position.Offset)}, gomysql.Position{Name: b.head.File, Pos: uint32(b.head.Offset)}
	commit.Position, commit.Current = b.position, idle || at.Compare(head) >= 0
	return *commit, nil
}

func (b *binlog) Kind() string   { return "binlog" }
func (b *binlog) Advice() string { return b.advice }

// Passed does nothing: the server purges its log by its own rules.
func (b *binlog) Passed(context.Context, Position) error { return nil }

func (b *binlog) Close() {
	b.hangUp()
	b.syncer.Close()
}
