package shard

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"bole/common/schema"
	"bole/index/internal/forward"
	"bole/index/internal/segment"
)

// Update gathers changes that searches will see all at once. It must end in
// Commit even when its source fails midway, because Badger already holds what was
// put. One key must not be both put and deleted.
type Update struct {
	shard   *Shard
	base    *snapshot
	version uint64
	batch   forward.Batch
	added   *segment.Builder
	// gone has the digests of the records in base that are replaced or deleted, by key.
	gone       map[uint64]uint64
	buffer     []byte
	rewriteAll bool
}

// Update starts from the current snapshot.
func (s *Shard) Update() *Update {
	s.writing.Lock()
	base := s.current.Load()
	version := nextVersion(base.version)
	start := s.store.Write
	if !s.Loaded() {
		start = s.store.BulkLoad
	}
	return &Update{shard: s, base: base, version: version, batch: start(version), added: segment.NewBuilder(s.collection), gone: map[uint64]uint64{}}
}

// RewriteAll makes Put write even the records that seem to be there, which repairs a
// Stale shard.
func (u *Update) RewriteAll() { u.rewriteAll = true }

// Incomplete says that a RewriteAll update did not reach every record.
func (u *Update) Incomplete() { u.rewriteAll = false }

// appendStored appends a record as Badger holds it: its row id as a varint, then its JSON.
func appendStored(out []byte, collection *schema.Collection, record schema.Record) []byte {
	return collection.AppendJSON(binary.AppendVarint(out, record.Row), record, nil)
}

// Put adds or replaces a record. One that is already there costs nothing.
func (u *Update) Put(record schema.Record) error {
	u.buffer = appendStored(u.buffer[:0], u.shard.collection, record)
	hash := xxhash.Sum64(u.buffer)
	old, live := u.base.hash(record.Key)
	if live && old == hash && !u.rewriteAll {
		return nil
	}
	// The postings take only what Badger has taken.
	if err := u.batch.Put(record.Key, u.buffer); err != nil {
		return err
	}
	if live {
		u.gone[record.Key] = old
	}
	u.added.Add(record, hash)
	return nil
}

// Delete removes a record, if it is there.
func (u *Update) Delete(key uint64) error {
	old, live := u.base.hash(key)
	if !live {
		return nil
	}
	if err := u.batch.Delete(key); err != nil {
		return err
	}
	u.gone[key] = old
	return nil
}

// Commit installs the next snapshot.
func (u *Update) Commit() error {
	defer u.shard.writing.Unlock()
	if err := u.batch.Flush(); err != nil {
		u.shard.stale.Store(new("records could not be written"))
		return err
	}
	if u.added.Len() == 0 && len(u.gone) == 0 && !u.rewriteAll && u.base.version != 0 {
		return nil
	}
	segments, gone := make([]*segment.LiveSegment, 0, len(u.base.segments)+1), slices.Collect(maps.Keys(u.gone))
	for _, live := range u.base.segments {
		live = live.Without(gone)
		if live.Len() > 0 {
			segments = append(segments, live)
		}
	}
	if m := u.shard.merging; m != nil {
		m.gone = append(m.gone, gone...)
	}
	if u.added.Len() > 0 {
		segments = append(segments, u.added.Build().AllLive())
	}
	u.shard.install(&snapshot{version: u.version, segments: u.shard.merge(segments)}, u.gone)
	if u.rewriteAll {
		u.shard.stale.Store(nil)
	}
	return nil
}
