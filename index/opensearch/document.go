package opensearch

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/bytedance/sonic/encoder"
	"github.com/cespare/xxhash/v2"

	"bole/common/fold"
	"bole/common/query"
	"bole/common/schema"
)

// A record is kept as its JSON and then its row's id in eight bytes. One of more than maxSmall bytes is read apart
// from its search, so that no reply of OpenSearch grows with the size of a page's records.
const (
	rowBytes = 8
	maxSmall = 16 << 10
)

// stamp is a hash of all that a document was made from. Its lowest bits have the bit length of the record's size.
type stamp int64

const sizeBits = 6

func (s stamp) maxBytes() int { return 1 << (s & (1<<sizeBits - 1)) }

// appendRecord appends a record as it is kept.
func appendRecord(out []byte, collection *schema.Collection, record schema.Record) ([]byte, stamp) {
	start := len(out)
	out = binary.LittleEndian.AppendUint64(collection.AppendJSON(out, record, nil), uint64(record.Row))
	end := len(out)
	for _, link := range record.Links {
		out = binary.LittleEndian.AppendUint32(out, uint32(link))
	}
	for i := range collection.Fields {
		// The JSON merges the tags of a list's rows.
		if field := &collection.Fields[i]; field.List() && field.Type == schema.Tags {
			out = append(append(out, record.Values[i]...), 0)
		}
	}
	return out[:end], stamp(xxhash.Sum64(out[start:])<<sizeBits | uint64(bits.Len(uint(end-start))))
}

// The fields of a column, in the order of names.
const (
	inValue = iota
	inTerm
	inSpelling
	inWords
	inNumber
	inPlace
	inSound
	fieldKinds
)

func (c *column) names() [fieldKinds]string {
	return [fieldKinds]string{c.value, c.term, c.spelling, c.words, c.number, c.place, c.sound}
}

// analyzed is what one member, or one tag, adds to each field of its column: JSON values that each end in a comma.
type analyzed struct {
	fields  [fieldKinds][]byte
	folded  string
	tokens  int
	clipped bool
}

func (a *analyzed) add(kind int, text string) {
	a.fields[kind] = append(append(a.fields[kind], encoder.Quote(strings.ToValidUTF8(text, "\uFFFD"))...), ',')
}

func (a *analyzed) addWords(folded string) {
	tokens := appendTokens(make([]byte, 0, 3*len(folded)), folded)
	a.tokens = bytes.Count(tokens, []byte{' '})
	if a.tokens > 0 {
		a.add(inWords, string(appendSpellings(tokens, folded)))
	}
}

func (a *analyzed) addTerm(c *column, value string) {
	group, spelled := clip(a.folded), clip(value)
	a.clipped = isClipped(group) || isClipped(spelled)
	a.add(inTerm, termOf(a.folded))
	if value != a.folded || c.keepsSpellings() {
		a.add(inSpelling, group+partEnd+spelled)
	}
}

// analyze takes a known value.
func (c *column) analyze(value string) *analyzed {
	a := new(analyzed)
	switch c.Type {
	case schema.Number, schema.Time:
		r := rangedOf(c.Field, value)
		a.add(inValue, r.exact)
		a.fields[inNumber] = append(strconv.AppendFloat(nil, r.near, 'g', -1, 64), ',')
		return a
	case schema.Text:
		value = c.Readable(value)
		a.folded = fold.String(value)
		a.addWords(query.Squeeze(a.folded))
		if value != "" && schema.IsShort(value) {
			a.addTerm(c, value)
		}
		return a
	case schema.Enum:
		a.add(inValue, clip(value))
		if place := slices.Index(c.Order, value); place >= 0 {
			a.add(inPlace, fmt.Sprintf("%06d", place))
		} else {
			a.add(inSound, pinyinKey(value))
		}
	}
	a.folded = fold.String(value)
	a.addWords(a.folded)
	a.addTerm(c, value)
	return a
}

// documentEncoder writes documents, on one goroutine.
type documentEncoder struct {
	*layout
	shard int
	// recent has, by column, the short values that were analyzed last, since tags and enums repeat. It has held values in all.
	recent []map[string]*analyzed
	held   int

	record  []byte
	fields  [fieldKinds][]byte
	seen    map[string]bool
	clipped []int
}

// Together these keep recent within about 30 MB.
const maxRecent, maxRecentBytes = 1 << 15, 64

func newDocumentEncoder(l *layout, shard int) *documentEncoder {
	return &documentEncoder{layout: l, shard: shard, recent: make([]map[string]*analyzed, len(l.columns)), seen: map[string]bool{}}
}

func (e *documentEncoder) analyze(c *column, value string) *analyzed {
	if a := e.recent[c.index][value]; a != nil {
		return a
	}
	// The row that the value was cut from must not be kept.
	value = strings.Clone(value)
	a := e.columns[c.index].analyze(value)
	if len(value) > maxRecentBytes || c.Type == schema.Time {
		return a
	}
	if e.held == maxRecent {
		clear(e.recent)
		e.held = 0
	}
	if e.recent[c.index] == nil {
		e.recent[c.index] = map[string]*analyzed{}
	}
	e.recent[c.index][value] = a
	e.held++
	return a
}

// append appends a record's document as one line, without its end.
func (e *documentEncoder) append(out []byte, record schema.Record) []byte {
	var mark stamp
	e.record, mark = appendRecord(e.record[:0], e.collection, record)
	out = append(out, `{"`+keyField+`":`...)
	if e.collection.KeyForms == nil {
		out = strconv.AppendInt(out, signed(e.collection, record.Key.Number), 10)
	} else {
		out = append(out, encoder.Quote(record.Key.Text)...)
	}
	out = appendNumbers(appendNumbers(out, shardField, e.shard), stampField, mark)
	if record.Row != 0 {
		out = appendNumbers(out, rowField, record.Row)
	}
	out = appendNumbers(out, linksField, record.Links...)
	kept := e.record
	if len(kept) > maxSmall {
		out, kept = appendBinary(out, largeField, kept), binary.LittleEndian.AppendUint64(nil, uint64(mark))
	}
	out = appendBinary(out, recordField, kept)
	e.clipped = e.clipped[:0]
	for _, c := range e.columns {
		out = e.appendColumn(out, c, record.Values[c.index])
	}
	out = appendNumbers(out, clippedField, e.clipped...)
	if len(e.joins) > 0 {
		for _, name := range slices.Sorted(maps.Keys(e.joins)) {
			out = e.appendRows(out, e.joins[name], record.Values)
		}
	}
	return append(out, '}')
}

// appendColumn appends the fields of a value, each after a comma.
func (e *documentEncoder) appendColumn(out []byte, c *column, value string) []byte {
	for kind := range e.fields {
		e.fields[kind] = e.fields[kind][:0]
	}
	clear(e.seen)
	tokens := 0
	take := func(value string) {
		if value == "" {
			return
		}
		a := e.analyze(c, value)
		// Of a record's tags that fold alike, the first counts.
		if c.Type == schema.Tags {
			if e.seen[a.folded] {
				return
			}
			e.seen[a.folded] = true
		}
		for kind := range a.fields {
			e.fields[kind] = append(e.fields[kind], a.fields[kind]...)
		}
		tokens += a.tokens
		if a.clipped {
			e.clipped = append(e.clipped, c.index)
		}
	}
	for member := range c.Members(value) {
		if c.Type != schema.Tags {
			take(member)
			continue
		}
		for tag := range strings.SplitSeq(member, c.Separator) {
			take(tag)
		}
	}
	if c.Type == schema.Text && tokens > 0 {
		e.fields[inNumber] = append(strconv.AppendInt(e.fields[inNumber], int64(tokens), 10), ',')
	}
	if len(e.fields[inPlace]) > 0 {
		// A list sorts by one member, and those that the Order has come first.
		e.fields[inSound] = nil
	}
	for kind, name := range c.names() {
		if values := e.fields[kind]; name != "" && len(values) > 0 {
			out = append(append(append(out, `,"`...), name[len(c.path):]...), `":[`...)
			out = append(append(out, values[:len(values)-1]...), ']')
		}
	}
	return out
}

// appendRows appends a nested document for each row of a join, whose lists line up.
func (e *documentEncoder) appendRows(out []byte, join *nested, values []string) []byte {
	type value struct {
		column int
		member string
	}
	rest, seen := make([]string, len(join.columns)), map[value]bool{}
	for i, c := range join.columns {
		rest[i] = values[c.index]
	}
	out = append(append(append(out, `,"`...), join.path...), `":[`...)
	for first := true; rest[0] != ""; first = false {
		if !first {
			out = append(out, ',')
		}
		start := len(out)
		var repeated []int
		for i, c := range join.columns {
			var member string
			member, rest[i], _ = strings.Cut(rest[i], schema.MemberEnd)
			out = e.appendColumn(out, c, member)
			if c.Type.Ranged() && seen[value{c.index, member}] {
				repeated = append(repeated, c.index)
			}
			seen[value{c.index, member}] = true
		}
		out = appendNumbers(out, repeatedField, repeated...)
		if len(out) == start {
			out = append(out, ',')
		}
		// The first field's comma opens the row.
		out[start] = '{'
		out = append(out, '}')
	}
	return append(out, ']')
}

func appendNumbers[T ~int | ~int64 | ~uint32](out []byte, name string, numbers ...T) []byte {
	if len(numbers) == 0 {
		return out
	}
	out = append(append(append(out, `,"`...), name...), `":[`...)
	for _, number := range numbers {
		out = append(strconv.AppendInt(out, int64(number), 10), ',')
	}
	return append(out[:len(out)-1], ']')
}

func appendBinary(out []byte, name string, data []byte) []byte {
	out = append(append(append(out, `,"`...), name...), `":"`...)
	return append(base64.StdEncoding.AppendEncode(out, data), '"')
}
