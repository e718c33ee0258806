package logs

import (
	"context"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"bole/common/logsearch"
	"bole/common/query"
	"bole/common/schema"
	"bole/index/logs/internal/match"
	"bole/index/logs/internal/scan"
	"bole/index/logs/internal/store"
)

// A regex has at most maxRegexBytes, and compiles to at most maxRegexSteps, each of which may be taken for every byte.
const maxRegexBytes, maxRegexSteps = 1024, 2000

// selection is one with all that its meaning depends on, so that every node reads it alike.
type selection struct {
	logsearch.Selection
	Now     time.Time `json:"now"`
	Zone    string    `json:"zone"`
	Pattern string    `json:"pattern,omitempty"`

	zone      *time.Location
	condition *scan.Condition
}

func invalid(name string, err error) error {
	code := map[string]string{"q": "bad_query", "filter": "bad_filter"}[name]
	if code == "" {
		code = "bad_parameter"
	}
	return logsearch.Refuse(logsearch.Invalid, code, "%s: %v", name, err)
}

func (l *Logs) selection(typed logsearch.Selection, now time.Time) (*selection, error) {
	if err := checkName(typed.Stream); err != nil {
		return nil, err
	}
	settings := l.settings.Load()
	s := &selection{Selection: typed, Now: now, Zone: settings.Zone.String()}
	if pattern := settings.Streams[typed.Stream].Pattern; pattern != nil {
		s.Pattern = pattern.String()
	}
	return s, s.compile(settings)
}

// compile sets the zone and the condition. It takes what it can from this node's settings.
func (s *selection) compile(own *logsearch.Settings) (err error) {
	c := &scan.Condition{Pattern: own.Streams[s.Stream].Pattern, From: math.MinInt64, To: math.MaxInt64}
	s.zone, s.condition = own.Zone, c
	if s.zone.String() != s.Zone {
		if s.zone, err = time.LoadLocation(s.Zone); err != nil {
			return err
		}
	}
	if s.Pattern == "" {
		c.Pattern = nil
	} else if c.Pattern == nil || c.Pattern.String() != s.Pattern {
		if c.Pattern, err = regexp.Compile(s.Pattern); err != nil {
			return err
		}
	}
	tree, err := match.Parse(s.Q)
	if err != nil {
		return invalid("q", err)
	}
	c.Query = match.Compile(tree)
	if c.Regex, err = compileRegex(s.Regex); err != nil {
		return err
	}
	if strings.TrimSpace(s.Filter) != "" {
		if tree, err = query.ParseOpenFilter(s.Filter); err == nil {
			c.Filter, err = match.CompileFilter(tree, s.moment)
		}
		if err != nil {
			return invalid("filter", err)
		}
	}
	return s.compileRange()
}

func (s *selection) compileRange() (err error) {
	c := s.condition
	if strings.TrimSpace(s.From) != "" {
		if c.From, err = s.moment(s.From); err != nil {
			return invalid("from", err)
		}
	}
	if strings.TrimSpace(s.To) != "" {
		if c.To, err = s.moment(s.To); err != nil {
			return invalid("to", err)
		}
	}
	if c.From >= c.To {
		return logsearch.Refuse(logsearch.Invalid, "bad_parameter", "from must be before to, which is excluded; for one whole day, to is the next")
	}
	return nil
}

func compileRegex(text string) (*regexp.Regexp, error) {
	if text == "" {
		return nil, nil
	} else if len(text) > maxRegexBytes {
		return nil, logsearch.Refuse(logsearch.Invalid, "bad_parameter", "regex: it has %d bytes, and the limit is %d", len(text), maxRegexBytes)
	}
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, invalid("regex", err)
	}
	if program, err := syntax.Compile(tree.Simplify()); err != nil || len(program.Inst) > maxRegexSteps {
		return nil, logsearch.Refuse(logsearch.Invalid, "bad_parameter", "regex: its repeats make more than the limit of %d steps", maxRegexSteps)
	}
	return regexp.Compile(text)
}

// moment returns a typed time in Unix nanoseconds. One that those cannot count becomes the nearest that they can.
func (s *selection) moment(text string) (int64, error) {
	text, err := (&query.Clock{Now: s.Now}).Resolve(strings.TrimSpace(text))
	if err != nil {
		return 0, err
	}
	t, err := schema.ParseTime(text, s.zone)
	return int64(t.Sub(time.Unix(0, 0))), err
}

// covers reports whether a day lies in the range, or within some days of it.
func (s *selection) covers(day string, margin int) bool {
	start, _ := time.ParseInLocation(time.DateOnly, day, s.zone)
	return start.AddDate(0, 0, 1+margin).After(time.Unix(0, s.condition.From)) && start.AddDate(0, 0, -margin).Before(time.Unix(0, s.condition.To))
}

// The days of a range of up to shortRange are named without a listing of the stream, which grows with its age.
const shortRange = 7 * 24 * time.Hour

// daysOf returns, oldest first, the days that may have a match. They include one on either side, since
// an entry stays in the day of the time_zone under which it was added. Unless listed, they may not exist.
func (l *Logs) daysOf(ctx context.Context, s *selection) (days []string, listed bool, err error) {
	from, to := time.Unix(0, s.condition.From), time.Unix(0, s.condition.To)
	if listed = to.Sub(from) > shortRange; listed {
		days, err = l.days(ctx, s.Stream)
	} else {
		first, _ := time.Parse(time.DateOnly, store.DayOf(s.condition.From, s.zone))
		for day := first.AddDate(0, 0, -1); day.Before(to.AddDate(0, 0, 2)); day = day.AddDate(0, 0, 1) {
			days = append(days, day.Format(time.DateOnly))
		}
	}
	return slices.DeleteFunc(days, func(day string) bool { return !s.covers(day, 1) }), listed, err
}

// needs reports whether an answer would be short without a day.
func (l *Logs) needs(s *selection, day string) bool {
	return s.covers(day, 0) || !l.store.OnlyIn(s.zone)
}
