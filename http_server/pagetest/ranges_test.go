package pagetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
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
	p.do(chromedp.Reload())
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
