// Package pagetest tests the search page and the page of logs in Chromium, against real nodes.
package pagetest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

// patience only ends a wait that hangs. It is no measure of speed.
const patience = time.Minute

// startBrowser returns the context of a Chromium that ends with the test.
func startBrowser(t *testing.T) context.Context {
	proctest.Slow(t)
	path, err := exec.LookPath("chromium")
	if err != nil {
		proctest.Missing(t, "chromium is not on PATH: install it (on Debian, apt-get install chromium fonts-noto-cjk)")
	}
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
	for _, flag := range []string{"headless", "disable-gpu", "disable-quic", "no-first-run",
		"disable-background-networking", "disable-component-update", "disable-sync"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(release)
	browser, quit := chromedp.NewContext(allocator)
	t.Cleanup(quit)
	require.NoError(t, chromedp.Do(browser))
	return browser
}

// tab drives one page with real mouse and key events.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// watch collects, in window.faults, whatever the script throws or the policy blocks.
const watch = `window.faults = [];
addEventListener('error', e => faults.push(e.message));
addEventListener('unhandledrejection', e => faults.push(String(e.reason)));
addEventListener('securitypolicyviolation', e => faults.push(e.violatedDirective));`

// open loads a URL in a new tab of desktop size, and waits for its first answer.
// The test fails if the page has had a fault by its end.
func open(browser context.Context, t *testing.T, url string) *tab {
	ctx, closeTab := chromedp.NewContext(browser)
	t.Cleanup(closeTab)
	require.NoError(t, chromedp.Do(ctx))
	p := &tab{t, ctx}
	call(p, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: watch})
	p.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(url))
	p.settle()
	t.Cleanup(func() { require.Empty(t, eval[[]string](p, "faults")) })
	return p
}

func run[T any](p *tab, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(p.t, err)
	return result
}

func call[P, R any](p *tab, command cdp.Command[P, R], params P) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, command, params)
	require.NoError(p.t, err)
}

func eval[T any](p *tab, expression string) T {
	p.t.Helper()
	return run(p, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	run(p, chromedp.Steps(steps...))
}

// expect waits until an expression has the wanted value.
func expect[T any](p *tab, want T, expression string) {
	p.t.Helper()
	got := eval[T](p, expression)
	for deadline := time.Now().Add(patience); !reflect.DeepEqual(want, got) && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
		got = eval[T](p, expression)
	}
	require.Equal(p.t, want, got, expression)
}

// shows waits until the visible elements that a selector finds have exactly these texts.
func (p *tab) shows(selector string, want ...string) {
	p.t.Helper()
	expect(p, append([]string{}, want...), texts(selector))
}

func texts(selector string) string {
	quoted, _ := json.Marshal(selector)
	return fmt.Sprintf("[...document.querySelectorAll(%s)].filter(e => e.checkVisibility()).map(e => e.textContent)", quoted)
}

// settle waits until no search is under way.
func (p *tab) settle() {
	p.t.Helper()
	expect(p, "false", "document.querySelector('#hits')?.ariaBusy ?? ''")
}

func (p *tab) click(selector string) {
	p.t.Helper()
	p.settle()
	p.do(chromedp.Click(chromedp.CSS(selector)))
	p.settle()
}

// press sends keys to whatever has the focus.
func (p *tab) press(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// write replaces the text in the search box, and leaves the focus there.
func (p *tab) write(text string) {
	p.t.Helper()
	eval[bool](p, "q.focus(), q.select(), true")
	p.press(text)
}

func (p *tab) total(want int) {
	p.t.Helper()
	expect(p, fmt.Sprint(want), texts("#summary strong")+".join().replaceAll(',', '')")
}

func (p *tab) lists(people []person) {
	p.t.Helper()
	var keys []string
	for _, each := range people {
		keys = append(keys, each.uid)
	}
	p.shows(".hit .key dd", keys...)
}

// reload loads the page anew, and waits for its first answer.
func (p *tab) reload() {
	p.t.Helper()
	eval[bool](p, "window.stale = true")
	p.do(chromedp.Reload())
	// Reload also returns when the old page rewrites its history entry, and an evaluation fails while pages change.
	require.Eventually(p.t, func() bool {
		fresh, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("!window.stale && document.readyState === 'complete'"))
		return err == nil && fresh
	}, patience, 20*time.Millisecond)
	p.settle()
}

func (p *tab) back() {
	p.t.Helper()
	eval[bool](p, "history.back(), true")
}

// says waits until the visible elements that a selector finds hold a text.
func (p *tab) says(selector, part string) {
	p.t.Helper()
	quoted, _ := json.Marshal(part)
	expect(p, part, fmt.Sprintf("(all => all.includes(%[2]s) ? %[2]s : all)(%[1]s.join())", texts(selector), quoted))
}

func (p *tab) canExport(want bool) {
	p.t.Helper()
	expect(p, want, "document.querySelector('#export').ariaDisabled === 'false'")
}
