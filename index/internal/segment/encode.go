package segment

import (
	"bytes"
	"encoding/gob"
	"io"
	"slices"

	"bole/common/schema"
	"bole/index/internal/postings"
)

// Encode writes the segment's postings record by record, which is half the size
// of its lists and quick to turn back into them.
func (s *Segment) Encode(w io.Writer) error {
	c := content{Keys: make([]uint64, s.Size()), Rows: s.rows.all(), Hashes: s.hashes}
	for _, column := range s.columns {
		c.Columns = append(c.Columns, column.widened())
	}
	for place := range c.Keys {
		c.Keys[place] = s.space.Key(place)
	}
	err := gob.NewEncoder(w).Encode(c)
	// These follow as they are, since gob would copy gigabytes twice.
	for _, field := range s.texts {
		if err == nil {
			_, err = w.Write(s.columns[field].Text.Lists())
		}
	}
	return err
}

// Decode takes over what Encode wrote for the same collection. The caller vouches for the bytes.
func Decode(data []byte, collection *schema.Collection) (*Segment, error) {
	var c content
	rest := bytes.NewBuffer(data)
	if err := gob.NewDecoder(rest).Decode(&c); err != nil {
		return nil, err
	}
	data = rest.Bytes()
	// gob grows a slice as it reads, and leaves it up to a quarter too large.
	c.Hashes = slices.Clone(c.Hashes)
	for i := range c.Columns {
		column := &c.Columns[i]
		if column.Ends = slices.Clone(column.Ends); column.Text != nil {
			data = column.Text.TakeLists(data)
		}
	}
	return newSegment(collection, c), nil
}

func (p *Part) dead() postings.Set {
	scratch := postings.Scratch{Space: p.space}
	return scratch.AndNot(p.space.All(), p.live)
}

// Dead returns the places of the records that the part lacks.
func (p *Part) Dead() []int { return slices.Collect(p.space.Places(p.dead(), 0)) }

// Less returns the part whose Dead is places.
func (s *Segment) Less(places []int) *Part {
	if len(places) == 0 {
		return s.Whole()
	}
	return &Part{Segment: s, live: s.space.Without(s.space.All(), places)}
}
