package pagetest

import (
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

// board is a site with further collections.
type board struct {
	site
	jobs []job
}

func TestPageOfCollections(t *testing.T) {
	s := board{site{browser: startBrowser(t), people: makePeople()}, makeJobs()}
	s.cluster = startJobs(t, s.jobs)
	t.Run("titles and snippets", s.titlesAndSnippets)
	t.Run("any word", s.anyWord)
	t.Run("bars", s.bars)
	t.Run("typed numbers", s.typedNumbers)
	t.Run("days", s.days)
	t.Run("exact numbers", s.exactNumbers)
	t.Run("detail", s.detail)
	t.Run("link to a detail", s.linkToDetail)
	t.Run("long texts", s.longTexts)
	t.Run("records with no value", s.valueless)
	t.Run("tag finder", s.tagFinder)
	t.Run("wrong bounds in Chinese", s.wrongBounds)
	t.Run("fifty fields", s.fiftyFields)
	t.Run("phone", s.phone)
	t.Run("users appear", s.usersAppear)
}

func (s board) count(keep func(job) bool) int { return len(where(s.jobs, keep)) }

// pick chooses an option without opening the list, which is outside the page.
func (p *tab) pick(id, value string) {
	p.t.Helper()
	p.settle()
	eval[bool](p, "(e => (e.value = '"+value+"', e.dispatchEvent(new Event('change'))))(document.getElementById('"+id+"'))")
	p.settle()
}

func (s board) titlesAndSnippets(t *testing.T) {
	p := s.open(t, "")
	p.total(len(s.jobs))
	p.shows("#welcome h2", "Search jobs")
	p.shows(".facet h2", "技能", "地区", "月薪", "发布时间", "浏览量")

	// Times are in the field's zone, not the browser's.
	call(p, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "America/Los_Angeles"})
	p.write("首席")
	p.shows(".hit h2", "首席科学家")
	p.shows(".hit h2 mark", "首席")
	p.shows(".hit dl div", "地区北京", "月薪60", "发布时间2026-03-01 00:30", "浏览量"+oddKey, "ID"+oddKey)
	p.shows(".snippet", string([]rune(oddText)[:140])+"…")
	expect(p, 0, "document.querySelectorAll('img:not(h1 img)').length")

	p.write("量子计算")
	expect(p, "量子计算", texts(".snippet mark")+".join('')")
	snippet := eval[string](p, texts(".snippet")+".join()")
	require.Regexp(t, "(?s)^….*…$", snippet)
	require.Contains(t, oddText, strings.Trim(snippet, "…"))
}

func (s board) anyWord(t *testing.T) {
	p := s.open(t, "q="+url.QueryEscape("厨师 科学家"))
	p.shows(".nothing button", "Match any word", "Start over")
	p.click(".nothing button")
	p.reload()
	p.total(2)
}

func (s board) exactNumbers(t *testing.T) {
	p := s.open(t, "")
	p.pick("sort", "views:desc")
	expect(p, []string{oddKey, evenKey}, texts(".hit .key dd")+".slice(0, 2)")
	expect(p, "max "+oddKey, "document.querySelector('[data-field=views] [name=to]').placeholder")
	p.click("[data-field=views] [name=from]")
	p.press(oddKey + kb.Enter)
	p.shows(".chip span", "≥ "+oddKey)
	p.shows(".hit h2", "首席科学家")
	require.Contains(t, p.export(), oddKey)

	// Some browsers do not show a reviver the text of a number.
	call(p, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: "{ const parse = JSON.parse; JSON.parse = (text, revive) => parse(text, revive && ((name, value) => revive(name, value))); }",
	})
	p.reload()
	p.shows(".hit .key dd", oddKey)
	require.Equal(t, []string{"0.10000000000000000001", `"-1.50" \ 1e3`, "-" + oddKey}, eval[[]string](p, `import('/static/api.js').then(api => {
		fetch = async () => new Response(String.raw`+"`"+`{"shards": [0.10000000000000000001, "\"-1.50\" \\ 1e3", -`+oddKey+"]}`"+`);
		return api.shards(new AbortController().signal).finally(() => { fetch = () => new Promise(() => {}); });
	})`))
}

func (s board) detail(t *testing.T) {
	p := s.open(t, "q="+url.QueryEscape("量子计算"))
	p.do(chromedp.Focus(chromedp.CSS(".hit h2 a")))
	p.press(kb.Enter)
	p.shows("#record-title", "首席科学家")
	expect(p, oddKey, "new URLSearchParams(location.search).get('record')")
	expect(p, "record-body", "document.activeElement.id")
	expect(p, oddText, "document.querySelector('[data-name=description] dd')?.innerText ?? ''")
	expect(p, "量子计算", texts("#record mark")+".join('')")
	expect(p, 10, "document.querySelectorAll('#record dt').length")
	expect(p, []string{oddAddress + " noopener noreferrer"}, "[...record.querySelectorAll('a')].map(a => a.href + ' ' + a.rel)")
	expect(p, 0, "record.querySelectorAll('img').length")
	require.True(t, p.namedRoles()["dialog"])

	p.press(kb.Escape)
	expect(p, false, "location.search.includes('record')")
	expect(p, oddKey, "document.activeElement.dataset.key ?? ''")
	eval[bool](p, "history.forward(), true")
	p.shows("#record-title", "首席科学家")
	eval[bool](p, "history.back(), true")
	p.shows("#record-title")
	p.total(1)
}

func (s board) linkToDetail(t *testing.T) {
	p := s.open(t, "record="+evenKey)
	p.shows("#record-title", "厨师")
	p.shows("[data-name=address] dd", scriptAddress)
	p.shows("[data-name=posted] dd", "Not given")
	p.shows("#record a")
	p.click("#close-record")
	expect(p, "?collection=jobs&lang=en", "location.search")
	expect(p, "main", "document.activeElement.id")

	s.open(t, "record="+oddKey).shows("#record-title", "首席科学家")
	s.open(t, "record=999").shows("#record-body", "There is no such record. It may have been deleted.")
}

func (s board) longTexts(t *testing.T) {
	const marks = "[...record.querySelectorAll('mark')].map(m => m.textContent).join('')"
	eight := strings.Repeat("区块链", 8)
	p := s.open(t, "q=区块链")
	p.total(1)
	p.says(".snippet", "熟悉区块链")
	require.Less(t, eval[int](p, `Math.max(...performance.getEntriesByType('resource')
		.filter(e => e.name.includes('/search')).map(e => e.decodedBodySize))`), len(longText)/8)
	p.click(".hit h2 a")
	p.shows("[data-name=description] dd", longText)
	expect(p, eight, marks)

	eval[int](p, "document.getElementById('record-body').scrollTop = 700")
	p.reload()
	expect(p, 700, "document.getElementById('record-body').scrollTop")

	// The record is not listed: a filter, a word that it lacks or an exclusion keeps it out.
	for _, query := range []string{"q=区块链&f.views=..-1", "q=区块链+厨师", "q=区块链+-任务"} {
		p = s.open(t, "record=4&"+query)
		p.total(0)
		expect(p, eight, marks)
	}
	for _, q := range []string{"厨师", strings.Repeat("x+", 5000)} {
		p = s.open(t, "record=4&q="+q)
		p.shows("[data-name=description] dd", longText)
		expect(p, "", marks)
	}
}

func (s board) tagFinder(t *testing.T) {
	const finder = "[data-field=skills] .finder"
	p := s.open(t, "")
	p.click(finder)
	p.press("jav" + kb.Enter)
	p.shows(".chip span", "Java")
	p.total(s.count(func(j job) bool { return strings.HasPrefix(j.skills, "Java|") }))
	p.click(".chip")

	p.click(finder)
	p.press("zz")
	p.shows("[data-field=skills] .value", "Jazz")
	p.press(kb.Enter)
	p.shows(".chip span", "zz")
	p.total(1)
	p.press("cobol" + kb.Enter)
	p.shows("[data-field=skills] .note", "None of these results has “cobol”.")
	p.shows(".chip span", "zz")

	// The one record with this tag also has another of two characters.
	s.open(t, "f.skills=後端").shows("label:has(:checked)", "后端 1")
}

func (s board) fiftyFields(t *testing.T) {
	var searches atomic.Int32
	p := s.openThrough(t, func(q string) {
		if q == "厨" {
			searches.Add(1)
		}
	})
	p.pick("collection", "wide")
	p.shows("#welcome")
	expect(p, s.jobs[0].title, texts(".hit h2")+"[0]")
	p.shows(".facet h2", "City", "e0", "n0", "e1", "n1", "e2", "n2", "n3")
	p.shows(".hit:first-child dt:not(.unseen)", "City", "e0", "n0", "e1", "n1", "n2")

	p.click(".others summary")
	p.click(".others [value=e20]")
	expect(p, "e20", "document.activeElement.dataset.field ?? ''")
	p.click(box("e20", "v1"))
	p.reload()
	p.shows("label:has(:checked) .value", "v1")
	require.Contains(t, eval[[]string](p, texts(".hit:first-child dl div")), "e20v1")

	p.click(".chip")
	p.write("厨")
	p.total(1)
	require.EqualValues(t, 1, searches.Load())
}

func (s board) phone(t *testing.T) {
	p := s.open(t, "sort=views:desc")
	p.do(chromedp.EmulateViewport(320, 640))
	expect(p, true, fits)
	p.click("#open-filters")
	p.click(salaryBar("20 25"))
	p.click("#close-filters")
	p.total(s.count(func(j job) bool { return 20 <= j.salary && j.salary < 25 }))
	p.click(".chip")
	p.click(".hit h2 a")
	p.shows("#record-title", "首席科学家")
	expect(p, true, "(e => e.scrollWidth <= e.clientWidth)(document.getElementById('record-body'))")
}

func (s board) usersAppear(t *testing.T) {
	const offered = "[...collection.options].map(o => o.value)"
	p := s.open(t, "q=java&sort=posted:desc&f.city="+url.QueryEscape("北京")+"&f.views=100..")
	jobs := eval[[]string](p, texts(".hit .key dd"))
	require.NotEmpty(t, jobs)
	expect(p, []string{"jobs", "wide"}, offered)
	require.NoError(t, s.cluster.Import(proctest.Context(t), peopleFile(t, s.people)))
	expect(p, []string{"jobs", "wide", "users"}, offered)
	require.NoError(t, s.cluster.Nodes[0].Until(proctest.Context(t), func() bool {
		var reply struct{ Total int }
		return proctest.GetJSON(t.Context(), s.cluster.URL(0, "/v1/collections/users/search"), &reply) == nil && reply.Total == len(s.people)
	}))

	p.pick("collection", "users")
	p.shows(".chip span", "北京")
	p.shows(".facet h2", "City", "Degree", "Gender", "Tags")
	p.lists(where(having(s.people, "Java"), func(p person) bool { return p.city == "北京" })[:20])
	eval[bool](p, "history.back(), true")
	p.shows(".chip span", "北京", "≥ 100")
	p.shows(".hit .key dd", jobs...)
}
