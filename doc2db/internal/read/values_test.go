package read

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

func TestCellsAreReadWithTheirColumn(t *testing.T) {
	for _, c := range []struct{ field, cells, want, said string }{
		{"tags", `['a', "b's"]¦[]¦['\xe9' 'c\'']¦["\ud83d\ude00", null]¦[x]`, "a|b's¦¦é|c'¦😀¦[x]", ""},
		{"text", `NULL¦\N¦Null¦n/a¦#REF!`, "¦¦Null¦n/a¦~", `f:2: v has 2 cells`},
		{"number", "15K¦1.2万¦面议¦8000元¦12,00,000", "15000¦12000¦¦8000¦1200000", "面议"},
		{"number", "15-25K¦5W¦1,20¦7", "7", "not a number"},
		{"number, header: 月薪(千)", "2万¦15千¦7", "15¦7", "names another unit"},
		{"number", "1.200¦35,5¦1.200,5", "1200¦35.5¦1200.5", ""},
		{"number", "1.200¦1,200", "1.2¦1200", "decimal mark"},
		{"number", "1.200¦1.200,5¦35.5", "1200.5¦35.5", "both decimal points"},
		{"number", "35,5¦8.000¦12000,5¦7", "35.5¦8000¦12000.5¦7", ""},
		{"number", "1,200¦35.5¦12000,5", "1200¦35.5¦12000.5", ""},
		{"number", "8,000¦12000,5", "12000.5", "may part thousands"},
		{"number", "7¦infinity¦-Inf¦∞", "7¦¦¦", "read as unknown"},
		{"time", "46023¦46085.75", "2026-01-01¦2026-03-04T18:00:00.000000Z", "day numbers"},
		{"number", "$5¦￥7¦6", "5¦6", "no currency"},
		{"time", "04/03/2026¦25/03/2026", "2026-03-04¦2026-03-25", ""},
		{"time", "04/03/2026¦3/25/2026", "2026-04-03¦2026-03-25", ""},
		{"time", "04/03/2026¦5/5/2026", "2026-05-05", "no date in its column"},
		{"time", "04/03/2026¦3/25/2026¦25/3/2026", "2026-03-25¦2026-03-25", "more than one order"},
		{"time", "1995.1¦1995.10¦Oct 1995¦1772323200000", "1995-01-01¦1995-10-01¦1995-10-01¦2026-03-01", ""},
		{"time", "1995.1¦1995.03¦2026030109", "1995-10-01¦1995-03-01", "bare number"},
	} {
		text := "id,v\n"
		for _, cell := range strings.Split(c.cells, "¦") {
			text += `1,"` + strings.ReplaceAll(cell, `"`, `""`) + "\"\n"
		}
		got := readFor(t, collection(t, "fields: {v: {type: "+c.field+"}}"), strings.NewReader(text), "utf-8")
		require.NoError(t, got.err)
		var values []string
		for _, record := range got.records {
			values = append(values, strings.TrimSuffix(record.Values[0], "T00:00:00.000000Z"))
		}
		require.Equal(t, c.want, strings.Join(values, "¦"))
		require.Contains(t, got.notes+got.rejected, c.said)
		require.Equal(t, c.said == "", got.notes+got.rejected == "", c.cells)
	}
}

func TestKeysWithAnExponent(t *testing.T) {
	got := readFrom(t, strings.NewReader("uid,city\n1.596996237E+09,北京\n1.59699623E+09,北京\n"), "utf-8")
	require.Len(t, got.records, 1)
	require.EqualValues(t, 1596996237, got.records[0].Key.Number)
	require.Contains(t, got.rejected, "scientific")
}

func setFormats(t *testing.T, book *excelize.File, formats map[string]string) {
	t.Helper()
	for at, format := range formats {
		id, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		require.NoError(t, err)
		require.NoError(t, book.SetCellStyle("Sheet1", at, at, id))
	}
}

// The keys are those that tables of format 1 hold for these rows.
func TestContentKeysDoNotDependOnWhatCellsMean(t *testing.T) {
	coll := collection(t, "key_from: content, fields: {a: {type: tags}, b: {type: text}, n: {type: number}}")
	book := excelize.NewFile()
	fillSheet(t, book, "Sheet1", map[string][]any{
		"A1": {"a", "b", "n"}, "A2": {"['SQL', 'Excel']", "#N/A", "1.200"}, "A3": {"[]", 123, 1.234}, "A4": {"NULL", 1995.1, 5}, "A5": {"x", "y", "1.200,5"},
	})
	setFormats(t, book, map[string]string{"B3": "000000", "B4": "0.00"})
	got := readFor(t, coll, saved(t, book), "utf-8")
	require.NoError(t, got.err)
	require.Contains(t, got.rows, fmt.Sprintf("%d,SQL|Excel,,1200\n%d,,000123,1.234\n%d,,1995.10,5\n",
		uint64(4948995188789177557), uint64(2149405377465489075), uint64(6055154290273776611)))
}

func TestCurrenciesOfFormats(t *testing.T) {
	book := excelize.NewFile()
	fillSheet(t, book, "Sheet1", map[string][]any{"A1": {"id", "pay"}, "A2": {1, 5}, "A3": {2, 7}})
	setFormats(t, book, map[string]string{"B2": `[$$-409]#,##0`, "B3": `[$¥-804]#,##0`})
	got := readFor(t, collection(t, "fields: {pay: {type: text}}"), saved(t, book), "utf-8")
	require.Equal(t, "1,$5\n2,¥7\n", got.rows)
}

func TestAChartSheetBesideAMergedCell(t *testing.T) {
	book := excelize.NewFile()
	fillSheet(t, book, "Sheet1", map[string][]any{"A1": {"uid", "city"}, "A2": {1, "北京"}, "A3": {2}})
	require.NoError(t, book.MergeCell("Sheet1", "B2", "B3"))
	require.NoError(t, book.AddChartSheet("图", &excelize.Chart{Type: excelize.Col, Series: []excelize.ChartSeries{{Values: "Sheet1!$A$2:$A$3"}}}))
	got := readFrom(t, saved(t, book), "utf-8")
	require.NoError(t, got.err)
	require.Equal(t, "1,~,~,~,北京\n2,~,~,~,北京\n", got.rows)
}
