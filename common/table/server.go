package table

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
)

// Server names the database by the server that has it now, whatever address that is reached by.
func (db *DB) Server(ctx context.Context) (string, error) {
	if db.mysql == nil {
		host, err := os.Hostname()
		return serverName(host, db.identity), err
	}
	rows, err := db.pool.QueryContext(ctx, "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('server_uuid', 'server_uid', 'hostname', 'port', 'datadir')")
	if err != nil {
		return "", db.wrap(err)
	}
	defer rows.Close()
	facts := map[string]string{}
	for rows.Next() {
		var name, value string
		if err := rows.Scan(&name, &value); err != nil {
			return "", db.wrap(err)
		}
		facts[name] = value
	}
	// MariaDB keeps no id with its data, so it goes by where it runs.
	if uuid := facts["server_uuid"]; uuid != "" {
		return serverName(uuid, db.mysql.DBName), db.wrap(rows.Err())
	}
	return serverName(facts, db.mysql.DBName), db.wrap(rows.Err())
}

func serverName(server any, database string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, server, database)))
}
