package pagetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

// openBehind shows the page through a proxy. Its handler may answer a request itself, or pass it to the node.
func (s site) openBehind(t *testing.T, query string, handle func(w http.ResponseWriter, r *http.Request, node http.Handler)) *tab {
	node := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.cluster.HTTP[0]})
	node.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, node) }))
	t.Cleanup(proxy.Close)
	return open(s.browser, t, proxy.URL+"/?"+query)
}

// firstSearch returns the first of a request's searches, and leaves its body to be read again.
func firstSearch(r *http.Request) (search struct{ Q, Cursor string }, is bool) {
	var batch struct{ Searches []struct{ Q, Cursor string } }
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if json.Unmarshal(body, &batch) != nil {
		return search, false
	}
	return batch.Searches[0], true
}

// openThrough shows the page through a proxy that calls before ahead of each search.
func (s site) openThrough(t *testing.T, before func(q string)) *tab {
	return s.openBehind(t, "lang=en", func(w http.ResponseWriter, r *http.Request, node http.Handler) {
		if search, is := firstSearch(r); is {
			before(search.Q)
		}
		node.ServeHTTP(w, r)
	})
}

// grace is how long a thing that must not happen is given to happen.
const grace = 500 * time.Millisecond

func (s site) suggestions(t *testing.T) {
	learning := having(s.people, "机器学习")
	p := s.open(t, "")
	p.press("/")
	expect(p, "q", "document.activeElement.id")
	p.write("java jiqi")
	p.shows("#suggestions li", fmt.Sprint("java 机器学习 ", len(having(learning, "Java"))))
	p.press(kb.Escape)
	p.shows("#suggestions li")
	p.press(kb.ArrowDown)
	p.shows("#suggestions span", "java 机器学习")
	p.press(kb.ArrowDown)
	expect(p, "suggestion-0", "q.getAttribute('aria-activedescendant')")
	p.press(kb.Enter)
	expect(p, "java 机器学习 ", "q.value")
	p.shows("#suggestions li")
	p.total(len(having(learning, "Java")))

	p.write("-spri")
	p.shows("#suggestions span", `-"Spring Boot"`)
	p.click("#suggestions li")
	expect(p, `-"Spring Boot" `, "q.value")
	p.total(len(s.people) - len(having(s.people, "Spring Boot")))
}

func (s site) inputMethod(t *testing.T) {
	var asked sync.Map
	p := s.openThrough(t, func(q string) { asked.Store(q, true) })
	p.click("#q")
	call(p, input.ImeSetComposition, input.ImeSetCompositionParams{Text: "kuai'ji", SelectionStart: 7, SelectionEnd: 7})
	expect(p, "kuai'ji", "q.value")
	time.Sleep(grace)
	call(p, input.InsertText, input.InsertTextParams{Text: "会计"})
	p.total(len(having(s.people, "会计")))
	for q := range asked.Range {
		require.Contains(t, []string{"", "会计"}, q)
	}
}

func (s site) enterSearchesAgain(t *testing.T) {
	write := func(method, body string) {
		request, err := http.NewRequestWithContext(t.Context(), method, s.cluster.URL(0, "/v1/collections/users/records/5000"), strings.NewReader(body))
		require.NoError(t, err)
		reply, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, reply.Body.Close())
		require.Equal(t, http.StatusOK, reply.StatusCode)
	}
	write(http.MethodPut, `{"keywords": ["律师"], "city": "厦门"}`)
	defer write(http.MethodDelete, "")
	p := s.open(t, "q=律师")
	p.shows(".hit .enum dd", "厦门")
	write(http.MethodPut, `{"keywords": ["律师"], "city": "长沙"}`)
	steps := eval[int](p, "q.focus(), history.length")
	p.press(kb.Enter)
	p.shows(".hit .enum dd", "长沙")
	expect(p, steps, "history.length")
}

func (s site) slowReply(t *testing.T) {
	held, release := make(chan struct{}), make(chan struct{})
	hold, letGo := sync.OnceFunc(func() { close(held) }), sync.OnceFunc(func() { close(release) })
	defer letGo()
	p := s.openThrough(t, func(q string) {
		if q == "java" {
			hold()
			<-release
		}
	})
	p.write("java")
	select {
	case <-held:
	case <-proctest.Context(t).Done():
		t.Fatal("typing did not search")
	}
	expect(p, "true", "hits.ariaBusy")
	p.press(" redis")
	want := having(having(s.people, "Java"), "Redis")
	p.total(len(want))
	letGo()
	time.Sleep(grace)
	p.total(len(want))
	p.lists(want[:20])
}
