package pagetest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"bole/common/proctest"
)

const readKey = "伯乐-a-read-key-of-at-least-32-bytes"

// enter types into the field for the key, which must have the focus.
func (p *tab) enter(key string) {
	p.t.Helper()
	expect(p, "password", "document.activeElement.type ?? ''")
	eval[bool](p, "document.execCommand('insertText', false, '"+key+"')")
	p.press(kb.Enter)
}

// download clicks the export button, and returns the file that the browser saves.
func (p *tab) download() string {
	p.t.Helper()
	folder := p.t.TempDir()
	call(p, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
	p.click("#export")
	var text []byte
	require.Eventually(p.t, func() bool {
		text, _ = os.ReadFile(filepath.Join(folder, "users.csv"))
		return len(text) > 0
	}, patience, 20*time.Millisecond)
	return string(text)
}

func TestPageAsksForTheKey(t *testing.T) {
	s := site{browser: startBrowser(t), people: makePeople(), cluster: proctest.New(t, 2)}
	s.cluster.Env = []string{"BOLE_READ_KEY=" + readKey}
	require.NoError(t, s.cluster.Import(proctest.Context(t), peopleFile(t, s.people)))
	require.NoError(t, s.cluster.StartAll(proctest.Context(t)))
	java := having(s.people, "Java")

	t.Run("a token", func(t *testing.T) {
		signer, err := proctest.StartWith(s.cluster.Env, s.cluster.Programs.Bole, "token", "-filter", "city = '北京'", "-fields", "keywords,degree")
		require.NoError(t, err)
		require.NoError(t, signer.Wait(proctest.Context(t)))
		want := where(java, func(p person) bool { return p.city == "北京" })
		p := open(s.browser, t, s.cluster.URL(0, "/?lang=zh-CN&q=java"))
		p.shows(".locked h2", "需要访问密钥")
		p.enter(strings.TrimSpace(signer.Stdout()))
		p.total(len(want))
		p.shows(".facet h2", "学历", "标签")
		file := p.download()
		require.True(t, strings.HasPrefix(file, "\ufeffuid,keywords,degree\n"), file)
		require.Equal(t, 1+len(want), strings.Count(file, "\n"))
	})

	t.Run("a shard is behind only if all its copies are", func(t *testing.T) {
		p := s.open(t, "")
		p.enter(readKey)
		call(p, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: `{
			const shards = [[0, 'behind', 9e5], [0, 'ready', 0], [1, 'behind', 9e4], [1, 'behind', 5e3], [2, 'down', 0], [2, 'behind', 3e3]]
				.map(([shard, state, lag_ms]) => ({collection: 'users', shard, state, lag_ms}));
			const real = fetch;
			fetch = async (url, options) => url === '/v1/cluster' ? Response.json({shards}) : real(url, options);
		}`})
		p.do(chromedp.Reload())
		p.shows("#behind-lag", "Shard 1, 2: about 5 seconds behind the database.")
	})

	t.Run("a key", func(t *testing.T) {
		p := s.open(t, "q=java")
		p.shows(".locked h2", "This search needs a key")
		p.enter("wrong")
		p.shows(".locked h2", "The key is wrong or has expired")
		p.enter(readKey)
		p.total(len(java))
		p.do(chromedp.Reload())
		p.total(len(java))
		require.Equal(t, 1+len(java), strings.Count(p.download(), "\n"))
		require.NotContains(t, eval[string](p, "location.href + document.cookie + JSON.stringify(localStorage) + performance.getEntries().map(e => e.name)"), "read-key")

		s.cluster.Nodes[1].Kill()
		p.click("#export")
		expect(p, true, texts(".error .detail")+".join().includes('shard 1 has no live copy')")
	})
}
