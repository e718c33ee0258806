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
	"bole/doc2db/internal/read"
)

// tableUnder imports a file under a config, and returns the fields' names, the records and the rejected lines.
func tableUnder(t *testing.T, settings []byte, path string) string {
	t.Helper()
	parsed, err := config.Parse(settings)
	require.NoError(t, err)
	reader, err := read.New(parsed.Collections[0], "utf-8")
	require.NoError(t, err)
	file, err := os.Open(path)
	require.NoError(t, err)
	defer func() { _ = file.Close() }()
	got := strings.Join(parsed.Collections[0].Names()[1:], ",")
	require.NoError(t, reader.Read("f", file, func(item read.Item) error {
		if item.Err != nil {
			got += fmt.Sprint(" !", item.Location.Line)
		} else if item.Note == "" {
			got += " " + strings.Join(item.Change.Values, ",")
		}
		return nil
	}))
	return got
}

func guessedTable(t *testing.T, path string) string {
	t.Helper()
	d, err := FromFile(t.Context(), path, "utf-8", "")
	require.NoError(t, err)
	return tableUnder(t, d.Config(), path)
}

// bookOf takes each sheet as its name, its rows with commas between the cells, and its merged ranges.
// A name that starts with a point hides the sheet.
func bookOf(t *testing.T, sheets ...[3]string) string {
	t.Helper()
	book := excelize.NewFile()
	for _, sheet := range sheets {
		_, err := book.NewSheet(sheet[0])
		require.NoError(t, err)
		for i, line := range strings.Split(sheet[1], "\n") {
			cells := strings.Split(line, ",")
			require.NoError(t, book.SetSheetRow(sheet[0], fmt.Sprint("A", i+1), &cells))
		}
		for _, area := range strings.Fields(sheet[2]) {
			from, to, _ := strings.Cut(area, ":")
			require.NoError(t, book.MergeCell(sheet[0], from, to))
		}
		require.NoError(t, book.SetSheetVisible(sheet[0], sheet[0][0] != '.'))
	}
	path := filepath.Join(t.TempDir(), "a.xlsx")
	require.NoError(t, book.SaveAs(path))
	return path
}

func TestTablesAreFoundInTextAndInSheets(t *testing.T) {
	const jobs, want = "会计,北京,8\n出纳,上海,9\n文员,北京,7\n", "职位,城市,月薪 会计,北京,8 出纳,上海,9 文员,北京,7"
	const head, keyed = "职位,城市,月薪\n", "1,会计,北京,8\n2,出纳,上海,9\n3,文员,北京,7\n"
	for name, c := range map[string][2]string{
		"captions":            {"招聘表\n填报单位：甲,,日期：2026-03-01\n导出,2026-03-01\n" + head + jobs, want},
		"units, sums":         {"id," + head + ",,,千元/月\n" + keyed + "合 计,,,24\n注：以上为税前\n2.最终解释权归本单位\n", want},
		"unlabelled sum":      {"id," + head + keyed + ",,,24\n", want},
		"two languages":       {head + "title,city,salary\n" + jobs, want},
		"pandas":              {"," + head + keyed, want},
		"header again":        {head + strings.Replace(jobs, "出纳", head+"出纳", 1), want},
		"no header":           {jobs, "column_1,column_2,column_3 会计,北京,8 出纳,上海,9 文员,北京,7"},
		"only words":          {"会计,北京\n出纳,上海\n文员,北京\n", "column_1,column_2 会计,北京 出纳,上海 文员,北京"},
		"two rows":            {"编号,职位,待遇,\n,,城市,月薪\n" + keyed, want},
		"groups only":         {"岗位,,待遇,\n编号,职位,城市,月薪\n" + keyed, want},
		"two groups":          {"姓名,本科,,硕士,\n,学校,专业,学校,专业\n张三,甲,乙,丙,丁\n", "姓名,本科_学校,本科_专业,硕士_学校,硕士_专业 张三,甲,乙,丙,丁"},
		"heading twice":       {"姓名,学校,学校\n张三,甲,乙\n", "姓名,学校,学校_2 张三,甲,乙"},
		"years":               {"city,2024,2025\nRome,5,6\nOslo,7,8\n", "city,_2024,_2025 Rome,5,6 Oslo,7,8"},
		"unnamed column":      {"职位,,月薪\n" + jobs, "职位,月薪,column_2 会计,8,北京 出纳,9,上海 文员,7,北京"},
		"heading-like values": {"姓名,经历,学历\n张三,多年经验,本科学历\n李四,无经验,硕士学历\n", "姓名,经历,学历 张三,多年经验,本科学历 李四,无经验,硕士学历"},
		"pandas groups":       {",pay,pay\n,mean,max\ncity,,\nRome,1,2\nOslo,5,6\n", "city,mean,max Rome,1,2 Oslo,5,6"},
		"plain footnote":      {"id," + head + keyed + "以上均为全职,,,\n", want},
		"a firm":              {"name,staff\nShell,5\nTotal,7\n", "name,staff Shell,5 Total,7"},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, c[1], guessedTable(t, write(t, "a.csv", c[0])))
			require.Equal(t, c[1], guessedTable(t, bookOf(t, [3]string{"表", c[0]})))
		})
	}
	wide := head + jobs + "司机,西安,6,甲,乙,丙\n"
	require.Equal(t, want+" !5", guessedTable(t, write(t, "a.csv", wide)))
	require.Equal(t, want+" 司机,西安,6", guessedTable(t, bookOf(t, [3]string{"表", wide})))
}

func TestARecruitingWorkbook(t *testing.T) {
	const posts = "附件1\n2026年招聘岗位表\n序号,单位,岗位,招聘条件,,,备注\n,,,学历,专业,,\n,,,,本科生,研究生,\n" +
		"1,甲局,会计,本科,财务,金融,急\n2,,文员,本科,中文,新闻,\n,,小计,2\n二、下属单位\n3,乙所,司机,大专,不限,不限,\n合计,,3\n以上岗位均须面试"
	table := [3]string{"岗位", posts, "A2:G2 A3:A5 B3:B5 C3:C5 D3:F3 G3:G5 D4:D5 E4:F4 B6:B8 A9:G9 A12:G12"}
	const want = "单位,岗位,学历,本科生,研究生,备注,序号 甲局,会计,本科,财务,金融,急,1 甲局,文员,本科,中文,新闻,,2 乙所,司机,大专,不限,不限,,3"
	got := guessedTable(t, bookOf(t,
		[3]string{"填表说明", "项目,要求,备注\n学历,全日制,无\n专业,见目录,无"}, [3]string{".旧", "序号,单位,岗位,备注\n9,丙局,局长,内定"}, table,
		[3]string{"Sheet3", "字段,类型,含义,示例,备注\n单位,文本,用人单位,甲局,无"}, [3]string{"Sheet4", "学历,备注\n本科,四年\n大专,三年"}))
	require.Equal(t, want, got)
	require.Equal(t, "职位,月薪 会计,8", guessedTable(t, bookOf(t, [3]string{"封面", "请勿外传\n谢谢"}, [3]string{".表", "职位,月薪\n会计,8"})))
}

func TestStrayQuotesInProse(t *testing.T) {
	for text, want := range map[string]string{
		"id,title,body\n1,a,\"open\n2,b,x\n3,c,27\"\n4,d,\"y\nz\"\n": "title,body !2 d,y\nz",
		"title,body\na,\"open\nb,x\nc,27\"\nd,\"y\nz, w\"\n":         "title,body !2 d,y\nz, w",
	} {
		require.Equal(t, want, guessedTable(t, write(t, "a.csv", text)))
	}
}

// The keys of stored rows were made from these columns.
func TestAConfigForOneRowKeepsItsColumns(t *testing.T) {
	under := func(fields, path string) string {
		return tableUnder(t, []byte("collections: {c: {key_from: content, fields: {"+strings.ReplaceAll(fields, ",", ": {type: text},")+"}}}"), path)
	}
	require.Equal(t, "姓名,教育 张三,甲", under("姓名,教育,", write(t, "a.csv", "姓名,教育,\n,学校,学历\n张三,甲,本科\n")))
	require.Equal(t, "会计,北京 出纳,北京", under("会计,北京,", write(t, "a.csv", "会计,北京\n出纳,北京\n")))
}
