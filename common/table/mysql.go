package table

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/text/encoding/htmlindex"
	gormmysql "gorm.io/driver/mysql"
	"gorm.io/gorm"
)

const (
	connectTimeout = 5 * time.Second
	// connectionLife bounds the wait for a GRANT, which an open connection may never see.
	connectionLife = time.Minute
)

func (db *DB) useMySQL(dsn string) (gorm.Dialector, error) {
	// The parser's own messages quote parts of the DSN, which may be the password.
	malformed := errors.New("the DSN is neither sqlite:PATH nor user:password@tcp(host:3306)/database with valid options")
	config, err := mysql.ParseDSN(dsn)
	if err != nil || config.DBName == "" || !slices.Contains([]string{"tcp", "tcp4", "tcp6", "unix"}, config.Net) {
		return nil, malformed
	}
	config.Logger = &mysql.NopLogger{}
	config.InterpolateParams = true
	// A DATETIME is in its field's zone, which the driver does not know.
	config.ParseTime = false
	config.Timeout = cmp.Or(config.Timeout, connectTimeout)
	config.ColumnsWithAlias = false
	charset := dsnCharset(config)
	db.latin1 = charset == "latin1"
	if !db.latin1 && !slices.Contains([]string{"utf8", "utf8mb3", "utf8mb4"}, charset) {
		return nil, fmt.Errorf("the DSN asks for the character set %.20q, but Bole talks to the server in UTF-8, to which the server converts every column; leave charset and collation out", charset)
	}
	if config.Apply(append(sessionSettings(), mysql.Charset("utf8mb4", ""), mysql.TinyInt1IsBool(false))...) != nil {
		return nil, malformed
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, malformed
	}
	db.mysql = config
	db.name = fmt.Sprintf("%s@%s(%s)/%s", config.User, config.Net, config.Addr, config.DBName)
	db.identity = fmt.Sprintf("%s(%s)/%s", config.Net, config.Addr, config.DBName)
	db.pool = sql.OpenDB(sessionConnector{connector, config.Timeout})
	db.pool.SetConnMaxLifetime(connectionLife)
	return gormmysql.New(gormmysql.Config{Conn: db.pool, SkipInitializeWithVersion: true}), nil
}

// mysqlColumn is a row of information_schema.columns.
type mysqlColumn struct {
	Name, Base, Declared, Charset, Comment, Expression string
	Nullable, IsPrimary                                bool
	Chars, Bytes                                       int64
	Digits, Scale                                      int
}

func (db *DB) mysqlColumns(ctx context.Context, table Name) ([]column, error) {
	var rows []mysqlColumn
	err := db.orm.WithContext(ctx).Raw(`SELECT column_name AS name, data_type AS base, column_type AS declared,
		COALESCE(character_set_name, '') AS charset, column_comment AS comment, is_nullable = 'YES' AS nullable, column_key = 'PRI' AS is_primary,
		COALESCE(generation_expression, '') AS expression,
		COALESCE(character_maximum_length, 0) AS chars, COALESCE(character_octet_length, 0) AS bytes,
		COALESCE(numeric_precision, 0) AS digits, COALESCE(numeric_scale, datetime_precision, -1) AS scale
		FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position`, table.Schema, table.Table).Scan(&rows).Error
	columns := make([]column, len(rows))
	for i, row := range rows {
		c := row.column()
		c.ordinal = i
		c.mayDoubleEncode = c.charset == "latin1" || db.latin1 && c.charset != ""
		c.encodingUnknown = c.mayDoubleEncode && c.kind == textKind
		columns[i] = c
	}
	if err != nil || !slices.ContainsFunc(rows, func(row mysqlColumn) bool { return row.Base == "longtext" }) {
		return columns, err
	}
	// A view, or a user with rights on single columns, has no statement to show.
	created := map[string]any{}
	if err := db.orm.WithContext(ctx).Raw("SHOW CREATE TABLE ?", raw(db.quoteName(table))).Scan(&created).Error; err != nil && !mysqlError(err, errTableDenied) {
		return nil, err
	}
	markCheckedJSON(columns, asText(created["Create Table"]))
	return columns, nil
}

func (row mysqlColumn) column() column {
	c := column{
		name: row.Name, base: row.Base, declared: row.Declared, comment: row.Comment, nullable: row.Nullable, primary: row.IsPrimary, charset: row.Charset, generated: row.Expression,
		digits: row.Digits, scale: row.Scale, unsigned: strings.Contains(row.Declared, "unsigned"),
	}
	switch row.Base {
	case "tinyint", "smallint", "mediumint", "int", "bigint":
		bits := map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}[row.Base]
		c.kind, c.maxInteger = integerKind, math.MaxUint64>>(64-bits)
		if !c.unsigned {
			c.minInteger, c.maxInteger = -1<<(bits-1), c.maxInteger>>1
		}
	case "bit":
		c.kind, c.maxInteger = bitKind, math.MaxUint64>>(64-row.Digits)
	case "year":
		c.kind, c.minInteger, c.maxInteger = yearKind, 1901, 2155
	case "decimal":
		c.kind = decimalKind
	case "float":
		c.kind, c.floatBits = floatKind, 32
	case "double":
		c.kind, c.floatBits = floatKind, 64
	case "date":
		c.kind = dateKind
	case "datetime":
		c.kind = datetimeKind
	case "timestamp":
		c.kind = timestampKind
	case "enum":
		c.kind, c.members = enumKind, enumMembers(row.Declared)
	case "set":
		c.kind, c.members = setKind, enumMembers(row.Declared)
	case "json":
		c.kind, c.json = textKind, true
	case "binary":
		c.maxBytes = row.Bytes
	case "char", "varchar":
		c.kind, c.maxChars = textKind, row.Chars
	default:
		if strings.HasSuffix(row.Base, "text") || strings.HasSuffix(row.Base, "blob") || row.Base == "varbinary" {
			c.kind, c.maxBytes = textKind, row.Bytes
		}
	}
	if !strings.HasPrefix(c.charset, "utf8") && c.charset != "latin1" {
		// A character set with no encoder here is left for the server to check.
		c.encoding, _ = htmlindex.Get(c.charset)
	}
	return c
}

// enumMembers lists the values in a type such as enum('a','b').
func enumMembers(declared string) []string {
	var members []string
	unescape := strings.NewReplacer(`''`, `'`, `\\`, `\`)
	for _, match := range regexp.MustCompile(`'((?:[^']|'')*)'`).FindAllStringSubmatch(declared, -1) {
		members = append(members, unescape.Replace(match[1]))
	}
	return members
}

const (
	mysqlTables = `SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()
		AND table_name NOT IN ('bole_documents', 'bole_documents_ledger', '` + ImportsTable + `') ORDER BY 1`
	mysqlIsView = "SELECT COUNT(*) > 0 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ? AND table_type = 'VIEW'"
)

// Error numbers of MySQL and MariaDB.
const (
	errRecordChanged       = 1020
	errDiskFull            = 1021
	errReadOnlyTable       = 1036
	errTooManyConnections  = 1040
	errDatabaseDenied      = 1044
	errNoDatabase          = 1049
	errShuttingDown        = 1053
	errDuplicate           = 1062
	errSyntax              = 1064
	errTableFull           = 1114
	errTableDenied         = 1142
	errColumnDenied        = 1143
	errNoSuchTable         = 1146
	errLockTimeout         = 1205
	errDeadlock            = 1213
	errNeedsPrivilege      = 1227
	errTruncated           = 1265
	errReadOnlyServer      = 1290
	errViewInvalid         = 1356
	errNoDefault           = 1364
	errBadString           = 1366
	errNoDefiner           = 1449
	errNoPartition         = 1526
	errSignal              = 1644
	errReadOnlyTransaction = 1792
	errGeneratedMariaDB    = 1906
	errGeneratedMySQL      = 3105
	errLockNoWait          = 3572
	errCheckViolated       = 3819
)

func mysqlError(err error, numbers ...uint16) bool {
	server, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, server.Number)
}

// mysqlRefusesData knows SQLSTATE classes 22, bad data, and 23, a broken
// constraint, and the errors of those kinds that are filed under others.
func mysqlRefusesData(err error) bool {
	server, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && (slices.Contains([]string{"22", "23"}, string(server.SQLState[:2])) ||
		mysqlError(err, errTruncated, errNoDefault, errGeneratedMariaDB, errGeneratedMySQL, errBadString, errNoPartition, errSignal, errCheckViolated))
}
