package segment

import (
	"encoding/gob"
	"io"
	"slices"

	"bole/common/schema"
	"bole/index/internal/postings"
)

// Encode writes the segment's postings record by record, which is half the size
// of its lists and quick to turn back into them.
func (s *Segment) Encode(w io.Writer) error {
	c := content{Keys: make([]uint64, s.Size()), Rows: s.rows, Hashes: s.hashes, Columns: s.columns}
	for place := range c.Keys {
		c.Keys[place] = s.space.Key(place)
	}
	return gob.NewEncoder(w).Encode(c)
}

// Decode reads what Encode wrote for the same collection. The caller vouches for the bytes.
func Decode(r io.Reader, collection *schema.Collection) (*Segment, error) {
	var c content
	if err := gob.NewDecoder(r).Decode(&c); err != nil {
		return nil, err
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
