package pagetest

import (
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

func (s site) correction(t *testing.T) {
	want := having(s.people, "Python")
	p := s.open(t, "q=pyhton")
	require.Equal(t, "showing results for python nothing matched “pyhton”.", strings.ToLower(eval[string](p, texts(".corrected")+".join()")))
	p.click("#more")
	p.lists(want[:40])
	require.Equal(t, 1+len(want), strings.Count(p.export(), "\n"))
	p.click(box("gender", "男"))
	p.shows(box("gender", "女")+" ~ .count", strconv.Itoa(len(where(want, func(p person) bool { return p.gender == "女" }))))
	p.click(".corrected button")
	p.shows(".corrected")
	expect(p, "python", "q.value.toLowerCase()")
}

func (s site) noResult(t *testing.T) {
	p := s.open(t, "q=java+python")
	p.shows(".nothing button", "Match any word", "Start over")
	p.canExport(false)
	p.click(".nothing button")
	p.total(len(having(s.people, "Java")) + len(having(s.people, "Python")))
}

func (s site) refusal(t *testing.T) {
	p := s.open(t, "f.town=x")
	require.Contains(t, eval[string](p, texts(".error .detail")+".join()"), `unknown field "town"`)
	p.click(".error button")
	p.total(len(s.people))
	p.shows(".error")

	p = s.open(t, "collection=gone")
	require.Contains(t, eval[string](p, texts(".error .detail")+".join()"), `unknown collection "gone"`)
	p.click(".error button")
	p.total(len(s.people))
}

func (s site) outage(t *testing.T) {
	revive := func(node int) {
		require.NoError(t, s.cluster.Start(node))
		require.NoError(t, s.cluster.WaitReady(proctest.Context(t), node))
		// Node 0 may wait a moment before it dials a peer again.
		require.NoError(t, s.cluster.Nodes[0].Until(proctest.Context(t), func() bool {
			return proctest.GetJSON(t.Context(), s.cluster.URL(0, "/v1/collections/users/search"), new(any)) == nil
		}))
	}
	java := having(s.people, "Java")
	p := s.open(t, "")

	s.cluster.Nodes[1].Kill()
	p.write("java" + kb.Enter)
	p.total(len(where(java, func(p person) bool {
		uid, _ := strconv.Atoi(p.uid)
		return uid%3 != 1
	})))
	require.Contains(t, eval[string](p, texts(".missing")+".join()"), "No answer from shard 1.")
	p.canExport(false)
	lost := s.open(t, "record=1")
	lost.shows("#record-body p", "No answer from shard 1, which may hold this record. Try again shortly.")
	revive(1)
	lost.shows("#record-title", s.people[0].tags[0])
	call(p, page.BringToFront, cdp.Empty{})
	p.total(len(java))
	p.shows(".missing")

	s.cluster.Nodes[0].Kill()
	p.write("python" + kb.Enter)
	p.shows(".error h2", "The search service cannot be reached")
	p.shows(".hit")
	revive(0)
	p.click(".error button")
	p.total(len(having(s.people, "Python")))
}
