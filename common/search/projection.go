package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bytedance/sonic/decoder"
	"github.com/bytedance/sonic/encoder"

	"bole/common/highlight"
	"bole/common/query"
	"bole/common/schema"
	"bole/common/timeslice"
)

// Projection says what is sent of each record. Nil means the record as it is stored.
type Projection struct {
	// Fields names those that are sent beside the key. Empty means all.
	Fields []string `json:"fields,omitempty"`
	// Crop, if set, is how many characters of each text are sent.
	Crop *int `json:"crop,omitempty"`
	// Highlight, if set, is the typed query whose matches are marked, in fields that are
	// not sent too. With Whole a text is one fragment, and not its best passages.
	Highlight *query.Query `json:"highlight,omitempty"`
	Whole     bool         `json:"whole,omitempty"`
	// Hidden has the indexes of fields that are neither sent nor marked. Only a Scope sets it.
	Hidden []int `json:"hidden,omitempty"`
}

// Projector applies a Projection to the records of one collection, on one goroutine.
type Projector struct {
	Projection
	collection  *schema.Collection
	sent        []bool
	highlighter *highlight.Highlighter
	// These are those of one record at a time.
	members []member
	values  []string
}

// member is one of a stored record's. Its name has the quotes and the colon.
type member struct{ name, value []byte }

// NewProjector checks the projection against the whole collection.
func NewProjector(collection *schema.Collection, projection *Projection) (*Projector, error) {
	p := &Projector{Projection: *projection, collection: collection, sent: slices.Repeat([]bool{len(projection.Fields) == 0}, len(collection.Fields))}
	p.members, p.values = make([]member, 1+len(collection.Fields)), make([]string, len(collection.Fields))
	for _, name := range p.Fields {
		_, index, err := collection.Find(name)
		if err != nil {
			// Find's error lists every field, hidden ones too.
			return nil, fmt.Errorf("unknown field %q", name)
		}
		if index != schema.KeyIndex {
			p.sent[index] = true
		}
	}
	if p.Highlight != nil {
		p.highlighter = highlight.New(p.Highlight, p.Whole)
	}
	return p, nil
}

// highlightPerByte is about how long it takes to fold a byte of text and find the words in it.
const highlightPerByte = 30 * time.Nanosecond

// Project returns what is sent of a stored record. It shares no memory with it.
func (p *Projector) Project(ctx context.Context, stored Stored) (Stored, error) {
	var step time.Duration
	if p.highlighter != nil {
		step = time.Duration(len(stored.JSON)) * highlightPerByte
	}
	// Projecting a record never yields, so a task that waits holds no text's working memory.
	if err := timeslice.Before(ctx, step); err != nil {
		return Stored{}, err
	}
	key, members, err := p.split(stored.JSON)
	if err != nil {
		return Stored{}, withheld{err}
	}
	var out Stored
	if p.Hidden == nil {
		// The row's id is in no list of fields, so it is hidden with any.
		out.Row = stored.Row
	}
	out.JSON = append(append(append(make([]byte, 0, min(len(stored.JSON), 128)), '{'), key.name...), key.value...)
	values := p.values
	for i := range p.collection.Fields {
		if slices.Contains(p.Hidden, i) {
			continue
		}
		field := &p.collection.Fields[i]
		value := members[i].value
		cropping := p.sent[i] && p.Crop != nil && field.Type == schema.Text
		if cropping || p.highlighter != nil && field.Searched() {
			values[i], err = field.FromJSON(value)
			if err != nil {
				return Stored{}, withheld{err}
			}
		}
		if cropping {
			if start := crop(field, values[i], *p.Crop); len(start) < len(values[i]) {
				value, out.Cropped = field.AppendJSON(nil, start), append(out.Cropped, field.Name)
			}
		}
		if p.sent[i] {
			out.JSON = append(append(append(out.JSON, ','), members[i].name...), value...)
		}
	}
	out.JSON = append(out.JSON, '}')
	if p.highlighter == nil {
		return out, nil
	}
	fragments, err := p.highlighter.Record(ctx, p.collection, values)
	if err != nil {
		return Stored{}, err
	}
	out.Highlights, err = encoder.Encode(fragments, encoder.SortMapKeys)
	return out, err
}

// split takes a record as Collection.AppendJSON wrote it: the key and every field, in order and with no spaces.
func (p *Projector) split(record []byte) (key member, fields []member, _ error) {
	for i := range p.members {
		// Each member follows a brace or a comma.
		record = record[min(1, len(record)):]
		start, colon := decoder.Skip(record)
		if start != 0 || colon >= len(record) {
			return key, nil, errors.New("the record lacks a field")
		}
		start, end := decoder.Skip(record[colon+1:])
		if start != 0 {
			return key, nil, errors.New("the record is not JSON")
		}
		p.members[i], record = member{record[:colon+1], record[colon+1:][:end]}, record[colon+1+end:]
	}
	return p.members[0], p.members[1:], nil
}

// crop cuts a text short, or each member of a list.
func crop(field *schema.Field, value string, count int) string {
	if !field.List() {
		return firstCharacters(value, count)
	}
	var list strings.Builder
	for member := range field.Members(value) {
		list.WriteString(firstCharacters(member, count) + schema.MemberEnd)
	}
	return list.String()
}

func firstCharacters(text string, count int) string {
	for at := range text {
		if count == 0 {
			return text[:at]
		}
		count--
	}
	return text
}
