package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

var errOtherSource = errors.New("give -keep another folder, or remove this one")

// kept is a file that says that a step was finished, on which input and with what result.
type kept struct {
	Source string
	Result any
}

func writeKept(path, source string, result any) error {
	return os.WriteFile(path, marshal(kept{source, result}), 0o600)
}

// readKept reports whether the file exists. One about another source is an errOtherSource.
func readKept(path, source string, result any) (bool, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	file := kept{Result: result}
	if err := json.Unmarshal(content, &file); err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	if file.Source != source {
		return false, fmt.Errorf("%s is about other input (%s); %w", path, file.Source, errOtherSource)
	}
	return true, nil
}

// workFolder returns the folder to keep, or else a temporary one, which release removes.
// A race deletes within its folder, so it takes only one that is empty or that it has marked.
func workFolder(keep string) (folder string, release func(), err error) {
	if keep == "" {
		folder, err = os.MkdirTemp("", "bole-race-")
		return folder, func() { os.RemoveAll(folder) }, err
	}
	folder, err = filepath.Abs(keep)
	if err := errors.Join(err, os.MkdirAll(keep, 0o755)); err != nil {
		return "", nil, err
	}
	mark := filepath.Join(folder, ".bole-race")
	entries, err := os.ReadDir(folder)
	if _, missing := os.Stat(mark); missing != nil && len(entries) > 0 {
		return "", nil, fmt.Errorf("-keep: %s has files that no race wrote; name a new folder", keep)
	}
	return folder, func() {}, errors.Join(err, os.WriteFile(mark, nil, 0o600))
}
