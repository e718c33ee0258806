package pagetest

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"bole/common/testkit/opensearchtest"
	"bole/common/testkit/proctest"
)

func TestPageOnOpenSearch(t *testing.T) {
	s := site{browser: startBrowser(t), people: makePeople()}
	server := opensearchtest.New(t, opensearchtest.Options{})
	s.cluster = proctest.New(t, 1)
	require.NoError(t, s.cluster.Import(proctest.Context(t), peopleFile(t, s.people)))
	require.NoError(t, s.cluster.StartAll(proctest.Context(t), "-opensearch", server.URLs()))
	var held struct{ Count int }
	server.Must(t, http.MethodGet, "/bole-users.*.1/_count", nil, &held)
	require.Equal(t, len(s.people), held.Count)

	java := having(s.people, "Java")
	p := s.open(t, "")
	p.write("java" + kb.Enter)
	p.total(len(java))
	p.lists(java[:20])

	inBeijing := where(java, func(p person) bool { return p.city == "北京" })
	p.shows(box("city", "北京")+" ~ .count", fmt.Sprint(len(inBeijing)))
	p.click(box("city", "北京"))
	p.total(len(inBeijing))
	p.lists(inBeijing[:20])

	learning := having(inBeijing, "机器学习")
	p.write("java jiqi")
	p.shows("#suggestions li", fmt.Sprint("java 机器学习 ", len(learning)))
	p.click("#suggestions li")
	p.total(len(learning))
}
