// Package crawl walks one host breadth first, politely. Its caller reads each page and hands back the links.
package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/bits-and-blooms/bloom/v3"
	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding/htmlindex"
)

// maxHops bounds a chain of redirects.
const maxHops = 10

var errTooManyHops = fmt.Errorf("it redirects more than %d times", maxHops)

// ErrLoop is the refusal of a redirect that leads nowhere else.
var ErrLoop = errors.New("it redirects to itself")

// Options bound a crawl.
type Options struct {
	// Depth counts links from the start, and Pages the addresses fetched.
	Depth, Pages int
	// Delay is the least pause between requests, and Timeout bounds each.
	Delay, Timeout time.Duration
	MaxBytes       int64
}

// Link is an address in the queue.
type Link struct {
	// Address is normalised.
	Address string
	// Alias is the address with its query in UTF-8, if its page had another charset. A table may hold it under that key.
	Alias string
	// spelling is what to ask the server for, if that is not Address.
	spelling    string
	depth, hops int
}

// IsStart reports whether it is the start, or where that redirects to.
func (l Link) IsStart() bool { return l.depth == 0 }

// Site is one crawl. One goroutine uses it.
type Site struct {
	opts     Options
	start    *whatwg.Url
	fetcher  *fetcher
	frontier *frontier
	robots   map[string]robotsFile
	tooDeep  bool
}

// New does not connect.
func New(start string, opts Options) (*Site, error) {
	parsed, err := parse(start, start)
	if err != nil {
		return nil, fmt.Errorf("the site's address: %w", err)
	}
	return &Site{opts: opts, start: parsed, fetcher: newFetcher(opts), robots: map[string]robotsFile{}}, nil
}

// String is the normalised start.
func (s *Site) String() string { return normalise(s.start) }

// Crawl visits each address once. The visitor calls Fetch, and then Follow or Redirect.
func (s *Site) Crawl(ctx context.Context, visit func(Link) error) (err error) {
	s.frontier, err = newFrontier(ctx, bloom.NewWithEstimates(filterAddresses, filterErrors))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.frontier.db.Close()) }()
	err = s.frontier.add(ctx, Link{Address: s.String(), spelling: spell(s.start)})
	for err == nil && s.frontier.taken < min(s.frontier.met, s.opts.Pages) {
		var link Link
		link, err = s.frontier.take(ctx)
		if err == nil {
			err = visit(link)
		}
	}
	return err
}

// Close drops the idle connections.
func (s *Site) Close() { s.fetcher.close() }

// Met reports whether some link has led to the address so far.
func (s *Site) Met(ctx context.Context, address string) (bool, error) {
	return s.frontier.has(ctx, address)
}

// Progress returns the addresses visited and those known so far.
func (s *Site) Progress() (done, total int) {
	return s.frontier.taken, min(s.frontier.met, s.opts.Pages)
}

// Limited says which limit kept a finished crawl from some page, or "".
func (s *Site) Limited() string {
	if left := s.frontier.met - s.frontier.taken; left > 0 {
		return fmt.Sprintf("the crawl stopped at the limit of %d pages, with at least %d to go; -pages raises it", s.opts.Pages, left)
	}
	if s.tooDeep {
		return fmt.Sprintf("some pages are more than the limit of %d links from the start, and were not read; -depth raises it", s.opts.Depth)
	}
	return ""
}

// ErrForbidden is the error of Fetch for a page that the site does not want read.
var ErrForbidden = errors.New("robots.txt forbids it")

// Fetch gets a page. With the stamp of an earlier reply, the status may be 304. It follows
// a redirect that only respells the address or sets a cookie, since that is the same page.
func (s *Site) Fetch(ctx context.Context, link Link, stamp string) (Reply, error) {
	page, err := whatwg.Parse(cmp.Or(link.spelling, link.Address))
	if err != nil {
		return Reply{}, err
	}
	for hops := 0; ; hops++ {
		allowed, err := s.allows(ctx, page)
		if err != nil {
			return Reply{}, err
		}
		if !allowed {
			return Reply{}, ErrForbidden
		}
		asked := page.Href(true)
		reply, err := s.fetcher.get(ctx, request{address: asked, stamp: stamp, limit: s.opts.MaxBytes})
		if err != nil || !reply.Moved() || hops == maxHops {
			return reply, err
		}
		page, _ = reply.location(asked)
		if page == nil || normalise(page) != link.Address || page.Href(true) == asked && reply.Header.Get("Set-Cookie") == "" {
			return reply, nil
		}
	}
}

// Within returns a page's links that stay on the host, once each, given the name of its charset. Each is a
// line for the ledger: the address as it is asked for, and then a space and its alias if it has one.
func (s *Site) Within(from Link, base, charset string, links []string) (lines []string) {
	// A page without a charset has no links, and a nil encoding stands for UTF-8.
	encoding, _ := htmlindex.Get(charset)
	if name, _ := htmlindex.Name(encoding); strings.HasPrefix(name, "utf-") {
		encoding = nil
	}
	if parsed, err := whatwg.ParseRef(from.Address, encodeQuery(base, encoding)); err == nil {
		base = parsed.String()
	} else {
		base = from.Address
	}
	have := map[string]bool{}
	for _, link := range links {
		to, err := parse(base, encodeQuery(link, encoding))
		if err != nil || to.Host() != s.start.Host() {
			continue
		}
		line, identity := spell(to), normalise(to)
		if encoding != nil {
			if alias, err := parse(base, link); err == nil && normalise(alias) != identity {
				line += " " + normalise(alias)
				identity += " "
			}
		}
		if !have[identity] {
			have[identity] = true
			lines = append(lines, line)
		}
	}
	return lines
}

// LinkOf reads a line that Within returned.
func LinkOf(line string) Link {
	spelling, alias, _ := strings.Cut(line, " ")
	link := Link{Address: spelling, Alias: alias, spelling: spelling}
	if page, err := whatwg.Parse(spelling); err == nil {
		link.Address = normalise(page)
	}
	return link
}

// Follow queues lines that Within returned.
func (s *Site) Follow(ctx context.Context, from Link, lines []string) error {
	for _, line := range lines {
		link := LinkOf(line)
		link.depth = from.depth + 1
		if err := s.queue(ctx, link); err != nil {
			return err
		}
	}
	return nil
}

func (s *Site) queue(ctx context.Context, link Link) error {
	met, err := s.frontier.has(ctx, link.Address)
	switch {
	case err != nil:
		return err
	case met && link.Alias != "":
		return s.frontier.setAlias(ctx, link)
	case met:
		return nil
	case link.depth > s.opts.Depth:
		s.tooDeep = true
		return nil
	}
	return s.frontier.add(ctx, link)
}

// Target returns where a reply that Moved points, or why the crawl does not go there.
func (s *Site) Target(from Link, reply Reply) (Link, error) {
	to, err := reply.location(from.Address)
	switch {
	case err != nil:
		return Link{}, err
	case to.Host() != s.start.Host():
		return Link{}, fmt.Errorf("it redirects to another host, %s//%s, which is read only if named as a source", to.Protocol(), to.Host())
	case normalise(to) == from.Address:
		return Link{}, ErrLoop
	case from.hops >= maxHops:
		return Link{}, errTooManyHops
	}
	return Link{Address: normalise(to), spelling: spell(to), depth: from.depth, hops: from.hops + 1}, nil
}

// Redirect queues what Target returned.
func (s *Site) Redirect(ctx context.Context, to Link) error { return s.queue(ctx, to) }
