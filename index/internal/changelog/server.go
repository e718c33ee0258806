package changelog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	gomysql "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/go-sql-driver/mysql"

	"bole/common/table"
)

// server has the settings and state of a MySQL server that reading its binlog depends on.
type server struct {
	flavor string
	// head is the log's end, which the statement status shows.
	head   Position
	status string
	// grant is the statement that gives the rights to read the log.
	grant, advice string
	// encrypted says that the SQL driver uses TLS, which tls=preferred leaves to the server.
	encrypted bool
	replica   replicaWatch
}

func inspect(ctx context.Context, db *table.DB) (s server, _ error) {
	ctx, cancel := context.WithTimeout(ctx, 2*readTimeout)
	defer cancel()
	// A connection keeps the global rights that it began with, so none of db's would see a GRANT.
	connector, err := mysql.NewConnector(db.MySQL())
	if err != nil {
		return s, err
	}
	fresh := sql.OpenDB(connector)
	defer fresh.Close()
	var version, format, user string
	var logging bool
	err = fresh.QueryRowContext(ctx, "SELECT VERSION(), @@global.log_bin, @@global.binlog_format, CURRENT_USER()").Scan(&version, &logging, &format, &user)
	if err != nil {
		return s, err
	}
	if !logging {
		return s, &UnavailableError{"the server writes no binlog; start it with log_bin=binlog, binlog_format=ROW and server_id=1"}
	}
	s.flavor = gomysql.MySQLFlavor
	if strings.Contains(version, "MariaDB") {
		s.flavor = gomysql.MariaDBFlavor
	}
	if format != "ROW" {
		s.advice = fmt.Sprintf("binlog_format is %s, so a write may cost a comparison with the whole table; set binlog_format=ROW", format)
	}
	at := strings.LastIndex(user, "@")
	s.grant = fmt.Sprintf("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO '%s'@'%s'", user[:max(at, 0)], user[at+1:])
	cipher, err := firstRow(ctx, fresh, "SHOW SESSION STATUS LIKE 'Ssl_cipher'")
	if err != nil {
		return s, err
	}
	s.encrypted = cipher[1] != ""
	// MySQL has had only the first since 8.4, and MariaDB 10 has only the second.
	s.status = "SHOW BINARY LOG STATUS"
	status, err := firstRow(ctx, fresh, s.status)
	if errorNumber(err) == gomysql.ER_PARSE_ERROR {
		s.status = "SHOW MASTER STATUS"
		status, err = firstRow(ctx, fresh, s.status)
	}
	if err != nil {
		return s, s.explain(err)
	}
	name, only, ignored := db.MySQL().DBName, status[2], status[3]
	if only != "" && !slices.Contains(strings.Split(only, ","), name) || slices.Contains(strings.Split(ignored, ","), name) {
		return s, &UnavailableError{fmt.Sprintf("the binlog leaves out the database %s; change binlog_do_db or binlog_ignore_db", name)}
	}
	s.replica, err = watchReplica(ctx, fresh, s.flavor)
	if err != nil {
		return s, s.explain(err)
	}
	s.head, err = endOf(status)
	return s, err
}

// end returns where the log ends now.
func (s server) end(ctx context.Context, pool *sql.DB) (Position, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	status, err := firstRow(ctx, pool, s.status)
	if err != nil {
		return Position{}, err
	}
	return endOf(status)
}

func endOf(status []string) (Position, error) {
	offset, err := strconv.ParseUint(status[1], 10, 64)
	return Position{File: status[0], Offset: offset}, err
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

// explain classifies an error as a missing privilege, a lost position or a transient fault.
func (s server) explain(err error) error {
	switch errorNumber(err) {
	case gomysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, gomysql.ER_ACCESS_DENIED_ERROR:
		return &UnavailableError{"this user may not read the binlog; run " + s.grant}
	case gomysql.ER_MASTER_FATAL_ERROR_READING_BINLOG:
		return fmt.Errorf("%w: %w", ErrLost, err)
	}
	// The library's message for an event that it cannot parse holds the event's rows.
	if unparsed, ok := errors.AsType[*replication.EventError](err); ok {
		return fmt.Errorf("%w: a %v cannot be parsed", ErrLost, unparsed.Header.EventType)
	}
	return err
}
