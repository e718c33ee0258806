package segfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Name returns the name under which the file was saved, or nothing.
func (f *File) Name() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.saved {
		return ""
	}
	return filepath.Base(f.path)
}

// Save gives a file that d's Writer made a name in d, and returns once its bytes are on disk.
// The name is durable when the caller has synced the folder. After an error that is not
// ErrDamaged the file is as it was.
func (d Dir) Save(f *File, name string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	path := filepath.Join(d.Path, name)
	var err error
	if f.file == nil {
		err = d.writeCopy(f.data, path)
	} else {
		err = f.move(path)
	}
	if err == nil {
		f.path, f.saved = path, true
	}
	return err
}

func (d Dir) writeCopy(data []byte, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = d.guard(file).Write(data)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func (m *mapping) move(path string) error {
	// After a failed sync the system may drop the pages that it could not write.
	if err := m.file.Sync(); err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	err := os.Rename(m.path, path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return err
}
