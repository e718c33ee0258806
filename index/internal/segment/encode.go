package segment

import (
	"bytes"
	"encoding/gob"
	"io"
	"slices"

	"bole/common/schema"
	"bole/index/internal/textindex"
)

// content is a segment's records, from which all its lists and bitmaps follow.
// The names of its fields, and of a storedColumn's, are part of the format on disk.
type content struct {
	Keys []uint64
	// Rows has the id of each record's SQL row.
	Rows    []int64
	Hashes  []uint64
	Columns []storedColumn
}

// storedColumn has the fields of a docvalues.Column, or else Text.
type storedColumn struct {
	Values      []string
	Codes, Ends []uint32
	Text        *textindex.Index
}

// Encode writes the segment record by record, which is half the size
// of its lists and quick to turn back into them.
func (s *Segment) Encode(w io.Writer) error {
	c := content{Keys: make([]uint64, s.Size()), Rows: s.rows.All(), Hashes: s.Digests}
	for i := range s.Fields {
		column := s.Fields[i].Column.Expanded()
		c.Columns = append(c.Columns, storedColumn{column.Values, column.Codes, column.Ends, s.Fields[i].Text})
	}
	for docID := range c.Keys {
		c.Keys[docID] = s.Space.Key(docID)
	}
	err := gob.NewEncoder(w).Encode(c)
	// These follow as they are, since gob would copy gigabytes twice.
	for _, field := range s.Texts {
		if err == nil {
			_, err = w.Write(s.Fields[field].Text.Lists())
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
		column.Ends = slices.Clone(column.Ends)
		if column.Text != nil {
			data = column.Text.TakeLists(data)
		}
	}
	return newSegment(collection, c), nil
}
