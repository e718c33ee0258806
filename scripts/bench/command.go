package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// usage is what a program took, from its start to its end.
type usage struct {
	wall, cpu time.Duration
	// peak is the most resident memory, in kibibytes.
	peak int64
}

// then returns the usage of two programs that ran one after the other.
func (u usage) then(next usage) usage {
	return usage{u.wall + next.wall, u.cpu + next.cpu, max(u.peak, next.peak)}
}

// runCommand runs a program to its end, without the caller's BOLE_ variables.
func runCommand(cmd *exec.Cmd) (usage, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "BOLE_") })
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return usage{}, fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, stderr.String())
	}
	state := cmd.ProcessState
	used := usage{time.Since(start), state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss}
	if runtime.GOOS == "darwin" {
		used.peak /= 1024 // macOS counts bytes.
	}
	return used, nil
}
