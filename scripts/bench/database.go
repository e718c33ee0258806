package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bole/common/table"
	"bole/common/testkit/sqltest"
)

// usersTable is the table of schema.Users.
const usersTable = "user"

// chooseDatabase returns the DSN to use, and a function that ends the server if it started one.
func chooseDatabase(dsn, folder string) (string, func(), error) {
	if dsn != "" {
		return dsn, func() {}, nil
	}
	dsn, stop, err := startMariaDB()
	if errors.Is(err, sqltest.ErrNotInstalled) {
		progress(err.Error() + "; using SQLite instead")
		return "sqlite:" + filepath.Join(folder, "bole.db"), func() {}, nil
	}
	return dsn, stop, err
}

// startMariaDB starts a server on which, as in production, the table fits in memory.
func startMariaDB(options ...string) (dsn string, stop func(), err error) {
	return sqltest.Standalone(append(options, "--innodb-buffer-pool-size=1G", "--innodb-log-file-size=256M")...)
}

// startKeptDatabase starts MariaDB on the data in a folder, which it makes if there is none.
// The port stays with the data, since an index takes another address for another database.
func startKeptDatabase(folder string) (dsn string, stop func(), err error) {
	data, portFile := filepath.Join(folder, "data"), filepath.Join(folder, "port")
	port, err := os.ReadFile(portFile)
	if errors.Is(err, fs.ErrNotExist) {
		port, err = createDatabase(data)
		if err == nil {
			err = os.WriteFile(portFile, port, 0o600)
		}
	}
	if err != nil {
		return "", nil, err
	}
	_, stop, err = startMariaDB("--datadir="+data, "--port="+string(port))
	return fmt.Sprintf("root@tcp(127.0.0.1:%s)/bole", port), stop, err
}

// createDatabase copies the files of an empty server, and returns the port that it had.
func createDatabase(data string) (port []byte, _ error) {
	empty, err := sqltest.Own()
	if err != nil {
		return nil, err
	}
	defer empty.Close()
	var source string
	if err := empty.DB.QueryRow("SELECT @@datadir, @@port").Scan(&source, &port); err != nil {
		return nil, err
	}
	empty.Kill()
	return port, os.CopyFS(data, os.DirFS(source))
}

// databaseWork is what MariaDB has done since some moment.
type databaseWork struct {
	CPU                 time.Duration
	RowsRead, BytesSent int64
}

func databaseWorkOf(ctx context.Context, db *table.DB, pid string) (databaseWork, error) {
	const counter = "(SELECT CAST(VARIABLE_VALUE AS SIGNED) FROM information_schema.GLOBAL_STATUS WHERE VARIABLE_NAME = ?)"
	work := databaseWork{CPU: cpuTime(pid)}
	err := db.SQL().QueryRowContext(ctx, "SELECT "+counter+", "+counter, "ROWS_READ", "BYTES_SENT").Scan(&work.RowsRead, &work.BytesSent)
	return work, err
}

func (w databaseWork) since(before databaseWork) databaseWork {
	return databaseWork{w.CPU - before.CPU, w.RowsRead - before.RowsRead, w.BytesSent - before.BytesSent}
}

// describe returns the database's kind and version, and the id of its process
// if that is a server on this machine whose pid file can be read.
func describe(ctx context.Context, db *table.DB) (name, pid string, err error) {
	if db.MySQL() == nil {
		err = db.SQL().QueryRowContext(ctx, "SELECT 'SQLite ' || sqlite_version()").Scan(&name)
		return name, "", err
	}
	var host, pidFile string
	if err := db.SQL().QueryRowContext(ctx, "SELECT CONCAT(VERSION(), ', buffer pool ', @@innodb_buffer_pool_size DIV 1048576, ' MiB'), @@hostname, @@pid_file").
		Scan(&name, &host, &pidFile); err != nil {
		return "", "", err
	}
	if !strings.Contains(name, "MariaDB") {
		name = "MySQL " + name
	}
	if here, _ := os.Hostname(); here == host {
		text, _ := os.ReadFile(pidFile) // Without it, the server's CPU is reported as not measured.
		pid = strings.TrimSpace(string(text))
	}
	return name, pid, nil
}
