package cascade

import (
	"cmp"
	"slices"
)

// Link says that an event on a row may change the record that has a key.
type Link struct {
	Row ID
	Key uint64
}

func compareLinks(a, b Link) int { return cmp.Or(cmp.Compare(a.Row, b.Row), cmp.Compare(a.Key, b.Key)) }

// Lineage leads from a row to the keys of the records that depend on it. Links are never
// removed: one that no longer holds costs a needless read, until a scan replaces the whole.
type Lineage struct {
	// sorted has most links, where the garbage collector need not scan them.
	sorted []Link
	// recent has those added since the last sort, and byRow their keys.
	recent map[Link]bool
	byRow  map[ID][]uint64
}

// newLineage owns links from then on.
func newLineage(links []Link) *Lineage {
	slices.SortFunc(links, compareLinks)
	return &Lineage{sorted: slices.Clone(slices.Compact(links)), recent: map[Link]bool{}, byRow: map[ID][]uint64{}}
}

// minRecent spares a small lineage from being sorted often.
const minRecent = 4096

// Add keeps the links that are new.
func (l *Lineage) Add(links []Link) {
	for _, link := range links {
		if _, known := slices.BinarySearchFunc(l.sorted, link, compareLinks); !known && !l.recent[link] {
			l.recent[link], l.byRow[link.Row] = true, append(l.byRow[link.Row], link.Key)
		}
	}
	if len(l.recent) > minRecent+len(l.sorted)/8 {
		for link := range l.recent {
			l.sorted = append(l.sorted, link)
		}
		*l = *newLineage(l.sorted)
	}
}

// Keys returns those of the records that depend on any of the rows.
func (l *Lineage) Keys(rows []ID) (keys []uint64) {
	for _, row := range slices.Compact(slices.Sorted(slices.Values(rows))) {
		i, _ := slices.BinarySearchFunc(l.sorted, Link{Row: row}, compareLinks)
		for ; i < len(l.sorted) && l.sorted[i].Row == row; i++ {
			keys = append(keys, l.sorted[i].Key)
		}
		keys = append(keys, l.byRow[row]...)
	}
	return keys
}
