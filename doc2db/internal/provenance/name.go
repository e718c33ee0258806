package provenance

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Unnamed stands for all input that has no lasting name, such as a pipe. No path is spelled so.
const Unnamed = "-"

// Name returns the absolute path with its links resolved, as far as it exists.
func Name(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(resolved) {
		return resolved
	} else if err == nil {
		path = resolved
	}
	if !filepath.IsAbs(path) {
		// The working folder may itself be known by a link.
		folder, _ := os.Getwd()
		folder, _ = filepath.EvalSymlinks(folder)
		path = filepath.Join(folder, path)
	}
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(folder, filepath.Base(path))
	}
	return filepath.Clean(path)
}

// NameOfInput is Name for a regular file, and Unnamed for anything else.
func NameOfInput(path string) string {
	info, err := os.Stat(path)
	if path == Unnamed || path == "/dev/stdin" || strings.HasPrefix(path, "/dev/fd/") || err != nil || !info.Mode().IsRegular() {
		return Unnamed
	}
	return Name(path)
}

func vanished(name string) bool {
	_, err := os.Stat(name)
	return name != Unnamed && (errors.Is(err, fs.ErrNotExist) || err == nil && Name(name) != name)
}
