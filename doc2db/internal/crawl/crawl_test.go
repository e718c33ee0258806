package crawl

import (
	"strconv"
	"testing"

	"github.com/bits-and-blooms/bloom/v3"
	"github.com/stretchr/testify/require"
	"github.com/temoto/robotstxt"
)

func TestSpellingsOfOnePage(t *testing.T) {
	for want, links := range map[string][]string{
		"http://example.com/a/":                   {"", ".", "#top", "?", "HTTP://EXAMPLE.com:80/a/b/..", "/%61/?utm_source=x", " /a/\n"},
		"http://example.com/%E7%AE%80?a=2&a=1&b=": {"/简?b=&a=2&a=1", "/%e7%ae%80?a=2&b=&a=1"},
		"http://example.com/a%2Fb":                {"/a%2fb"},
	} {
		for _, link := range links {
			got, err := resolve("http://example.com/a/", link)
			require.NoError(t, err, link)
			require.Equal(t, want, got.String(), link)
		}
	}
	site, err := New("http://example.com/a/", Options{})
	require.NoError(t, err)
	require.Equal(t, []string{"http://example.com/base/b", "https://example.com/"}, site.Within(Link{Address: site.String()}, "/base/", []string{
		"b", "b#again", "https://example.com", "//example.com:81/", "//www.example.com/", "mailto:a@example.com", "javascript:go()", "//user@example.com/", "http://[",
	}))
}

func TestAFullFilterLosesNoAddress(t *testing.T) {
	f, err := newFrontier(t.Context(), bloom.New(8, 1))
	require.NoError(t, err)
	defer func() { require.NoError(t, f.db.Close()) }()
	for i := range 200 {
		link := Link{Address: strconv.Itoa(i), depth: 1 - i%2}
		for _, want := range []bool{false, true} {
			met, err := f.has(t.Context(), link.Address)
			require.NoError(t, err)
			require.Equal(t, want, met)
			if !met {
				require.NoError(t, f.add(t.Context(), link))
			}
		}
	}
	for i := range 200 {
		link, err := f.take(t.Context())
		require.NoError(t, err)
		require.Equal(t, Link{Address: strconv.Itoa(i%100*2 + 1 - i/100), depth: i / 100}, link)
	}
}

func TestRobotsAsPeopleWriteIt(t *testing.T) {
	rules, err := robotstxt.FromString(ruleLines("\ufeffDisallow: /stray\r\n<html>\r\nuser-agent:*\rCrawl-delay: soon\nDISALLOW: /内部 # private\nDisallow: /%7eme\n"))
	require.NoError(t, err)
	for path, want := range map[string]bool{"/stray": true, "/%E5%86%85%E9%83%A8/a": false, "/~me": false} {
		require.Equal(t, want, rules.FindGroup(agent).Test(path), path)
	}
}
