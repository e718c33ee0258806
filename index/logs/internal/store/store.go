// Package store keeps the parts of each stream's days, and says which of their entries count.
//
// An entry is known by its origin and its offset, and each part names the ranges of origins that it has.
// Where ranges overlap, one part's entries count and the others' are hidden. So a writer that is
// killed, repeated or raced, or a merge that leaves its sources behind, doubles nothing and needs no lock.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/ristretto/v2"

	"bole/common/schema"
	"bole/index/logs/internal/blob"
	"bole/index/logs/internal/part"
)

// Format is the version of all that a store holds.
const Format = 1

// Store is safe for concurrent use.
type Store struct {
	Files blob.Store
	Codec *part.Codec
	// days has those that were opened lately, by their folders.
	days  *ristretto.Cache[string, *Day]
	label atomic.Pointer[label]
}

// A Day is kept for cacheLife after it was opened. The days take at most cacheBytes.
const cacheBytes, cacheLife = 32 << 20, 10 * time.Minute

// Open touches nothing. The caller must Close the store.
func Open(address, endpoint string) (*Store, error) {
	files, err := blob.Open(address, endpoint)
	if err != nil {
		return nil, err
	}
	days, err := ristretto.NewCache(&ristretto.Config[string, *Day]{NumCounters: 1 << 14, MaxCost: cacheBytes, BufferItems: 64})
	return &Store{Files: files, Codec: part.NewCodec(), days: days}, err
}

// Close ends the cache's goroutines.
func (s *Store) Close() { s.days.Close() }

// label is the file that makes a folder or a prefix a store.
type label struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Zone is that of every day, or empty once they are of several.
	Zone string `json:"zone"`

	read time.Time
}

const (
	labelName = "store.json"
	// labelLife is how long a label is trusted without being read again.
	labelLife = 10 * time.Second
)

// ID returns what tells the store from any other, or nothing before its first write. It reads that anew if it
// is not the one expected, unless none is. It fails for a store of a later format.
func (s *Store) ID(ctx context.Context, expected string) (string, error) {
	if known := s.label.Load(); known != nil && time.Since(known.read) < labelLife && (expected == "" || expected == known.ID) {
		return known.ID, nil
	}
	found := &label{read: time.Now()}
	switch err := blob.ReadJSON(ctx, s.Files, labelName, found); {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case found.Format != Format:
		return "", fmt.Errorf("it has format %d, and this release reads format %d; upgrade Bole", found.Format, Format)
	}
	s.label.Store(found)
	return found.ID, nil
}

func (s *Store) Create(ctx context.Context, zone *time.Location) error {
	id, err := s.ID(ctx, "")
	switch {
	case err != nil:
		return err
	case id == "":
		return blob.WriteJSON(ctx, s.Files, labelName, label{Format: Format, ID: rand.Text(), Zone: zone.String()})
	case s.OnlyIn(zone) || s.label.Load().Zone == "":
		return nil
	}
	if err := blob.WriteJSON(ctx, s.Files, labelName, label{Format: Format, ID: id}); err != nil {
		return err
	}
	s.label.Store(&label{ID: id})
	return nil
}

// OnlyIn reports whether all days are those of a zone, as of the last call of ID.
func (s *Store) OnlyIn(zone *time.Location) bool {
	known := s.label.Load()
	return known != nil && known.Zone == zone.String()
}

// Streams returns their names, in order.
func (s *Store) Streams(ctx context.Context) ([]string, error) {
	return s.folders(ctx, "", schema.IsCollectionName)
}

// Days returns those of a stream, oldest first.
func (s *Store) Days(ctx context.Context, stream string) ([]string, error) {
	return s.folders(ctx, stream, IsDay)
}

// IsDay reports whether a text names a day as a store does.
func IsDay(name string) bool {
	_, err := time.Parse(time.DateOnly, name)
	return err == nil
}

// DayOf returns the day of a time in Unix nanoseconds.
func DayOf(moment int64, zone *time.Location) string {
	return time.Unix(0, moment).In(zone).Format(time.DateOnly)
}

func (s *Store) folders(ctx context.Context, in string, wanted func(string) bool) (names []string, _ error) {
	items, err := s.Files.List(ctx, in)
	for _, item := range items {
		if item.Folder && wanted(item.Name) {
			names = append(names, item.Name)
		}
	}
	return names, err
}

// Write adds a part to a day. It is visible once its text is there, and is scanned until its index follows.
func (s *Store) Write(ctx context.Context, stream, day string, level int, b *part.Builder, ranges []part.Range) error {
	text, index := b.Finish(ranges)
	// A merged part is of a higher level than its sources, so its name comes after theirs.
	path := fmt.Sprintf("%s/%s/%06d-%x-%s", stream, day, level, time.Now().UnixMicro(), strings.ToLower(rand.Text()[:8]))
	if err := blob.Write(ctx, s.Files, path+part.TextSuffix, text); err != nil {
		return err
	}
	return blob.Write(ctx, s.Files, path+part.IndexSuffix, index)
}

// levelOf returns that of a part, and when it was written.
func levelOf(p *part.Part) (level int, written time.Time) {
	var micros int64
	_, _ = fmt.Sscanf(path.Base(p.Path), "%d-%x-", &level, &micros)
	return level, time.UnixMicro(micros)
}

// remove takes the index first, so that an index without its text is a sign of loss.
func (s *Store) remove(ctx context.Context, path string) error {
	if err := s.Files.Delete(ctx, path+part.IndexSuffix); err != nil {
		return err
	}
	return s.Files.Delete(ctx, path+part.TextSuffix)
}
