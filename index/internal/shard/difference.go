package shard

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"bole/common/schema"
)

// Difference finds the keys in which a scan of the table differs from one
// snapshot. It may run beside updates.
type Difference struct {
	collection    *schema.Collection
	base          *snapshot
	seen, changed []uint64
	buffer        []byte
}

// Difference starts from the current snapshot.
func (s *Shard) Difference() *Difference {
	return &Difference{collection: s.collection, base: s.current.Load()}
}

// See takes one of the table's records.
func (d *Difference) See(record schema.Record) {
	d.buffer = appendStored(d.buffer[:0], d.collection, record)
	hash, live := d.base.hash(record.Key)
	if live {
		d.seen = append(d.seen, record.Key)
	}
	if !live || hash != xxhash.Sum64(d.buffer) {
		d.changed = append(d.changed, record.Key)
	}
}

// Keys returns those whose records differ, and those that only one side has.
func (d *Difference) Keys() []uint64 {
	slices.Sort(d.seen)
	keys := slices.Clone(d.changed)
	for _, seg := range d.base.segments {
		seen := d.seen
		for key := range seg.Records() {
			for len(seen) > 0 && seen[0] < key {
				seen = seen[1:]
			}
			if len(seen) == 0 || seen[0] != key {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// KeysOfRow appends the keys of the records that came from an SQL row.
func (s *Shard) KeysOfRow(keys []uint64, row int64) []uint64 {
	for _, seg := range s.current.Load().segments {
		keys = seg.KeysOfRow(keys, row)
	}
	return keys
}
