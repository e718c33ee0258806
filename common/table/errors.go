package table

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"

	"github.com/go-sql-driver/mysql"
	"github.com/mattn/go-sqlite3"
)

// errSilent means that a server took a connection and said nothing.
var errSilent = errors.New("no answer")

// ErrView is in the chain of the error of any write to a view.
var ErrView = errors.New("it is a view, which Bole only reads; write to the tables behind it")

// ErrJoined is in the chain of the error of any write to a collection with joins.
var ErrJoined = errors.New("its records come from several tables, which Bole only reads; write to them with SQL")

// ErrReshaped is in the chain of an error whose cause is that DB.Resolve would now give another collection.
var ErrReshaped = errors.New("its key has another type, or a join has gained or lost a unique index, so a new index is built")

// BrokenViewError says that a view exists but cannot be read. It is also an ErrNoTable,
// since there is nothing to read until someone mends it.
type BrokenViewError struct {
	view  string
	cause error
}

func (e *BrokenViewError) Error() string {
	return fmt.Sprintf("the view %s is broken, as when a table, column or user that it needs is gone; create it again: %v", e.view, e.cause)
}

func (e *BrokenViewError) Unwrap() []error { return []error{ErrNoTable, e.cause} }

// breaksView reports whether the error of reading a view is the fault of its definition.
func breaksView(err error) bool {
	return mysqlError(err, errViewInvalid, errNoDefiner) || sqliteRefusesSQL(err)
}

// Unreachable reports whether err means that the database could not be asked just now.
func Unreachable(err error) bool {
	for _, cause := range []error{errSilent, driver.ErrBadConn, mysql.ErrInvalidConn, io.EOF, context.DeadlineExceeded} {
		if errors.Is(err, cause) {
			return true
		}
	}
	_, broken := errors.AsType[net.Error](err)
	lite, _ := errors.AsType[sqlite3.Error](err)
	return broken || lite.Code == sqlite3.ErrBusy || mysqlError(err, errTooManyConnections, errShuttingDown, errLockTimeout, errDeadlock, errRecordChanged)
}

// Full reports whether err means that the database is out of disk space.
func Full(err error) bool {
	lite, _ := errors.AsType[sqlite3.Error](err)
	return lite.Code == sqlite3.ErrFull || lite.SystemErrno == syscall.ENOSPC || mysqlError(err, errDiskFull, errTableFull)
}

// Denied reports whether err means that this user, or anyone, may not write to the database.
func Denied(err error) bool {
	lite, _ := errors.AsType[sqlite3.Error](err)
	return lite.Code == sqlite3.ErrReadonly || mysqlError(err, errTableDenied, errColumnDenied, errReadOnlyServer, errReadOnlyTable, errReadOnlyTransaction)
}
