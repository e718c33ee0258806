package pagetest

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

// site is one browser and one cluster, which the tests share.
type site struct {
	browser context.Context
	cluster *proctest.Cluster
	people  []person
}

// open shows node 0's page in English.
func (s site) open(t *testing.T, query string) *tab {
	return open(s.browser, t, s.cluster.URL(0, "/?lang=en&"+query))
}

func TestPage(t *testing.T) {
	s := site{browser: startBrowser(t), people: makePeople()}
	s.cluster = startCluster(t, s.people, "")
	t.Run("narrow, share and export", s.narrowShareExport)
	t.Run("filters before typing", s.filtersBeforeTyping)
	t.Run("popular tags", s.popularTags)
	t.Run("history", s.history)
	t.Run("more and sorting", s.moreAndSorting)
	t.Run("stored text stays text", s.textStaysText)
	t.Run("languages", s.languages)
	t.Run("phone", s.phone)
	t.Run("controls have names", s.controlsHaveNames)
	t.Run("suggestions", s.suggestions)
	t.Run("understood terms", s.understoodTerms)
	t.Run("pasted vacancy", s.pastedVacancy)
	t.Run("input method", s.inputMethod)
	t.Run("slow reply", s.slowReply)
	t.Run("correction", s.correction)
	t.Run("no result", s.noResult)
	t.Run("refusal", s.refusal)
	t.Run("refusals in Chinese", s.refusalsInChinese)
	t.Run("every error code has words", s.everyCodeHasWords)
	t.Run("enter searches again", s.enterSearchesAgain)
	t.Run("export during a search", s.exportDuringSearch)
	t.Run("failed exports", s.failedExports)
	t.Run("failed more", s.failedMore)
	t.Run("scroll position", s.scrollPosition)
	t.Run("double click", s.doubleClick)
	t.Run("back closes the sheet", s.backClosesSheet)
	t.Run("other spellings", s.otherSpellings)
	t.Run("nodes die and return", s.outage)
}

func box(field, value string) string {
	return fmt.Sprintf("[data-field=%s] input[value=%q]", field, value)
}

const mastersOrMore = `.floors [value="硕士"]`

func (s site) narrowShareExport(t *testing.T) {
	anywhere := where(s.people, func(p person) bool {
		return p.has("Java") && !p.has("外包") && (p.degree == "硕士" || p.degree == "博士")
	})
	want := where(anywhere, func(p person) bool { return p.city == "北京" || p.city == "上海" })
	require.Greater(t, len(want), 20)

	p := s.open(t, "")
	p.write("java -外包" + kb.Enter)
	p.click(box("city", "北京"))
	p.click(box("city", "上海"))
	p.click(mastersOrMore)
	p.total(len(want))
	p.shows(".chip span", "北京", "上海", "硕士 or more", "外包")
	p.shows(box("city", "深圳")+" ~ .count", strconv.Itoa(len(where(anywhere, func(p person) bool { return p.city == "深圳" }))))

	colleague := open(s.browser, t, s.cluster.URL(2, "/"+eval[string](p, "location.search")))
	colleague.lists(want[:20])
	colleague.shows("label:has(:checked) .value", eval[[]string](p, texts("label:has(:checked) .value"))...)
	expect(colleague, "java -外包", "q.value")
	rows := colleague.exportRows()
	require.Len(t, rows, 1+len(want))
	for i, each := range want {
		require.Equal(t, each.uid, rows[1+i][0])
	}

	colleague.click(`.chip[value="city 北京"]`)
	colleague.total(len(where(want, func(p person) bool { return p.city == "上海" })))
	colleague.click("#chips .link")
	colleague.shows("#chips .chip")
}

func (s site) filtersBeforeTyping(t *testing.T) {
	p := s.open(t, "")
	p.do(chromedp.Focus(chromedp.CSS(box("gender", "女"))))
	p.press(" ")
	p.total(len(where(s.people, func(p person) bool { return p.gender == "女" })))
	expect(p, "女", "document.activeElement.value")

	p.click("[data-field=city] .finder")
	p.press("重")
	p.shows("[data-field=city] .value", "重庆")
	p.press(kb.Enter)
	p.click(box("degree", "高中"))
	p.lists(where(s.people, func(p person) bool { return p.gender == "女" && p.city == "重庆" && p.degree == "高中" }))
}

func (s site) popularTags(t *testing.T) {
	p := s.open(t, "")
	p.total(len(s.people))
	p.shows("#collection")
	p.shows(".popular :first-child:is(button)", fmt.Sprint("全职 ", len(having(s.people, "全职"))))
	p.click(`.popular [value="Java"]`)
	p.shows("#welcome")
	p.click(box("keywords", "Redis"))
	p.total(len(having(having(s.people, "Java"), "Redis")))
}

func (s site) history(t *testing.T) {
	java := having(s.people, "Java")
	p := s.open(t, "")
	p.write("ja")
	expect(p, "?q=ja&lang=en", "location.search")
	p.press("va")
	p.total(len(java))
	p.press(kb.Escape)
	p.click(box("gender", "男"))
	men := where(java, func(p person) bool { return p.gender == "男" })
	p.total(len(men))

	eval[bool](p, "history.back(), true")
	p.total(len(java))
	p.shows("label:has(:checked)")
	eval[bool](p, "history.back(), true")
	p.total(len(s.people))
	expect(p, "", "q.value")
	eval[bool](p, "history.go(2), true")
	p.total(len(men))
}

func (s site) moreAndSorting(t *testing.T) {
	want := having(having(s.people, "Python"), "Linux")
	require.Greater(t, len(want), 40)
	p := s.open(t, "q=python+linux")
	p.do(chromedp.Focus(chromedp.CSS("#sort")))
	p.press("I")
	slices.Reverse(want)
	p.lists(want[:20])
	p.click("#more")
	p.lists(want[:40])
	expect(p, want[20].uid, "document.activeElement.querySelector('.key dd').textContent")
	p.reload()
	p.lists(want[:40])
	for shown := 40; shown < len(want); shown += 20 {
		p.click("#more")
	}
	p.lists(want)
	p.shows("#more")
}

func (s site) textStaysText(t *testing.T) {
	p := s.open(t, "q=rust+img")
	p.shows(".hit h2", "ＲＵＳＴ工程師")
	p.shows(".hit .tags li", markupTag)
	p.shows("mark", "ＲＵＳＴ", "img")
	p.click(box("keywords", markupTag))
	p.click(box("city", quotedCity))
	p.shows(".chip span", markupTag, quotedCity)
	p.total(1)
	p.write("onerr")
	p.shows("#suggestions span", markupTag)
	expect(p, 0, "document.querySelectorAll('img:not(h1 img)').length")

	reply, err := s.cluster.Get(proctest.Context(t), 0, "/")
	require.NoError(t, err)
	policy := reply.Header.Get("Content-Security-Policy")
	require.Contains(t, policy, "default-src 'none'")
	require.NotContains(t, policy, "unsafe")
}

func (s site) languages(t *testing.T) {
	p := s.open(t, "q=java")
	p.shows(".facet h2", "City", "Degree", "Gender", "Tags")
	p.click("#language")
	p.shows(".facet h2", "城市", "学历", "性别", "标签")
	p.reload()
	p.shows("#export span", "导出 CSV")
	expect(p, "zh-CN", "document.documentElement.lang")
}

const fits = "document.documentElement.scrollWidth <= document.documentElement.clientWidth"

func (s site) phone(t *testing.T) {
	p := s.open(t, "")
	p.do(chromedp.EmulateViewport(320, 640))
	p.shows(".facet")
	expect(p, true, fits)
	p.click("#open-filters")
	p.click(mastersOrMore)
	want := where(s.people, func(p person) bool { return p.degree == "硕士" || p.degree == "博士" })
	p.shows("#close-filters", fmt.Sprintf("Show %d results", len(want)))
	p.click("#close-filters")
	p.shows(".facet")
	p.lists(want[:20])
	expect(p, true, fits)
}

func (s site) controlsHaveNames(t *testing.T) {
	p := s.open(t, "q=java&f.city="+url.QueryEscape("北京"))
	require.Len(t, p.namedRoles(), 5)
}

// namedRoles returns the kinds of control on show, and fails if a control has no name.
func (p *tab) namedRoles() map[string]bool {
	t := p.t
	tree, err := chromedp.Call(p.ctx, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	require.NoError(t, err)
	seen := map[string]bool{}
	for _, node := range tree.Nodes {
		if node.Ignored || node.Role == nil {
			continue
		}
		switch role := strings.Trim(string(node.Role.Value), `"`); role {
		case "button", "checkbox", "combobox", "link", "searchbox", "textbox", "toolbar", "dialog", "Date":
			seen[role] = true
			require.NotEqual(t, `""`, string(node.Name.Value), "a %s has no name", role)
		}
	}
	return seen
}
