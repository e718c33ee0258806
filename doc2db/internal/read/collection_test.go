package read

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"bole/common/config"
	"bole/common/schema"
	"bole/common/sheet"
)

func collection(t *testing.T, settings string) *schema.Collection {
	t.Helper()
	parsed, err := config.Parse([]byte("time_zone: UTC\ncollections: {c: {" + settings + "}}"))
	require.NoError(t, err)
	return parsed.Collections[0]
}

func readWhole(t *testing.T, coll *schema.Collection, text string) []schema.Record {
	t.Helper()
	got := readFor(t, coll, strings.NewReader(text), "utf-8")
	require.NoError(t, got.err, "%.100s", text)
	require.Empty(t, got.rejected, "%.100s", text)
	for _, record := range got.records {
		for i, value := range record.Values {
			record.Values[i] = strings.TrimSuffix(value, "~")
		}
	}
	return got.records
}

func TestKeysFromContent(t *testing.T) {
	coll := collection(t, "key_from: content, fields: {title: {type: text, header: 职位}, pay: {type: number}, more: {type: enum}}")
	// The key is half of the first 16 digits of: printf 'pay\0%s\0title\0%s\0' 1200 后端 | sha256sum
	want := []schema.Record{{Key: schema.Key{Number: 0x01529cfb3cbfdc41 >> 1}, Values: []string{"后端", "1200", ""}}}
	for _, text := range []string{
		"title,pay\n后端,1200\n", "职位\n\npay;more;职位;other\n1,200.0;; 后端;x\n", "id,title,pay\n,后端,1200\n", `{"pay":1.2e3,"职位":"后端"}`,
		"title,pay\npay,title\n1200,后端\n", "title,more,pay\n后端,,1200\n合计,,1200\n", fmt.Sprintf("id,title,pay\n%d,后端,1200\n", want[0].Key.Number),
	} {
		require.Equal(t, want, readWhole(t, coll, text), text)
	}
	require.EqualValues(t, 7, readWhole(t, coll, "id,title\n7,后端\n")[0].Key.Number)
	require.ErrorContains(t, readFor(t, coll, strings.NewReader("后端,1200,x\n"), "utf-8").err, "found no header")
	require.Contains(t, readFor(t, coll, strings.NewReader(`{"x":1}`), "utf-8").rejected, "has none of")

	got := readFor(t, coll, strings.NewReader("title,pay,more\n\"a,1,x\nb,2,y\nc\",3,z\n"), "utf-8")
	require.Contains(t, got.rejected, "stray quote")
}

func TestASingleColumnKeepsItsCommas(t *testing.T) {
	coll := collection(t, "key_from: content, fields: {body: {type: text}}")
	var bodies []string
	for _, record := range readWhole(t, coll, "body\na, b; c\n\nbody\n\"two\nlines\"\n7\n") {
		bodies = append(bodies, record.Values[0])
	}
	require.Equal(t, []string{"a, b; c", "body", "two\nlines", "7"}, bodies)
	require.Equal(t, []string{"a"}, readWhole(t, coll, ",body\n0,a\n")[0].Values)
}

func TestTheLongestProseReadsBack(t *testing.T) {
	coll := collection(t, "fields: {a: {type: text}, b: {type: text}, c: {type: text}}")
	var file bytes.Buffer
	writer := csv.NewWriter(&file)
	require.NoError(t, writer.Write(coll.Names()))
	var want []schema.Record
	for key, piece := range []string{"id;a\n", "x\n", `"`, "1,a,b,c\r\n", "=说\"是\"，\r", "{\"id\":1}\n"} {
		text := strings.Repeat(piece, (schema.MaxTextBytes-1)/len(piece)) + "."
		want = append(want, schema.Record{Key: schema.Key{Number: uint64(key)}, Values: []string{text, text, text}})
		require.NoError(t, writer.Write([]string{fmt.Sprint(key), sheet.Guard(text), sheet.Guard(text), sheet.Guard(text)}))
	}
	writer.Flush()
	got := readWhole(t, coll, file.String())
	require.Len(t, got, len(want))
	for i := range want {
		require.True(t, fmt.Sprint(want[i]) == fmt.Sprint(got[i]), "record %d", i)
	}
}

func TestNumberAndDateCells(t *testing.T) {
	coll := collection(t, "fields: {at: {type: time}, n: {type: number}, note: {type: text}}")
	for system, shift := range map[bool]float64{false: 0, true: 1462} {
		book := excelize.NewFile()
		require.NoError(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &system}))
		day := 46082 - shift
		fillSheet(t, book, "表", map[string][]any{
			"A1": {"id", "at", "n", "note"}, "A2": {1, day + 9.5/24, 0.30000000000000004, day}, "A4": {2, day, 1234.567, "1.10"},
			"A5": {3, day, "1,200", 0.75}, "A6": {4, day, 0.07, 1.5}, "A7": {5, 2026},
		})
		for cell, format := range map[string]any{
			"B2": "m/d", "D2": 31, "B4": 14, "C4": 3, "D4": 14, "D5": 20, "B6": `[$-804]aaaa`, "C6": `0.0" days"`, "D6": "[h]:mm", "C2": "G/通用格式",
		} {
			style := &excelize.Style{}
			if custom, ok := format.(string); ok {
				style.CustomNumFmt = &custom
			} else {
				style.NumFmt = format.(int)
			}
			id, err := book.NewStyle(style)
			require.NoError(t, err)
			require.NoError(t, book.SetCellStyle("表", cell, cell, id))
		}
		got := readFor(t, coll, saved(t, book), "utf-8")
		require.NoError(t, got.err)
		const midnight = "2026-03-01T00:00:00.000000Z"
		require.Equal(t, "1,2026-03-01T09:30:00.000000Z,0.3,2026-03-01\n2,"+midnight+",1234.567,1.10\n3,"+midnight+",1200,18:00:00\n4,"+midnight+",0.07,36:00:00\n", got.rows)
		require.Contains(t, got.rejected, `:7: at "2026" is ambiguous`)
	}
}
