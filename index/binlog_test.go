package index_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bole/common/status"
	"bole/common/testkit/sqltest"
)

// run gives each case a database of its own on one server.
func run(t *testing.T, cases map[string]func(*fixture)) {
	t.Parallel()
	server := sqltest.Start(t)
	for name, test := range cases {
		t.Run(name, func(t *testing.T) { test(onServer(t, server)) })
	}
}

// write keeps several clients changing the same few rows until stop is called.
func (f *fixture) write(settings string) (stop func()) {
	const writers, least = 4, 400
	db := sqltest.Connect(f.t, f.dsn+settings)
	var running sync.WaitGroup
	var stopped atomic.Bool
	var written atomic.Int64
	for seed := range uint64(writers) {
		running.Go(func() {
			for random := rand.New(rand.NewPCG(seed, 0)); !stopped.Load() || written.Add(1) < least; time.Sleep(2 * time.Millisecond) {
				uid, other := random.IntN(60), random.IntN(60)
				_, err := db.Exec([]string{
					fmt.Sprintf("REPLACE INTO user (uid, keywords) VALUES (%d, 'r%d')", uid, random.Int()),
					fmt.Sprintf("UPDATE user SET keywords = 'u%d' WHERE uid IN (%d, %d)", random.Int(), uid, other),
					fmt.Sprintf("UPDATE IGNORE user SET uid = %d WHERE uid = %d", other, uid),
					fmt.Sprintf("DELETE FROM user WHERE uid = %d", uid),
				}[random.IntN(4)])
				if deadlock := (&mysql.MySQLError{Number: 1213}); !deadlock.Is(err) && !assert.NoError(f.t, err) {
					return
				}
			}
		})
	}
	stop = func() {
		stopped.Store(true)
		running.Wait()
	}
	f.t.Cleanup(stop)
	return stop
}

func TestFollowWrites(t *testing.T) {
	run(t, map[string]func(*fixture){
		"full row images":    func(f *fixture) { f.start().byLogAlone().changeEveryWay() },
		"minimal row images": func(f *fixture) { f.start().byLogAlone().changeEveryWay("SET binlog_row_image = MINIMAL") },
		"statements":         func(f *fixture) { f.start().changeEveryWay("SET binlog_format = STATEMENT") },
		"compressed log": func(f *fixture) {
			setting := "SET binlog_transaction_compression = ON"
			if !f.server.MySQL {
				setting = "SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10"
				defer f.exec("SET GLOBAL log_bin_compress = OFF")
			}
			f.start().byLogAlone().changeEveryWay(setting)
			f.exec(setting, "SET binlog_format = STATEMENT", "UPDATE user SET keywords = 'stated'")
			f.equal()
		},
		"no transactions": func(f *fixture) {
			f.exec("ALTER TABLE user ENGINE = MyISAM")
			f.start().byLogAlone().changeEveryWay()
		},
		"concurrent writers": func(f *fixture) {
			f.start().byLogAlone()
			for _, image := range []string{"FULL", "MINIMAL"} {
				f.write("?binlog_row_image=" + image)()
				f.equal()
			}
		},
		"writes during the first load": func(f *fixture) {
			f.exec(insert("user", 1000, 20_000, "more"))
			stop := f.write("")
			f.start()
			stop()
			f.equal()
		},
		"a start under endless statements": func(f *fixture) {
			stop := f.write("?binlog_format=STATEMENT")
			f.start().restart()
			stop()
			f.equal()
		},
		"a late commit and a rollback": func(f *fixture) {
			f.start().byLogAlone()
			late, undone := f.session(), f.session()
			late("BEGIN", insert("user", 1001, 1003, "late"))
			undone("BEGIN", insert("user", 2001, 2003, "undone"), "DELETE FROM user WHERE uid = 9")
			f.exec(insert("user", 3001, 3003, "early"))
			f.equal()
			undone("ROLLBACK")
			late("SAVEPOINT here", "DELETE FROM user WHERE uid = 8", "ROLLBACK TO here", "COMMIT")
			f.equal()
		},
		"events long before their commit is visible": func(f *fixture) {
			f.start().byLogAlone()
			slow, usual := "SET GLOBAL sync_binlog = 0, GLOBAL binlog_group_commit_sync_delay = 500000", "SET GLOBAL binlog_group_commit_sync_delay = 0"
			if !f.server.MySQL {
				// The commit waits for a replica that is not there.
				slow = "SET GLOBAL rpl_semi_sync_master_wait_point = AFTER_SYNC, GLOBAL rpl_semi_sync_master_timeout = 500, GLOBAL rpl_semi_sync_master_enabled = ON"
				usual = "SET GLOBAL rpl_semi_sync_master_enabled = OFF"
			}
			f.exec(slow, "BEGIN", insert("user", 1001, 1003, "slow"), "DELETE FROM user WHERE uid < 4", "UPDATE user SET city = '上海' WHERE uid < 9", "COMMIT", usual)
			f.equal()
		},
		"a locked row": func(f *fixture) {
			f.start().byLogAlone().stop()
			holder := f.session()
			holder("UPDATE user SET city = '上海' WHERE uid = 3", "BEGIN", "UPDATE user SET city = '深圳' WHERE uid = 3")
			f.restart()
			f.exec("UPDATE user SET city = '杭州' WHERE uid = 6", "DELETE FROM user WHERE uid = 9")
			f.equal()
			holder("COMMIT")
			f.equal()
		},
		"XA": func(f *fixture) {
			f.start().byLogAlone()
			for i, end := range []string{"XA COMMIT 'x'", "XA ROLLBACK 'x'"} {
				xa := f.session()
				xa("XA START 'x'", insert("user", 1001+10*i, 1003+10*i, "xa"), fmt.Sprint("DELETE FROM user WHERE uid = ", 1+i), "XA END 'x'", "XA PREPARE 'x'")
				f.exec(insert("user", 2001+10*i, 2003+10*i, "after"))
				f.equal()
				xa(end)
				f.equal()
			}
			f.exec("XA START 'y'", "DELETE FROM user WHERE uid = 7", "XA END 'y'", "XA COMMIT 'y' ONE PHASE")
			f.equal()
		},
		"XA prepared before the first load": func(f *fixture) {
			xa := f.session()
			xa("XA START 'z'", insert("user", 1001, 1003, "xa"), "XA END 'z'", "XA PREPARE 'z'")
			f.start().equal()
			xa("XA COMMIT 'z'")
			f.equal()
		},
		"what the log never carries": func(f *fixture) {
			f.start().compareOften()
			f.exec("SET sql_log_bin = 0", "UPDATE user SET city = '上海' WHERE uid < 20")
			f.equal()
		},
	})
}

func TestFollowLargeTransaction(t *testing.T) {
	run(t, map[string]func(*fixture){"100,000 rows": func(f *fixture) {
		f.start().byLogAlone().exec(insert("user", 1001, 101_000, "bulk"))
		f.eventually(func() error {
			// Each shard takes a transaction whole.
			for _, s := range f.shards() {
				if s.Records == firstRows/shards {
					return fmt.Errorf("shard %d lacks the rows", s.Shard)
				}
				require.InDelta(f.t, (firstRows+100_000)/shards, s.Records, 1)
			}
			return nil
		})
		f.equal()
	}})
}

func TestFollowDDL(t *testing.T) {
	run(t, map[string]func(*fixture){
		"a column added in front": func(f *fixture) {
			f.start().exec("ALTER TABLE user ADD extra INT DEFAULT 7 FIRST", "DELETE FROM user WHERE uid BETWEEN 100 AND 102")
			f.equal()
			f.byLogAlone().changeEveryWay()
		},
		"columns moved while the nodes were down": func(f *fixture) {
			f.start().stop()
			f.exec("DELETE FROM user WHERE uid < 9", "ALTER TABLE user ADD extra INT DEFAULT 7 FIRST", "DELETE FROM user WHERE uid < 19",
				"ALTER TABLE user DROP extra, MODIFY uid BIGINT NOT NULL AFTER city", "DELETE FROM user WHERE uid < 29")
			f.restart()
			f.serves(f.stored())
		},
		"TRUNCATE": func(f *fixture) {
			f.start().exec("TRUNCATE user")
			f.equal()
			f.exec(insert("user", 5, 9, "again"))
			f.equal()
		},
		"RENAME": func(f *fixture) {
			f.start().exec("CREATE TABLE next LIKE user", insert("next", 200, 400, "next"))
			f.server.Exec(f.t, strings.ReplaceAll("RENAME TABLE @.user TO @.old, @.next TO @.user", "@", f.name))
			f.equal()
			f.byLogAlone().exec("DELETE FROM old", "DELETE FROM user WHERE uid < 210")
			f.equal()
		},
		"the table is gone for a while": func(f *fixture) {
			before := f.start().stored()
			f.exec("DROP TABLE user")
			f.await(status.Behind, "no table")
			f.serves(before)
			f.create("second")
			f.equal()
		},
		"the old snapshot during a reload": func(f *fixture) {
			before, holder := f.start().stored(), f.session()
			holder("LOCK TABLES user WRITE", "TRUNCATE user", insert("user", 7, 20, "reloaded"))
			f.await(status.Behind, "")
			f.serves(before)
			holder("UNLOCK TABLES")
			f.equal()
		},
		"an older dump": func(f *fixture) {
			dump := f.server.Dump(f.t, f.name)
			f.start().exec("DELETE FROM user WHERE uid < 50", insert("user", 1001, 1050, "lost"))
			f.equal()
			f.exec(dump)
			f.equal()
			require.Len(f.t, f.stored(), firstRows)
		},
	})
}
