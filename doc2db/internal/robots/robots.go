// Package robots reads what a site asks of a crawler: robots.txt as RFC 9309 defines it, and a page's own directives.
package robots

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// MaxBytes is how much of a robots.txt is read. RFC 9309 asks for 500 KiB at least.
const MaxBytes = 512 << 10

// Rules are those of one robots.txt for one crawler. The zero value allows everything.
type Rules struct {
	// Delay is the longest Crawl-delay, which is no part of the RFC.
	Delay time.Duration
	// rules are in order of precedence.
	rules []rule
}

type rule struct {
	pattern
	allow bool
}

var (
	// productToken leaves out a version, as in Bole/1.0.
	productToken = regexp.MustCompile(`^(\*(\s|$)|[\w-]+)`)
	seconds      = regexp.MustCompile(`^\d{1,6}(\.\d+)?$`)
)

// Parse merges the groups that name the agent or, if there are none, those for *. It skips any line that it cannot read.
func Parse(file, agent string) Rules {
	if len(file) > MaxBytes {
		// Half a line would be another rule.
		file = file[:strings.LastIndexAny(file[:MaxBytes+1], "\r\n")+1]
	}
	var own, general Rules
	// group is nil, own or general, whichever takes the rules that follow.
	var group *Rules
	var named, inRules bool
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(file, "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line, _, _ = strings.Cut(line, "#")
		name, value, found := strings.Cut(line, ":")
		if !found {
			continue
		}
		name, value = strings.ToLower(strings.TrimSpace(name)), strings.Trim(value, " \t")
		switch name {
		case "user-agent":
			if inRules {
				group, inRules = nil, false
			}
			token := strings.TrimSpace(productToken.FindString(value))
			if strings.EqualFold(token, agent) {
				group, named = &own, true
			} else if token == "*" && group == nil {
				group = &general
			}
		case "allow", "disallow":
			inRules = true
			if group != nil && value != "" {
				group.add(value, name == "allow")
			}
		case "crawl-delay":
			if group != nil && seconds.MatchString(value) {
				delay, _ := time.ParseDuration(value + "s")
				group.Delay = max(group.Delay, delay)
			}
		}
	}
	if !named {
		own = general
	}
	slices.SortFunc(own.rules, func(a, b rule) int { return cmp.Compare(b.precedence(), a.precedence()) })
	return own
}

func (r *Rules) add(path string, allow bool) {
	if !allow && path[0] != '/' && path[0] != '*' {
		// The grammar requires a leading slash, but a rule without one is still meant to apply.
		path = "/" + path
	}
	r.rules = append(r.rules, rule{compile(path), allow})
}

// precedence puts the longer rule first, and Allow before a Disallow as long.
func (r rule) precedence() int {
	if r.allow {
		return 2*r.octets + 1
	}
	return 2 * r.octets
}

// Allows takes an address's path with its query. Each rule costs one pass over it at most.
func (r Rules) Allows(target string) bool {
	if target == "/robots.txt" {
		return true
	}
	plain, withQuery := canonical(target), canonicalWithQuery(target)
	for _, rule := range r.rules {
		text := plain
		if rule.hasQuery {
			text = withQuery
		}
		if rule.matches(text) {
			return rule.allow
		}
	}
	return true
}
