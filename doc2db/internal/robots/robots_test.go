package robots

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRules(t *testing.T) {
	const all = "User-agent: *\n"
	for _, c := range []struct{ file, allowed, forbidden string }{
		{"", "/ /a", ""},
		{all + "Disallow:", "/ /a", ""},
		{all + "Disallow: /\nAllow: /$", "/ /robots.txt", "/a /?a"},
		{all + "Disallow: *", "/robots.txt", "/ /a"},
		{all + "Disallow: /a*c", "/x/abc /ab /Ac", "/ac /abcd /a?c"},
		{all + "Disallow: *.gif$", "/a.gif?b /a.gifs /agif", "/a.gif /a.gif/b.gif"},
		{all + "Disallow: /ab*b$", "/ab", "/abb"},
		{all + "Disallow: /*?", "/a /a%3F", "/a?b"},
		// The longest rule wins in any order, and Allow wins a tie.
		{all + "Allow: /a\nDisallow: /a/b\nAllow: /a/b/c", "/a /a/b/c", "/a/b"},
		{all + "Disallow: /a\nAllow: /a\nAllow: /b\nDisallow: /b", "/a /b", ""},
		{all + "Allow: /page\nDisallow: /*.html", "/page", "/page.html"},
		{all + "Allow: /%61\nDisallow: /ab", "/a", "/ab"},
		// Spellings.
		{all + "Disallow: /内部\nDisallow: /%7eme\nDisallow: /a b\nDisallow: /\xb1\xb1", "/", "/%E5%86%85%E9%83%A8 /%e5%86%85%e9%83%a8 /~me /%7Eme /a%20b /%B1%B1"},
		{all + "Disallow: /a/b\nDisallow: /c%2fd", "/a%2Fb /c/d", "/a/b /c%2Fd"},
		{all + "Disallow: /a%2A\nDisallow: /b%24\nDisallow: /c$d\nDisallow: /5%", "/ax /b /c", "/a* /b$ /c$d /5% /5%25"},
		{all + "Disallow: /go?to=https://a.b\nDisallow: /*?*x=%2F", "/go?to%3Dhttps://a.b", "/go?to=https%3A%2F%2Fa.b /go?to=https://a.b /p?y&x=/"},
		// Groups.
		{"User-agent: BOLE/1.0\nDisallow: /a\n" + all + "Disallow: /\nUser-agent: x\nUser-agent: bole\nDisallow: /b", "/c", "/a /b"},
		{all + "Disallow: /a\nUser-agent: x\nDisallow: /b\n" + all + "Disallow: /c", "/b", "/a /c"},
		{"User-agent: bo\nUser-agent: bolero\nUser-agent: bole-news\nUser-agent: *bot\nDisallow: /", "/", ""},
		{all + "Disallow: /\nUser-agent: bole", "/", ""},
		{"User-agent: bole\nDisallow:\n" + all + "Disallow: /", "/", ""},
		{"User-agent: bole\n\nSitemap: /map\nCrawl-delay: 1\n" + all + "Disallow: /a", "/", "/a"},
		// As people write it.
		{"Disallow: /stray\r\n<html>\r\nuser-agent:*\rCrawl-delay: soon\n\tDISALLOW : /a # private\nDisallow: b", "/stray", "/a /b"},
		{"\ufeff" + all + "Disallow: /a", "/", "/a"},
	} {
		rules := Parse(c.file, "Bole")
		for target := range strings.FieldsSeq(c.allowed) {
			require.True(t, rules.Allows(target), "%s under %q", target, c.file)
		}
		for target := range strings.FieldsSeq(c.forbidden) {
			require.False(t, rules.Allows(target), "%s under %q", target, c.file)
		}
	}
	require.Equal(t, 1500*time.Millisecond, Parse("User-agent: x\nCrawl-delay: 9\n"+all+"Crawl-delay: 1.5", "Bole").Delay)
}

func TestALongFileIsCutBetweenLines(t *testing.T) {
	const head, tail = "User-agent: *\n#", "\nDisallow: /a\nDisallow: /"
	rules := Parse(head+strings.Repeat("x", MaxBytes-len(head)-len(tail))+tail+"b", "Bole")
	require.False(t, rules.Allows("/a"))
	require.True(t, rules.Allows("/c"))
}

func TestPatternsMatchAsRegularExpressionsDo(t *testing.T) {
	words := func(letters string) []string {
		all := []string{""}
		for i := 0; len(all[i]) < 5; i++ {
			for _, letter := range letters {
				all = append(all, all[i]+string(letter))
			}
		}
		return all
	}
	texts := words("ab")
	for _, word := range words("ab*") {
		for _, path := range []string{word, word + "$"} {
			want, got := regexp.MustCompile("^"+strings.ReplaceAll(path, "*", ".*")), compile(path)
			for _, text := range texts {
				require.Equal(t, want.MatchString(text), got.matches(text), "%s on %s", path, text)
			}
		}
	}
	// A matcher that backtracks would never return.
	require.False(t, compile(strings.Repeat("*a", 2000)+"b").matches(strings.Repeat("a", 8000)))
}

func TestDirectives(t *testing.T) {
	both, noIndex, noFollow := Directives{true, true}, Directives{NoIndex: true}, Directives{NoFollow: true}
	for content, want := range map[string]Directives{
		"index, max-image-preview:none": {}, "max-image-preview: none": {}, "noimageindex, nosnippet": {}, "googlebot: noindex": {},
		"NONE": both, "noindex nofollow": both, "max-snippet:-1,noindex": noIndex, "max-image-preview:none; nofollow": noFollow,
		"unavailable_after: Friday, 25-Jun-2100 15:00:00 GMT, noindex": noIndex,
	} {
		require.Equal(t, want, ReadDirectives("Bole", []string{content}, nil), content)
		require.Equal(t, want, ReadDirectives("Bole", nil, map[string][]string{"robots": {content}}), content)
	}
	for headers, want := range map[string]Directives{
		"googlebot: noindex, nofollow": {}, "googlebot: noindex\nnofollow": noFollow, "Bole: none": both,
		"nofollow, googlebot: noindex": noFollow, "googlebot: nofollow, bole: max-image-preview:none, noindex": noIndex,
	} {
		require.Equal(t, want, ReadDirectives("Bole", strings.Split(headers, "\n"), nil), headers)
	}
	require.Equal(t, noFollow, ReadDirectives("Bole", nil, map[string][]string{"googlebot": {"noindex"}, "bole": {"nofollow"}}))
}
