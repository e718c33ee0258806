package shard

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/golang/glog"

	"bole/index/internal/forward"
	"bole/index/internal/segment"
)

const (
	manifestName = "manifest"
	recordsName  = "records"
	largeSegment = 1 << 18
)

// Identity is what a saved shard was built from. Any other needs a rebuild.
type Identity struct {
	Shards                       int
	Database, Schema, Dictionary string
}

func (saved Identity) check(now Identity) error {
	switch {
	case saved.Shards != now.Shards:
		return fmt.Errorf("it was built for a shard count of %d, and now there are %d", saved.Shards, now.Shards)
	case saved.Database != now.Database:
		return fmt.Errorf("it was built from another database, %s", saved.Database)
	case saved.Schema != now.Schema:
		return errors.New("the schema has changed")
	}
	return nil
}

// manifest names the files of one snapshot. To replace it is what commits a save.
type manifest struct {
	Identity Identity
	Version  uint64
	Parts    []savedPart
	// Note is the checkpoint that this snapshot covers. gob stores the name.
	Note []byte
}

type savedPart struct {
	File string
	Dead []int
}

// Save writes the current snapshot to disk with a checkpoint, which must claim no more
// than the shard held before the call. It writes only the segments that are new.
// One goroutine at a time may call it, beside searches and updates.
func (s *Shard) Save(checkpoint []byte) error {
	s.release()
	current := s.current.Load()
	if !s.Loaded() || current.version == s.saved.Load() && slices.Equal(checkpoint, s.checkpoint) {
		return nil
	}
	saving, files := manifest{Identity: s.identity, Version: current.version, Note: checkpoint}, map[*segment.Segment]string{}
	for i, part := range current.segments {
		name, written := s.files[part.Segment]
		if !written {
			name = fmt.Sprintf("%d-%d.segment", current.version, i)
			if err := writeFile(filepath.Join(s.dir, name), func(w io.Writer) error { return part.Encode(s.store.GuardWriter(w)) }); err != nil {
				return err
			}
			if part.Size() >= largeSegment {
				// Encoding leaves garbage as large as the segment, and gob's pool holds it through one collection.
				runtime.GC()
				debug.FreeOSMemory()
			}
		}
		files[part.Segment], saving.Parts = name, append(saving.Parts, savedPart{name, part.Deleted()})
	}
	if err := s.store.Sync(); err != nil {
		return err
	}
	if err := writeFile(filepath.Join(s.dir, manifestName), func(w io.Writer) error { return gob.NewEncoder(w).Encode(saving) }); err != nil {
		return err
	}
	s.files, s.checkpoint = files, checkpoint
	s.saved.Store(current.version)
	return errors.Join(s.store.Collect(), s.removeUnused(saving))
}

func (s *Shard) removeUnused(m manifest) error {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		name := entry.Name()
		if name != manifestName && name != recordsName && !slices.ContainsFunc(m.Parts, func(p savedPart) bool { return p.File == name }) {
			err = errors.Join(err, os.Remove(filepath.Join(s.dir, name)))
		}
	}
	return err
}

// Checkpoint returns that of the last Save, by this process or the one before.
func (s *Shard) Checkpoint() []byte { return s.checkpoint }

// restore brings back the last saved snapshot or, where it cannot, says why and
// starts empty.
func (s *Shard) restore() (err error) {
	err = s.readSaved()
	// A full disk does not mean that the saved index is damaged.
	if err == nil || errors.Is(err, forward.ErrFull) {
		return err
	}
	if _, statErr := os.Stat(s.dir); !errors.Is(statErr, fs.ErrNotExist) {
		glog.Warningf("%s, shard %d: rebuilding from SQL, because the saved index cannot be used: %v", s.collection.Name, s.number,
			strings.Join(strings.Fields(err.Error()), " "))
	}
	if err := os.RemoveAll(s.dir); err != nil {
		return err
	}
	s.current.Store(new(snapshot))
	s.store, err = forward.Open(filepath.Join(s.dir, recordsName))
	return err
}

func readManifest(dir string, identity Identity) (saved manifest, _ error) {
	content, err := readFile(filepath.Join(dir, manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		return saved, errors.New("it has no manifest, as after a first load that was cut short")
	} else if err != nil {
		return saved, err
	}
	if err := gob.NewDecoder(bytes.NewReader(content)).Decode(&saved); err != nil {
		return saved, err
	}
	return saved, saved.Identity.check(identity)
}

// Saved reports whether dir seems to have a shard that Open would use.
func Saved(dir string, identity Identity) bool {
	_, err := readManifest(dir, identity)
	return err == nil
}

func (s *Shard) readSaved() error {
	saved, err := readManifest(s.dir, s.identity)
	if err != nil {
		return err
	}
	restored, files := &snapshot{version: nextVersion(saved.Version)}, map[*segment.Segment]string{}
	// The sums of the digests in the postings and in Badger must cancel out.
	var balance uint64
	weigh := func(key, hash uint64) uint64 { return hash * (2*key + 1) }
	for _, part := range saved.Parts {
		content, err := readFile(filepath.Join(s.dir, part.File))
		if err != nil {
			return err
		}
		decoded, err := segment.Decode(content, s.collection)
		if err != nil {
			return err
		}
		live := decoded.Less(part.Dead)
		restored.segments, files[decoded] = append(restored.segments, live), part.File
		for key, hash := range live.Records() {
			balance += weigh(key, hash)
		}
	}
	store, err := forward.Reopen(filepath.Join(s.dir, recordsName), saved.Version, restored.version, func(key uint64, value []byte) {
		balance -= weigh(key, xxhash.Sum64(value))
	})
	if err != nil {
		return err
	}
	if balance != 0 {
		return errors.Join(errors.New("the record store is damaged"), store.Close())
	}
	s.store, s.files, s.checkpoint = store, files, saved.Note
	s.current.Store(restored)
	s.saved.Store(saved.Version)
	s.loaded.Store(true)
	if saved.Identity.Dictionary != s.identity.Dictionary {
		// The dictionary cuts only queries, so the saved index can serve meanwhile.
		s.stale.Store(new("the dictionary has changed"))
	}
	return nil
}
