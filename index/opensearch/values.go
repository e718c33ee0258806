package opensearch

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"bole/common/query"
	"bole/common/schema"
	"bole/index/internal/pinyin"
)

// partEnd ends the first part of a keyword that has two. It sorts before any character, and afterPart after it and any second part.
const partEnd, afterPart = "\x00\x00", "\x00\x01"

const (
	// maxValue and maxSounds keep a keyword within OpenSearch's 32,766 bytes. A pinyinKey has up to five for one.
	maxValue, maxSounds = 6000, 2000
	// clippedHead is how much of a clipped value is kept.
	clippedHead = 2000
	// anySounds stands for those that were left out, and is tried for every suggestion.
	anySounds = "*"
)

// clip returns a value as a keyword has it. One that is too long, or has a NUL, becomes its start, a NUL and its hash.
func clip(value string) string {
	if len(value) <= maxValue && !isClipped(value) {
		return value
	}
	head, _, _ := strings.Cut(headOf(value, clippedHead), "\x00")
	return fmt.Sprintf("%s\x00%x", head, sha256.Sum256([]byte(value)))
}

func isClipped(keyword string) bool { return strings.IndexByte(keyword, 0) >= 0 }

// termOf returns the keyword of a folded value. After the value it has the sounds, by which a regular expression finds it from pinyin:
// each character's readings with commas between, after a semicolon where a word starts, and otherwise after a space.
func termOf(folded string) string {
	clipped := clip(folded)
	if clipped != folded {
		return clipped + partEnd + anySounds
	}
	term, table := append(append(make([]byte, 0, 4*len(folded)+8), folded...), partEnd...), pinyin.Load()
	for run := range query.Runs(folded) {
		lead := byte(';')
		for _, r := range folded[run.Start:run.End] {
			if table.Sound(r) == pinyin.Silent {
				continue
			}
			term, lead = append(term, lead), ' '
			for i, reading := range table.Syllables(r) {
				if i > 0 {
					term = append(term, ',')
				}
				term = append(term, reading...)
			}
		}
	}
	if len(term) > len(folded)+maxSounds {
		return folded + partEnd + anySounds
	}
	return string(term)
}

// pinyinKey returns a keyword that sorts as an enum's values do. Each byte of the sort key is one character, since it is no UTF-8.
// A value of over maxValue bytes sorts by its start, and after any that is no more than that.
func pinyinKey(value string) string {
	var key []byte
	for _, b := range []byte(pinyin.SortKey(headOf(value, maxValue))) {
		key = utf8.AppendRune(key, rune(b))
	}
	if len(value) > maxValue {
		key = append(key, 0)
	}
	return string(key)
}

// ranged is a number or a time, which OpenSearch's own types would round.
type ranged struct {
	// near is the nearest double. Of two values, the greater never has a smaller one.
	near float64
	// exact is a keyword that sorts as the values do. Those with one near share their first nearDigits.
	exact string
}

const (
	nearDigits = 16
	// afterAll sorts after every digit.
	afterAll = "~"
	// lengthDigits has the length of any number's whole part, or for a negative one of its complement to maxLength.
	lengthDigits, maxLength = 3, 999
)

func rangedOf(field *schema.Field, value string) ranged {
	if field.Type == schema.Time {
		value = strconv.FormatInt(schema.TimeOf(value).UnixMicro(), 10)
	}
	near, _ := strconv.ParseFloat(value, 64)
	near = min(max(near, -math.MaxFloat64), math.MaxFloat64)
	if near == 0 {
		near = 0 // OpenSearch tells -0 from 0.
	}
	ordered := math.Float64bits(near) | 1<<63
	if near < 0 {
		ordered = ^math.Float64bits(near)
	}
	digits, negative := strings.CutPrefix(value, "-")
	whole, _, _ := strings.Cut(digits, ".")
	if negative {
		return ranged{near, fmt.Sprintf("%016x-%03d%s%s", ordered, maxLength-len(whole), complement(digits), afterAll)}
	}
	return ranged{near, fmt.Sprintf("%016x0%03d%s", ordered, len(whole), digits)}
}

func complement(digits string) string {
	return strings.Map(func(r rune) rune {
		if r == '.' {
			return r
		}
		return '0' + '9' - r
	}, digits)
}

// rangedValue returns the value that an exact keyword was made from.
func rangedValue(field *schema.Field, exact string) string {
	value := exact[min(nearDigits+1+lengthDigits, len(exact)):]
	if digits, negative := strings.CutSuffix(value, afterAll); negative {
		value = "-" + complement(digits)
	}
	if field.Type == schema.Time {
		micros, _ := strconv.ParseInt(value, 10, 64)
		return schema.TimeValue(time.UnixMicro(micros))
	}
	return value
}

// signed returns a whole-number key as a long, in the same order.
func signed(collection *schema.Collection, number uint64) int64 {
	if collection.MaxKey > math.MaxInt64 {
		return int64(number ^ 1<<63)
	}
	return int64(min(number, math.MaxInt64))
}

// keyValue returns a key as its field has it.
func keyValue(collection *schema.Collection, key schema.Key) any {
	if collection.KeyForms != nil {
		return key.Text
	}
	return signed(collection, key.Number)
}

// keyFrom reverses keyValue, from JSON.
func keyFrom(collection *schema.Collection, value []byte) (key schema.Key, err error) {
	if collection.KeyForms != nil {
		err = key.UnmarshalJSON(value)
		return key, err
	}
	number, err := strconv.ParseInt(string(value), 10, 64)
	if collection.MaxKey > math.MaxInt64 {
		return schema.Key{Number: uint64(number) ^ 1<<63}, err
	}
	return schema.Key{Number: uint64(number)}, err
}

// documentID returns a key's _id, which may have 512 bytes and needs no escapes.
func documentID(collection *schema.Collection, key schema.Key) string {
	const longest = 128
	switch {
	case collection.KeyForms == nil:
		return strconv.FormatUint(key.Number, 10)
	case len(key.Text) > longest:
		return fmt.Sprintf("h%x", sha256.Sum256([]byte(key.Text)))
	}
	return "k" + base64.RawURLEncoding.EncodeToString([]byte(key.Text))
}
