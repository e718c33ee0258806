package pagetest

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp/kb"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

const readKey = "伯乐-a-read-key-of-at-least-32-bytes"

// enter types into the field for the key, which must have the focus.
func (p *tab) enter(key string) {
	p.t.Helper()
	expect(p, "password", "document.activeElement.type ?? ''")
	eval[bool](p, "document.execCommand('insertText', false, '"+key+"')")
	p.press(kb.Enter)
}

func (s site) token(t *testing.T, flags ...string) string {
	signer, err := proctest.StartWith(s.cluster.Env, s.cluster.Programs.Bole, append([]string{"token"}, flags...)...)
	require.NoError(t, err)
	require.NoError(t, signer.Wait(proctest.Context(t)))
	return strings.TrimSpace(signer.Stdout())
}

func TestPageAsksForTheKey(t *testing.T) {
	s := site{browser: startBrowser(t), people: makePeople(), cluster: proctest.New(t, 2)}
	s.cluster.Env = []string{"BOLE_READ_KEY=" + readKey}
	require.NoError(t, s.cluster.Import(proctest.Context(t), peopleFile(t, s.people)))
	require.NoError(t, s.cluster.StartAll(proctest.Context(t)))
	java := having(s.people, "Java")

	t.Run("a token", func(t *testing.T) {
		want := where(java, func(p person) bool { return p.city == "北京" })
		p := open(s.browser, t, s.cluster.URL(0, "/?lang=zh-CN&q=java"))
		p.shows(".locked h2", "需要访问密钥")
		p.enter(s.token(t, "-filter", "city = '北京'", "-fields", "keywords,degree"))
		p.total(len(want))
		p.shows(".facet h2", "学历", "标签")
		file := p.export()
		require.True(t, strings.HasPrefix(file, "\ufeffuid,keywords,degree\n"), file)
		require.Equal(t, 1+len(want), strings.Count(file, "\n"))
		p.click(".hit h2 a")
		p.shows("#record dt", "编号", "学历", "标签")
		p.shows("#record-body mark", "Java")
		p.press(kb.Escape)
		expect(p, false, "location.search.includes('record')")

		p.click("#change-key")
		p.enter(s.token(t, "-filter", "city = '上海'"))
		p.lists(where(java, func(p person) bool { return p.city == "上海" })[:20])
		p.shows(".facet h2", "城市", "学历", "性别", "标签")

		expired, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"exp": 1e9, "collection": "users"}).SignedString([]byte(readKey))
		require.NoError(t, err)
		p.click("#change-key")
		p.enter(expired)
		p.shows(".locked > p", "令牌已过期。请向管理员索取新的。")
		p.shows(".hit, .facet")

		p.click("#change-key")
		p.click("#access .actions button")
		p.reload()
		p.shows(".locked h2", "需要访问密钥")
		p.shows("#change-key")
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
		p.reload()
		p.shows("#behind-lag", "Shard 1, 2: about 5 seconds behind the database.")
	})

	t.Run("a key", func(t *testing.T) {
		p := s.open(t, "q=java")
		p.shows(".locked h2", "This search needs a key")
		p.enter("wrong")
		p.shows(".locked h2", "The key is wrong or has expired")
		p.enter(readKey)
		p.total(len(java))
		p.reload()
		p.total(len(java))
		require.Equal(t, 1+len(java), strings.Count(p.export(), "\n"))
		require.NotContains(t, eval[string](p, "location.href + document.cookie + JSON.stringify(localStorage) + performance.getEntries().map(e => e.name)"), "read-key")

		s.cluster.Nodes[1].Kill()
		p.click("#export")
		p.says("#exporting .detail", "shard 1 has no live copy")
		p.total(len(java))
	})

	t.Run("the notice of a missing shard ends by itself for a token", func(t *testing.T) {
		s.cluster.Nodes[1].Kill()
		p := s.open(t, "q=java")
		p.enter(s.token(t))
		p.says(".missing", "No answer from shard 1.")
		require.NoError(t, s.cluster.Start(1))
		p.total(len(java))
		p.shows(".missing")
		p.canExport(true)
	})
}
