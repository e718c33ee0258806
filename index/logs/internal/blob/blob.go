// Package blob keeps files that are written whole, in a folder or in a bucket.
package blob

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sync/semaphore"

	"bole/common/bucket"
)

// Store is safe for concurrent use. Names have slashes, and an absent file gives fs.ErrNotExist.
type Store interface {
	// String names the store in messages.
	String() string
	// List returns what is directly in a folder, by name. One that is absent is empty.
	List(ctx context.Context, folder string) ([]Item, error)
	// Open returns a whole file.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// ReadAt fills a buffer from an offset of a file.
	ReadAt(ctx context.Context, name string, buffer []byte, offset int64) error
	// Put replaces a file all at once, and returns when it is durable.
	Put(ctx context.Context, name string, content *io.SectionReader) error
	// Delete succeeds for a file that is absent.
	Delete(ctx context.Context, name string) error
	// Sweep removes what writers that were killed have left.
	Sweep()
	// Gap is how many bytes can be read in the time that a further read takes.
	Gap() int64
	// LockFile returns the path of a file on this machine that stands for a name.
	LockFile(name string) (string, error)
}

// Item is a file or a folder.
type Item struct {
	Name   string
	Size   int64
	Folder bool
}

// Open returns the store at a path or an s3:// address, and touches neither.
func Open(address, endpoint string) (Store, error) {
	var store Store = folder(address)
	if strings.HasPrefix(strings.ToLower(address), bucket.Scheme) {
		var err error
		store, err = newBucket(address, endpoint)
		if err != nil {
			return nil, err
		}
	}
	return &bounded{store, semaphore.NewWeighted(maxReads * minRead)}, nil
}

// At most maxReads run at once. One of more than minRead bytes counts as several.
const (
	maxReads = 32
	minRead  = 1 << 20
)

type bounded struct {
	Store
	room *semaphore.Weighted
}

func (b *bounded) ReadAt(ctx context.Context, name string, buffer []byte, offset int64) error {
	weight := int64(min(max(len(buffer), minRead), maxReads*minRead))
	if err := b.room.Acquire(ctx, weight); err != nil {
		return err
	}
	defer b.room.Release(weight)
	return b.Store.ReadAt(ctx, name, buffer, offset)
}

func (b *bounded) List(ctx context.Context, folder string) ([]Item, error) {
	if err := b.room.Acquire(ctx, minRead); err != nil {
		return nil, err
	}
	defer b.room.Release(minRead)
	return b.Store.List(ctx, folder)
}

// Write is Put for bytes.
func Write(ctx context.Context, s Store, name string, content []byte) error {
	return s.Put(ctx, name, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
}

// WriteJSON is Put for the JSON of a value.
func WriteJSON(ctx context.Context, s Store, name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return Write(ctx, s, name, text)
}

// ReadJSON reads what WriteJSON wrote.
func ReadJSON(ctx context.Context, s Store, name string, into any) error {
	file, err := s.Open(ctx, name)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := json.NewDecoder(file).Decode(into); err != nil {
		return fmt.Errorf("%s cannot be read: %w", name, err)
	}
	return nil
}
