package crawl

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"github.com/temoto/robotstxt"
)

// allows reads robots.txt once for each scheme.
func (s *Site) allows(ctx context.Context, page *whatwg.Url) (bool, error) {
	rules := s.robots[page.Scheme()]
	if rules == nil {
		address := page.Protocol() + "//" + page.Host() + "/robots.txt"
		var err error
		if rules, err = s.readRobots(ctx, address); err != nil {
			return false, fmt.Errorf("%s must be read first: %w", address, err)
		}
		s.robots[page.Scheme()] = rules
		s.fetcher.delay = max(s.fetcher.delay, rules.CrawlDelay)
	}
	return rules.Test(page.Pathname() + page.Search()), nil
}

// readRobots follows RFC 9309: a missing file allows everything, and a failing server nothing.
func (s *Site) readRobots(ctx context.Context, address string) (*robotstxt.Group, error) {
	for range maxHops {
		reply, err := s.fetcher.get(ctx, address, "")
		switch {
		case err != nil:
			return nil, err
		case reply.Failed():
			return nil, errors.New(reply.StatusText())
		case reply.Moved():
			next, err := s.redirect(address, reply)
			if err != nil {
				return nil, err
			}
			address = next.String()
			continue
		case reply.Status/100 != 2:
			reply.Body = nil
		}
		// The parser refuses a whole file for one rule that is out of place, and a catch-all page may stand in for the file.
		rules, err := robotstxt.FromString(ruleLines(string(reply.Body)))
		if err != nil {
			return nil, err
		}
		return rules.FindGroup(agent), nil
	}
	return nil, errTooManyHops
}

// ruleLines keeps the lines that are rules, with their paths spelled as addresses are.
func ruleLines(file string) string {
	var kept strings.Builder
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(file, "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line, _, _ = strings.Cut(line, "#")
		name, value, _ := strings.Cut(line, ":")
		switch name, value = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value); {
		case name == "user-agent" && value != "":
		case kept.Len() == 0:
			continue
		case name == "allow", name == "disallow":
			value = plainEscapes(notASCII.ReplaceAllStringFunc(value, url.PathEscape))
		case name != "crawl-delay" || !seconds.MatchString(value):
			continue
		}
		fmt.Fprintf(&kept, "%s: %s\n", name, value)
	}
	return kept.String()
}

var (
	notASCII = regexp.MustCompile(`[^!-~]+`)
	seconds  = regexp.MustCompile(`^\d{1,6}(\.\d+)?$`)
)
