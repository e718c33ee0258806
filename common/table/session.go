package table

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// sessionSettings are those that Bole relies on and every server has. The driver sets them
// after the server's globals, its init_connect and the DSN's own parameters, and so overrides them all.
func sessionSettings() (options []mysql.Option) {
	const unlimited = "18446744073709551615"
	for _, setting := range [][2]string{
		// STRICT_ALL_TABLES, unlike the default mode, refuses a cut value in MyISAM
		// too. Replacing the server's mode also drops those that change what text means.
		{"sql_mode", "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'"},
		{"character_set_client", "utf8mb4"},
		{"character_set_connection", "utf8mb4"},
		{"character_set_results", "utf8mb4"},
		{"autocommit", "1"},
		{"completion_type", "'NO_CHAIN'"},
		{"foreign_key_checks", "1"},
		{"unique_checks", "1"},
		{"sql_auto_is_null", "0"},
		{"sql_safe_updates", "0"},
		{"sql_select_limit", unlimited},
		{"max_join_size", unlimited},
		// Bole times its own statements, and a join's where stands in a derived table, which must not be
		// read whole. Each server skips the comment that is for the other.
		{"sql_big_selects", "1 /*M!100101 , max_statement_time = 0, optimizer_switch = 'derived_merge=on' */" +
			" /*!50708 , max_execution_time = 0, optimizer_switch = 'derived_merge=on' */"},
		// Pages of a view are in the order of whole keys.
		{"max_sort_length", "CAST(GREATEST(@@max_sort_length, 1024) AS UNSIGNED)"},
		// MySQL's default cuts a view's GROUP_CONCAT at 1,024 bytes.
		{"group_concat_max_len", "CAST(GREATEST(@@group_concat_max_len, 16777216) AS UNSIGNED)"},
	} {
		options = append(options, mysql.AddParam(setting[0], setting[1]))
	}
	return options
}

// optionalSettings are those that some servers lack, or that take a right to set. Each
// has its value as SHOW VARIABLES gives it, and is set only where it has another.
func optionalSettings() map[string]string {
	return map[string]string{
		"check_constraint_checks": "ON",
		// MariaDB would turn a long list of keys into a subquery, which may scan the table.
		"in_predicate_conversion_threshold": "0",
		"idle_transaction_timeout":          "0",
		"idle_write_transaction_timeout":    "0",
		// Under snapshot isolation, a write to a busy row could fail on every attempt.
		"innodb_snapshot_isolation": "OFF",
		// A hidden primary key would shift the ordinals of the columns in the binlog.
		"show_gipk_in_create_table_and_information_schema": "ON",
		// Nodes hear of doc2db's rows through the binlog.
		"sql_log_bin":            "ON",
		"system_versioning_asof": "DEFAULT",
	}
}

// dsnCharset returns the character set that a DSN asks for, by name or through a collation.
func dsnCharset(config *mysql.Config) string {
	// The driver shows the list only in a DSN.
	bare := config.Clone()
	bare.User, bare.Addr = "", ""
	_, query, _ := strings.Cut(bare.FormatDSN(), "?")
	parameters, _ := url.ParseQuery(query)
	first, _, _ := strings.Cut(parameters.Get("charset"), ",")
	collated, _, _ := strings.Cut(config.Collation, "_")
	return strings.ToLower(cmp.Or(first, collated, "utf8mb4"))
}

// sessionConnector gives connections that behave alike on any server. It limits the
// handshake as well as the dial: a frozen server still accepts connections.
type sessionConnector struct {
	driver.Connector
	timeout time.Duration
}

func (c sessionConnector) Connect(ctx context.Context) (driver.Conn, error) {
	bounded, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	conn, err := c.Connector.Connect(bounded)
	if err == nil {
		err = pinSession(bounded, conn.(session))
		if err == nil {
			return conn, nil
		}
		_ = conn.Close()
	}
	if ctx.Err() == nil && bounded.Err() != nil {
		return nil, fmt.Errorf("%w within %s", errSilent, c.timeout)
	}
	return nil, err
}

type session interface {
	driver.ExecerContext
	driver.QueryerContext
}

func pinSession(ctx context.Context, conn session) error {
	// init_connect may have left a transaction open. A weaker isolation cannot write to a
	// binlog of statements, or reads what is rolled back, and a stronger one locks all that it reads.
	for _, statement := range []string{"COMMIT", "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"} {
		if _, err := conn.ExecContext(ctx, statement, nil); err != nil {
			return err
		}
	}
	wanted := optionalSettings()
	found, err := variables(ctx, conn, slices.Collect(maps.Keys(wanted)))
	if err != nil {
		return err
	}
	for name, value := range found {
		if value == wanted[name] {
			continue
		}
		// A user who may not set one can still read.
		if _, err := conn.ExecContext(ctx, "SET SESSION "+name+" = "+wanted[name], nil); err != nil && !mysqlError(err, errNeedsPrivilege) {
			return fmt.Errorf("setting %s: %w", name, err)
		}
	}
	return nil
}

// variables returns the session's values of those names that the server knows.
func variables(ctx context.Context, conn session, names []string) (map[string]string, error) {
	rows, err := conn.QueryContext(ctx, "SHOW SESSION VARIABLES WHERE Variable_name IN ('"+strings.Join(names, "', '")+"')", nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	for found, row := map[string]string{}, make([]driver.Value, 2); ; {
		if err := rows.Next(row); errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		found[asText(row[0])] = asText(row[1])
	}
}
