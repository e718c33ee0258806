package opensearchtest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrNotInstalled is returned by Start if there is no server to run.
var ErrNotInstalled = errors.New("OpenSearch is not installed; run make opensearch")

// installation is the root of a conda environment, or of a mirror of one.
type installation string

const homePath, jvmPath = "libexec/opensearch", "lib/jvm"

func (i installation) home() string { return filepath.Join(string(i), homePath) }
func (i installation) jvm() string  { return filepath.Join(string(i), jvmPath) }

func findInstallation(given string) (installation, error) {
	root, err := filepath.Abs(cmp.Or(given, os.Getenv("BOLE_TEST_OPENSEARCH"), filepath.Join(moduleRoot(), ".tools", "opensearch")))
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(root, homePath, "bin", "opensearch")); err != nil {
		return "", fmt.Errorf("%w (%w)", ErrNotInstalled, err)
	}
	return installation(root), nil
}

// moduleRoot is the nearest folder with a go.mod, or else the working one.
func moduleRoot() string {
	folder, _ := os.Getwd()
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	return "."
}

// mirror puts what a server needs into a folder, where its user can read it even if the installation is in a private one.
// Unless whole is set, it leaves out the modules that Bole does not use.
func (i installation) mirror(folder string, whole bool) (installation, error) {
	patterns := []string{jvmPath, "lib/libz.*", "lib/libstdc++.so.6", "lib/libgcc_s.so.1", "lib/libc++.*"}
	// analysis-common needs lang-painless.
	parts := []string{
		"agent/*-bootstrap*", "bin", "config", "lib",
		"modules/analysis-common", "modules/lang-painless", "modules/mapper-extras", "modules/reindex", "modules/transport-netty4",
	}
	if whole {
		parts = []string{"agent", "bin", "config", "lib", "modules"}
	}
	for _, part := range parts {
		patterns = append(patterns, homePath+"/"+part)
	}
	for _, pattern := range patterns {
		paths, err := fs.Glob(os.DirFS(string(i)), pattern)
		if err != nil {
			return "", err
		}
		for _, path := range paths {
			if err := linkTree(filepath.Join(string(i), path), filepath.Join(folder, path)); err != nil {
				return "", err
			}
		}
	}
	mirror := installation(folder)
	return mirror, makePublicFolder(filepath.Join(mirror.home(), "plugins"))
}

// linkTree follows symbolic links. It copies a file that is private or on another file system, and hard-links the rest.
func linkTree(from, to string) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if info.IsDir() {
		entries, err := os.ReadDir(from)
		for _, entry := range entries {
			err = errors.Join(err, linkTree(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())))
		}
		return err
	}
	if err := makePublicFolder(filepath.Dir(to)); err != nil {
		return err
	}
	// needed is the owner's rights to read and to run, as rights of others.
	needed := info.Mode() & 0o500 >> 6
	if info.Mode()&needed == needed && os.Link(from, to) == nil {
		return nil
	}
	return copyPublic(from, to)
}

// makePublicFolder is os.MkdirAll regardless of the umask. It leaves existing folders as they are.
func makePublicFolder(path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	return errors.Join(makePublicFolder(filepath.Dir(path)), os.Mkdir(path, 0o755), os.Chmod(path, 0o755))
}

func copyPublic(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Chmod(0o755), target.Close())
}
