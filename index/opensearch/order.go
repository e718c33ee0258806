package opensearch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bytedance/sonic"

	"bole/common/schema"
	"bole/common/search"
)

// order is the steps of a sort, of which the last is the key.
type order []step

type step struct {
	field      string
	descending bool
	// keyword is false for the score, and for a key that is a number.
	keyword bool
	// column is nil for the score and the key.
	column *column
}

const scoreField = "_score"

// orderOf leaves out the score where all matches have the same.
func (l *layout) orderOf(keys []search.SortKey, scored bool) (steps order, _ error) {
	if err := search.CheckOrder(l.collection, keys); err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		keys = []search.SortKey{{Score: true, Descending: true}}
	}
	last := step{field: keyField, keyword: l.collection.KeyForms != nil}
	for _, key := range keys {
		if key.Score {
			if scored {
				steps = append(steps, step{field: scoreField, descending: key.Descending})
			}
			continue
		}
		c, err := l.find(key.Field)
		if err != nil {
			last.descending = key.Descending
			break
		}
		fields := []string{c.value}
		if c.Type == schema.Enum {
			fields = []string{c.place, c.sound}
		}
		for _, field := range fields {
			if field != "" {
				steps = append(steps, step{field, key.Descending, true, c})
			}
		}
	}
	return append(steps, last), nil
}

// dsl relies on OpenSearch's defaults: a record with no value comes last, and a list sorts by the member that comes first.
func (o order) dsl() []object {
	sorts := make([]object, len(o))
	for i, s := range o {
		sorts[i] = object{s.field: "asc"}
		if s.descending {
			sorts[i][s.field] = "desc"
		}
	}
	return sorts
}

func isNull(value json.RawMessage) bool { return bytes.Equal(value, []byte("null")) }

// compare orders two hits as OpenSearch does.
func (o order) compare(a, b hit) int {
	for i, s := range o[:min(len(o), len(a.Sort), len(b.Sort))] {
		var c int
		switch x, y := a.Sort[i], b.Sort[i]; {
		case bytes.Equal(x, y):
			continue
		case isNull(x):
			return 1
		case isNull(y):
			return -1
		case s.keyword:
			c = strings.Compare(decoded[string](x), decoded[string](y))
		case s.field == scoreField:
			c = cmp.Compare(decoded[float64](x), decoded[float64](y))
		default:
			c = cmp.Compare(decoded[int64](x), decoded[int64](y))
		}
		if s.descending {
			return -c
		}
		return c
	}
	return 0
}

func decoded[T any](text json.RawMessage) (value T) {
	_ = json.Unmarshal(text, &value)
	return value
}

// checkOrder fails if some hits are sorted by the start of a value that another value has too.
func (s *selection) checkOrder(ctx context.Context, found []hit) error {
	for i, step := range s.order {
		if step.column == nil || step.field != step.column.sound {
			continue
		}
		var long []string
		for j := range found {
			if value := found[j].Sort[i]; len(value) >= maxValue {
				long = append(long, decoded[string](value))
			}
		}
		if long == nil {
			continue
		}
		values, err := s.clippedValues(ctx, step.column)
		if err != nil {
			return err
		}
		byKey := map[string]string{}
		for _, value := range values {
			key := pinyinKey(value)
			if other, shared := byKey[key]; shared && other != value && slices.Contains(long, key) {
				return unanswerable("values of %s differ only past their first %d bytes, which it sorts by", step.column.Name, maxValue)
			}
			byKey[key] = value
		}
	}
	return nil
}

// takes reports whether some values could be a hit's.
func (o order) takes(values []json.RawMessage) bool {
	if len(values) != len(o) || slices.ContainsFunc(values, func(value json.RawMessage) bool { return !utf8.Valid(value) }) {
		return false
	}
	for i, s := range o {
		var err error
		switch text := string(values[i]); {
		case s.keyword:
			err = json.Unmarshal(values[i], new(string))
		case s.field == scoreField:
			_, err = strconv.ParseFloat(text, 32)
		default:
			_, err = strconv.ParseInt(text, 10, 64)
		}
		if err != nil {
			return false
		}
	}
	return true
}

// cursor is a position in one search's order. It names no point in time, so it works on every node and never expires.
type cursor struct {
	After       []json.RawMessage `json:"a"`
	Fingerprint uint32            `json:"h"`
	// Stats are the first page's, so that a write elsewhere moves no record across the cursor.
	Stats *stats `json:"t,omitempty"`
}

func (c *cursor) encode() string {
	text, _ := sonic.Marshal(c)
	return base64.RawURLEncoding.EncodeToString(text)
}

// decodeCursor returns the zero cursor for an empty text.
func decodeCursor(text string, fingerprint uint32) (c cursor, _ error) {
	if text == "" {
		return c, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	switch {
	case err != nil || json.Unmarshal(data, &c) != nil:
		return c, search.ErrMalformedCursor
	case c.Fingerprint != fingerprint || c.After == nil:
		return c, search.ErrForeignCursor
	}
	return c, nil
}
