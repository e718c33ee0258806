package crawl

import (
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"bole/doc2db/internal/robots"
)

// Reply is a server's answer.
type Reply struct {
	Status int
	Header http.Header
	// Body has one byte more than Options.MaxBytes if the page is larger than that.
	Body []byte
	// Media says that it is a picture, a script or the like, which was not downloaded.
	Media bool
}

// stampVersion ends a stamp. It changes with the way that links and directives are read.
const stampVersion = "&v=2"

// Stamp is what makes a later request conditional, or "".
func (r Reply) Stamp() string {
	tag, date := r.Header.Get("ETag"), r.Header.Get("Last-Modified")
	if tag == "" && date == "" {
		return ""
	}
	return url.Values{"If-None-Match": {tag}, "If-Modified-Since": {date}}.Encode() + stampVersion
}

// LinksHold reports whether the links stored with a stamp were extracted by the current rules, and so can be reused.
func LinksHold(stamp string) bool { return strings.HasSuffix(stamp, stampVersion) }

// FileName is what a browser would save the page as.
func (r Reply) FileName(address string) string {
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Disposition"))
	name := parameters["filename"]
	if parsed, err := url.Parse(address); name == "" && err == nil {
		name = path.Base("/" + parsed.Host + parsed.Path)
		if strings.HasSuffix(parsed.Path, "/") {
			name += ".html"
		}
	}
	return strings.ToValidUTF8(name, "\ufffd")
}

// Failed reports whether the server could not answer just now.
func (r Reply) Failed() bool {
	return r.Status >= http.StatusInternalServerError || r.Status == http.StatusTooManyRequests || r.Status == http.StatusRequestTimeout
}

// Moved reports whether the reply is a redirect.
func (r Reply) Moved() bool { return r.Status/100 == 3 && r.Header.Get("Location") != "" }

// StatusText returns the status as error messages show it.
func (r Reply) StatusText() string {
	return strings.TrimSpace(fmt.Sprint("the server answers ", r.Status, " ", http.StatusText(r.Status)))
}

// Temporary reports whether a redirect leaves the page at its address.
func (r Reply) Temporary() bool {
	return r.Status != http.StatusMovedPermanently && r.Status != http.StatusPermanentRedirect
}

// Missing reports whether the server says that there is no such page.
func (r Reply) Missing() bool { return r.Status == http.StatusNotFound || r.Status == http.StatusGone }

// Directives returns what the headers and the page's meta tags ask of this crawler.
func (r Reply) Directives(meta map[string][]string) robots.Directives {
	return robots.ReadDirectives(agent, r.Header.Values("X-Robots-Tag"), meta)
}

// location keeps the header's bytes, whatever their encoding.
func (r Reply) location(from string) (*whatwg.Url, error) {
	to, err := parse(from, notASCII.ReplaceAllStringFunc(r.Header.Get("Location"), escapeAll))
	if err != nil {
		return nil, fmt.Errorf("where it redirects: %w", err)
	}
	return to, nil
}
