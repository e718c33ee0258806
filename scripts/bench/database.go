package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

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
	// As on a production server, the table fits in memory.
	dsn, stop, err := sqltest.Standalone("--innodb-buffer-pool-size=1G", "--innodb-log-file-size=256M")
	if errors.Is(err, sqltest.ErrNotInstalled) {
		progress(err.Error() + "; using SQLite instead")
		return "sqlite:" + filepath.Join(folder, "bole.db"), func() {}, nil
	}
	return dsn, stop, err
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
