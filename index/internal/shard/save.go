package shard

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	manifestName  = "manifest"
	recordsName   = "records"
	segmentSuffix = ".segment"
)

// Identity is what a saved shard was built from. Any other needs a rebuild.
type Identity struct {
	Shards           int
	Database, Schema string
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
	if s.enter() != nil {
		return nil //nolint:nilerr // A shard that is loading or damaged has nothing to save.
	}
	defer s.leave()
	s.release()
	current := s.current.Load()
	if current.version == s.saved.Load() && slices.Equal(checkpoint, s.checkpoint) {
		return nil
	}
	saving := manifest{Identity: s.identity, Version: current.version, Note: checkpoint}
	err := s.guard(current, func() (err error) {
		saving.Parts, err = s.saveSegments(current)
		return err
	})
	if err := cmp.Or(err, s.store.Sync()); err != nil {
		return err
	}
	if err := writeFile(filepath.Join(s.dir.Path, manifestName), func(w io.Writer) error { return gob.NewEncoder(w).Encode(saving) }); err != nil {
		return err
	}
	s.checkpoint = checkpoint
	s.saved.Store(current.version)
	return errors.Join(s.store.Collect(), s.removeUnused(saving.Parts))
}

func (s *Shard) saveSegments(of *snapshot) (parts []savedPart, _ error) {
	for i, live := range of.segments {
		if live.File.Name() == "" {
			if err := s.dir.Save(live.File, fmt.Sprintf("%d-%d%s", of.version, i, segmentSuffix)); err != nil {
				return nil, err
			}
		}
		parts = append(parts, savedPart{live.File.Name(), live.Deleted()})
	}
	return parts, flush(s.dir.Path)
}

// removeUnused deletes the saved segments other than parts. A snapshot that has one mapped can still read it.
func (s *Shard) removeUnused(parts []savedPart) error {
	return s.removeFiles(func(name string) bool {
		return strings.HasSuffix(name, segmentSuffix) && !slices.ContainsFunc(parts, func(p savedPart) bool { return p.File == name })
	})
}

func (s *Shard) removeFiles(unwanted func(name string) bool) error {
	entries, err := os.ReadDir(s.dir.Path)
	for _, entry := range entries {
		if unwanted(entry.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.dir.Path, entry.Name())))
		}
	}
	return err
}

// Checkpoint returns that of the last Save, by this process or the one before.
func (s *Shard) Checkpoint() []byte { return s.checkpoint }
