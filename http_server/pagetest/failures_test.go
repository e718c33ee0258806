package pagetest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

func (s site) refusalsInChinese(t *testing.T) {
	var terms strings.Builder
	for i := range 300 {
		fmt.Fprintf(&terms, "w%d+", i)
	}
	for query, want := range map[string]string{
		"f.town=x":                       "没有名为“town”的字段，可用的字段是 uid, keywords, gender, degree, city。",
		"collection=gone":                "没有名为“gone”的数据集",
		"sort=keywords:asc":              "不能按“标签”排序",
		"f.uid=x":                        "“编号”只能是整数，“x”不是",
		"match=some":                     "排序或匹配方式有误",
		"q=" + strings.Repeat("字", 3000): "搜索词有 9000 字节，最多 8192 字节",
		"q=" + terms.String():            "搜索词有 300 个，最多 256 个",
	} {
		p := open(s.browser, t, s.cluster.URL(0, "/?lang=zh-CN&"+query))
		p.says(".error > p", want)
		p.shows(".error .detail")
	}
}

// errorCodes returns the codes in the manual's table, and those that the server's source gives.
func errorCodes(t *testing.T) map[string]bool {
	codes := map[string]bool{}
	collect := func(pattern, text string) {
		for _, found := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			codes[found[1]] = true
		}
	}
	manual, err := os.ReadFile("../../docs/api.md")
	require.NoError(t, err)
	collect("`([a-z_]+)`", strings.Join(regexp.MustCompile(`(?m)^\| [45]\d\d \|(?: \x60[a-z_]+\x60,?)+`).FindAllString(string(manual), -1), "\n"))
	require.Contains(t, codes, "bad_record")
	files, err := filepath.Glob("../*.go")
	require.NoError(t, err)
	for _, file := range where(files, func(name string) bool { return !strings.HasSuffix(name, "_test.go") }) {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		collect(`(?:apiError\{[\w.]+,\s*|badRequest\()"([a-z_]+)"`, string(source))
	}
	require.Contains(t, codes, "internal")
	return codes
}

func (s site) everyCodeHasWords(t *testing.T) {
	p := s.openBehind(t, "lang=zh-CN", func(w http.ResponseWriter, r *http.Request, node http.Handler) {
		search, _ := firstSearch(r)
		code, refused := strings.CutPrefix(search.Q, "code:")
		if !refused {
			node.ServeHTTP(w, r)
			return
		}
		http.Error(w, fmt.Sprintf(`{"error": {"code": %q, "message": %[1]q}}`, code), http.StatusInternalServerError)
	})
	codes := errorCodes(t)
	for _, script := range []string{`^[^a-z]+。$`, `^[^\p{Han}]+\.$`} {
		advice := func(code string) string {
			eval[bool](p, "q.value = 'code:"+code+"', q.form.requestSubmit(), true")
			expect(p, code, "document.querySelector('.error .detail')?.textContent ?? ''")
			return eval[string](p, "document.querySelector('.error > p').textContent")
		}
		general := advice("no_such_code")
		for code := range codes {
			said := advice(code)
			require.NotEqual(t, general, said, "failures.js has no advice for %s", code)
			require.Regexp(t, script, said, code)
		}
		p.click("#language")
	}
}

func (s site) failedMore(t *testing.T) {
	var failed atomic.Bool
	p := s.openBehind(t, "lang=en", func(w http.ResponseWriter, r *http.Request, node http.Handler) {
		if search, _ := firstSearch(r); search.Cursor != "" && !failed.Swap(true) {
			http.Error(w, `{"error": {"code": "timed_out", "message": "too slow"}}`, http.StatusGatewayTimeout)
			return
		}
		node.ServeHTTP(w, r)
	})
	p.click("#more")
	p.says("#more-failure", "The search took too long")
	p.lists(s.people[:20])
	p.total(len(s.people))
	expect(p, "?lang=en", "location.search")
	p.click("#more-failure button")
	p.lists(s.people[:40])
	p.shows("#more-failure h2")
}
