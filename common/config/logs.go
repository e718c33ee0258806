package config

import (
	"regexp"
	"slices"
	"strconv"
	"time"

	"go.yaml.in/yaml/v3"

	"bole/common/logsearch"
	"bole/common/schema"
)

// maxKeepDays is a hundred years.
const maxKeepDays = 36500

func readLogs(node *yaml.Node, zone *time.Location) (logsearch.Settings, error) {
	r, settings := new(reader), logsearch.Settings{Zone: zone, Streams: map[string]logsearch.StreamSettings{}}
	for _, e := range r.entries(node, "app: {keep_days: 180}") {
		if !schema.IsCollectionName(e.name.Value) {
			r.refuse(e.name, "%q cannot name a stream; use up to 64 letters, digits, _ and -", e.name.Value)
		}
		set := r.settings(e.value, "keep_days: 180", "pattern", "time_layout", "keep_days")
		settings.Streams[e.name.Value] = logsearch.StreamSettings{Pattern: r.pattern(set["pattern"]), TimeLayout: r.timeLayout(set["time_layout"]), KeepDays: r.keepDays(set["keep_days"])}
	}
	return settings, r.err
}

func (r *reader) pattern(node *yaml.Node) *regexp.Regexp {
	if absent(node) {
		return nil
	}
	pattern, err := regexp.Compile(r.text(node, ""))
	switch {
	case err != nil:
		r.refuse(node, "pattern: %v", err)
	case !slices.ContainsFunc(pattern.SubexpNames(), func(name string) bool { return name != "" }):
		r.refuse(node, `the pattern gives no field; name a group, as in (?P<level>\w+)`)
	case pattern.SubexpIndex("time") >= 0 || pattern.SubexpIndex("source") >= 0:
		r.refuse(node, "every entry has the fields time and source; give the pattern's group another name")
	}
	return pattern
}

func (r *reader) timeLayout(node *yaml.Node) string {
	if absent(node) {
		return ""
	}
	layout, sample := r.text(node, ""), time.Date(2011, time.November, 23, 19, 48, 0, 0, time.UTC)
	if back, err := time.Parse(layout, sample.Format(layout)); err != nil || back.Month() != sample.Month() || back.Day() != sample.Day() || back.Hour() != sample.Hour() {
		r.refuse(node, "time_layout %q lacks a month, a day or an hour; write how the log would show 2 January 2006 at 15:04:05, as in '02.01.2006 15:04:05'", layout)
	}
	return layout
}

func (r *reader) keepDays(node *yaml.Node) int {
	if absent(node) {
		return 0
	}
	days, err := strconv.Atoi(r.text(node, ""))
	if err != nil || days < 1 || days > maxKeepDays {
		r.refuse(node, "keep_days is a whole number from 1 to %d; leave it out to keep every day", maxKeepDays)
	}
	return days
}
