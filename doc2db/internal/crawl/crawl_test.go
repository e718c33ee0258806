package crawl

import (
	"net/netip"
	"strconv"
	"testing"

	"github.com/bits-and-blooms/bloom/v3"
	"github.com/stretchr/testify/require"
)

func TestSpellingsOfOnePage(t *testing.T) {
	for want, links := range map[string][]string{
		"http://example.com/a/":                   {"", ".", "#top", "?", "HTTP://EXAMPLE.com:80/a/b/..", "/%61/?utm_source=x", " /a/\n"},
		"http://example.com/%E7%AE%80?a=2&a=1&b=": {"/简?b=&a=2&a=1", "/%e7%ae%80?a=2&b=&a=1"},
		"http://example.com/a%2Fb":                {"/a%2fb"},
	} {
		for _, link := range links {
			got, err := parse("http://example.com/a/", link)
			require.NoError(t, err, link)
			require.Equal(t, want, normalise(got), link)
		}
	}
	site, err := New("http://example.com/a/", Options{})
	require.NoError(t, err)
	require.Equal(t, []string{"http://example.com/base/b", "https://example.com/"}, site.Within(Link{Address: site.String()}, "/base/", "utf-8", []string{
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

func TestAQueryIsInItsPagesCharset(t *testing.T) {
	const root = "http://example.com/"
	site, err := New(root, Options{})
	require.NoError(t, err)
	for _, c := range []struct{ charset, link, want string }{
		{"gb2312", "北?q=北#京", "%E5%8C%97?q=%B1%B1 " + root + "%E5%8C%97?q=%E5%8C%97"},
		{"gbk", "?q=🚀", "?q=%26%23%31%32%38%36%34%30%3B " + root + "?q=%F0%9F%9A%80"},
		{"big5", "?q=北", "?q=%A5%5F " + root + "?q=%E5%8C%97"},
		{"gbk", "?b=%B1%B1&utm_source=x&a", "?b=%B1%B1&a"},
		{"utf-16le", "?q=北", "?q=%E5%8C%97"},
		{"utf-8", "?q=北", "?q=%E5%8C%97"},
	} {
		require.Equal(t, []string{root + c.want}, site.Within(Link{Address: root}, "", c.charset, []string{c.link}), c)
	}
}

func TestRobotsMayNotRedirectInward(t *testing.T) {
	for address, want := range map[string][2]bool{
		"203.0.113.1": {true, true}, "10.0.0.1": {false, true}, "::1": {false, true},
		"169.254.0.1": {false, false}, "100.64.0.1": {false, false}, "0.0.0.0": {false, false},
	} {
		ip := netip.MustParseAddr(address)
		require.Equal(t, want, [2]bool{checkForeign(ip, true) == nil, checkForeign(ip, false) == nil}, address)
	}
}
