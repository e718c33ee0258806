package shard

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"bole/common/schema"
)

// Difference finds the keys in which a scan of the table differs from one
// snapshot. It may run beside updates.
type Difference struct {
	shard         *Shard
	base          *snapshot
	seen, changed []uint64
	buffer        []byte
	void          bool
}

// Difference starts from the current snapshot.
func (s *Shard) Difference() *Difference {
	return &Difference{shard: s, base: s.current.Load()}
}

// See takes one of the table's records.
func (d *Difference) See(record schema.Record) {
	d.buffer = appendStored(d.buffer[:0], d.shard.collection, record)
	hash, live, err := d.shard.digest(d.base, record.Key)
	if err != nil {
		// The shard will be loaded again, which makes the difference void.
		d.void = true
		return
	}
	if live {
		d.seen = append(d.seen, record.Key)
	}
	if !live || hash != xxhash.Sum64(d.buffer) {
		d.changed = append(d.changed, record.Key)
	}
}

// Keys returns those whose records differ, and those that only one side has.
func (d *Difference) Keys() (keys []uint64) {
	if d.void {
		return nil
	}
	slices.Sort(d.seen)
	_ = d.shard.guard(d.base, func() error {
		keys = d.appendUnseen(slices.Clone(d.changed))
		return nil
	})
	return keys
}

func (d *Difference) appendUnseen(keys []uint64) []uint64 {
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

// KeysOfRow appends the keys of the records that came from an SQL row. It may miss
// some if it finds damage, but then every record is loaded again.
func (s *Shard) KeysOfRow(keys []uint64, row int64) []uint64 {
	current := s.current.Load()
	_ = s.peek(current, func() error {
		for _, seg := range current.segments {
			keys = seg.KeysOfRow(keys, row)
		}
		return nil
	})
	return keys
}
