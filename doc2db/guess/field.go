package guess

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"bole/common/fold"
	"bole/common/schema"
)

const (
	// shortChars is the greatest mean length of a category or a tag, and titleChars of a title.
	shortChars = 20
	titleChars = 80
)

const (
	secret     = "it looks like a secret, which every searcher could read"
	nestedJSON = "its JSON is not an array of strings"
)

var (
	thousands = regexp.MustCompile(`\d,\d{3}(\D|$)`)
	// unsettled matches the errors of values that are of the type, but that their column leaves in doubt.
	unsettled   = regexp.MustCompile(`order of day|decimal point|no currency|January or October`)
	dottedMonth = regexp.MustCompile(`^(19|20)\d\d\.(0?[1-9]|1[0-2])$`)
)

// field is a guess for one column. Without a Type the column is left out, and why says why.
type field struct {
	schema.Field
	from *column
	why  string
}

func (c *column) guess() field {
	c.numbers.settle()
	c.times.settle()
	f := field{from: c, why: c.unfit()}
	if f.why == "" {
		f.Type, f.why = c.kind(&f.Field)
	}
	if f.Type.Ranged() && c.placeholders > 0 {
		f.why += fmt.Sprintf(", but for %d that are unknown", c.placeholders)
	}
	if f.Type == schema.Enum {
		c.refine(&f)
	}
	if f.Type == schema.Text || f.Type == schema.Enum {
		f.why += c.nearMiss()
	}
	c.tune(&f)
	return f
}

// tune adds the settings that only a typed query depends on.
func (c *column) tune(f *field) {
	switch name := words(c.name); {
	case f.Type == schema.Number:
		f.Unit = unitOf(c.name)
		if f.Unit == "" {
			f.Unit = unitOf(c.comment)
		}
	case f.Type != schema.Text && f.Type != schema.Enum:
	case 2*c.opaque > c.filled, idName.MatchString(name) && c.share(hasChinese) < 0.5:
		f.NoSearch, f.why = true, f.why+"; ids, which a query would match by chance"
	case f.Type == schema.Text && 10*c.markups > c.filled:
		f.HTML, f.why = true, f.why+", in HTML"
	}
}

// unfit says why the column should have no field.
func (c *column) unfit() string {
	switch {
	case c.leftOut != "":
		return c.leftOut
	case secretName.MatchString(words(c.name)), 2*c.hashes > c.filled:
		return secret
	case 10*c.identities > c.filled, 2*(c.identities+c.oldIdentities) > c.filled:
		return "it holds identity numbers, which every searcher could read"
	case 2*c.blobs > c.filled:
		return "it holds binary data"
	}
	return ""
}

// kind picks only a type that takes every value that was seen.
func (c *column) kind(f *schema.Field) (schema.Type, string) {
	name := words(c.name)
	short := c.maxChars <= schema.MaxEnumChars && !c.multiline && c.meanChars() <= shortChars
	whole := func(t typeTrial) bool { return t.failed == 0 && t.passed > 0 && !c.partial }
	numeric := c.declared == schema.Number || whole(c.numbers)
	dated := whole(c.times) && (timeName.MatchString(name) || !numeric && c.bareTimes < c.times.passed)
	if c.dayNumbers > 0 {
		dated = whole(c.times) && (dateName.MatchString(name) || dated && 2*c.dayNumbers < c.times.passed)
	}
	// As numbers, October and January of one year would be equal.
	months := timeName.MatchString(name) && c.declared == "" && c.share(dottedMonth.MatchString) > 0.5
	printed := 2*c.printedLists > c.filled
	code := short && (c.padded && c.numbers.failed == 0 || 2*c.codes > c.filled && !timeName.MatchString(name) || codeName.MatchString(name))
	switch {
	case c.declared == schema.Tags:
		f.Separator = ","
		return schema.Tags, "a set"
	case c.declared == schema.Time, c.declared == schema.Enum:
		return c.declared, "as declared"
	case printed && (c.itemChars > titleChars*c.items || c.maxBytes > schema.MaxTagsBytes/3):
		return schema.Text, "prose"
	case c.lists > 0, printed:
		free := slices.DeleteFunc(listSeparators(), func(s string) bool { return c.taken[s] })
		if len(free) == 0 || c.maxBytes > schema.MaxTagsBytes/3 {
			return "", "its JSON arrays are no lists of short tags"
		}
		f.Separator = free[0]
		return schema.Tags, "lists"
	case c.declared == "" && dated && c.dayNumbers > 0:
		return schema.Time, "dates, with a spreadsheet's day numbers such as 46085"
	case c.declared == "" && dated:
		return schema.Time, "every value is a date or a time"
	case months:
		return schema.Text, "years and months"
	case code && c.repeats():
		return schema.Enum, "codes, not amounts"
	case code:
		return schema.Text, "codes, not amounts"
	case c.declared == schema.Number:
		return schema.Number, "as declared"
	case numeric && c.dayNumbers == c.numbers.passed && timeName.MatchString(name):
		return schema.Number, "every value is a number; make it a time if they are a spreadsheet's day numbers"
	case numeric:
		return schema.Number, "every value is a number"
	case short && (enumName.MatchString(name) || cityName.MatchString(name)):
		return schema.Enum, "a category, by its name"
	case c.isEmployer(name):
		return schema.Enum, "names that repeat"
	case titleName.MatchString(name) && c.meanChars() <= titleChars:
		return schema.Text, "a name"
	case proseName.MatchString(name), c.multiline:
		return schema.Text, "prose"
	}
	f.Separator = c.separator(tagsName.MatchString(name))
	if f.Separator != "" {
		return schema.Tags, "lists of short items"
	}
	switch {
	case short && (c.repeats() || c.degrees() == 1):
		return schema.Enum, "short values that repeat"
	case c.meanChars() > titleChars:
		return schema.Text, "prose"
	}
	return schema.Text, "free text"
}

// isEmployer reports whether the column names firms or schools, of which some have several rows.
func (c *column) isEmployer(name string) bool {
	return employerName.MatchString(name) && c.maxChars <= schema.MaxEnumChars && !c.multiline && c.meanChars() <= 2*shortChars && 10*len(c.values) <= 9*c.counted
}

// separator returns the separator that splits the values into tags, if they are lists. Unless
// the column is named as one of tags, the parts must recur, as clauses do not.
func (c *column) separator(named bool) (best string) {
	if c.maxBytes > schema.MaxTagsBytes || 2*c.counted < min(c.filled, maxSampleValues) ||
		c.share(func(v string) bool { return strings.ContainsAny(v, "。！？") || strings.Contains(v, ". ") }) > 0.2 {
		return ""
	}
	most := 0.0
	for _, separator := range []string{"|", ",", ";", "、", " ", "/"} {
		distinct, items, chars := map[string]bool{}, 0, 0
		for value := range c.values {
			for _, item := range split(value, separator) {
				distinct[item], items, chars = true, items+1, chars+utf8.RuneCountInString(item)
			}
		}
		lists := c.share(func(v string) bool { return len(split(v, separator)) > 1 })
		loose := separator == " " || separator == "/"
		switch {
		// The commas in 8,000-12,000 separate no items.
		case separator == "," && c.share(thousands.MatchString) > 0.3:
		case chars > shortChars*items, loose && best != "":
		// Spaces separate English words, and slashes the halves of one category.
		case !named && (separator == "/" || loose && (items < 3*len(c.values) || c.share(hasChinese) < 0.5)):
		case lists > most && (named && lists >= 0.1 || lists >= 0.3 && (separator == "|" || 2*len(distinct) <= items && c.times.passed+c.numbers.passed < c.filled/2)):
			best, most = separator, lists
		}
	}
	if best == "" && named && c.meanChars() <= shortChars {
		return "|"
	}
	return best
}

func hasChinese(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Han, r) })
}

func usersField(name string) *schema.Field {
	f, _, _ := schema.Users().Find(name)
	return f
}

// degrees is the share of the values that are degrees.
func (c *column) degrees() float64 {
	known := usersField("degree").Aliases
	return c.share(func(value string) bool { return known[value] != "" })
}

// refine gives degrees, genders and cities the spellings that they have in users.
func (c *column) refine(f *field) {
	degree, gender := usersField("degree"), usersField("gender")
	switch {
	case c.degrees() >= 0.4:
		for _, school := range []string{"小学", "初中及以下", "初中", "中专/中技", "中专", "高中及以下", "高中"} {
			if c.values[school] > 0 {
				f.Order = append(f.Order, school)
			}
		}
		f.Order, f.Aliases, f.why = append(f.Order, degree.Order[slices.Index(degree.Order, "大专"):]...), degree.Aliases, "degrees, least first"
	// M and F alone may be sizes or grades.
	case c.share(func(v string) bool { return hasChinese(v) && gender.Aliases[fold.Value(v)] != "" }) >= 0.4:
		f.Aliases, f.why = gender.Aliases, "genders"
	case cityName.MatchString(words(c.name)) && c.share(hasChinese) > 0:
		f.Suffix, f.why = "市", "places, where 北京市 is 北京"
	}
}

// nearMiss says what keeps a column from being a number or a time.
func (c *column) nearMiss() string {
	for _, t := range []struct {
		typeTrial
		kind schema.Type
	}{{c.numbers, schema.Number}, {c.times, schema.Time}} {
		switch {
		case c.codes > 0, c.declared != "", t.failed == 0 && !c.partial:
		case t.failed == 0 && t.passed > 0:
			return fmt.Sprintf("; make it a %s if the rows past the sample hold one too", t.kind)
		case t.passed > t.failed && (t.kind == schema.Number || c.dayNumbers == 0), t.first != nil && unsettled.MatchString(t.first.Error()):
			cause, _, _ := strings.Cut(t.first.Error(), "; write")
			return "; " + cause
		}
	}
	return ""
}

// aliasGroups lists each shown form with its other spellings.
func aliasGroups(aliases map[string]string) (groups [][]string) {
	spellings := slices.Sorted(maps.Keys(aliases))
	for _, shown := range spellings {
		if aliases[shown] == shown {
			others := slices.DeleteFunc(slices.Clone(spellings), func(s string) bool { return s == shown || aliases[s] != shown })
			groups = append(groups, append([]string{shown}, others...))
		}
	}
	return groups
}
