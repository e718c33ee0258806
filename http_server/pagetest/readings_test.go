package pagetest

import (
	"encoding/json"
	"fmt"
	"testing"
)

func (s site) understoodTerms(t *testing.T) {
	want := where(s.people, func(p person) bool {
		return p.has("Java") && !p.has("外包") && (p.city == "北京" || p.city == "上海") && (p.degree == "硕士" || p.degree == "博士")
	})
	p := s.open(t, "")
	p.write("北京 OR 上海市 java 硕士以上 NOT 外包\r")
	p.total(len(want))
	p.shows("#readings span", "北京 / 上海", "硕士 or more", "外包")
	p.shows(".exclusion small", "Without")
	p.click("#readings .reading")
	p.shows("#chips span", "北京", "上海")
	p.click("#readings .reading")
	expect(p, "java NOT 外包", "q.value")
	p.shows("#chips span", "北京", "上海", "硕士 or more")
	p.total(len(want))
	p.click(".exclusion")
	expect(p, "java", "q.value")
	p.shows("#readings span")

	p.write("北京 OR redis\r")
	p.shows("#readings :disabled span", "北京")
}

// paste sends the box the event that a browser does.
func (p *tab) paste(text string) {
	p.t.Helper()
	quoted, _ := json.Marshal(text)
	eval[bool](p, fmt.Sprintf(`(clipboardData => (clipboardData.setData('text/plain', %s), q.focus(),
		q.dispatchEvent(new ClipboardEvent('paste', {clipboardData, cancelable: true}))))(new DataTransfer())`, quoted))
	p.settle()
}

func (s site) pastedVacancy(t *testing.T) {
	p := s.open(t, "")
	p.paste("诚聘会计\r\n任职要求：\r\n-Python\r\n福利：外包津贴 <img src=x>")
	p.shows("#vacancy .chip", "会计", "python")
	p.total(len(having(s.people, "会计")) + len(having(s.people, "Python")))
	p.lists(having(s.people, "会计")[:20])
	p.shows("#readings span")
	p.click(`#vacancy [value="会计"]`)
	p.reload()
	p.shows("#vacancy .struck", "会计")
	p.lists(having(s.people, "Python")[:20])

	p.write("python redis\r")
	p.total(len(having(having(s.people, "Python"), "Redis")))
	p.shows("#vacancy .chip")
	expect(p, "", "match.value")
}
