package doc2db

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

// BenchmarkDocuments runs the real program on folders of copies of the test files, and then again with nothing changed.
func BenchmarkDocuments(b *testing.B) {
	programs, err := proctest.Build()
	require.NoError(b, err)
	samples := strings.Fields("writer.pdf chromium.pdf writer.docx writer.docx calc.xlsx impress.pptx chromium.html writer.docx")
	// The first size fills the cache of compiled PDFium.
	for _, files := range []int{10, 1000, 10000} {
		b.Run(strconv.Itoa(files), func(b *testing.B) {
			folder := b.TempDir()
			for i := range files {
				name := samples[i%len(samples)]
				data, err := os.ReadFile("internal/extract/testdata/" + name)
				require.NoError(b, err)
				require.NoError(b, os.WriteFile(filepath.Join(folder, fmt.Sprint(i, name)), data, 0o644))
			}
			for b.Loop() {
				dsn := "sqlite:" + filepath.Join(b.TempDir(), "bole.db")
				for _, pass := range []string{"first", "again"} {
					start := time.Now()
					peak := peakMemory(b, exec.Command(programs.Doc2DB, "-dsn", dsn, "-collection", "documents", folder))
					b.ReportMetric(time.Since(start).Seconds(), pass+"-s")
					b.ReportMetric(float64(peak)/1024, pass+"-MB")
				}
			}
		})
	}
}

// peakMemory returns the most private memory, in KB, that the command and its children had at once. It needs Linux.
func peakMemory(b *testing.B, command *exec.Cmd) (peak int) {
	require.NoError(b, command.Start())
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	private := regexp.MustCompile(`RssAnon:\s*(\d+)`)
	for {
		select {
		case err := <-ended:
			require.NoError(b, err)
			return peak
		case <-time.After(50 * time.Millisecond):
		}
		pids, sum := []string{strconv.Itoa(command.Process.Pid)}, 0
		lists, _ := filepath.Glob("/proc/" + pids[0] + "/task/*/children")
		for _, list := range lists {
			children, _ := os.ReadFile(list)
			pids = append(pids, strings.Fields(string(children))...)
		}
		for _, pid := range pids {
			status, _ := os.ReadFile("/proc/" + pid + "/status")
			if match := private.FindSubmatch(status); match != nil {
				size, _ := strconv.Atoi(string(match[1]))
				sum += size
			}
		}
		peak = max(peak, sum)
	}
}
