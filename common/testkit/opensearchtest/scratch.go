package opensearchtest

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// scratchFolder is a temporary folder that the server's user can enter. It is removed even if its owner is killed.
type scratchFolder struct {
	path string
	// janitor removes the folder once lifeline is closed, by remove or by the end of this process.
	janitor  *exec.Cmd
	lifeline io.Closer
}

func newScratchFolder() (*scratchFolder, error) {
	parent := os.TempDir()
	if serverUser() != nil && !public(parent) {
		parent = "/tmp"
	}
	path, err := os.MkdirTemp(parent, "bole-opensearch")
	if err != nil {
		return nil, err
	}
	// The second try is for a dying server that has written another file.
	f := &scratchFolder{path: path, janitor: exec.Command("sh", "-c", `read -r line; rm -rf "$0" || { sleep 1; rm -rf "$0"; }`, path)}
	// In its own group it outlives Ctrl-C.
	f.janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	f.lifeline, err = f.janitor.StdinPipe()
	if err = errors.Join(err, os.Chmod(path, 0o755)); err == nil {
		err = f.janitor.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return f, nil
}

func (f *scratchFolder) remove() {
	f.lifeline.Close()
	_ = f.janitor.Wait() // What cannot be removed stays in the temporary folder.
}

// public reports whether every user can enter a folder.
func public(folder string) bool {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil || !filepath.IsAbs(folder) {
		return false
	}
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if info, err := os.Stat(folder); err != nil || info.Mode()&0o001 == 0 {
			return false
		}
	}
	return true
}
