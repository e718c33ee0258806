package guess

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"bole/common/config"
	"bole/common/schema"
	"bole/common/table"
	"bole/common/testkit/sqltest"
	"bole/doc2db"
)

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// summary reads the config back, as "key name:type ...".
func summary(t *testing.T, d *Draft) (string, *schema.Collection) {
	t.Helper()
	parsed, err := config.Parse(d.Config())
	require.NoError(t, err)
	require.NotEmpty(t, parsed.Synonyms)
	coll := parsed.Collections[0]
	text := coll.Key.Name
	for _, f := range coll.Fields {
		text += fmt.Sprintf(" %s:%s%s", f.Name, f.Type, f.Separator)
		if f.Weight > 1 {
			text += "*"
		}
	}
	return text, coll
}

// imported guesses from the file, imports it twice without a rejected row, and returns the first closing line.
func imported(t *testing.T, path, want string) string {
	t.Helper()
	d, err := FromFile(t.Context(), path, "utf-8", "")
	require.NoError(t, err)
	got, _ := summary(t, d)
	require.Equal(t, want, got)
	args := []string{"-config", write(t, "bole.yaml", string(d.Config())), "-dsn", "sqlite:" + filepath.Join(t.TempDir(), "a.db"), path}
	var first, second, stderr strings.Builder
	require.Zero(t, doc2db.Run(t.Context(), args, nil, &first, &stderr), stderr.String())
	require.Zero(t, doc2db.Run(t.Context(), args, nil, &second, &stderr), stderr.String())
	require.Contains(t, second.String(), ": 0 added, 0 updated")
	require.Contains(t, stderr.String(), "its only collection")
	return first.String()
}

func TestTypesAreGuessedFromEveryRow(t *testing.T) {
	text := "产品清单\n导出,2026-03-01\n\nProduct ID,品名,story,特点,edu,price,stock,contact,area,上架,us,password_hash,x,blank\n"
	const rows = maxSampleValues + 100
	for i := range rows {
		stock := fmt.Sprint(i)
		if i == rows-1 {
			stock = "n/a"
		}
		text += fmt.Sprintf("%d,茶%d,\"第%d批，好。\n再来\",新%d、旧%d,%s,\"1,%03d\",%s,138%08d,0%d,2026/3/%d,3/%d/2026,s3cr3t,$2a$10$%d,\n",
			i, i, i, i%7, i%11, []string{"本科", "硕士"}[i%2], i%1000, stock, i, 10+i%5, 1+i%28, 1+i%28, i)
	}
	imported(t, write(t, "a.csv", text), "Product_ID 品名:text* story:text 特点:tags、 edu:enum price:number stock:number contact:text area:enum 上架:time us:time")
}

func TestAnyHeadingNamesAField(t *testing.T) {
	line := imported(t, write(t, "2026 a#b.csv", "ID,C++,C#,null,a b,a_b,\"x: \"\"y\"\"\n# z\",%,2025,twice,twice\n"+strings.Repeat("u-1,1,2,3,4,5,6,7,8,9,9\n", 2)),
		"bole_id ID:enum C:number C_2:number _null:number a_b_2:number a_b:number x_y_z:number field:number _2025:number twice:number twice_2:number")
	require.Contains(t, line, "1 added, 0 updated, 1 unchanged, 0 rejected; 1 rows are identical")
}

func TestOtherShapesOfFile(t *testing.T) {
	imported(t, write(t, "a.txt", "quote\nOne, two.\nThree\nFour, five, six.\nSeven\n"), "id quote:text*")
	imported(t, write(t, "a.jsonl", `{"id":9007199254740993,"title":"a","tags":["x|y","z"],"ok":true,"meta":{}}`+"\n"+`{"id":2,"ok":true,"tags":[]}`),
		"id title:text* ok:enum tags:tags;")

	book := excelize.NewFile()
	for name, rows := range map[string][][]any{
		"Sheet1": {{"请勿外传"}, {"谢谢"}}, "甲": {{"职位", "城市", "薪资"}, {"后端", "北京", 20}}, "乙": {{"城市", "备注", "职位", "薪资"}, {"北京市", nil, "后端", 20}, {"西安", "急", "测试"}},
	} {
		_, err := book.NewSheet(name)
		require.NoError(t, err)
		for i, row := range rows {
			require.NoError(t, book.SetSheetRow(name, fmt.Sprint("A", i+1), &row))
		}
	}
	require.NoError(t, book.MoveSheet("甲", "乙"))
	path := filepath.Join(t.TempDir(), "a.xlsx")
	require.NoError(t, book.SaveAs(path))
	require.Contains(t, imported(t, path, "id 职位:text* 城市:enum 薪资:number 备注:text"), "2 added")

	for text, cause := range map[string]string{"": "no rows", "a,b\n": "no rows", "token\nx\n": "secret"} {
		_, err := FromFile(t.Context(), write(t, "a.csv", text), "utf-8", "")
		require.ErrorContains(t, err, cause)
	}
	d, err := FromFile(t.Context(), write(t, "a.csv", "a,b\nx,1\ny,2,3\nz,4\nw,5\n"), "utf-8", "")
	require.NoError(t, err)
	require.Contains(t, strings.Join(d.Notes, ""), ":3: will be rejected")
}

func testTables(t *testing.T, dsn, types, values, want string) {
	db, err := table.Open(dsn, true)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	exec := func(statement string) {
		_, err := db.SQL().ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
	exec("CREATE TABLE job (uuid CHAR(36), `job title` VARCHAR(99), pay DECIMAL(6,2), posted DATETIME, skills JSON, photo BLOB, passwd TEXT, unused TEXT" + types)
	exec(`INSERT INTO job VALUES ('a-1', '后端', 35.5, '2026-03-01 09:30:00', '["Go","SQL"]', x'00ff', 's3cr3t', NULL` + values + ")")
	_, err = FromTable(t.Context(), db, "job", "")
	require.ErrorContains(t, err, "no unique column")
	// The advice is run as it is given.
	exec(err.Error()[strings.LastIndex(err.Error(), ": ")+2:])
	name := "job_search"
	if db.MySQL() != nil {
		name = "job"
	}
	d, err := FromTable(t.Context(), db, name, "jobs")
	require.NoError(t, err)
	got, coll := summary(t, d)
	require.Equal(t, "bole_id uuid:text job_title:text* pay:number posted:time skills:tags|"+want, got)
	require.NotContains(t, string(d.Config()), "s3cr3t")
	target, err := db.Table(t.Context(), coll)
	require.NoError(t, err)
	var read [][]string
	_, err = target.Scan(t.Context(), table.Slice{Of: 1}, func(r schema.Record) error {
		read = append(read, r.Values[:5])
		return nil
	})
	require.NoError(t, err)
	require.Equal(t, [][]string{{"a-1", "后端", "35.5", "2026-03-01T01:30:00.000000Z", "Go|SQL"}}, read)
}

func TestSQLiteTables(t *testing.T) {
	testTables(t, "sqlite:"+filepath.Join(t.TempDir(), "a.db"), ")", "", "")
}

func TestMariaDBTables(t *testing.T) {
	testTables(t, sqltest.MariaDB(t).DSN, ", kind ENUM('a','b'), perks SET('x','y'), remote BOOL, mobile BIGINT) CHARSET=utf8mb4", ", 'a', 'x,y', 1, 13800138000",
		" kind:enum perks:tags, remote:enum mobile:text")
}
