// Package proctest runs Bole's programs as real processes on loopback ports.
// Functions that take a testing.TB are for tests; the others serve benchmarks too.
package proctest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// Programs has the paths of the two executables.
type Programs struct {
	Bole, Doc2DB string
}

// In returns the programs in a folder.
func In(folder string) (Programs, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return Programs{}, err
	}
	p := Programs{Bole: filepath.Join(folder, "bole"), Doc2DB: filepath.Join(folder, "doc2db")}
	for _, path := range []string{p.Bole, p.Doc2DB} {
		if _, err := os.Stat(path); err != nil {
			return Programs{}, fmt.Errorf("%w; run make build", err)
		}
	}
	return p, nil
}

// Build returns the programs in the folder that $BOLE_BIN names. Without it, it
// builds them once from the source, with the race detector if the caller has it.
func Build() (Programs, error) {
	if folder := os.Getenv("BOLE_BIN"); folder != "" {
		return In(folder)
	}
	return buildOnce()
}

var buildOnce = sync.OnceValues(func() (Programs, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return Programs{}, fmt.Errorf("go env GOMOD: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(module)))

	// The folder outlives the test, so go build can skip linking unchanged programs.
	folder := filepath.Join(root, ".tools", "proctest")
	args := []string{"build", "-tags", "sonic", "-buildvcs=false"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		folder += "-race"
		args = append(args, "-race")
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return Programs{}, err
	}
	// The tests of several packages build at the same time.
	lock := flock.New(folder + ".lock")
	if err := lock.Lock(); err != nil {
		return Programs{}, fmt.Errorf("lock %s: %w", folder, err)
	}
	defer lock.Close()

	build := exec.Command("go", append(args, "-o", folder, "./cmd/bole", "./cmd/doc2db")...)
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return Programs{}, fmt.Errorf("go build: %w\n%s", err, output)
	}
	return In(folder)
})
