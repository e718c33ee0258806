package table

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
)

// anothersFile is an SQLite file with the table t, which another program has made and closed.
func anothersFile(t *testing.T, dir, journal string) string {
	path := filepath.Join(dir, journal+".db")
	other, err := sql.Open("sqlite3", path+"?_journal_mode="+journal)
	require.NoError(t, err)
	_, err = other.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'a')")
	require.NoError(t, err)
	require.NoError(t, other.Close())
	return path
}

func TestOnlyANewFileGetsAJournalMode(t *testing.T) {
	require.Equal(t, "wal", selected(t, open(t, "sqlite:"+filepath.Join(t.TempDir(), "bole.db")), "PRAGMA journal_mode"))
	for _, journal := range []string{"delete", "wal"} {
		db := open(t, "sqlite:"+anothersFile(t, t.TempDir(), journal))
		table, err := db.Table(t.Context(), collectionOf(t, "v: {type: text}"))
		require.NoError(t, err)
		require.NoError(t, table.Upsert(t.Context(), []schema.Record{record(2, "b")}))
		require.Equal(t, map[uint64]string{1: "a", 2: "b"}, valuesOf(t, table))
		require.Equal(t, journal, selected(t, db, "PRAGMA journal_mode"))
	}
}

func TestSQLitesForeignKeysHold(t *testing.T) {
	ctx, db := t.Context(), open(t, "sqlite:"+filepath.Join(t.TempDir(), "bole.db"))
	table := remade(t, db, "v: {type: number}", "CREATE TABLE t (id INTEGER PRIMARY KEY, v INT REFERENCES t)", "INSERT INTO t (id) VALUES (1), (2), (3)",
		"CREATE TABLE child (kept REFERENCES t, deferred REFERENCES t DEFERRABLE INITIALLY DEFERRED, cascaded REFERENCES t ON DELETE CASCADE)",
		"INSERT INTO child VALUES (1, 2, NULL), (NULL, NULL, 3)")
	for _, key := range []uint64{1, 2} {
		_, err := table.Delete(ctx, schema.Key{Number: key})
		require.ErrorContains(t, err, "refuses to delete the row: FOREIGN KEY")
	}
	_, err := table.Put(ctx, []schema.Record{record(4, "99")})
	require.ErrorContains(t, err, "refuses the row: FOREIGN KEY")
	_, err = table.Delete(ctx, schema.Key{Number: 3})
	require.NoError(t, err)
	require.Equal(t, map[uint64]string{1: "", 2: ""}, valuesOf(t, table))
	require.Equal(t, "1", selected(t, db, "SELECT count(*) FROM child"))
}

func TestAKeyKeptAsTextIsWrittenInPlace(t *testing.T) {
	db := open(t, "sqlite:"+filepath.Join(t.TempDir(), "bole.db"))
	table := remade(t, db, "v: {type: text}", "CREATE TABLE t (id PRIMARY KEY, v)", "INSERT INTO t VALUES ('1', 'a'), ('2', 'a'), (3, 'a')")
	require.NoError(t, table.Upsert(t.Context(), []schema.Record{record(1, "b"), record(3, "b")}))
	_, err := table.Delete(t.Context(), schema.Key{Number: 2})
	require.NoError(t, err)
	require.Equal(t, "3b '1'b", selected(t, db, "SELECT group_concat(quote(id) || v, ' ' ORDER BY id) FROM t"))
}
