package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"bole/common/testkit/proctest"
)

// memory is in kibibytes, as Linux reports it. It is zero on other systems.
type memory struct {
	// private is anonymous memory. resident adds mapped files, which the kernel can drop.
	private, resident int64
}

func memoryOf(processes []*proctest.Process) memory {
	var sum memory
	for _, p := range processes {
		status := fmt.Sprintf("/proc/%d/status", p.PID())
		sum.private += kibibytes(status, "RssAnon")
		sum.resident += kibibytes(status, "VmRSS")
	}
	return sum
}

func (m memory) String() string {
	if m.resident == 0 {
		return "not measured on this system"
	}
	return fmt.Sprintf("%d MB private, %d MB resident", megabytes(m.private), megabytes(m.resident))
}

func megabytes(kibibytes int64) int64 { return kibibytes * 1024 / 1e6 }

// cpuTime is the user and system time of a process or thread, named as under
// /proc. It is zero where that cannot be read.
func cpuTime(process string) time.Duration {
	// Linux counts in USER_HZ, which is 100 on every architecture that Go supports.
	const tick = 10 * time.Millisecond
	text, err := os.ReadFile("/proc/" + process + "/stat")
	if process == "" || err != nil {
		return 0
	}
	// The program's name, in brackets, may hold spaces. utime and stime are the 12th and 13th fields after it.
	line := string(text)
	var sum time.Duration
	for _, field := range strings.Fields(line[strings.LastIndexByte(line, ')')+1:])[11:13] {
		ticks, _ := strconv.Atoi(field)
		sum += time.Duration(ticks) * tick
	}
	return sum
}

func cpuOf(processes []*proctest.Process) (sum time.Duration) {
	for _, p := range processes {
		sum += cpuTime(strconv.Itoa(p.PID()))
	}
	return sum
}

// diskBytes counts the blocks of a folder's files, since Badger's are sparse.
func diskBytes(folder string) (sum int64, _ error) {
	err := filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			sum += info.Sys().(*syscall.Stat_t).Blocks * 512
		} else if path != folder && errors.Is(err, fs.ErrNotExist) {
			return nil // A running node has just removed it.
		}
		return err
	})
	return sum, err
}

func hardware() string {
	parts := []string{fmt.Sprintf("%d cores", runtime.NumCPU())}
	if model := procValue("/proc/cpuinfo", "model name"); model != "" {
		parts = append(parts, model)
	}
	if total := kibibytes("/proc/meminfo", "MemTotal"); total > 0 {
		parts = append(parts, fmt.Sprintf("%.0f GiB", float64(total)/(1<<20)))
	}
	return strings.Join(append(parts, runtime.GOOS+"/"+runtime.GOARCH, runtime.Version()), ", ")
}

// procValue returns the first value of a name in a file of "name: value" lines, or "".
func procValue(path, name string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func kibibytes(path, name string) (size int64) {
	if _, err := fmt.Sscanf(procValue(path, name), "%d kB", &size); err != nil {
		return 0
	}
	return size
}
