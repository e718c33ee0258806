package guess

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestColumnsAreTypedByWhatTheirCellsMean(t *testing.T) {
	for _, c := range []struct{ heading, cells, want string }{
		{"技能", `['SQL', 'Excel']¦[]¦["it's", 'a|b']`, " 技能:tags;"},
		{"remark", "[]¦good¦fine", " remark:text"},
		{"月薪", "15K¦面议¦1.2万¦NaN¦#N/A", " 月薪:number"},
		{"月薪", "15-25K¦20K¦8K", " 月薪:text"},
		{"pay", "8,000-12,000¦8,000-12,000¦8,000-9,000¦9,000-12,000¦12,000-8,000¦8,000-8,000", " pay:text"},
		{"pay", "$100¦¥700¦$5", " pay:text"},
		{"pay", "1.200¦1.200,5¦35,5", " pay:number"},
		{"pay", "8000¦12000,5¦infinity¦-inf", " pay:number"},
		{"posted", "46085¦46086.5¦n/a", " posted:time"},
		{"发布时间", "46085¦2026-03-01", " 发布时间:time"},
		{"response_time", "46085¦46086", " response_time:number"},
		{"pay", "15000¦20000¦2026-03-05", " pay:text"},
		{"seen", "04/03/2026¦25/03/2026¦n/a", " seen:time"},
		{"seen", "04/03/2026¦05/03/2026¦06/03/2026", " seen:text"},
		{"出生年月", "1995.10¦1995.1¦1988.03", " 出生年月:time"},
		{"price", "1995.10¦1995.1¦1988.03", " price:number"},
		{"season", "2010-11¦2011-12¦2009-10", " season:text"},
		{"listed_time", "1713397508000.0¦1713397508¦nan", " listed_time:time"},
		{"views", "1713397508¦1713397509¦1713397510", " views:number"},
		{"号码", "11010519491231002X¦E1234567¦440524188001010014", ""},
	} {
		text := "id,title," + c.heading + "\n"
		for i, cell := range strings.Split(c.cells, "¦") {
			text += string(rune('1'+i)) + `.0,a,"` + strings.ReplaceAll(cell, `"`, `""`) + "\"\n"
		}
		imported(t, write(t, "a.csv", text), "id title:text*"+c.want)
	}
}

func TestTheJobLeads(t *testing.T) {
	path := write(t, "a.csv", "结转_1,备注,公司名称,职位名称\n1,,甲公司,会计\n2,急,乙公司,出纳\n3,,丙公司,文员\n")
	require.Contains(t, imported(t, path, "id 公司名称:text 职位名称:text* 备注:text 结转_1:number"), "3 added")
}

func TestTheKeyIsFoundAsPeopleWriteIt(t *testing.T) {
	for _, text := range []string{
		"职位,编号\n会计,1\n出纳,2\n", "编号,职位\n１,会计\n2,出纳\n", "编号,职位\n-,—\n1,会计\n2,出纳\n", "编号|职位\n1|会计\n2|出纳\n",
	} {
		require.Contains(t, imported(t, write(t, "a.csv", text), "编号 职位:text*"), "2 added")
	}
}

func TestSettingsForTheSearchBox(t *testing.T) {
	text := "职位,公司名称,工作年限,月薪(K),uuid,dept_id,描述\n"
	for i := range 30 {
		text += fmt.Sprintf("会计%d,第%d有限公司,%d,%d,123e4567-e89b-12d3-a456-4266141740%02d,D-%d,<p>第%d条</p>\n", i%3, i%20, i%9, i, i, i, i)
	}
	d, err := FromFile(t.Context(), write(t, "jobs.csv", text), "utf-8", "")
	require.NoError(t, err)
	_, collection := summary(t, d)
	var got []string
	for _, f := range collection.Fields {
		got = append(got, fmt.Sprintf("%s %s %v %v", f.Type, f.Unit, f.NoSearch, f.HTML))
	}
	require.Equal(t, []string{
		"text  false false", "enum  false false", "number 年 false false", "number k false false", "text  true false", "text  true false", "text  false true",
	}, got)
}
