package read

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

const (
	sevenJSON = `{"uid":7,"keywords":["Java","后端"],"gender":"女","degree":"本科","city":"北京"}`
	eightJSON = `{"uid":8,"keywords":"Go","gender":"男","degree":"硕士","city":"乌鲁木齐","x":"]}\"\\"}`
)

func TestShapesOfJSON(t *testing.T) {
	pretty := strings.NewReplacer("{", "{\r\n  ", `,"`, ",\r\n  \"").Replace
	array := "[" + sevenJSON + "," + eightJSON + "]"
	for _, text := range []string{
		array, "\ufeff\n" + pretty(array), "[\n" + sevenJSON + ",\n" + eightJSON + "\n]\n",
		pretty(sevenJSON + "\n" + eightJSON), sevenJSON + eightJSON,
		`{"code":0,"data":{"total":2,"list":` + array + `},"msg":"ok"}`, pretty(`{"people":` + array + `}`),
		"{\"data\":[\n" + sevenJSON + ",\n" + eightJSON + "\n]}",
	} {
		got := readFrom(t, iotest.OneByteReader(strings.NewReader(text)), "utf-8")
		require.NoError(t, got.err, text)
		require.Equal(t, clean, got.rows+got.rejected, text)
	}
}

func TestJSONOnOneLongLine(t *testing.T) {
	record := `{"uid":7,"x":"` + strings.Repeat("x", 1<<20) + `"}`
	got := readFrom(t, strings.NewReader(`{"a":[`+strings.Repeat(record+",", 17)+`{"uid":-1}],"b":1}`), "utf-8")
	require.NoError(t, got.err)
	require.Len(t, got.records, 17)
	require.Contains(t, got.rejected, "f:1: record 18: uid")

	got = readText(t, record+"\n{\"uid\":1,\n"+sevenJSON)
	require.NoError(t, got.err)
	require.Len(t, got.records, 2)
	require.Regexp(t, `^f:2: .*\n$`, got.rejected)
}

func TestBadJSON(t *testing.T) {
	got := readText(t, "[\n{\n\"uid\": 1,\n\"city\": \"x\n},\n3,\n"+sevenJSON+"]")
	require.NoError(t, got.err)
	require.Equal(t, seven, got.rows)
	require.Regexp(t, `^f:4: .*\nf:6: .*\n$`, got.rejected)
	for _, text := range []string{"[" + sevenJSON, "[" + sevenJSON + `,{"uid":`, `{"data":[` + sevenJSON + "]"} {
		require.ErrorContains(t, readText(t, text).err, "f:1: the file ends within", text)
	}
}

func TestNestedMembers(t *testing.T) {
	require.Equal(t, "7,~,~,~,~\n", readText(t, `{"id":7,"user":{"id":3},"items":[{"uid":4}]}`).rows)
	require.Contains(t, readText(t, `{"id":7,"city":{"name":"北京"}}`).rejected, "holds an object")

	var rows [][]Cell
	explorer, err := NewExplorer("utf-8", func(row Row) { rows = append(rows, row.Cells) })
	require.NoError(t, err)
	text := `[{"work":[{"company":"华为","years":3,"did":["写代码，也带人"]},{"company":"网易","did":["运维"]}]},{"work":[]}]`
	require.NoError(t, explorer.Read("f", strings.NewReader(text), func(Item) error { return nil }))
	require.Equal(t, [][]Cell{{
		{Heading: "work_company", List: []string{"华为", "网易"}}, {Heading: "work_years", Text: "3"}, {Heading: "work_did", Text: "写代码，也带人\n运维"},
	}, nil}, rows)
}

func TestNaNAndInfinityAreUnknown(t *testing.T) {
	coll := collection(t, "fields: {n: {type: number}, s: {type: text}, k: {type: tags}}")
	first, second := `{"id":1,"n":NaN,"s":"a \" NaN","k":["x",NaN]}`, `{"id":2,"n": -Infinity ,"s":NaN,"k":Infinity}`
	for _, text := range []string{first + "\n" + second, "[" + first + "," + second + "]", `{"total":NaN,"data":[` + first + "," + second + "]}"} {
		got := readFor(t, coll, strings.NewReader(text), "utf-8")
		require.NoError(t, got.err)
		require.Equal(t, "1,,a \" NaN,x\n2,,,\n", got.rows+got.rejected)
		require.Contains(t, got.notes, `n has 2 cells, from this one on, such as ["NaN" "-Infinity"]: read as unknown`)
	}
	for _, text := range []string{`{"id":1,"n":NaNa}`, `{"id":1,"n":1NaN}`, `{"id":1,NaN:1}`} {
		require.Contains(t, readFor(t, coll, strings.NewReader(text), "utf-8").rejected, "not one JSON object")
	}
}

func TestTablesWithoutAnArrayOfObjects(t *testing.T) {
	const header, rows = `["uid","city"]`, `[7,"北京"],[8,null]`
	for _, text := range []string{
		`{"uid":{"0":7,"1":8},"city":{"0":"北京","1":null}}`,
		`{"0":{"uid":7,"city":"北京"},"1":{"uid":8,"city":NaN}}`,
		`{"columns":` + header + `,"index":[0,1],"data":[` + rows + `]}`,
		`{"range":"A1:B3","values":[` + header + "," + rows + `]}`,
		"[" + header + ",\n" + rows + "]",
	} {
		got := readText(t, text)
		require.NoError(t, got.err, text)
		require.Equal(t, "7,~,~,~,北京\n8,~,~,~,\n", got.rows+got.rejected, text)
	}
	require.Contains(t, readText(t, "["+header+`,[7,"北京",3]]`).rejected, "more values than the 2 columns")

	coll := collection(t, "key_header: label, fields: {city: {type: enum}}")
	got := readFor(t, coll, strings.NewReader(`{"17":{"city":"北京"},"4":{"city":"上海"}}`), "utf-8")
	require.Equal(t, "17,北京\n4,上海\n", got.rows+got.rejected)
}

func TestTextBeforeJSONIsNamed(t *testing.T) {
	for _, text := range []string{"```json\n[" + sevenJSON + "]\n```", "// people\n[\n {\n  \"uid\": 7\n }\n]", "var people = {\n\"uid\": 7}"} {
		require.ErrorContains(t, readText(t, text).err, "f:1: this is JSON with other text before it")
	}
}
