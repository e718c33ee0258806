package read

import (
	"archive/zip"
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

func fillSheet(t *testing.T, book *excelize.File, name string, rows map[string][]any) {
	t.Helper()
	_, err := book.NewSheet(name)
	require.NoError(t, err)
	for corner, cells := range rows {
		require.NoError(t, book.SetSheetRow(name, corner, &cells))
	}
}

func saved(t *testing.T, book *excelize.File) *bytes.Buffer {
	t.Helper()
	content, err := book.WriteToBuffer()
	require.NoError(t, err)
	return content
}

func TestEverySheetIsRead(t *testing.T) {
	book := excelize.NewFile()
	fillSheet(t, book, "说明", map[string][]any{"A1": {"请勿外传"}, "A2": {"人数", 5}})
	fillSheet(t, book, "一", map[string][]any{
		"B2": {"人才库"}, "B4": {"城市", "用户ID", "关键词", "性别", "学历"},
		"B5": {"北京市", 4294967295, "Go"}, "C6": {2, "C", "F"}, "B9": {"西安", "9.00123E+17"}, "C10": {3},
	})
	require.NoError(t, book.MergeCell("一", "B2", "F2"))
	require.NoError(t, book.MergeCell("一", "B5", "B7"))
	scientific, err := book.NewStyle(&excelize.Style{NumFmt: 11})
	require.NoError(t, err)
	require.NoError(t, book.SetCellStyle("一", "C5", "C5", scientific))
	fillSheet(t, book, "二", map[string][]any{"A1": {7, "Java|后端", "女", "本科", "北京"}, "B2": {"'=1"}})
	require.NoError(t, book.SetCellDefault("二", "A2", "1.23456789E9"))

	got := readFrom(t, saved(t, book), "utf-8")
	require.NoError(t, got.err)
	require.Equal(t, "4294967295,Go,,,北京\n2,C,女,,北京\n3,,,,\n"+seven+"1234567890,'=1,,,\n", got.rows)
	require.Regexp(t, `^f\[一\]:9: .*scientific.*\n$`, got.rejected)
	require.Contains(t, got.notes, "f[说明]: skipped")
}

func TestWorkbookFaultsAreNamed(t *testing.T) {
	book := excelize.NewFile()
	require.ErrorContains(t, readFrom(t, saved(t, book), "utf-8").err, "no sheet has")

	fillSheet(t, book, "Sheet1", map[string][]any{"A1": {"uid", "city"}, "A2": {7}})
	require.NoError(t, book.SetCellDefault("Sheet1", "B2", ""))
	require.NoError(t, book.SetCellFormula("Sheet1", "B2", "A1"))
	untyped := rewriteSheet(t, saved(t, book), func(xml []byte) []byte { return bytes.ReplaceAll(xml, []byte(` t="str"`), nil) })
	require.Contains(t, readFrom(t, untyped, "utf-8").notes, "1 formulas have no saved result")

	cut := rewriteSheet(t, saved(t, book), func(xml []byte) []byte { return xml[:bytes.LastIndex(xml, []byte("<row"))] })
	require.ErrorContains(t, readFrom(t, cut, "utf-8").err, "not a readable XLSX")

	fillSheet(t, book, "短", map[string][]any{"A1": {7, "Go", "男"}})
	require.ErrorContains(t, readFrom(t, saved(t, book), "utf-8").err, "f[短]:1: found neither a header")
}

func rewriteSheet(t *testing.T, book *bytes.Buffer, change func([]byte) []byte) *bytes.Buffer {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(book.Bytes()), int64(book.Len()))
	require.NoError(t, err)
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, part := range archive.File {
		from, err := part.Open()
		require.NoError(t, err)
		content, err := io.ReadAll(from)
		require.NoError(t, err)
		if part.Name == "xl/worksheets/sheet1.xml" {
			content = change(content)
		}
		to, err := writer.Create(part.Name)
		require.NoError(t, err)
		_, err = to.Write(content)
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return &out
}
