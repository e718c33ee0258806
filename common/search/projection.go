package search

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bytedance/sonic"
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

// Projector applies a Projection to the records of one collection.
type Projector struct {
	Projection
	collection  *schema.Collection
	sent        []bool
	highlighter *highlight.Highlighter
}

// NewProjector checks the projection against the whole collection.
func NewProjector(collection *schema.Collection, projection *Projection) (*Projector, error) {
	p := &Projector{Projection: *projection, collection: collection, sent: slices.Repeat([]bool{len(projection.Fields) == 0}, len(collection.Fields))}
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
	var raw map[string]sonic.NoCopyRawMessage
	object := decoder.NewDecoder(string(stored.JSON))
	object.SetOptions(decoder.OptionNoValidateJSON)
	if err := object.Decode(&raw); err != nil {
		return Stored{}, withheld{err}
	}
	var out Stored
	if p.Hidden == nil {
		// The row's id is in no list of fields, so it is hidden with any.
		out.Row = stored.Row
	}
	out.JSON = appendMember(append(make([]byte, 0, min(len(stored.JSON), 256)), '{'), p.collection.Key.Name, raw[p.collection.Key.Name])
	values := make([]string, len(p.collection.Fields))
	for i := range p.collection.Fields {
		if slices.Contains(p.Hidden, i) {
			continue
		}
		field := &p.collection.Fields[i]
		value := []byte(raw[field.Name])
		cropping := p.sent[i] && p.Crop != nil && field.Type == schema.Text
		if cropping || p.highlighter != nil && (field.Type == schema.Text || field.Type == schema.Tags) {
			var err error
			values[i], err = field.FromJSON(value)
			if err != nil {
				return Stored{}, withheld{err}
			}
		}
		if cropping {
			if start := firstCharacters(values[i], *p.Crop); len(start) < len(values[i]) {
				value, out.Cropped = field.AppendJSON(nil, start), append(out.Cropped, field.Name)
			}
		}
		if p.sent[i] {
			out.JSON = appendMember(append(out.JSON, ','), field.Name, value)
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

func appendMember(out []byte, name string, value []byte) []byte {
	return append(append(append(out, encoder.Quote(name)...), ':'), value...)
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
