package table

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
	"bole/common/testkit/sqltest"
)

func TestWrappedTextIsToldFromLatin1(t *testing.T) {
	for _, text := range []string{"北京", "Java开发", "🚀", "é", "CAFÉ", "Łódź", "Bucureşti", "Иван", "pǐn", "丁不东丐丝", "\ufffd"} {
		require.Equal(t, text, undoDoubleEncoding(doubleEncode(text)))
	}
	for _, text := range []string{"café", "São Paulo", "NESTLÉ®", "JOSÉ’S", "Fuß”", "5 €", "ÅÄÖ", "Ã", "北京"} {
		require.Equal(t, text, undoDoubleEncoding(text))
	}
	require.Equal(t, "北", undoDoubleEncoding(doubleEncode("北京"[:5])))
}

func TestLatin1OnServer(t *testing.T) {
	server := sqltest.Start(t)
	db, asked := open(t, server.DSN), open(t, server.DSN+"?charset=latin1")
	legacy := sqltest.Connect(t, server.DSN+"?charset=latin1")
	const encodeText, plain = "x'E58C97E4BAAC'", "'café'"
	// The UTF-8 of these has all five bytes that Windows-1252 leaves out.
	const chinese = "丁不东丐丝一乏"
	for name, c := range map[string]struct {
		db *DB
		// rows follow many that are ASCII.
		rows string
		// stores has the bytes of each value written, or nothing if it is refused.
		reads, stores map[string]string
	}{
		"UTF-8":                   {db, "(1, " + encodeText + ", '')", map[string]string{"1": "北京"}, map[string]string{chinese: chinese, "é": "é", "八个汉字装不下了": ""}},
		"latin1":                  {db, "(1, " + plain + ", " + encodeText + ")", map[string]string{"1": "café"}, map[string]string{"é€": "\xe9\x80", "北京": ""}},
		"both":                    {db, "(1, " + plain + ", ''), (2, " + encodeText + ", '')", map[string]string{"1": "café", "2": "北京"}, map[string]string{"é": "\xe9", "上海": "上海"}},
		"UTF-8 in another column": {db, "(1, '', " + encodeText + ")", nil, map[string]string{"上海": "上海"}},
		"only ASCII":              {db, "(1, '', '')", nil, map[string]string{"é": "\xe9", "上海": ""}},
		"only ASCII, by the DSN":  {asked, "(1, '', '')", nil, map[string]string{"é": "é", "上海": "上海"}},
		"latin1, despite the DSN": {asked, "(1, " + plain + ", '')", map[string]string{"1": "café"}, map[string]string{"é": "\xe9"}},
	} {
		t.Run(name, func(t *testing.T) {
			rows := c.rows
			for i := range 2 * conventionSample {
				rows += fmt.Sprintf(", (%d, 'a', 'a')", -1-i)
			}
			table := remade(t, c.db, "v: {type: text}, w: {type: text}", "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(21), w TEXT) CHARSET latin1", "INSERT INTO t VALUES "+rows)
			for key, value := range valuesOf(t, table) {
				require.Equal(t, c.reads[fmt.Sprint(key)], value)
			}
			for value, want := range c.stores {
				_, err := table.Put(t.Context(), []schema.Record{record(9, value, "")})
				if want == "" {
					require.ErrorContains(t, err, "does not fit the column v")
					continue
				}
				require.NoError(t, err)
				var stored string
				require.NoError(t, legacy.QueryRow("SELECT v FROM t WHERE id = 9").Scan(&stored))
				require.Equal(t, want, stored)
				require.Equal(t, value, valuesOf(t, table)[9])
			}
		})
	}

	t.Run("members, and UTF-8 columns behind a latin1 connection", func(t *testing.T) {
		for _, statement := range []string{
			"DROP TABLE t", "CREATE TABLE t (id INT PRIMARY KEY, e ENUM('男', '女'), s SET('算法', '后端'), u TEXT CHARSET utf8mb4) CHARSET latin1",
			"INSERT INTO t VALUES (1, '男', '算法,后端', '北京')",
		} {
			_, err := legacy.Exec(statement)
			require.NoError(t, err)
		}
		table, err := asked.Table(t.Context(), collectionOf(t, "e: {type: enum}, s: {type: tags}, u: {type: text}"))
		require.NoError(t, err)
		want := []schema.Record{{Key: schema.Key{Number: 1}, Row: 1, Values: []string{"男", "算法|后端", "北京"}}, {Key: schema.Key{Number: 2}, Row: 2, Values: []string{"女", "后端", "上海"}}}
		require.NoError(t, table.Upsert(t.Context(), want[1:]))
		got, _ := scanAll(t, table)
		require.Equal(t, want, got)
		var stored string
		require.NoError(t, legacy.QueryRow("SELECT CONCAT(e, s, u) FROM t WHERE id = 2").Scan(&stored))
		require.Equal(t, "女后端上海", stored)
	})
}
