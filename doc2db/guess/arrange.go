package guess

import (
	"slices"
	"strings"

	"bole/common/schema"
)

// titleWeight makes a word of the title count for several of the body.
const titleWeight = 3

// arrange gives the title its weight, and moves the columns that should not lead the
// page to the end: first the half-empty ones, then a sheet's helper columns.
func arrange(fields []field) {
	fullest := 0
	for _, f := range fields {
		fullest = max(fullest, f.from.filled)
	}
	demotion := func(f field) int {
		switch {
		case helperName.MatchString(f.from.name):
			return 2
		case 2*f.from.filled <= fullest && !leadName.MatchString(words(f.from.name)):
			return 1
		}
		return 0
	}
	slices.SortStableFunc(fields, func(a, b field) int { return demotion(a) - demotion(b) })
	title, best := -1, 0
	for i, f := range fields {
		claim := f.titleScore()
		if demotion(f) > 0 {
			claim = min(claim, 1)
		}
		if claim > best {
			title, best = i, claim
		}
	}
	if title >= 0 {
		fields[title].Weight, fields[title].why = titleWeight, "the title"
	}
}

// titleScore is greater for a field that is more likely the record's own title, and 0 if it cannot be.
func (f *field) titleScore() int {
	name, named := words(f.from.name), f.why == "a name"
	switch {
	case f.Type != schema.Text, f.NoSearch, !named && f.why != "free text":
		return 0
	case f.from.share(func(value string) bool { return strings.Contains(value, "://") }) > 0.5:
		return 0
	case leadName.MatchString(name):
		return 6
	case companyName.MatchString(name):
		return 3
	case named:
		return 5
	case keyName.MatchString(name):
		return 2
	}
	return 4
}
