// Package redact removes records' values from messages before they are logged.
package redact

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/mattn/go-sqlite3"
)

var (
	goQuoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// A database does not escape what it quotes, and may cut its message short.
	fromQuote = regexp.MustCompile(`(?s)['"].*`)
)

// Values blanks whatever a message has in %q, which is how Bole's messages show a value.
func Values(message string) string { return goQuoted.ReplaceAllString(message, `"…"`) }

// SQL returns an error's text, without what a database may have quoted from a row.
func SQL(err error) string {
	var message, kept string
	if server, is := errors.AsType[*mysql.MySQLError](err); is && !quotesOnlyNames(server) {
		// A trigger's own message can hold a value anywhere.
		message = server.Message
		if server.Number != errSignal {
			kept = fromQuote.ReplaceAllString(message, "…")
		}
	} else if lite, is := errors.AsType[sqlite3.Error](err); is {
		message = lite.Error()
		kept = fromQuote.ReplaceAllString(message, "…")
	}
	return strings.Replace(err.Error(), message, kept, 1)
}

const errSyntax, errSignal = 1064, 1644

// quotesOnlyNames holds for the SQLSTATE classes of connections, logins, rights and missing objects.
func quotesOnlyNames(err *mysql.MySQLError) bool {
	return err.Number != errSyntax && err.Number != errSignal && slices.Contains([]string{"08", "28", "3D", "42"}, string(err.SQLState[:2]))
}

// Error redacts both what a database quoted and what Bole quoted.
func Error(err error) string { return Values(SQL(err)) }

// Panic describes what was recovered. Only the runtime's own messages are known to hold no value.
func Panic(cause any) string {
	if fault, is := cause.(runtime.Error); is {
		return fault.Error()
	}
	return fmt.Sprintf("a panic with a %T", cause)
}
