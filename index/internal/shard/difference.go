package shard

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"bole/common/schema"
	"bole/index/internal/segment"
)

// Difference finds the keys in which a scan of the table differs from one
// snapshot. It may run beside updates.
type Difference struct {
	shard *Shard
	base  *snapshot
	// seen has a bitmap of docIDs for each segment.
	seen    [][]uint64
	changed []schema.Key
	buffer  []byte
	void    bool
}

// Difference starts from the current snapshot.
func (s *Shard) Difference() *Difference {
	d := &Difference{shard: s, base: s.current.Load()}
	for _, seg := range d.base.segments {
		d.seen = append(d.seen, make([]uint64, (seg.Size()+63)/64))
	}
	return d
}

// See takes one of the table's records.
func (d *Difference) See(record schema.Record) {
	d.buffer = appendStored(d.buffer[:0], d.shard.collection, record)
	// A damaged shard will be loaded again, which makes the difference void.
	d.void = d.void || d.shard.damage.Load() != nil || d.shard.peek(d.base, func() error {
		at, docID := d.base.find(record.Key)
		if at >= 0 {
			d.seen[at][docID/64] |= 1 << (docID % 64)
		}
		if at < 0 || d.base.segments[at].Digests.At(docID) != xxhash.Sum64(d.buffer) {
			d.changed = append(d.changed, record.Key)
		}
		return nil
	}) != nil
}

// Keys returns those whose records differ, and those that only one side has.
func (d *Difference) Keys() (keys []schema.Key) {
	if d.void {
		return nil
	}
	_ = d.shard.guard(d.base, func() error {
		all := slices.Clone(d.changed)
		for at, seg := range d.base.segments {
			for docID := range seg.Space.Docs(seg.Live, 0) {
				if d.seen[at][docID/64]>>(docID%64)&1 == 0 {
					all = append(all, seg.Key(docID))
				}
			}
		}
		keys = all
		return nil
	})
	return keys
}

// KeysOfRow returns those of the records that came from an SQL row.
func (s *Shard) KeysOfRow(row int64) []schema.Key {
	return s.gather(func(seg *segment.LiveSegment, keys []schema.Key) []schema.Key { return seg.KeysOfRow(keys, row) })
}

// Linked returns the keys of the records that have a link.
func (s *Shard) Linked(link schema.Link) []schema.Key {
	return s.gather(func(seg *segment.LiveSegment, keys []schema.Key) []schema.Key { return seg.Linked(keys, link) })
}

// gather may miss some keys if it finds damage, but then every record is loaded again.
func (s *Shard) gather(add func(*segment.LiveSegment, []schema.Key) []schema.Key) (keys []schema.Key) {
	current := s.current.Load()
	_ = s.peek(current, func() error {
		for _, seg := range current.segments {
			keys = add(seg, keys)
		}
		return nil
	})
	return keys
}
