//go:build unix

package main_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"bole/common/testkit/proctest"
)

// call is a node's request to OpenSearch.
type call struct {
	node        int
	method, url string
	header      http.Header
	body        []byte
}

func (c call) isBulk() bool   { return strings.Contains(c.url, "/_bulk") }
func (c call) isSearch() bool { return strings.Contains(c.url, "search") }

func (c call) mentions(text string) bool { return bytes.Contains(c.body, []byte(text)) }

// send passes the call to the real server. The status is 0 if that gives no answer.
func (c call) send(ctx context.Context) proctest.Reply {
	request, err := http.NewRequestWithContext(ctx, c.method, c.url, bytes.NewReader(c.body))
	if err != nil {
		return proctest.Reply{}
	}
	maps.Copy(request.Header, c.header)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return proctest.Reply{}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return proctest.Reply{}
	}
	return proctest.Reply{Status: response.StatusCode, Body: body}
}

// items divides a bulk. Each item is an action's line and, but for a deletion, its document's.
func (c call) items() (items [][]byte) {
	for lines := slices.Collect(bytes.Lines(c.body)); len(lines) > 0; {
		count := 2
		if bytes.HasPrefix(lines[0], []byte(`{"delete"`)) {
			count = 1
		}
		items, lines = append(items, slices.Concat(lines[:count]...)), lines[count:]
	}
	return items
}

// with returns a bulk of other items.
func (c call) with(items [][]byte) call {
	c.body = slices.Concat(items...)
	return c
}

// interceptor answers in the server's place. With status 0 the proxy hangs up.
type interceptor func(context.Context, call) proctest.Reply

// proxy stands between the nodes and OpenSearch.
type proxy struct {
	// urls has one for each node, which tells their calls apart.
	urls        []string
	interceptor atomic.Pointer[interceptor]
}

func newProxy(t *testing.T, target string, nodes int) *proxy {
	p := new(proxy)
	p.pass()
	for node := range nodes {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var reply proctest.Reply
			if body, err := io.ReadAll(r.Body); err == nil {
				reply = (*p.interceptor.Load())(r.Context(), call{node, r.Method, target + r.URL.RequestURI(), r.Header.Clone(), body})
			}
			if reply.Status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(reply.Status)
			_, _ = w.Write(reply.Body)
		}))
		t.Cleanup(server.Close)
		p.urls = append(p.urls, server.URL)
	}
	return p
}

// intercept replaces the last interceptor. Calls that it does not choose pass unchanged.
func (p *proxy) intercept(choose func(call) bool, answer interceptor) {
	p.interceptor.Store(new(interceptor(func(ctx context.Context, c call) proctest.Reply {
		if choose(c) {
			return answer(ctx, c)
		}
		return c.send(ctx)
	})))
}

func (p *proxy) pass() { p.intercept(func(call) bool { return false }, nil) }

// withhold keeps the next bulk that mentions a text from the server, and leaves its sender waiting until hangUp is called.
func (p *proxy) withhold(text string) (withheld *atomic.Pointer[call], hangUp func()) {
	withheld = new(atomic.Pointer[call])
	released, hangUp := context.WithCancel(context.Background())
	p.intercept(func(c call) bool { return c.isBulk() && c.mentions(text) && withheld.CompareAndSwap(nil, &c) }, func(ctx context.Context, _ call) proctest.Reply {
		select {
		case <-released.Done():
		case <-ctx.Done():
		}
		return proctest.Reply{}
	})
	return withheld, hangUp
}

// rejectItems keeps from the server each item of a bulk for which status gives 429 or 503, and reports it as a busy server does.
func rejectItems(t *testing.T, status func(item []byte) int) interceptor {
	types := map[int]string{http.StatusTooManyRequests: "rejected_execution_exception", http.StatusServiceUnavailable: "unavailable_shards_exception"}
	return func(ctx context.Context, c call) proctest.Reply {
		var passed [][]byte
		items := c.items()
		results := make([]any, len(items))
		for i, item := range items {
			code := status(item)
			if code == 0 {
				passed = append(passed, item)
				continue
			}
			var action map[string]map[string]any
			assert.NoError(t, json.NewDecoder(bytes.NewReader(item)).Decode(&action))
			for name, target := range action {
				results[i] = map[string]any{name: map[string]any{"_id": target["_id"], "status": code, "error": map[string]string{"type": types[code], "reason": "busy"}}}
			}
		}
		var answer struct{ Items []any }
		if passed != nil {
			reply := c.with(passed).send(ctx)
			if reply.Status != http.StatusOK || len(passed) == len(items) {
				return reply
			}
			if !assert.NoError(t, json.Unmarshal(reply.Body, &answer)) || !assert.Len(t, answer.Items, len(passed)) {
				return proctest.Reply{}
			}
		}
		for i := range results {
			if results[i] == nil {
				results[i], answer.Items = answer.Items[0], answer.Items[1:]
			}
		}
		body, err := json.Marshal(map[string]any{"errors": true, "items": results})
		assert.NoError(t, err)
		return proctest.Reply{Status: http.StatusOK, Body: body}
	}
}
