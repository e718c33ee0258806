package crawl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// agent is the name that robots.txt can address.
const agent = "Bole"

const (
	tries = 3
	// maxPause bounds the wait that a busy server can ask for.
	maxPause = time.Minute
)

var mediaType = regexp.MustCompile(`(?i)^\s*(image/|audio/|video/|font/|text/css|[a-z]+/(x-)?javascript|application/(rss|atom)\+xml)`)

type request struct {
	address, stamp string
	// limit is in bytes, after any decompression. One more is read.
	limit int64
	// anyType downloads media too, and foreign says that the host is not the site's.
	anyType, foreign bool
}

// fetcher sends one request at a time, with a pause after each.
type fetcher struct {
	// own is the client for the site, and foreign for the host to which its robots.txt redirects.
	own, foreign *http.Client
	// public says that the site has an address on the internet. Dialers run in goroutines of their own.
	public  atomic.Bool
	delay   time.Duration
	timeout time.Duration
	last    time.Time
}

func newFetcher(opts Options) *fetcher {
	f := &fetcher{delay: opts.Delay, timeout: opts.Timeout}
	f.own = newClient(opts.Timeout, func(ip netip.Addr) error {
		if isPublic(ip) {
			f.public.Store(true)
		}
		return nil
	})
	f.foreign = newClient(opts.Timeout, func(ip netip.Addr) error { return checkForeign(ip, f.public.Load()) })
	return f
}

// newClient follows no redirect, and connects only to the addresses that pass the check.
func newClient(timeout time.Duration, check func(netip.Addr) error) *http.Client {
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		peer, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return check(peer.Addr().Unmap())
	}}
	// cookiejar.New never fails.
	jar, _ := cookiejar.New(nil)
	return &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext, ForceAttemptHTTP2: true},
		Jar:       jar, Timeout: timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// isPublic also rules out the shared range of RFC 6598, where some clouds keep their own services.
func isPublic(ip netip.Addr) bool {
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && !netip.MustParsePrefix("100.64.0.0/10").Contains(ip)
}

// checkForeign keeps a site from aiming the crawler at a network that only the crawler can reach.
func checkForeign(ip netip.Addr, publicSite bool) error {
	if isPublic(ip) || !publicSite && (ip.IsPrivate() || ip.IsLoopback()) {
		return nil
	}
	return errors.New("it redirects to an internal address, which is not followed")
}

func (f *fetcher) close() {
	f.own.CloseIdleConnections()
	f.foreign.CloseIdleConnections()
}

// get tries again when the server is busy or the connection breaks, but not after a time-out.
func (f *fetcher) get(ctx context.Context, r request) (Reply, error) {
	pause := f.delay
	for try := 1; ; try++ {
		select {
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		case <-time.After(time.Until(f.last.Add(pause))):
		}
		reply, err := f.send(ctx, r)
		f.last = time.Now()
		if late, ok := errors.AsType[net.Error](err); ok && late.Timeout() {
			return Reply{}, fmt.Errorf("fetching it takes more than the limit of %v; -timeout raises it", f.timeout)
		}
		if cause, ok := errors.AsType[*url.Error](err); ok {
			err = cause.Err
		}
		if try == tries || err == nil && !reply.Failed() {
			return reply, err
		}
		seconds, _ := strconv.Atoi(reply.Header.Get("Retry-After"))
		pause = max(f.delay<<try, min(time.Duration(seconds)*time.Second, maxPause))
	}
}

func (f *fetcher) send(ctx context.Context, r request) (Reply, error) {
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, escapeLonePercents(r.address), nil)
	if err != nil {
		return Reply{}, err
	}
	get.Header = http.Header{"User-Agent": {agent}, "Accept": {"*/*"}}
	conditions, _ := url.ParseQuery(r.stamp)
	for _, name := range []string{"If-None-Match", "If-Modified-Since"} {
		if value := conditions.Get(name); value != "" {
			get.Header.Set(name, value)
		}
	}
	client := f.own
	if r.foreign {
		client = f.foreign
	}
	response, err := client.Do(get)
	if err != nil {
		return Reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	reply := Reply{Status: response.StatusCode, Header: response.Header}
	isSitemap := strings.HasSuffix(strings.ToLower(get.URL.Path), ".xml.gz")
	reply.Media = !r.anyType && (isSitemap || mediaType.MatchString(response.Header.Get("Content-Type")))
	if reply.Media {
		return reply, nil
	}
	reply.Body, err = io.ReadAll(io.LimitReader(response.Body, r.limit+1))
	if err != nil {
		return Reply{}, err
	}
	return reply, nil
}

var percent = regexp.MustCompile(`%([0-9A-Fa-f]{2})?`)

// escapeLonePercents mends a path such as /100%.html, which browsers accept and net/url does not.
func escapeLonePercents(address string) string {
	path, _, _ := strings.Cut(address, "?")
	return percent.ReplaceAllStringFunc(path, func(found string) string {
		if found == "%" {
			return "%25"
		}
		return found
	}) + address[len(path):]
}
