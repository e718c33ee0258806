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
		_, err := conn.Exec("PRAGMA temp_store = MEMORY", nil)
		return err
	}}
}

func (c sqliteConnector) Connect(context.Context) (driver.Conn, error) {
	// A deferred transaction that reads and then writes fails at once when
	// another has written meanwhile; an immediate one waits its turn.
	// database/sql gives a connection to one goroutine at a time, so it needs no mutex.
	options := "_journal_mode=WAL&_busy_timeout=30000&_txlock=immediate&_mutex=no"
	// Taken before opening, so a file swapped in between costs only the connection.
	file, err := os.Stat(c.path)
	if c.create {
		// The cache grows as it is used, and 256 MiB hold the key's index for ten million rows.
		options += "&mode=rwc&_cache_size=-262144"
		if err := os.MkdirAll(filepath.Dir(c.path), 0o750); err != nil {
			return nil, err
		}
	} else {
		options += "&mode=rw"
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%w: the file does not exist; doc2db creates it", ErrNoTable)
		}
	}
	conn, err := c.Driver().Open((&url.URL{Scheme: "file", Path: c.path, RawQuery: options}).String())
	if err != nil {
		return nil, err
	}
	return sqliteConn{conn.(*sqlite3.SQLiteConn), c.path, file}, nil
}

// sqliteConn leaves the pool once its file is deleted or replaced. SQLite would go
// on reading the old one.
type sqliteConn struct {
	*sqlite3.SQLiteConn
	path string
	// file is nil if this connection made it.
	file fs.FileInfo
}

func (c sqliteConn) ResetSession(context.Context) error {
	if now, err := os.Stat(c.path); err != nil || !os.SameFile(now, c.file) {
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

func (db *DB) sqliteColumns(ctx context.Context, table string) ([]column, error) {
	var rows []struct {
		Name, Declared string
		Nullable       bool
	}
	err := db.orm.WithContext(ctx).Raw(`SELECT name, lower(type) AS declared, NOT "notnull" AS nullable FROM pragma_table_xinfo(?)`, table).Scan(&rows).Error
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
		c.json = has("json")
		columns[i] = c
	}
	if err != nil {
		return nil, err
	}
	var statement string
	err = db.orm.WithContext(ctx).Raw("SELECT sql FROM sqlite_master WHERE type = 'table' AND name = ? COLLATE NOCASE", table).Scan(&statement).Error
	markCheckedJSON(columns, statement)
	return columns, err
}

const (
	sqliteTables = `SELECT name FROM sqlite_master WHERE type IN ('table', 'view')
		AND NOT (name GLOB 'sqlite_*' OR name GLOB 'bole_*_changes' OR name GLOB 'bole_*_followers' OR name IN ('bole_documents', 'bole_documents_ledger')) ORDER BY 1`
	sqliteIsView = "SELECT COUNT(*) > 0 FROM sqlite_master WHERE type = 'view' AND name = ? COLLATE NOCASE"
)

// An INTEGER PRIMARY KEY has no index of its own, hence the second half.
const sqliteUniqueColumns = `WITH t(name) AS (SELECT ?)
	SELECT MIN(c.name) AS name, 0 AS is_primary FROM t, pragma_index_list(t.name) i, pragma_index_info(i.name) c
	WHERE i."unique" AND NOT i.partial GROUP BY i.name HAVING COUNT(*) = 1 AND COUNT(c.name) = 1
	UNION SELECT MIN(c.name), 1 FROM t, pragma_table_info(t.name) c WHERE c.pk HAVING COUNT(*) = 1`

func sqliteRefusesData(err error) bool {
	cause, ok := errors.AsType[sqlite3.Error](err)
	return ok && (cause.Code == sqlite3.ErrConstraint || cause.Code == sqlite3.ErrMismatch || cause.Code == sqlite3.ErrTooBig)
}

func sqliteLacksTable(err error) bool {
	cause, ok := errors.AsType[sqlite3.Error](err)
	return ok && strings.HasPrefix(cause.Error(), "no such table")
}
