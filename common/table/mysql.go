package table

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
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
	// STRICT_ALL_TABLES, unlike the default mode, refuses a cut value in MyISAM
	// too. Replacing the server's mode also drops those that change what text means.
	sqlMode = "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'"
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
	config.Timeout = cmp.Or(config.Timeout, connectTimeout)
	if config.Apply(mysql.Charset("utf8mb4", ""), mysql.AddParam("sql_mode", sqlMode)) != nil {
		return nil, malformed
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, malformed
	}
	db.mysql = config
	db.name = fmt.Sprintf("%s@%s(%s)/%s", config.User, config.Net, config.Addr, config.DBName)
	db.identity = fmt.Sprintf("%s(%s)/%s", config.Net, config.Addr, config.DBName)
	db.pool = sql.OpenDB(boundedConnector{connector, config.Timeout})
	db.pool.SetConnMaxLifetime(connectionLife)
	return gormmysql.New(gormmysql.Config{Conn: db.pool, SkipInitializeWithVersion: true}), nil
}

// boundedConnector limits the handshake as well as the dial: a frozen server
// still accepts connections.
type boundedConnector struct {
	driver.Connector
	timeout time.Duration
}

func (c boundedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	bounded, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	conn, err := c.Connector.Connect(bounded)
	if err != nil && ctx.Err() == nil && bounded.Err() != nil {
		return nil, fmt.Errorf("%w within %s", errSilent, c.timeout)
	}
	return conn, err
}

func (db *DB) mysqlColumns(ctx context.Context, table string) ([]column, error) {
	var rows []struct {
		Name, Base, Declared, Charset string
		Nullable                      bool
		Chars, Bytes                  int64
	}
	err := db.orm.WithContext(ctx).Raw(`SELECT column_name AS name, data_type AS base, column_type AS declared,
		COALESCE(character_set_name, '') AS charset, is_nullable = 'YES' AS nullable,
		COALESCE(character_maximum_length, 0) AS chars, COALESCE(character_octet_length, 0) AS bytes
		FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ?`, table).Scan(&rows).Error
	columns := make([]column, len(rows))
	integerBits := map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
	for i, row := range rows {
		c := column{name: row.Name, declared: row.Declared, nullable: row.Nullable, charset: row.Charset}
		switch bits := integerBits[row.Base]; {
		case bits > 0:
			c.kind, c.maxInteger = integerKind, math.MaxUint64>>(64-bits)
			if !strings.Contains(row.Declared, "unsigned") {
				c.maxInteger >>= 1
			}
		case row.Base == "enum":
			c.kind, c.members = enumKind, enumMembers(row.Declared)
		case strings.HasSuffix(row.Base, "char"):
			c.kind, c.maxChars = textKind, row.Chars
		case strings.HasSuffix(row.Base, "text"), strings.HasSuffix(row.Base, "blob"), row.Base == "varbinary":
			c.kind, c.maxBytes = textKind, row.Bytes
		}
		if !strings.HasPrefix(c.charset, "utf8") {
			// A character set with no encoder here is left for the server to check.
			c.encoding, _ = htmlindex.Get(c.charset)
		}
		columns[i] = c
	}
	return columns, err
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

const mysqlUniqueColumns = `SELECT MIN(column_name) FROM information_schema.statistics
	WHERE table_schema = DATABASE() AND table_name = ? AND non_unique = 0
	GROUP BY index_name HAVING COUNT(*) = 1 AND COUNT(column_name) = 1`

// Error numbers of MySQL and MariaDB.
const (
	errReadOnlyTable       = 1036
	errTooManyConnections  = 1040
	errShuttingDown        = 1053
	errDuplicate           = 1062
	errSyntax              = 1064
	errTableDenied         = 1142
	errColumnDenied        = 1143
	errNoSuchTable         = 1146
	errLockTimeout         = 1205
	errDeadlock            = 1213
	errTruncated           = 1265
	errReadOnlyServer      = 1290
	errBadString           = 1366
	errSignal              = 1644
	errReadOnlyTransaction = 1792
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
		mysqlError(err, errTruncated, errBadString, errSignal, errCheckViolated))
}
