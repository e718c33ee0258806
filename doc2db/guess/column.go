package guess

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"bole/common/schema"
)

const (
	// keptValues bounds the distinct values that are remembered of a column, and keptBytes the length of each.
	keptValues = 5000
	keptBytes  = 1000
)

var (
	// codeValue is digits that name something: a leading zero, a mobile number or a card's.
	codeValue = regexp.MustCompile(`^(0\d+|(\+?86)?1[3-9]\d{9}|\+\d{8,}|\d{15,})$`)
	hashValue = regexp.MustCompile(`^(\$(2[abxy]?|argon2\w*|scrypt|[156y]|pbkdf2[\w-]*)\$|pbkdf2[_:]|\*[0-9A-F]{40}$|-----BEGIN .*PRIVATE KEY)`)
	blobValue = regexp.MustCompile(`^data:\w+/[\w.+-]+;base64,`)
)

// trial is how the values fared as one type.
type trial struct {
	passed, failed int
	// first is why the first that failed did.
	first error
}

func (t *trial) try(field *schema.Field, text string) {
	// Such a column is plainly of another type, and errors are costly to make.
	if t.failed > 100+t.passed {
		return
	}
	if _, err := field.Parse(text); err != nil {
		t.failed, t.first = t.failed+1, cmp.Or(t.first, err)
	} else {
		t.passed++
	}
}

// column is what has been seen of one column, in bounded memory but for keys.
type column struct {
	name, comment string
	// declared is the type that SQL vouches for, or empty. With partial, rows exist that were not seen.
	declared schema.Type
	partial  bool
	// leftOut is why the column gets no field, if that is known beforehand.
	leftOut string

	filled, chars, maxChars, maxBytes int
	codes, hashes, blobs, lists       int
	multiline, padded                 bool
	numbers, times                    trial
	// values counts the first values, which are counted in all.
	values  map[string]int
	counted int
	// taken has the separators that occur within the items of JSON arrays.
	taken map[string]bool
	// keys is nil once the values cannot be keys, or if the name does not suggest it.
	keys map[uint64]struct{}
}

func newColumn(name string) *column {
	return &column{name: name, values: map[string]int{}, taken: map[string]bool{}}
}

func (c *column) add(text string) {
	if text = schema.Trim(text); text == "" {
		return
	}
	chars := utf8.RuneCountInString(text)
	c.filled, c.chars, c.maxChars, c.maxBytes = c.filled+1, c.chars+chars, max(c.maxChars, chars), max(c.maxBytes, len(text))
	c.multiline = c.multiline || strings.ContainsAny(text, "\r\n")
	if len(c.values) < keptValues && len(text) <= keptBytes {
		c.values[strings.Clone(text)]++
		c.counted++
	}
	switch {
	case codeValue.MatchString(text):
		c.codes++
		c.padded = c.padded || text[0] == '0'
	case hashValue.MatchString(text):
		c.hashes++
	case blobValue.MatchString(text), strings.ContainsRune(text, 0), !utf8.ValidString(text):
		c.blobs++
	}
	c.numbers.try(&schema.Field{Name: "the value", Type: schema.Number}, text)
	c.times.try(&schema.Field{Name: "the value", Type: schema.Time, Zone: schema.Zone{Location: time.UTC}}, text)
	if c.keys != nil {
		key, err := strconv.ParseUint(text, 10, 63)
		if c.keys[key] = struct{}{}; err != nil || c.padded || len(c.keys) < c.filled {
			c.keys = nil
		}
	}
}

func (c *column) addList(items []string) {
	c.lists++
	for _, item := range items {
		for _, separator := range listSeparators() {
			if len(split(item, separator)) > 1 {
				c.taken[separator] = true
			}
		}
	}
	c.keys = nil
	c.add(strings.Join(items, "|"))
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
