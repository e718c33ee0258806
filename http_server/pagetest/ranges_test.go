package pagetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"
)

func salaryBar(edges string) string {
	return fmt.Sprintf("[data-field=月薪] .bars [value=%q]", edges)
}

func (s board) paid(least, most int) int {
	return s.count(func(j job) bool { return least <= j.salary && j.salary <= most })
}

func (s board) bars(t *testing.T) {
	const labels = "[...document.querySelectorAll('[data-field=月薪] .bars button')].map(b => b.ariaLabel)"
	p := s.open(t, "")
	all := eval[[]string](p, labels)
	require.Contains(t, all, fmt.Sprintf("20 – <25: %d results", s.paid(20, 24)))
	p.click(salaryBar("20 25"))
	p.total(s.paid(20, 24))
	expect(p, all, labels)

	p.press(kb.ArrowRight + kb.ArrowRight + " ")
	p.shows(".chip span", "20 – <35")
	p.total(s.paid(20, 34))
	expect(p, "30 35", "document.activeElement.value")
	p.reload()
	expect(p, []string{"20 25", "25 30", "30 35"}, "[...document.querySelectorAll('.bars [aria-pressed=true]')].map(b => b.value)")
	require.Subset(t, p.namedRoles(), map[string]bool{"toolbar": true, "textbox": true})

	p.click(salaryBar("10 15"))
	p.total(s.paid(10, 34))
	p.click(salaryBar("25 30"))
	p.total(s.paid(25, 29))
	p.click(salaryBar("25 30"))
	p.total(len(s.jobs))
}

func (s board) typedNumbers(t *testing.T) {
	const fault = "document.activeElement.validationMessage"
	p := s.open(t, "")
	p.click("[data-field=月薪] [name=from]")
	p.press("２０" + kb.Tab + "30k" + kb.Enter)
	expect(p, "Type a number with no unit, such as 1200.5", fault)
	p.press(kb.End + kb.Backspace + kb.Backspace + kb.Enter)
	expect(p, "The upper bound is below the lower one", fault)
	p.shows(".chip")
	p.press(kb.End + "0" + kb.Enter)
	p.shows(".chip span", "20 – 30")
	p.total(s.paid(20, 30))
	require.Contains(t, p.export(), "\n"+where(s.jobs, func(j job) bool { return j.salary == 30 })[0].id+",")
	p.click("[data-field=月薪] .clear")
	p.total(len(s.jobs))
	expect(p, "", "document.querySelector('[data-field=月薪] [name=to]').value")
}

func (s board) days(t *testing.T) {
	march := where(s.jobs, func(j job) bool { return strings.HasPrefix(j.posted, "2026-03") })
	p := s.open(t, "")
	// The order in which a date is typed depends on the browser's language.
	eval[bool](p, `(form => (form.from.value = '2026-03-01', form.to.value = '2026-03-31',
		form.dispatchEvent(new Event('input'))))(document.querySelector('[data-field=posted] form'))`)
	p.click("[data-field=posted] form button")
	p.shows(".chip span", "2026-03-01 – 2026-03-31")
	p.total(len(march))
	p.shows("[data-field=posted] form button")

	p.pick("sort", "posted:desc")
	slices.SortStableFunc(march, func(a, b job) int { return strings.Compare(b.posted, a.posted) })
	expect(p, []string{"1", march[1].id}, texts(".hit .key dd")+".slice(0, 2)")

	p.click(`[data-field=posted] [value="2026-04-01 2026-05-01"]`)
	p.total(len(march) + s.count(func(j job) bool { return strings.HasPrefix(j.posted, "2026-04") }))
	expect(p, "2026-04-30", "document.querySelector('[data-field=posted] [name=to]').value")
}

func (s board) valueless(t *testing.T) {
	unpaid := s.paid(0, 0)
	p := s.open(t, "")
	p.shows(".valueless")
	p.click(salaryBar("20 25"))
	p.shows(".valueless span", fmt.Sprintf("Left out: %d records with no value for 月薪.", unpaid))
	p.click(".valueless button")
	p.total(s.paid(20, 24) + unpaid)
	p.shows(".valueless")
	p.click(salaryBar("25 30"))
	p.reload()
	p.shows(".chip span", "20 – <30", "or not given")
	require.Equal(t, 1+s.paid(20, 29)+unpaid, len(p.exportRows()))
	p.click(".chip")
	p.total(len(s.jobs))

	// The one match has neither value, so lifting either range alone would not find it.
	p = open(s.browser, t, s.cluster.URL(0, "/?lang=zh-CN&q=厨师&f.月薪=20..&f.posted=2026-01-01.."))
	p.shows(".valueless span", "另有 1 条记录未填写月薪或发布时间，没有列出。")
	p.click(".valueless button")
	p.shows(".hit h2", "厨师")
}

func (s board) wrongBounds(t *testing.T) {
	for query, want := range map[string]string{
		"f.月薪=30k..":            "“月薪”要写成不带单位的数字，如 1200.5，不能是“30k”",
		"f.posted=2026-02-30..": "“发布时间”要写成有效的日期，如 2026-03-01，不能是“2026-02-30”",
		"f.title=x":             "“职位”是文本，不能用来筛选",
	} {
		open(s.browser, t, s.cluster.URL(0, "/?lang=zh-CN&"+query)).says(".error > p", want)
	}
}
