package crawl

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gocolly/colly/v2"
)

// agent is the name that robots.txt can address.
const agent = "Bole"

const (
	tries = 3
	// maxPause bounds the wait that a busy server can ask for.
	maxPause = time.Minute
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

// Stamp is what makes a later request conditional, or "".
func (r Reply) Stamp() string {
	tag, date := r.Header.Get("ETag"), r.Header.Get("Last-Modified")
	if tag == "" && date == "" {
		return ""
	}
	return url.Values{"If-None-Match": {tag}, "If-Modified-Since": {date}}.Encode()
}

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

var mediaType = regexp.MustCompile(`(?i)^\s*(image/|audio/|video/|font/|text/css|[a-z]+/(x-)?javascript|application/(rss|atom)\+xml)`)

// fetcher sends one request at a time, with a pause after each.
type fetcher struct {
	collector *colly.Collector
	delay     time.Duration
	timeout   time.Duration
	last      time.Time
	reply     Reply
}

func newFetcher(opts Options) *fetcher {
	f := &fetcher{delay: opts.Delay, timeout: opts.Timeout}
	// The frontier knows what was visited. colly's robots.txt has no Crawl-delay, and follows redirects to any host.
	f.collector = colly.NewCollector(colly.UserAgent(agent), colly.AllowURLRevisit(), colly.IgnoreRobotsTxt(),
		colly.ParseHTTPErrorResponse(), colly.MaxBodySize(int(opts.MaxBytes)+1))
	f.collector.SetRequestTimeout(opts.Timeout)
	f.collector.SetRedirectHandler(func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse })
	f.collector.OnResponseHeaders(func(r *colly.Response) {
		f.reply = Reply{Status: r.StatusCode, Header: r.Headers.Clone(), Media: mediaType.MatchString(r.Headers.Get("Content-Type"))}
		// With this header colly would transcode the body, or unpack it with no limit. So it would by the name.
		r.Headers.Del("Content-Type")
		if f.reply.Media = f.reply.Media || strings.HasSuffix(strings.ToLower(r.Request.URL.Path), ".xml.gz"); f.reply.Media {
			r.Request.Abort()
		}
		r.Headers.Del("Content-Encoding")
	})
	f.collector.OnResponse(func(r *colly.Response) { f.reply.Body = r.Body })
	return f
}

// get tries again when the server is busy or the connection breaks, but not after a time-out.
func (f *fetcher) get(ctx context.Context, address, stamp string) (Reply, error) {
	pause := f.delay
	for try := 1; ; try++ {
		select {
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		case <-time.After(time.Until(f.last.Add(pause))):
		}
		err := f.send(ctx, address, stamp)
		f.last = time.Now()
		if late, ok := errors.AsType[interface {
			error
			Timeout() bool
		}](err); ok && late.Timeout() {
			return Reply{}, fmt.Errorf("fetching it takes more than the limit of %v; -timeout raises it", f.timeout)
		}
		if cause, ok := errors.AsType[*url.Error](err); ok {
			err = cause.Err
		}
		if try == tries || err == nil && !f.reply.Failed() {
			return f.reply, err
		}
		seconds, _ := strconv.Atoi(f.reply.Header.Get("Retry-After"))
		pause = max(f.delay<<try, min(time.Duration(seconds)*time.Second, maxPause))
	}
}

// Failed reports whether the server could not answer just now.
func (r Reply) Failed() bool {
	return r.Status >= http.StatusInternalServerError || r.Status == http.StatusTooManyRequests || r.Status == http.StatusRequestTimeout
}

// Moved reports whether the reply is a redirect.
func (r Reply) Moved() bool { return r.Status/100 == 3 && r.Header.Get("Location") != "" }

// StatusText is for a message.
func (r Reply) StatusText() string {
	return strings.TrimSpace(fmt.Sprint("the server answers ", r.Status, " ", http.StatusText(r.Status)))
}

func (f *fetcher) send(ctx context.Context, address, stamp string) error {
	header := http.Header{"User-Agent": {agent}}
	conditions, _ := url.ParseQuery(stamp)
	for name := range conditions {
		if value := conditions.Get(name); value != "" {
			header.Set(name, value)
		}
	}
	f.reply, f.collector.Context = Reply{}, ctx
	if err := f.collector.Request(http.MethodGet, address, nil, nil, header); !errors.Is(err, colly.ErrAbortedAfterHeaders) {
		return err
	}
	return nil
}
