package guess

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/table"
	"bole/common/testkit/sqltest"
)

func TestKeysOfPartitionedAndVersionedTables(t *testing.T) {
	server := sqltest.MariaDB(t)
	db, err := table.Open(server.DSN, false)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	const parted = " PARTITION BY HASH (y) PARTITIONS 2"
	for name, c := range map[string]struct{ shape, want string }{
		"parted":    {"id INT DEFAULT 1, PRIMARY KEY (id, y))" + parted, "id title:text* y:number"},
		"keyless":   {"KEY (title))" + parted, "bole_id title:text* y:number"},
		"paired":    {"PRIMARY KEY (title, y))" + parted, "id title:text* y:number"},
		"textual":   {"id CHAR(36) DEFAULT 'u' PRIMARY KEY)", "id title:text* y:number"},
		"versioned": {"id INT DEFAULT 1 PRIMARY KEY, s TIMESTAMP(6) AS ROW START, e TIMESTAMP(6) AS ROW END, PERIOD FOR SYSTEM_TIME (s, e)) WITH SYSTEM VERSIONING", "id title:text* y:number"},
	} {
		server.Exec(t, "CREATE TABLE "+name+" (title VARCHAR(9), y INT, "+c.shape)
		server.Exec(t, "INSERT INTO "+name+" (title, y) VALUES ('a', 1)")
		d, err := FromTable(t.Context(), db, name, "")
		if name == "keyless" {
			require.Error(t, err)
			server.Exec(t, err.Error()[strings.LastIndex(err.Error(), ": ")+2:])
			d, err = FromTable(t.Context(), db, name, "")
		}
		require.NoError(t, err)
		got, coll := summary(t, d)
		require.Equal(t, c.want, got)
		_, err = db.Table(t.Context(), coll)
		require.NoError(t, err)
	}
}
