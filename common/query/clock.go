package query

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"bole/common/schema"
)

// Clock is what now means in one request.
type Clock struct {
	Now time.Time
	// Read says that some condition depends on Now.
	Read bool
}

// NewClock returns a clock that stands at the present.
func NewClock() *Clock { return &Clock{Now: time.Now()} }

// shiftedNow takes any unit, so that a wrong one gets an error of its own.
var shiftedNow = regexp.MustCompile(`(?i)^now\s*([-+])\s*([\d.]+)\s*([hdw]\b|\pL*)`)

// Resolve returns the time that now or now - 30d stands for, and any other text as it is.
func (c *Clock) Resolve(text string) (string, error) {
	var hours int64
	if match := shiftedNow.FindStringSubmatch(text); match != nil && match[0] == text {
		count, err := strconv.ParseInt(match[1]+match[2], 10, 24)
		unit := map[string]int64{"h": 1, "d": 24, "w": 7 * 24}[strings.ToLower(match[3])]
		if err != nil || unit == 0 {
			return "", fmt.Errorf("%.40q is no time; add or take whole hours, days or weeks, as in now - 12h, now - 30d or now + 2w", text)
		}
		hours = count * unit
	} else if !strings.EqualFold(text, "now") {
		return text, nil
	}
	c.Read = true
	return schema.TimeValue(time.Unix(c.Now.Unix()+3600*hours, int64(c.Now.Nanosecond()))), nil
}
