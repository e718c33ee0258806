package changelog

import (
	"context"
	"database/sql"
	"time"

	gomysql "github.com/go-mysql-org/go-mysql/mysql"
)

// replicaWatch looks out for replication on a server that would leave it out of its binlog.
// The zero value, for a server that logs what it applies, does nothing.
type replicaWatch struct {
	flavor string
	// applied is how far MariaDB had replicated. A change in it reveals replication that
	// started and stopped between two checks.
	applied string
	looked  time.Time
}

// watchReplica returns an UnavailableError if the server is such a replica already.
func watchReplica(ctx context.Context, db *sql.DB, flavor string) (replicaWatch, error) {
	// MySQL has had the second name since 8.0.26, and may drop the first.
	setting, err := firstRow(ctx, db, "SHOW GLOBAL VARIABLES WHERE variable_name IN ('log_slave_updates', 'log_replica_updates')")
	if err != nil || setting[1] == "ON" {
		return replicaWatch{}, err
	}
	running, applied, err := replicates(ctx, db, flavor)
	if err == nil && running {
		err = &UnavailableError{"the server is a replica, and its binlog lacks what it replicates; start it with " + setting[0] + "=ON"}
	}
	return replicaWatch{flavor, applied, time.Now()}, err
}

// startedReplicating asks the server at most twice a Heartbeat. It ignores errors,
// since the binlog stream fails too if the server is gone.
func (w *replicaWatch) startedReplicating(ctx context.Context, db *sql.DB) bool {
	if w.flavor == "" || time.Since(w.looked) < Heartbeat/2 {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	running, applied, err := replicates(ctx, db, w.flavor)
	w.looked = time.Now()
	return err == nil && (running || applied != w.applied)
}

// replicates needs no more rights than reading the binlog does.
func replicates(ctx context.Context, db *sql.DB, flavor string) (running bool, applied string, err error) {
	if flavor == gomysql.MariaDBFlavor {
		// A node of a Galera cluster is a replica of the others.
		err = db.QueryRowContext(ctx, `SELECT COUNT(*) > 0, @@global.gtid_slave_pos FROM information_schema.global_status
			WHERE variable_name IN ('SLAVES_RUNNING', 'WSREP_CLUSTER_SIZE') AND variable_value <> '0'`).Scan(&running, &applied)
		return running, applied, err
	}
	rows, err := db.QueryContext(ctx, "SHOW REPLICA STATUS")
	if errorNumber(err) == gomysql.ER_PARSE_ERROR {
		rows, err = db.QueryContext(ctx, "SHOW SLAVE STATUS")
	}
	if err != nil {
		return false, "", err
	}
	defer rows.Close()
	running = rows.Next()
	return running, "", rows.Err()
}
