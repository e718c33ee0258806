package shard

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/golang/glog"

	"bole/common/schema"
	"bole/index/internal/forward"
	"bole/index/internal/segfile"
	"bole/index/internal/segment"
)

// restore brings back the last saved snapshot or, where it cannot, says why and
// starts empty.
func (s *Shard) restore() (err error) {
	err = s.readSaved()
	// A full disk does not mean that the saved index is damaged.
	if err == nil || errors.Is(err, forward.ErrFull) {
		return err
	}
	if _, statErr := os.Stat(s.dir.Path); !errors.Is(statErr, fs.ErrNotExist) {
		glog.Warningf("%s, shard %d: rebuilding from SQL, because the saved index cannot be used: %v", s.collection.Name, s.number,
			strings.Join(strings.Fields(err.Error()), " "))
	}
	if err := os.RemoveAll(s.dir.Path); err != nil {
		return err
	}
	s.current.Store(new(snapshot))
	s.store, err = forward.Open(filepath.Join(s.dir.Path, recordsName), s.blockSize())
	return err
}

func (s *Shard) blockSize() forward.BlockSize {
	if s.collection.Has(schema.Text) {
		return forward.LargeBlocks
	}
	return forward.SmallBlocks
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
	saved, err := readManifest(s.dir.Path, s.identity)
	if err != nil {
		return err
	}
	// These are what a process that died was writing.
	if err := s.removeFiles(func(name string) bool { return strings.HasSuffix(name, segfile.TemporarySuffix) }); err != nil {
		return err
	}
	restored, err := s.openSegments(saved)
	if err != nil {
		return err
	}
	mark := filepath.Join(s.dir.Path, scrubbingName)
	_, unmarked := os.Stat(mark)
	verified := unmarked == nil || restored.bytes() <= verifiedAtOpen
	if verified {
		err = s.openVerified(saved, restored)
	} else {
		s.store, err = forward.Reopen(filepath.Join(s.dir.Path, recordsName), s.blockSize(), saved.Version, restored.version, nil)
	}
	if err != nil {
		return err
	}
	s.current.Store(restored)
	if verified {
		err = os.RemoveAll(mark)
	} else {
		err = s.startScrub(restored)
	}
	if err != nil {
		return errors.Join(err, s.store.Close())
	}
	s.checkpoint = saved.Note
	s.saved.Store(saved.Version)
	s.loaded.Store(true)
	return nil
}

func (s *Shard) openSegments(saved manifest) (*snapshot, error) {
	var segments []*segment.LiveSegment
	for _, part := range saved.Parts {
		file, err := s.dir.Open(part.File)
		if err != nil {
			return nil, err
		}
		opened, err := segment.Open(file, s.collection)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", part.File, err)
		}
		segments = append(segments, opened.Less(part.Dead))
	}
	return newSnapshot(nextVersion(saved.Version), segments), nil
}

func (s *snapshot) bytes() (sum int) {
	for _, file := range s.files {
		sum += file.Size()
	}
	return sum
}

// openVerified opens the record store once it has read every byte of it and of the segments.
func (s *Shard) openVerified(saved manifest, restored *snapshot) error {
	// The sums of the digests in the postings and in Badger must cancel out.
	var balance uint64
	weigh := func(key schema.Key, hash uint64) uint64 {
		return hash * (2*(key.Number+xxhash.Sum64String(key.Text)) + 1)
	}
	err := segfile.Guard(restored.files, func() error {
		for _, live := range restored.segments {
			if err := live.File.Scrub(func() error { return nil }); err != nil {
				return fmt.Errorf("%s: %w", live.File.Name(), err)
			}
			for key, hash := range live.Records() {
				balance += weigh(key, hash)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.store, err = forward.Reopen(filepath.Join(s.dir.Path, recordsName), s.blockSize(), saved.Version, restored.version, func(key schema.Key, value []byte) {
		balance -= weigh(key, xxhash.Sum64(value))
	})
	if err == nil && balance != 0 {
		return errors.Join(forward.ErrDamaged, s.store.Close())
	}
	return err
}
