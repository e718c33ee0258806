package listing

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

// Folder is a folder with all below it, or a single file.
type Folder struct {
	// FollowLinks lets links lead to files outside it.
	FollowLinks bool
	// resolved is the root without links.
	root, resolved string
}

// NewFolder refuses a path that does not exist.
func NewFolder(path string) (*Folder, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	root, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	resolved, err := filepath.EvalSymlinks(root)
	if info.IsDir() {
		// With the slash, WalkDir enters a root that is a link.
		root = strings.TrimSuffix(root, "/") + "/"
	}
	return &Folder{root: root, resolved: resolved}, err
}

// FolderOrigin is the Origin of a Folder.
const FolderOrigin = "file"

// Origin is the same for all folders, since a path names one file whichever folder was imported.
func (f *Folder) Origin() string { return FolderOrigin }

// Root ends with a slash, unless it is a single file.
func (f *Folder) Root() string { return escapeBytes(f.root) }

// List goes in the order of the names.
func (f *Folder) List(ctx context.Context, visit func(Entry) error) error {
	return filepath.WalkDir(f.root, func(path string, found fs.DirEntry, err error) error {
		entry := Entry{Address: escapeBytes(path), Path: path}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && path == f.root:
			return err
		case err != nil:
			entry.Unlisted, entry.Fault = true, "the folder cannot be listed: "+errors.Unwrap(err).Error()
		case path != f.root && isHidden(found.Name()):
			entry.Hidden = true
		case found.IsDir() && path != f.root && IsMountPoint(path):
			return visit(Entry{Address: entry.Address + "/", Path: path, Mount: true})
		case found.IsDir():
			return nil
		default:
			entry.describe()
			if entry.Fault == "" && found.Type()&fs.ModeSymlink != 0 && f.confines(path) {
				if _, err := f.inside(path); err != nil {
					entry.Fault = err.Error()
				}
			}
		}
		if err := visit(entry); err != nil || !found.IsDir() {
			return err
		}
		return fs.SkipDir
	})
}

var errOutside = errors.New("it is a link to a file outside the folder; -follow_links reads it")

// confines reports whether the path must lead to a file in the folder. A file that the user named need not.
func (f *Folder) confines(path string) bool { return !f.FollowLinks && path != f.root }

// inside returns where a path leads, relative to the folder.
func (f *Folder) inside(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	relative, err := filepath.Rel(f.resolved, target)
	if err != nil || !filepath.IsLocal(relative) {
		return "", errOutside
	}
	return relative, nil
}

// open checks the path again, since a link may have taken a file's place after the listing.
func (f *Folder) open(path string) (*os.File, error) {
	if !f.confines(path) {
		return os.Open(path)
	}
	relative, err := f.inside(path)
	if err != nil {
		return nil, err
	}
	return os.OpenInRoot(f.resolved, relative)
}

// IsMountPoint reports whether a folder is on another device than its parent.
func IsMountPoint(folder string) bool {
	var own, parent unix.Stat_t
	return unix.Stat(folder, &own) == nil && unix.Stat(folder+"/..", &parent) == nil && own.Dev != parent.Dev
}

// IsEmptyFolder reports whether a folder exists and has only folders and hidden files below it.
func IsEmptyFolder(ctx context.Context, path string) bool {
	folder, err := NewFolder(path)
	return err == nil && folder.List(ctx, func(entry Entry) error {
		if entry.Hidden || entry.Mount {
			return nil
		}
		return fs.ErrExist
	}) == nil
}

// describe follows a link to a file, but not to a folder, which could make a loop.
func (e *Entry) describe() {
	var stat unix.Stat_t
	switch err := unix.Stat(e.Path, &stat); {
	case err != nil:
		e.Fault = "it cannot be opened: " + err.Error()
	case stat.Mode&unix.S_IFMT == unix.S_IFDIR:
		e.Fault = "it is a link to a folder, which is not followed; name it as a source to read it"
	case stat.Mode&unix.S_IFMT != unix.S_IFREG:
		e.Fault = "it is a pipe, a socket or a device"
	default:
		// Copying and unpacking keep a file's time of modification, but no program can set its ctime.
		e.Size, e.Modified = stat.Size, time.Unix(stat.Mtim.Unix())
		e.Stamp = fmt.Sprint(stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
	}
}

// escapeBytes spells out the bytes of a name that is not UTF-8, as from an archive made on Chinese Windows.
func escapeBytes(path string) string {
	names := strings.Split(path, "/")
	for i, name := range names {
		if utf8.ValidString(name) {
			continue
		}
		var escaped []byte
		for _, b := range []byte(name) {
			if b < utf8.RuneSelf {
				escaped = append(escaped, b)
			} else {
				escaped = fmt.Appendf(escaped, "%%%02X", b)
			}
		}
		names[i] = string(escaped)
	}
	return strings.Join(names, "/")
}

// Read leaves behind a read that outlasts ctx, since one from a lost network disk cannot be stopped.
func (f *Folder) Read(ctx context.Context, entry Entry, limit int64) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		file, err := f.open(entry.Path)
		if err == nil {
			data, err = readUpTo(file, limit)
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return data, err
	}
}

// Lost asks the disk, since a hidden or linked folder is not listed but may have been imported by its own name.
func (f *Folder) Lost(address string) bool {
	if !strings.HasSuffix(f.root, "/") || !strings.HasPrefix(address, escapeBytes(f.root)) {
		return false
	}
	info, err := os.Stat(address)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ENAMETOOLONG) || err == nil && info.IsDir()
}
