package shard

import (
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
	gone       map[schema.Key]uint64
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
	return &Update{shard: s, base: base, version: version, batch: start(version), added: segment.NewBuilder(s.collection, s.dir), gone: map[schema.Key]uint64{}}
}

// RewriteAll makes Put write even the records that seem to be there, which repairs a
// Stale shard.
func (u *Update) RewriteAll() { u.rewriteAll = true }

// Incomplete says that a RewriteAll update did not reach every record.
func (u *Update) Incomplete() { u.rewriteAll = false }

// digest returns that of a snapshot's record, unless the shard is damaged.
func (s *Shard) digest(of *snapshot, key schema.Key) (hash uint64, live bool, _ error) {
	if s.damage.Load() != nil {
		return 0, false, errDamaged
	}
	err := s.peek(of, func() error {
		hash, live = of.hash(key)
		return nil
	})
	return hash, live, err
}

// Put adds or replaces a record. One that is already there costs nothing.
func (u *Update) Put(record schema.Record) error {
	u.buffer = appendStored(u.buffer[:0], u.shard.collection, record)
	hash := xxhash.Sum64(u.buffer)
	old, live, err := u.shard.digest(u.base, record.Key)
	if err != nil || live && old == hash && !u.rewriteAll {
		return err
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
func (u *Update) Delete(key schema.Key) error {
	old, live, err := u.shard.digest(u.base, key)
	if err != nil || !live {
		return err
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
	err := u.batch.Flush()
	if err == nil {
		err = u.shard.guard(u.base, u.install)
	}
	if err != nil {
		u.shard.stale.Store(new("records could not be written"))
	} else if u.rewriteAll {
		u.shard.stale.Store(nil)
	}
	return err
}

func (u *Update) install() error {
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
	if u.added.Len() > 0 {
		added, err := u.added.Build()
		if err != nil {
			return err
		}
		segments = append(segments, added.AllLive())
	}
	if m := u.shard.merging; m != nil && m.sources != nil {
		m.gone = append(m.gone, gone...)
	}
	u.shard.install(newSnapshot(u.version, u.shard.merge(segments)), u.gone)
	return nil
}
