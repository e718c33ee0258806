package doc2db

import (
	"cmp"
	"hash/maphash"
	"slices"

	"bole/doc2db/internal/provenance"
	"bole/doc2db/internal/read"
)

// namedConflicts is how many of a file's rows with a repeated key are named.
const namedConflicts = 20

// keyLog has the key of each good row of one file.
type keyLog struct {
	rows    []loggedRow
	sources []string
	seed    maphash.Seed
}

type loggedRow struct {
	// values is a hash of the row's values.
	key, values  uint64
	source, line uint32
}

// keyConflict is a row that has the key of an earlier one, and other values.
type keyConflict struct {
	key            uint64
	earlier, later read.Location
}

// keySummary has a file's distinct keys, and counts its conflicts. named has the first of those.
type keySummary struct {
	keys      provenance.Keys
	conflicts int
	named     []keyConflict
}

func newKeyLog() *keyLog { return &keyLog{seed: maphash.MakeSeed()} }

func (l *keyLog) add(item read.Item) {
	if len(l.sources) == 0 || l.sources[len(l.sources)-1] != item.Location.Source {
		l.sources = append(l.sources, item.Location.Source)
	}
	var hash uint64
	for _, value := range item.Change.Values {
		hash = 31*hash + maphash.String(l.seed, value)
	}
	l.rows = append(l.rows, loggedRow{provenance.Number(item.Change.Key), hash, uint32(len(l.sources) - 1), uint32(item.Location.Line)})
}

// keysFrom returns the keys of the rows from the index start on.
func (l *keyLog) keysFrom(start int) provenance.Keys {
	keys := make([]uint64, 0, len(l.rows)-start)
	for _, row := range l.rows[start:] {
		keys = append(keys, row.key)
	}
	return provenance.NewKeys(keys)
}

func (l *keyLog) summarize() *keySummary {
	s := &keySummary{keys: l.keysFrom(0)}
	if len(s.keys) == len(l.rows) {
		return s
	}
	// last has, for each key, the number from 1 of its latest row.
	last := make([]uint32, len(s.keys))
	for n, row := range l.rows {
		at, _ := slices.BinarySearch(s.keys, row.key)
		earlier := l.rows[cmp.Or(last[at], uint32(n+1))-1]
		last[at] = uint32(n + 1)
		if earlier.values == row.values {
			continue
		}
		s.conflicts++
		if len(s.named) < namedConflicts {
			s.named = append(s.named, keyConflict{row.key, l.location(earlier), l.location(row)})
		}
	}
	return s
}

func (l *keyLog) location(row loggedRow) read.Location {
	return read.Location{Source: l.sources[row.source], Line: int(row.line)}
}
