// Package listing names the files of a folder or a bucket, and reads their bytes.
package listing

import (
	"context"
	"io"
	"strings"
	"time"
)

// Entry is one name in a source.
type Entry struct {
	// Address is how the file is shown and known. It is valid UTF-8.
	Address string
	// Path is how its source knows it.
	Path string
	// Stamp changes whenever the file does.
	Stamp    string
	Size     int64
	Modified time.Time
	// Hidden marks what the system or a program made, which a person would not call a document.
	Hidden bool
	// Fault says why it cannot be read, if the listing shows that.
	Fault string
	// Unlisted marks a folder, with a Fault, whose files are unknown.
	Unlisted bool
	// Mount marks a folder below the source on which a disk is mounted. Its address ends with a slash, and its files follow.
	Mount bool
}

// Source is a folder or a bucket. Read is safe for concurrent use.
type Source interface {
	// Origin tells apart sources that could have the same addresses.
	Origin() string
	// Root is what the addresses of its files begin with.
	Root() string
	// List visits every entry, or returns an error.
	List(ctx context.Context, visit func(Entry) error) error
	// Read returns at most limit bytes of the file.
	Read(ctx context.Context, entry Entry, limit int64) ([]byte, error)
	// Lost reports whether an address that List did not visit is gone from this source.
	Lost(address string) bool
}

// isHidden knows dot files, the lock files of Office, and what Windows and macOS leave in folders and archives.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || name == "__MACOSX" ||
		strings.EqualFold(name, "Thumbs.db") || strings.EqualFold(name, "desktop.ini")
}

func readUpTo(file io.ReadCloser, limit int64) ([]byte, error) {
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, limit))
}
