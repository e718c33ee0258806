// Package table reads and writes a collection's SQL table, in MySQL, MariaDB or SQLite.
package table

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-sql-driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"
)

// ErrNoTable is in the chain of an error whose cause is that the table, or the
// SQLite file that would hold it, does not exist.
var ErrNoTable = errors.New("no table")

const (
	sqlitePrefix = "sqlite:"
	// idleConnections serve following, comparing and a few writes without a new handshake.
	idleConnections = 8
)

// ResolveDSN returns the -dsn flag, else $BOLE_DSN, else the SQLite file in the data folder.
func ResolveDSN(flagValue, dataDir string) string {
	return cmp.Or(flagValue, os.Getenv("BOLE_DSN"), sqlitePrefix+filepath.Join(dataDir, "bole.db"))
}

// DB is a pool of connections to one database. It is safe for concurrent use.
type DB struct {
	pool           *sql.DB
	orm            *gorm.DB
	mysql          *mysql.Config
	name, identity string
	// latin1 says that the DSN asks for it, as a program does that stores UTF-8 byte by byte.
	latin1 bool
}

// Open parses the DSN and does not connect. With create, the first connection
// makes a missing SQLite file and its folder.
func Open(dsn string, create bool) (*DB, error) {
	db := &DB{}
	var dialector gorm.Dialector
	var err error
	if path, ok := strings.CutPrefix(dsn, sqlitePrefix); ok {
		dialector, err = db.useSQLite(path, create)
	} else {
		dialector, err = db.useMySQL(dsn)
	}
	if err != nil {
		return nil, err
	}
	db.pool.SetMaxIdleConns(idleConnections)
	db.orm, err = gorm.Open(dialector, &gorm.Config{Logger: logger.Discard, DisableAutomaticPing: true, SkipDefaultTransaction: true})
	if err != nil {
		return nil, errors.Join(db.wrap(err), db.Close())
	}
	return db, nil
}

// Close closes every connection.
func (db *DB) Close() error { return db.wrap(db.pool.Close()) }

// Ping connects, if no connection is open, and checks that the database answers.
func (db *DB) Ping(ctx context.Context) error { return db.wrap(db.pool.PingContext(ctx)) }

// String names the database, without the password.
func (db *DB) String() string { return db.name }

// Identity names the database whoever connects to it.
func (db *DB) Identity() string { return db.identity }

// SQL returns the pool, which db keeps owning.
func (db *DB) SQL() *sql.DB { return db.pool }

// MySQL returns a copy of the connection's settings, or nil on SQLite.
func (db *DB) MySQL() *mysql.Config {
	if db.mysql == nil {
		return nil
	}
	return db.mysql.Clone()
}

// Quote writes a table's or column's name for use in SQL. SQLite takes
// backquotes too, and unlike double quotes never reads them as a string.
func (db *DB) Quote(identifier string) string {
	return "`" + strings.ReplaceAll(identifier, "`", "``") + "`"
}

// ident passes a name to gorm as an argument, so that a "?", "@" or "." in it means nothing.
func (db *DB) ident(name string) clause.Column { return raw(db.Quote(name)) }

// raw does the same for any SQL.
func raw(text string) clause.Column { return clause.Column{Name: text, Raw: true} }

// qualified writes a column's name after an alias, unless that is empty.
func (db *DB) qualified(alias, column string) string {
	if alias == "" {
		return db.Quote(column)
	}
	return alias + "." + db.Quote(column)
}

func (db *DB) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("database %s: %w", db, err)
}
