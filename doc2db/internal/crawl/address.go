package crawl

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// maxAddress is the most bytes that common servers accept.
const maxAddress = 8192

// IsAddress reports whether a source is meant as a site.
func IsAddress(source string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(source), "://")
	return found && (scheme == "http" || scheme == "https")
}

// resolve reads a link as a browser does, and gives each page one spelling.
func resolve(base, link string) (*whatwg.Url, error) {
	parsed, err := whatwg.ParseRef(base, link)
	switch {
	case err != nil:
		return nil, errors.New("it is not a web address")
	case parsed.Scheme() != "http" && parsed.Scheme() != "https":
		return nil, errors.New("it is not an http or https address")
	case parsed.Username() != "" || parsed.Password() != "":
		return nil, errors.New("it holds a user or a password, which would be stored and shown with each page")
	}
	address := parsed.Protocol() + "//" + parsed.Host() + plainEscapes(parsed.Pathname())
	if query := sortedQuery(plainEscapes(parsed.Query())); query != "" {
		address += "?" + query
	}
	if len(address) > maxAddress {
		return nil, errors.New("it is longer than " + strconv.Itoa(maxAddress) + " bytes")
	}
	return whatwg.Parse(address)
}

var (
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

// sortedQuery keeps the order among the values of one name, and drops the parameters of campaign tracking.
func sortedQuery(query string) string {
	pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool { return pair == "" || strings.HasPrefix(pair, "utm_") })
	slices.SortStableFunc(pairs, func(a, b string) int {
		a, _, _ = strings.Cut(a, "=")
		b, _, _ = strings.Cut(b, "=")
		return strings.Compare(a, b)
	})
	return strings.Join(pairs, "&")
}
