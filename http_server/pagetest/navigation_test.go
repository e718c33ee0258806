package pagetest

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func (s site) scrollPosition(t *testing.T) {
	p := s.open(t, "q=java")
	p.click("#more")
	eval[bool](p, "scrollTo(0, 2000), true")
	p.reload()
	expect(p, 2000, "scrollY")

	p.click(box("gender", "男"))
	expect(p, 0, "scrollY")
	p.back()
	p.lists(having(s.people, "Java")[:40])
	expect(p, 2000, "scrollY")
}

// doubleClick clicks twice at a point just inside an element's top left corner.
func (p *tab) doubleClick(selector string) {
	p.t.Helper()
	at := eval[[]float64](p, fmt.Sprintf("(r => [r.x + 8, r.y + 8])(document.querySelector(%q).getBoundingClientRect())", selector))
	for count := range int64(2) {
		for _, kind := range []input.DispatchMouseEventType{"mousePressed", "mouseReleased"} {
			call(p, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: kind, X: at[0], Y: at[1], Button: "left", ClickCount: count + 1})
		}
	}
}

func (s site) doubleClick(t *testing.T) {
	p := s.open(t, "q=java")
	p.doubleClick(".hit:nth-child(8) h2 a")
	p.shows("[data-name=uid] dd", having(s.people, "Java")[7].uid)

	// Nor does a double click that closes the detail open the result beneath.
	p.doubleClick(".hit:nth-child(7) h2 a")
	expect(p, false, "location.search.includes('record')")
	p.shows("dialog")
}

func (s site) backClosesSheet(t *testing.T) {
	p := s.open(t, "")
	p.do(chromedp.EmulateViewport(360, 740))
	p.write("java" + kb.Enter)
	p.settle()
	java := having(s.people, "Java")

	p.doubleClick("#open-filters")
	p.says("#close-filters", fmt.Sprint(len(java)))
	p.back()
	p.shows("dialog")
	expect(p, "?q=java&lang=en", "location.search")

	p.click("#open-filters")
	p.click(box("city", "北京"))
	p.click(box("city", "上海"))
	p.back()
	p.shows("dialog")
	p.shows(".chip span", "北京", "上海")
	expect(p, 2, "new URLSearchParams(location.search).getAll('f.city').length")
	p.back()
	p.total(len(java))

	// A sheet in which nothing was chosen leaves no step behind.
	p.click("#open-filters")
	p.click("#close-filters")
	expect(p, false, "history.state.overlay ?? false")
	p.back()
	p.total(len(s.people))
}

func (s site) otherSpellings(t *testing.T) {
	learning := where(having(having(s.people, "机器学习"), "Java"), func(p person) bool {
		return p.city == "北京" && p.gender == "男" && (p.degree == "硕士" || p.degree == "博士")
	})
	p := s.open(t, "f.city=北京市&f.City=北京&f.gender=M&f.degree=研究生&f.degree=博士&f.KEYWORDS=ＪＡＶＡ&f.keywords=機器學習")
	p.total(len(learning))
	p.shows(".chip span", "北京", "男", "硕士 or more", "Java", "机器学习")
	p.shows("label:has(:checked) .value", "北京", "硕士", "博士", "男", "Java", "机器学习")
	p.shows(box("city", "北京")+" ~ .count", fmt.Sprint(len(learning)))
	p.click(box("city", "北京"))
	p.shows("[data-field=city] label:has(:checked)")

	p = s.open(t, "")
	p.click("[data-field=city] .finder")
	p.press("上海市" + kb.Enter)
	p.shows("label:has(:checked) .value", "上海")
}
