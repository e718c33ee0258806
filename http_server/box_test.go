package httpserver_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	httpserver "bole/http_server"
)

const peopleConfig = `
synonyms: [[码农, 软件工程师], {go: [gin]}]
collections:
  jobs:
    fields:
      name:   {type: text}
      title:  {type: text, weight: 3, header: 职位}
      about:  {type: text, format: html}
      note:   {type: text, search: false}
      skills: {type: tags}
      firm:   {type: enum}
      city:   {type: enum, suffix: 市}
      degree: {type: enum, order: [大专, 本科, 硕士], aliases: [[本科, 学士]]}
      years:  {type: number, unit: 年}
      active: {type: time}
`

func daysAgo(days int) string { return time.Now().AddDate(0, 0, -days).Format(time.RFC3339) }

func startPeople(t *testing.T, config string) *site {
	return startJobs(t, config, 3,
		[]string{"1", "李丽", "Go软件工程师", "电话 186 1234 9876", "", "Go|Open CV", "青岛啤酒股份有限公司", "重庆", "本科", "3", daysAgo(90)},
		[]string{"2", "黎莉", "Go码农", "<p>常驻<b>重</b>庆</p><p>做<i>风险</i>控制 (0532)8571-0000</p>", "9876", "OpenCV|驻场", "青岛啤酒股份有限公司", "长沙", "硕士", "6", daysAgo(1)},
		[]string{"3", "王芳", "啤酒品鉴师", "ISO 9001 认证", "", "Gin|风险控制", "L’Oréal", "重庆市", "大专", "10", daysAgo(20)},
		[]string{"4", "赵敏", "风险评估与成本控制", "", "", "财务分析", "", "安庆", "", "", ""},
		[]string{"5", "孙强", "资深财务分析师", "", "", "", "", "厦门", "本科", "0.5", daysAgo(300)})
}

func TestWhatARecruiterTypes(t *testing.T) { checkWhatARecruiterTypes(t, startPeople(t, peopleConfig)) }

func checkWhatARecruiterTypes(t *testing.T, s *site) {
	for q, want := range map[string][]uint64{
		"opencv": {1, 2}, "open cv": {1, 2}, "-opencv go": {3}, "iso9001": {3}, "loreal": {3}, "常\u200b驻": {2}, "p": {}, `"风险控制"`: {2, 3},
		"18612349876": {1}, "+86 186-1234-9876": {1}, "手机 OR 9876": {1}, "0532 85710000": {2},
		"青岛": {1, 2}, "青": {}, "重庆市 学士": {1}, "本科以下": {1, 3, 5}, "学士及以上学历": {1, 2, 5}, "六年以上": {2, 3}, "1-6年": {1, 2}, "0.5年": {5},
		"职位：啤酒": {3}, "title:(码农 OR 财务)": {1, 2, 5}, "go -city:重庆": {2}, "note:9876": {}, "years:3..6": {1, 2}, "years:>6年": {3},
		"degree:>=本科": {1, 2, 5}, "active:>=now-30d": {2, 3}, "id:4": {4}, "years:many": {}, "gin": {3},
		"go AND NOT 驻场": {1, 3}, "(go 驻场) OR (财务 -资深)": {2, 4},
	} {
		got := s.jobs(1, "q", q)
		require.ElementsMatch(t, want, got.ids(), q)
		require.Empty(t, got.CorrectedQ, q)
	}
	for q, want := range map[string]string{
		"lili": "李丽 OR 黎莉", "财务fenxi": "财务分析", "zishen fenxishi": "资深 分析师", "品见师": "品鉴师", "长沙go": "长沙 go", "opncv": "OpenCV", "gim": "", "才务": "",
	} {
		require.Equal(t, want, s.jobs(0, "q", q).CorrectedQ, q)
	}
	got := s.jobs(0, "q", "重庆市 go 学士 3年以下 -驻场")
	require.Equal(t, `[{重庆市 city = '重庆'} {学士 degree = '本科'} {3年以下 years <= 3}] [-驻场]`, fmt.Sprint(got.Understood, got.Excluded))
	require.Equal(t, "1", got.Hits[0].IDText)
	require.JSONEq(t, `{"about": [[{"text": "常驻"}, {"text": "重庆", "match": true}, {"text": "\n做风险控制 ("}, {"text": "0532)8571-0000", "match": true}]],
		"skills": [[{"text": "OpenCV", "match": true}]], "firm": [[{"text": "青岛", "match": true}, {"text": "啤酒股份有限公司"}]]}`,
		string(s.jobs(0, "q", "about:重庆 053285710000 open cv 青岛 years:6", "highlight", "true").Hits[0].Highlights))
}

func TestOneScaleOfRanking(t *testing.T) { checkOneScaleOfRanking(t, startPeople(t, peopleConfig)) }

func checkOneScaleOfRanking(t *testing.T, s *site) {
	for want, params := range map[string][]string{
		"[1 3 2]":     {"q", "重庆"},
		"[3 2 4]":     {"q", "风险控制"},
		"[3 1 2]":     {"q", "啤酒"},
		"[1 2]":       {"q", "软件工程师"},
		"[2 1]":       {"q", "码农"},
		"[2 3 1]":     {"q", "啤酒", "boost", "100:active >= now - 2w"},
		"[2 3 1 4 5]": {"boost", "2:active >= now - 30d", "boost", "2:about contains '风险控制'"},
		"[3 2 1]":     {"q", "啤酒", "sort", "_score:desc,years:desc"},
		"[4 2 1 3 5]": {"sort", "city"},
		"[3 2 5 4]":   {"distinct", "firm", "sort", "years:desc"},
	} {
		require.Equal(t, want, fmt.Sprint(s.jobs(2, params...).ids()), params)
	}
	tag, title := s.jobs(0, "q", "财务分析", "filter", "id = 4").Hits[0].Score, s.jobs(0, "q", "财务分析", "filter", "id = 5").Hits[0].Score
	require.InEpsilon(t, title, tag, 0.25)

	for cause, params := range map[string]string{
		"a colon and a filter": encode("boost", "years = 1"), "unknown field": encode("boost", "2:age = 1"), "no enum": "?distinct=years",
		"page by offset": "?distinct=firm&cursor=x", "whole hours, days or weeks": encode("filter", "active > now - 3m"),
		"contains does not apply": encode("filter", "years contains '1'"), "limit of 16": encode("q", strings.Repeat("(", 17)+"a"+strings.Repeat(")", 17)),
		"the limit is 32768": encode("q", strings.Repeat("a\n", 17000), "match", "any"),
	} {
		s.refuses(http.StatusBadRequest, cause, http.MethodGet, jobsPath+"search"+params, "")
	}
}

func TestWeightsOfTagsAndEnums(t *testing.T) {
	s := startJobs(t, "collections: {jobs: {fields: {a: {type: tags, weight: 2}, b: {type: tags}, c: {type: enum, weight: 0.5}}}}", 2,
		[]string{"1", "", "审计"}, []string{"2", "内部审计", "审计"}, []string{"3", "", "", "审计部"}, []string{"4", "审计"})
	var scores []string
	for _, hit := range s.jobs(0, "q", "审计").Hits {
		scores = append(scores, fmt.Sprint(hit.ID, ":", hit.Score))
	}
	require.Equal(t, []string{"4:6", "2:4", "1:3", "3:1"}, scores)
}

func TestACursorKeepsItsNow(t *testing.T) {
	s := startPeople(t, peopleConfig)
	params := []string{"filter", "active <= now", "limit", "3"}
	first := s.jobs(0, params...)
	response, _ := s.do(0, http.MethodPut, jobsPath+"records/9", fmt.Sprintf(`{"id": "9", "active": %q}`, time.Now().Format(time.RFC3339Nano)))
	require.Equal(t, http.StatusOK, response.StatusCode)
	require.Equal(t, 5, s.jobs(0, params...).Total)
	require.Equal(t, []uint64{5}, s.jobs(1, append(params, "cursor", first.NextCursor)...).ids())
}

func TestAVacancyFindsThePeopleForTheJob(t *testing.T) {
	s := withTags(t, nil, "出纳|报税|用友", "人事|社保|绩效|培训|考勤|招聘", "会计|报税|金蝶|总账", "会计|审计", "销售|客户")
	ad := "招聘：总账会计\n某某集团是一家重视客户的企业。\n岗位要求：\n-报税\n-金蝶\n福利：社保、绩效、培训，不记考勤\n"
	for i := range 400 {
		ad += fmt.Sprint(" w", i)
	}
	got := s.search(0, "q", ad, "match", "any")
	require.Equal(t, []any{[]uint64{3, 4, 1}, []string{"总账", "金蝶", "会计", "报税"}}, []any{got.ids(), got.RankedBy})
	got = s.search(0, "q", ad, "match", "any", "ignore", "会计,总账")
	require.Equal(t, []any{[]uint64{3, 1}, []string{"金蝶", "报税"}}, []any{got.ids(), got.RankedBy})
	got = s.search(0, "q", "急招总账会计，熟悉金蝶，缴纳社保，有培训和绩效 -审计", "match", "any")
	require.Equal(t, []any{[]uint64{3}, []string{"-审计"}}, []any{got.ids(), got.Excluded})
}

func TestSeveralSearchesAndWhatATokenSeesOfThem(t *testing.T) {
	s := startPeople(t, peopleConfig+"    boosts: ['100:active >= now - 2w']\n")
	require.Equal(t, []uint64{2, 3, 1}, s.jobs(0, "q", "啤酒").ids())
	require.Equal(t, []uint64{3, 1, 2}, s.jobs(0, "q", "啤酒", "boost", "").ids())

	var batch struct {
		Results []struct {
			reply
			Error struct{ Code string }
		}
	}
	token := sign(t, jwt.MapClaims{"collection": "jobs", "fields": []string{"title", "firm"}})
	_, body := s.door(httpserver.Options{Keys: nodeKeys(t, readKey, "")}).ask(token, http.MethodPost, "/v1/search", `{"searches": [
		{"collection": "jobs", "q": "啤酒"}, {"collection": "jobs", "q": "重庆 OR city:长沙"}, {"collection": "users"},
		{"collection": "jobs", "boost": ["2:years = 3"]}, {"q": "go"}]}`)
	require.NoError(t, json.Unmarshal([]byte(body), &batch))
	var got []string
	for _, result := range batch.Results {
		got = append(got, fmt.Sprint(result.ids(), result.Understood, result.Error.Code))
	}
	require.Equal(t, []string{"[3 1 2] []", "[] []", "[] []unknown_collection", "[] []bad_parameter", "[] []bad_parameter"}, got)
	s.refuses(http.StatusBadRequest, "the limit is 20", http.MethodPost, "/v1/search", `{"searches": [`+strings.Repeat("{},", 20)+`{}]}`)
	s.refuses(http.StatusBadRequest, "just searches", http.MethodPost, "/v1/search", `{"q": "go"}`)
}
