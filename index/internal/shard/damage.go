package shard

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/golang/glog"

	"bole/index/internal/forward"
	"bole/index/internal/segfile"
	"bole/index/internal/segment"
)

// errDamaged is the answer to every call from when damage is found until DropDamaged.
var errDamaged = errors.New("its index is damaged, and will be loaded from SQL again")

// enter admits one call that reads the record store, which must end in leave. It
// never waits, since the caller may hold a turn that the calls before it need.
func (s *Shard) enter() error {
	if s.damage.Load() != nil || !s.calls.TryRLock() {
		return errDamaged
	}
	if !s.Loaded() {
		s.leave()
		return ErrLoading
	}
	return nil
}

func (s *Shard) leave() { s.calls.RUnlock() }

func files(segments []*segment.LiveSegment) []*segfile.File {
	all := make([]*segfile.File, len(segments))
	for i, live := range segments {
		all[i] = live.File
	}
	return all
}

// guard runs work, which reads a snapshot's segments, and trusts its result only if no file is damaged.
func (s *Shard) guard(read *snapshot, work func() error) error {
	return s.noteDamage(read, segfile.Guard(read.files, work))
}

// peek is a guard without system calls, for a step that is run for each record. A file that
// another program writes to goes unnoticed until the next guard.
func (s *Shard) peek(read *snapshot, work func() error) error {
	return s.noteDamage(read, segfile.Recover(read.files, work))
}

// noteDamage returns err. Damage counts only while the shard still uses a file of the snapshot that was read.
func (s *Shard) noteDamage(read *snapshot, err error) error {
	if !errors.Is(err, segfile.ErrDamaged) {
		return err
	}
	if slices.ContainsFunc(s.current.Load().files, func(f *segfile.File) bool { return slices.Contains(read.files, f) }) {
		s.markDamaged(fmt.Errorf("a segment cannot be used: %w", err))
	}
	return err
}

func (s *Shard) markDamaged(cause error) { s.damage.CompareAndSwap(nil, new(cause.Error())) }

// DropDamaged empties the shard if damage was found in it, after which it is not Loaded.
// Only the goroutine that makes Updates may call it.
func (s *Shard) DropDamaged() error {
	cause := s.damage.Load()
	if cause == nil {
		return nil
	}
	s.stopScrub()
	s.calls.Lock()
	defer s.calls.Unlock()
	s.writing.Lock()
	defer s.writing.Unlock()
	glog.Warningf("%s, shard %d: rebuilding from SQL, because %s", s.collection.Name, s.number, *cause)
	s.loaded.Store(false)
	s.saved.Store(0)
	s.checkpoint, s.merging = nil, nil
	s.mu.Lock()
	s.current.Store(new(snapshot))
	s.past = nil
	clear(s.pinned)
	s.mu.Unlock()
	if err := errors.Join(s.removeUnused(nil), os.RemoveAll(filepath.Join(s.dir.Path, manifestName))); err != nil {
		return err
	}
	if err := s.store.Clear(); err != nil {
		return err
	}
	s.stale.Store(nil)
	s.damage.Store(nil)
	return nil
}

const (
	// A saved shard of up to verifiedAtOpen bytes is read whole before it serves, which takes
	// a fraction of a second. A larger one is scrubbed while it serves.
	verifiedAtOpen = 32 << 20
	// scrubbingName is a file that stands while a scrub runs. Badger may crash on a damaged
	// table that the scrub has not reached; the next start then reads everything first.
	scrubbingName = "scrubbing"
	// A scrub rests scrubRest times as long as it has worked, every scrubSpell.
	scrubSpell, scrubRest = 2 * time.Millisecond, 9
)

var errStopped = errors.New("the scrub was stopped")

// startScrub verifies every checksum of a restored snapshot in the background.
func (s *Shard) startScrub(restored *snapshot) error {
	mark := filepath.Join(s.dir.Path, scrubbingName)
	if err := os.WriteFile(mark, nil, 0o600); err != nil {
		return err
	}
	stop, done := make(chan struct{}), make(chan struct{})
	s.scrub = func() { close(stop); <-done }
	go func() {
		defer close(done)
		began := time.Now()
		pause := func() error {
			worked := time.Since(began)
			if worked < scrubSpell {
				return nil
			}
			select {
			case <-stop:
				return errStopped
			case <-time.After(scrubRest * worked):
			}
			began = time.Now()
			return nil
		}
		err := s.store.Scrub(pause)
		if errors.Is(err, forward.ErrDamaged) {
			s.markDamaged(err)
		}
		for _, file := range restored.files {
			if err == nil {
				err = s.noteDamage(restored, file.Scrub(pause))
			}
		}
		if s.damage.Load() == nil {
			// If it stays, one start is slow.
			_ = os.Remove(mark)
		}
	}()
	return nil
}

func (s *Shard) stopScrub() {
	if s.scrub != nil {
		s.scrub()
		s.scrub = nil
	}
}
