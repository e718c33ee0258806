// Package crawl walks one host breadth first, politely. Its caller reads each page and hands back the links.
package crawl

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bits-and-blooms/bloom/v3"
	whatwg "github.com/nlnwa/whatwg-url/url"
	"github.com/temoto/robotstxt"
)

// maxHops bounds a chain of redirects.
const maxHops = 10

var errTooManyHops = fmt.Errorf("it redirects more than %d times", maxHops)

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
	Address     string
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
	robots   map[string]*robotstxt.Group
	tooDeep  bool
}

// New does not connect.
func New(start string, opts Options) (*Site, error) {
	parsed, err := resolve(start, start)
	if err != nil {
		return nil, fmt.Errorf("the site's address: %w", err)
	}
	return &Site{opts: opts, start: parsed, fetcher: newFetcher(opts), robots: map[string]*robotstxt.Group{}}, nil
}

// String is the normalised start.
func (s *Site) String() string { return s.start.String() }

// Crawl visits each address once. The visitor calls Fetch, and then Follow or Redirect.
func (s *Site) Crawl(ctx context.Context, visit func(Link) error) (err error) {
	if s.frontier, err = newFrontier(ctx, bloom.NewWithEstimates(filterAddresses, filterErrors)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.frontier.db.Close()) }()
	err = s.frontier.add(ctx, Link{Address: s.String()})
	for err == nil && s.frontier.taken < min(s.frontier.met, s.opts.Pages) {
		var link Link
		if link, err = s.frontier.take(ctx); err == nil {
			err = visit(link)
		}
	}
	return err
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

// Fetch gets a page. With the stamp of an earlier reply, the status may be 304.
func (s *Site) Fetch(ctx context.Context, link Link, stamp string) (Reply, error) {
	page, err := whatwg.Parse(link.Address)
	if err != nil {
		return Reply{}, err
	}
	if allowed, err := s.allows(ctx, page); err != nil {
		return Reply{}, err
	} else if !allowed {
		return Reply{}, ErrForbidden
	}
	return s.fetcher.get(ctx, link.Address, stamp)
}

// Within returns the normalised addresses of a page's links that stay on the host, once each.
func (s *Site) Within(from Link, base string, links []string) (addresses []string) {
	if parsed, err := whatwg.ParseRef(from.Address, base); err == nil {
		base = parsed.String()
	} else {
		base = from.Address
	}
	have := map[string]bool{}
	for _, link := range links {
		if to, err := resolve(base, link); err == nil && to.Host() == s.start.Host() && !have[to.String()] {
			have[to.String()] = true
			addresses = append(addresses, to.String())
		}
	}
	return addresses
}

// Follow queues addresses that Within returned.
func (s *Site) Follow(ctx context.Context, from Link, addresses []string) error {
	for _, address := range addresses {
		if err := s.queue(ctx, Link{Address: address, depth: from.depth + 1}); err != nil {
			return err
		}
	}
	return nil
}

func (s *Site) queue(ctx context.Context, link Link) error {
	if met, err := s.frontier.has(ctx, link.Address); met || err != nil {
		return err
	}
	if link.depth > s.opts.Depth {
		s.tooDeep = true
		return nil
	}
	return s.frontier.add(ctx, link)
}

// Redirect queues where a reply that Moved points, or says why it does not.
func (s *Site) Redirect(ctx context.Context, from Link, reply Reply) (refusal, err error) {
	to, refusal := s.redirect(from.Address, reply)
	if refusal != nil {
		return refusal, nil
	}
	if from.hops >= maxHops {
		return errTooManyHops, nil
	}
	return nil, s.queue(ctx, Link{to.String(), from.depth, from.hops + 1})
}

func (s *Site) redirect(from string, reply Reply) (*whatwg.Url, error) {
	to, err := resolve(from, reply.Header.Get("Location"))
	switch {
	case err != nil:
		return nil, fmt.Errorf("where it redirects: %w", err)
	case to.Host() != s.start.Host():
		return nil, fmt.Errorf("it redirects to another host, %s//%s, which is read only if named as a source", to.Protocol(), to.Host())
	case to.String() == from:
		return nil, errors.New("it redirects to itself")
	}
	return to, nil
}
