package robots

import (
	"regexp"
	"strings"
)

// Directives are what one page asks.
type Directives struct{ NoIndex, NoFollow bool }

var (
	// setting is a directive with a value, which may well be "none".
	setting = regexp.MustCompile(`[\w-]+\s*:\s*[\w-]*`)
	// addressee begins a part of a header that is for one crawler, unless it is the name of a setting.
	addressee   = regexp.MustCompile(`^\s*([a-z*][\w-]*)\s*:`)
	settingName = regexp.MustCompile(`^(max-.*|unavailable_after)$`)
	word        = regexp.MustCompile(`[\w-]+`)
)

// ReadDirectives takes the values of a page's X-Robots-Tag headers, and the contents of its meta tags
// by their lower-case names. What is addressed to another crawler is left out.
func ReadDirectives(agent string, headers []string, meta map[string][]string) (d Directives) {
	agent = strings.ToLower(agent)
	for _, name := range []string{"robots", agent} {
		for _, content := range meta[name] {
			d.add(strings.ToLower(content))
		}
	}
	for _, header := range headers {
		ours := true
		for part := range strings.SplitSeq(strings.ToLower(header), ",") {
			if name := addressee.FindStringSubmatch(part); name != nil && !settingName.MatchString(name[1]) {
				ours, part = name[1] == agent || name[1] == "*" || name[1] == "robots", part[len(name[0]):]
			}
			if ours {
				d.add(part)
			}
		}
	}
	return d
}

func (d *Directives) add(list string) {
	for _, directive := range word.FindAllString(setting.ReplaceAllString(list, ""), -1) {
		d.NoIndex = d.NoIndex || directive == "noindex" || directive == "none"
		d.NoFollow = d.NoFollow || directive == "nofollow" || directive == "none"
	}
}
