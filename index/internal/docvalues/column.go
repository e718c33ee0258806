// Package docvalues holds fields by docID, for filters, sorts and facets.
package docvalues

import (
	"strings"
	"sync"
	"unsafe"

	"bole/index/internal/segfile"
)

// The sections of a column are named by its name and one of these.
const (
	textSection       = "/values"
	textEndsSection   = "/value-ends"
	shortCodesSection = "/short-codes"
	codesSection      = "/codes"
	endsSection       = "/code-ends"
)

// Column is one field of every record, dictionary-coded, as it lies in a file. An empty enum
// value has a code like any other. The zero Column has no values.
type Column struct {
	// text has the values end to end, as they were stored, and textEnds where each ends, after a first 0.
	text     segfile.Lazy[byte]
	textEnds segfile.Lazy[int]
	// short and long are the codes; one of them is empty. ends is empty except for tags and lists.
	short segfile.Lazy[uint16]
	long  segfile.Lazy[uint32]
	ends  segfile.Lazy[uint32]
	codes func() *Codes
	// copied returns the values on the heap. It is nil unless they are small.
	copied func() []string
}

// maxCopied is the largest text of which a column keeps a copy, which spares a facet one for each value.
const maxCopied = 64 << 10

// OpenColumn returns the column that Builder.Write wrote under a name.
func OpenColumn(f *segfile.File, name string) Column {
	c := Column{
		text: segfile.LazyArray[byte](f, name+textSection), textEnds: segfile.LazyArray[int](f, name+textEndsSection),
		short: segfile.LazyArray[uint16](f, name+shortCodesSection), long: segfile.LazyArray[uint32](f, name+codesSection),
		ends: segfile.LazyArray[uint32](f, name+endsSection),
	}
	short, long, ends := c.short, c.long, c.ends
	c.codes = sync.OnceValue(func() *Codes { return &Codes{short.All(), long.All(), ends.All()} })
	if text, textEnds := c.text, c.textEnds; text.Len() <= maxCopied {
		c.copied = sync.OnceValue(func() []string {
			all, ends := string(text.All()), textEnds.All()
			values := make([]string, len(ends)-1)
			for code := range values {
				values[code] = all[ends[code]:ends[code+1]]
			}
			return values
		})
	}
	return c
}

// Distinct returns the number of values.
func (c *Column) Distinct() int { return max(c.textEnds.Len()-1, 0) }

// Value returns the text of a code. It lies in the file, so whoever keeps it must copy it.
func (c *Column) Value(code int) string {
	ends := c.textEnds.Slice(code, code+2)
	text := c.text.Slice(ends[0], ends[1])
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// CopyValue is Value for a caller that keeps it.
func (c *Column) CopyValue(code int) string {
	if c.copied == nil {
		return strings.Clone(c.Value(code))
	}
	return c.copied()[code]
}

// Code returns the code of one record. It is not for tags or lists.
func (c *Column) Code(docID int) uint32 {
	if c.short.Len() > 0 {
		return uint32(c.short.At(docID))
	}
	return c.long.At(docID)
}

// Codes returns the codes of all records, for a pass over many. Its first call verifies them.
func (c *Column) Codes() *Codes { return c.codes() }

// Codes has one code for each record, but for tags and lists any number.
type Codes struct {
	short []uint16
	long  []uint32
	ends  []uint32
}

// Span returns the indexes at which a record's codes begin and end.
func (c *Codes) Span(docID int) (from, to int) {
	switch {
	case len(c.ends) == 0:
		return docID, docID + 1
	case docID == 0:
		return 0, int(c.ends[0])
	}
	return int(c.ends[docID-1]), int(c.ends[docID])
}

// At returns one of the codes. Except for tags and lists, its index is a docID.
func (c *Codes) At(index int) uint32 {
	if len(c.short) > 0 {
		return uint32(c.short[index])
	}
	return c.long[index]
}
