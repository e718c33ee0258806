package crawl

import (
	"context"
	"errors"
	"fmt"
	"time"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"bole/doc2db/internal/robots"
)

// robotsLife is how long RFC 9309 lets a crawler keep the file.
const robotsLife = 24 * time.Hour

type robotsFile struct {
	robots.Rules
	expires time.Time
}

// allows checks an address against robots.txt, which it caches for each scheme.
func (s *Site) allows(ctx context.Context, page *whatwg.Url) (bool, error) {
	file := s.robots[page.Scheme()]
	if time.Now().After(file.expires) {
		address := page.Protocol() + "//" + page.Host() + "/robots.txt"
		rules, err := s.readRobots(ctx, address)
		if err != nil {
			return false, fmt.Errorf("%s must be read first: %w", address, err)
		}
		file = robotsFile{rules, time.Now().Add(robotsLife)}
		s.robots[page.Scheme()] = file
		s.fetcher.delay = max(s.fetcher.delay, rules.Delay)
	}
	return file.Allows(page.Pathname() + page.Search()), nil
}

// readRobots follows RFC 9309: a missing file allows everything, a failing server nothing, and a redirect may lead to any host.
func (s *Site) readRobots(ctx context.Context, address string) (robots.Rules, error) {
	next := request{address: address, limit: robots.MaxBytes, anyType: true}
	for range maxHops + 1 {
		reply, err := s.fetcher.get(ctx, next)
		switch {
		case err != nil:
			return robots.Rules{}, err
		case reply.Failed():
			return robots.Rules{}, errors.New(reply.StatusText())
		case reply.Status/100 == 2:
			return robots.Parse(string(reply.Body), agent), nil
		case !reply.Moved():
			return robots.Rules{}, nil
		}
		to, err := reply.location(next.address)
		if err != nil {
			return robots.Rules{}, err
		}
		next.address, next.foreign = to.Href(true), to.Host() != s.start.Host()
	}
	return robots.Rules{}, errTooManyHops
}
