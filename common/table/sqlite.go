package table

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/callbacks"
)

func (db *DB) useSQLite(path string, create bool) (gorm.Dialector, error) {
	if path == "" {
		return nil, errors.New("the DSN sqlite: needs a path, as in sqlite:bole.db")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	db.name = sqlitePrefix + path
	db.identity = db.name
	db.pool = sql.OpenDB(sqliteConnector{path, create})
	return sqliteDialector{sqlite.Dialector{Conn: db.pool}}, nil
}

type sqliteConnector struct {
	path   string
	create bool
}

func (sqliteConnector) Driver() driver.Driver {
	return &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		// A statement of many rows otherwise copies each index page that it changes to a temporary file.
		if _, err := conn.Exec("PRAGMA temp_store = MEMORY", nil); err != nil {
			return err
		}
		rows, err := conn.Query("PRAGMA journal_mode", nil)
		if err != nil {
			return err
		}
		mode := make([]driver.Value, 1)
		if err := errors.Join(rows.Next(mode), rows.Close()); err != nil || asText(mode[0]) == "wal" {
			return err
		}
		// The driver asks for fewer syncs, with which a power cut can damage a file that has a rollback journal.
		_, err = conn.Exec("PRAGMA synchronous = FULL", nil)
		return err
	}}
}

func (c sqliteConnector) Connect(context.Context) (driver.Conn, error) {
	// A deferred transaction that reads and then writes fails at once when
	// another has written meanwhile; an immediate one waits its turn.
	// database/sql gives a connection to one goroutine at a time, so it needs no mutex.
	options := "_busy_timeout=30000&_txlock=immediate&_mutex=no&_foreign_keys=1"
	if c.create {
		// The cache grows as it is used, and 256 MiB hold the key's index for ten million rows.
		options += "&_cache_size=-262144"
	}
	// Stat comes before opening, so a file that is swapped in between only costs a reconnection.
	file, err := os.Stat(c.path)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		options += "&mode=rw"
	case !c.create:
		return nil, fmt.Errorf("%w: the file does not exist; doc2db creates it", ErrNoTable)
	default:
		// The journal mode stays with the file, so only its maker chooses it.
		options += "&mode=rwc&_journal_mode=WAL"
		if err := os.MkdirAll(filepath.Dir(c.path), 0o750); err != nil {
			return nil, err
		}
	}
	conn, err := c.open(options)
	cause, _ := errors.AsType[sqlite3.Error](err)
	// A file in WAL mode needs two more beside it, which cannot be made in a read-only
	// folder. While they are absent no program has it open, and it can be read as immutable.
	immutable := (cause.Code == sqlite3.ErrReadonly || cause.Code == sqlite3.ErrCantOpen) && file != nil && !hasJournal(c.path)
	if immutable {
		conn, err = c.open(options + "&immutable=1")
	}
	if err != nil {
		return nil, err
	}
	return sqliteConn{conn.(*sqlite3.SQLiteConn), c.path, file, immutable}, nil
}

func (c sqliteConnector) open(options string) (driver.Conn, error) {
	return c.Driver().Open((&url.URL{Scheme: "file", Path: c.path, RawQuery: options}).String())
}

func hasJournal(path string) bool {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return slices.ContainsFunc([]string{"-wal", "-journal"}, func(ending string) bool {
		journal, err := os.Stat(path + ending)
		return err == nil && journal.Size() > 0
	})
}

// sqliteConn leaves the pool once its file is deleted or replaced. SQLite would go
// on reading the old one.
type sqliteConn struct {
	*sqlite3.SQLiteConn
	path string
	// file is nil if this connection made it.
	file fs.FileInfo
	// immutable says that SQLite takes the file never to change, so the connection is good for one use.
	immutable bool
}

func (c sqliteConn) ResetSession(context.Context) error {
	if now, err := os.Stat(c.path); err != nil || c.immutable || !os.SameFile(now, c.file) {
		return driver.ErrBadConn
	}
	return nil
}

// sqliteDialector is gorm's without its query for the version, which would open the file.
type sqliteDialector struct{ sqlite.Dialector }

func (d sqliteDialector) Initialize(orm *gorm.DB) error {
	orm.ConnPool = d.Conn
	callbacks.RegisterDefaultCallbacks(orm, &callbacks.Config{LastInsertIDReversed: true})
	maps.Copy(orm.ClauseBuilders, d.ClauseBuilders())
	return nil
}

// sqliteColumns returns the columns of a table or a view. within has the views through which it was reached.
func (db *DB) sqliteColumns(ctx context.Context, table string, within ...string) ([]column, error) {
	var rows []struct {
		Name, Declared, Preset string
		Nullable, Generated    bool
	}
	err := db.orm.WithContext(ctx).Raw(`SELECT name, lower(type) AS declared, COALESCE(dflt_value, '') AS preset, NOT "notnull" AS nullable, hidden > 1 AS "generated"
		FROM pragma_table_xinfo(?)`, table).Scan(&rows).Error
	columns := make([]column, len(rows))
	for i, row := range rows {
		has := func(part string) bool { return strings.Contains(row.Declared, part) }
		c := column{name: row.Name, declared: row.Declared, nullable: row.Nullable, kind: numericKind, maxInteger: math.MaxInt64}
		// These are SQLite's rules of type affinity. It enforces no lengths.
		if !has("int") && (has("char") || has("clob") || has("text") || has("blob") || row.Declared == "") {
			c.kind, c.untyped = textKind, has("blob") || row.Declared == ""
		} else if !has("int") && (has("real") || has("floa") || has("doub")) {
			c.floatBits = 64
		}
		c.json, c.clockLayout = has("json"), clockLayout(row.Preset)
		if row.Generated {
			c.generated = "?"
		}
		columns[i] = c
	}
	if err != nil {
		return nil, err
	}
	var objects []sqliteObject
	err = db.orm.WithContext(ctx).Raw("SELECT type, name, sql FROM sqlite_master WHERE type <> 'index' AND tbl_name = ? COLLATE NOCASE", table).Scan(&objects).Error
	for _, object := range objects {
		switch object.Type {
		case "table":
			markCheckedJSON(columns, object.SQL)
		case "trigger":
			markTriggerClocks(columns, object.SQL)
		case "view":
			err = errors.Join(err, db.markViewClocks(ctx, columns, object, within))
		}
	}
	return columns, err
}

const (
	sqliteTables = `SELECT name FROM sqlite_master WHERE type IN ('table', 'view')
		AND NOT (name GLOB 'sqlite_*' OR name GLOB 'bole_*_changes' OR name GLOB 'bole_*_followers' OR name IN ('bole_documents', 'bole_documents_ledger', '` + ImportsTable + `')) ORDER BY 1`
	sqliteIsView = "SELECT COUNT(*) > 0 FROM sqlite_master WHERE type = 'view' AND name = ? COLLATE NOCASE"
)

func sqliteRefusesData(err error) bool {
	cause, ok := errors.AsType[sqlite3.Error](err)
	return ok && (cause.Code == sqlite3.ErrConstraint || cause.Code == sqlite3.ErrMismatch || cause.Code == sqlite3.ErrTooBig)
}

// sqliteRefusesSQL reports whether a statement, or a view in it, names something that is not there.
func sqliteRefusesSQL(err error) bool {
	cause, ok := errors.AsType[sqlite3.Error](err)
	return ok && cause.Code == sqlite3.ErrError && strings.HasPrefix(cause.Error(), "no such ")
}

// sqliteLacksTable takes an empty name for any.
func sqliteLacksTable(err error, table string) bool {
	cause, _ := errors.AsType[sqlite3.Error](err)
	name, lacks := strings.CutPrefix(cause.Error(), "no such table: ")
	return lacks && (table == "" || strings.EqualFold(name, table))
}
