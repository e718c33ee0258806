package crawl

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding"
)

// maxAddress is the most bytes that common servers accept.
const maxAddress = 8192

// IsAddress reports whether a source is meant as a site.
func IsAddress(source string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(source), "://")
	return found && (scheme == "http" || scheme == "https")
}

// parse reads a link as a browser does.
func parse(base, link string) (*whatwg.Url, error) {
	parsed, err := whatwg.ParseRef(base, link)
	switch {
	case err != nil:
		return nil, errors.New("it is not a web address")
	case parsed.Scheme() != "http" && parsed.Scheme() != "https":
		return nil, errors.New("it is not an http or https address")
	case parsed.Username() != "" || parsed.Password() != "":
		return nil, errors.New("it holds a user or a password, which would be stored and shown with each page")
	case len(normalise(parsed)) > maxAddress:
		return nil, errors.New("it is longer than " + strconv.Itoa(maxAddress) + " bytes")
	}
	return parsed, nil
}

// normalise gives each page one address. Stored keys depend on it, so it never changes.
func normalise(page *whatwg.Url) string {
	return withQuery(page, sortedQuery(plainEscapes(page.Query())))
}

// spell returns what to ask the server for. The query stays as it was written, since its order may matter there.
func spell(page *whatwg.Url) string {
	return withQuery(page, strings.Join(slices.DeleteFunc(strings.Split(page.Query(), "&"), isTracking), "&"))
}

func withQuery(page *whatwg.Url, query string) string {
	address := page.Protocol() + "//" + page.Host() + plainEscapes(page.Pathname())
	if query != "" {
		address += "?" + query
	}
	return address
}

// encodeQuery writes a link's query in the charset of its page, as a browser does. The path stays UTF-8.
func encodeQuery(link string, charset encoding.Encoding) string {
	link, _, _ = strings.Cut(link, "#")
	path, query, found := strings.Cut(link, "?")
	if !found || charset == nil {
		return link
	}
	return path + "?" + notASCII.ReplaceAllStringFunc(query, func(text string) string {
		// This encoder has a spelling for every character.
		encoded, _ := encoding.HTMLEscapeUnsupported(charset.NewEncoder()).String(text)
		return escapeAll(encoded)
	})
}

func escapeAll(text string) string {
	var escaped []byte
	for _, b := range []byte(text) {
		escaped = fmt.Appendf(escaped, "%%%02X", b)
	}
	return string(escaped)
}

var (
	notASCII   = regexp.MustCompile(`[^[:ascii:]]+`)
	escape     = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
	unreserved = regexp.MustCompile(`^[0-9A-Za-z._~-]$`)
)

// plainEscapes follows RFC 3986, section 6.2.2.
func plainEscapes(text string) string {
	return escape.ReplaceAllStringFunc(text, func(escaped string) string {
		code, _ := strconv.ParseUint(escaped[1:], 16, 8)
		if plain := string(rune(code)); unreserved.MatchString(plain) {
			return plain
		}
		return strings.ToUpper(escaped)
	})
}

// isTracking knows the parameters of campaign tracking.
func isTracking(pair string) bool { return strings.HasPrefix(pair, "utm_") }

// sortedQuery keeps the order among the values of one name.
func sortedQuery(query string) string {
	pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool { return pair == "" || isTracking(pair) })
	slices.SortStableFunc(pairs, func(a, b string) int {
		a, _, _ = strings.Cut(a, "=")
		b, _, _ = strings.Cut(b, "=")
		return strings.Compare(a, b)
	})
	return strings.Join(pairs, "&")
}
