package doc2db

import (
	"cmp"
	"hash/maphash"
	"slices"

	"bole/doc2db/internal/provenance"
	"bole/doc2db/internal/read"
)

// namedClashes is how many of a file's rows with a repeated key are named.
const namedClashes = 20

// census has the key of each good row of one file.
type census struct {
	rows    []countedRow
	sources []string
	seed    maphash.Seed
}

type countedRow struct {
	// values is a hash of them.
	key, values  uint64
	source, line uint32
}

// clash is a row that has the key of an earlier one, and other values.
type clash struct {
	key            uint64
	earlier, later read.Place
}

// tally is a finished census: the file's distinct keys and its clashes.
type tally struct {
	keys    provenance.Keys
	clashes int
	named   []clash
}

func newCensus() *census { return &census{seed: maphash.MakeSeed()} }

func (c *census) add(item read.Item) {
	if len(c.sources) == 0 || c.sources[len(c.sources)-1] != item.Place.Source {
		c.sources = append(c.sources, item.Place.Source)
	}
	var hash uint64
	for _, value := range item.Change.Values {
		hash = 31*hash + maphash.String(c.seed, value)
	}
	c.rows = append(c.rows, countedRow{item.Change.Key, hash, uint32(len(c.sources) - 1), uint32(item.Place.Line)})
}

// keysFrom returns the keys of the rows after the first so many.
func (c *census) keysFrom(start int) provenance.Keys {
	keys := make([]uint64, 0, len(c.rows)-start)
	for _, row := range c.rows[start:] {
		keys = append(keys, row.key)
	}
	return provenance.NewKeys(keys)
}

func (c *census) tally() *tally {
	t := &tally{keys: c.keysFrom(0)}
	if len(t.keys) == len(c.rows) {
		return t
	}
	// last has, for each key, the number from 1 of its latest row.
	last := make([]uint32, len(t.keys))
	for n, row := range c.rows {
		at, _ := slices.BinarySearch(t.keys, row.key)
		earlier := c.rows[cmp.Or(last[at], uint32(n+1))-1]
		last[at] = uint32(n + 1)
		if earlier.values == row.values {
			continue
		}
		t.clashes++
		if len(t.named) < namedClashes {
			t.named = append(t.named, clash{row.key, c.place(earlier), c.place(row)})
		}
	}
	return t
}

func (c *census) place(row countedRow) read.Place {
	return read.Place{Source: c.sources[row.source], Line: int(row.line)}
}
