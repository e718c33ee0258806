package guess

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"bole/common/fold"
	"bole/common/schema"
	"bole/doc2db/internal/cell"
	"bole/doc2db/internal/read"
)

const (
	// maxSampleValues bounds the distinct values that are remembered of a column, and maxSampleBytes the length of each.
	maxSampleValues = 5000
	maxSampleBytes  = 1000
	// A value longer than identityBytes is prose, and is not searched for identity numbers.
	identityBytes = 100

	province = `(1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3])`
	monthDay = `(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])`
)

var (
	// codeValue is digits that name something: a leading zero, a mobile number or a card's.
	codeValue = regexp.MustCompile(`^(0\d+|(\+?86)?1[3-9]\d{9}(\.0)?|\+\d{8,}|\d{15,})$`)
	hashValue = regexp.MustCompile(`^(\$(2[abxy]?|argon2\w*|scrypt|[156y]|pbkdf2[\w-]*)\$|pbkdf2[_:]|\*[0-9A-F]{40}$|-----BEGIN .*PRIVATE KEY)`)
	// identityValue holds a Chinese resident's number, with its province and date of birth, or a US social security number.
	identityValue = regexp.MustCompile(`(^|[^\dA-Za-z/=-])(` + province + `\d{4}(18|19|20)\d\d` + monthDay + `\d{3}[\dXx]|\d{3}-\d\d-\d{4})($|[^\dA-Za-z-])`)
	// oldIdentityValue is the form of 15 digits, which other codes often fit by chance.
	oldIdentityValue = regexp.MustCompile(`^'?` + province + `\d{6}` + monthDay + `\d{3}$`)
	// opaqueValue is a UUID or a long hexadecimal id, and markupValue a text with a tag of HTML.
	opaqueValue = regexp.MustCompile(`(?i)^\{?[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\}?$|^[\da-f]{24,128}$`)
	markupValue = regexp.MustCompile(`(?i)</(p|div|span|b|i|u|a|em|strong|li|[ou]l|font|h[1-6]|td)>|<(br|p|li)\s*/?>`)
	blobValue   = regexp.MustCompile(`^data:\w+/[\w.+-]+;base64,`)
)

// column is what has been seen of one column, in bounded memory except for keys.
type column struct {
	name, comment string
	// declared is the type that SQL vouches for, or empty. With partial, rows exist that were not seen.
	declared schema.Type
	partial  bool
	// leftOut is why the column gets no field, if that is known beforehand.
	leftOut string

	filled, chars, maxChars, maxBytes int
	codes, hashes, blobs, lists       int
	opaque, markups                   int
	identities, oldIdentities         int
	// printedLists counts the cells whose text is a list, which have so many items of so many characters.
	printedLists, items, itemChars int
	// bareTimes counts the values that are times only under a heading that says so.
	bareTimes int
	// dayNumbers counts the values such as 46085, which may be dates that have lost their format.
	dayNumbers int
	// placeholders counts the cells, such as n/a, that a number or a time takes as unknown.
	placeholders      int
	multiline, padded bool
	numbers, times    typeTrial
	// values counts each of the first distinct values, and counted is the sum of those counts.
	values  map[string]int
	counted int
	// taken has the separators that occur within the items of JSON arrays.
	taken map[string]bool
	// keys is nil once the values cannot be keys, or if the name does not suggest it.
	keys map[uint64]struct{}
}

func newColumn(name string) *column {
	return &column{name: name, numbers: newTypeTrial(name, schema.Number), times: newTypeTrial(name, schema.Time), values: map[string]int{}, taken: map[string]bool{}}
}

// addCell takes a cell of a file, as the import will read it.
func (c *column) addCell(from read.Cell) {
	value := cell.Value{Text: schema.Trim(from.Text), Numeric: from.Numeric}
	if value.Text == "" || cell.IsError(value.Text) || cell.IsNull(value.Text) {
		return
	}
	if items, ok := cell.List(value.Text); ok {
		c.printedLists++
		c.addItems(items)
	}
	c.count(value.Text)
	if cell.IsPlaceholder(value.Text) {
		c.placeholders++
		return
	}
	if cell.IsBareTime(value.Text) {
		c.bareTimes++
	}
	if cell.IsDayNumber(value.Text) {
		c.dayNumbers++
	}
	c.numbers.tryCell(value)
	c.times.tryCell(value)
}

// add takes a value that only its field will parse, such as one of an SQL table.
func (c *column) add(text string) {
	text = schema.Trim(text)
	if text != "" {
		c.count(text)
		c.numbers.try(text)
		c.times.try(text)
	}
}

func (c *column) count(text string) {
	chars := utf8.RuneCountInString(text)
	c.filled, c.chars, c.maxChars, c.maxBytes = c.filled+1, c.chars+chars, max(c.maxChars, chars), max(c.maxBytes, len(text))
	c.multiline = c.multiline || strings.ContainsAny(text, "\r\n")
	if len(c.values) < maxSampleValues && len(text) <= maxSampleBytes {
		c.values[strings.Clone(text)]++
		c.counted++
	}
	switch {
	case len(text) < len("000-00-0000") || len(text) > identityBytes:
	case identityValue.MatchString(text):
		c.identities++
	case oldIdentityValue.MatchString(text):
		c.oldIdentities++
	}
	switch {
	case codeValue.MatchString(text):
		c.codes++
		c.padded = c.padded || text[0] == '0'
	case hashValue.MatchString(text):
		c.hashes++
	case blobValue.MatchString(text), strings.ContainsRune(text, 0), !utf8.ValidString(text):
		c.blobs++
	case opaqueValue.MatchString(text):
		c.opaque++
	case strings.Contains(text, "<") && markupValue.MatchString(text):
		c.markups++
	}
	if c.keys != nil {
		digits, unclear := cell.Key(fold.Value(text))
		key, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimSuffix(digits, ".00"), ".0"), 10, 63)
		c.keys[key] = struct{}{}
		if unclear != nil || err != nil || len(digits) > 1 && digits[0] == '0' && digits[1] != '.' || len(c.keys) < c.filled {
			c.keys = nil
		}
	}
}

func (c *column) addList(items []string) {
	c.lists++
	c.addItems(items)
	c.keys = nil
	c.add(strings.Join(items, "|"))
}

func (c *column) addItems(items []string) {
	for _, item := range items {
		c.items, c.itemChars = c.items+1, c.itemChars+utf8.RuneCountInString(item)
		for _, separator := range listSeparators() {
			if len(split(item, separator)) > 1 {
				c.taken[separator] = true
			}
		}
	}
}

// listSeparators may join the items of a JSON array. The last is one that nobody types.
func listSeparators() []string { return []string{"|", ";", "、", "\x1f"} }

func split(text, separator string) []string {
	return (&schema.Field{Separator: separator}).Split(text)
}

func (c *column) meanChars() int { return c.chars / max(c.filled, 1) }

// repeats reports whether a value comes several times on average.
func (c *column) repeats() bool { return c.counted > 0 && 2*len(c.values) <= c.counted }

// share is the part of the remembered values that pass the test.
func (c *column) share(test func(string) bool) float64 {
	passed := 0
	for value, count := range c.values {
		if test(value) {
			passed += count
		}
	}
	return float64(passed) / float64(max(c.counted, 1))
}
