package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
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

// keptLoad is what is kept of an engine's load.
type keptLoad struct {
	At                time.Time
	Version           string
	Took, Restart     time.Duration
	Private, Resident int64
	Disk              int64
	Cost              loadCost
}

func (s *deployment) loadFile() string { return filepath.Join(s.folder, "load.json") }

// recall takes the figures of an earlier race's load, unless reload names the engine's folder. Without one it empties the folder.
func (e *entrant) recall(source string, reload []string) error {
	s, last := e.deployment(), new(keptLoad)
	found, err := readKept(s.loadFile(), source, last)
	if err != nil {
		return err
	}
	if !found || slices.Contains(reload, filepath.Base(s.folder)) {
		return errors.Join(os.RemoveAll(s.folder), os.Mkdir(s.folder, 0o700))
	}
	s.earlier, s.cost = last, last.Cost
	e.fillTime, e.restartTime, e.loaded, e.disk = last.Took, last.Restart, memory{last.Private, last.Resident}, last.Disk
	return nil
}

// keepLoad marks the engine's data as fit for a later race.
func (e *entrant) keepLoad(source string) error {
	s := e.deployment()
	load := s.earlier
	if load == nil {
		load = &keptLoad{time.Now().UTC(), s.version, e.fillTime, e.restartTime, e.loaded.private, e.loaded.resident, e.disk, s.cost}
	}
	return writeKept(s.loadFile(), source, load)
}

// mark follows a figure that an earlier race measured, and footnote explains it.
func (s *deployment) mark() string {
	if s.earlier == nil {
		return ""
	}
	return " *"
}

func (s *deployment) footnote() string {
	if s.earlier == nil {
		return ""
	}
	return fmt.Sprintf("* From the earlier run that loaded %s %s, at %s UTC.\n", s.name, s.earlier.Version, s.earlier.At.Format(time.DateTime))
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
