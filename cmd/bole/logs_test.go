//go:build unix

package main_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

// logStore runs bole logs on a cluster's data folder.
type logStore struct {
	*proctest.Cluster
	t *testing.T
	// input is the folder of the log files.
	input string
}

func newLogStore(t *testing.T, nodes int) logStore {
	return logStore{proctest.New(t, nodes), t, t.TempDir()}
}

func (s logStore) start(command string, args ...string) *proctest.Process {
	p, err := proctest.Start(s.Programs.Bole, append([]string{"logs", command, "-data_dir", s.DataDir}, args...)...)
	require.NoError(s.t, err)
	s.t.Cleanup(p.Kill)
	return p
}

func (s logStore) run(code int, command string, args ...string) *proctest.Process {
	s.t.Helper()
	p := s.start(command, args...)
	err := p.Wait(proctest.Context(s.t))
	require.Equal(s.t, code, p.ExitCode(), "%v\n%s", err, p.Stdout())
	return p
}

func (s logStore) write(name, text string) (path string) {
	path = filepath.Join(s.input, name)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(s.t, err)
	_, err = file.WriteString(text)
	require.NoError(s.t, err)
	require.NoError(s.t, file.Close())
	return path
}

func (s logStore) parts(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(s.DataDir, "logs/app", pattern))
	require.NoError(s.t, err)
	require.NotEmpty(s.t, paths)
	return paths
}

// expect requires a text from a search for everything, and its lines from the .zst files alone.
func (s logStore) expect(text string) {
	s.t.Helper()
	found := s.run(0, "search", "-stream", "app").Stdout()
	require.True(s.t, found == text, "a search gives %d bytes of %d", len(found), len(text))
	var packed []byte
	for _, path := range s.parts("*/*.zst") {
		part, err := os.ReadFile(path)
		require.NoError(s.t, err)
		packed = append(packed, part...)
	}
	reader, err := zstd.NewReader(bytes.NewReader(packed))
	require.NoError(s.t, err)
	defer reader.Close()
	plain, err := io.ReadAll(reader)
	require.NoError(s.t, err)
	require.True(s.t, slices.Equal(slices.Sorted(strings.Lines(text)), slices.Sorted(strings.Lines(string(plain)))), "zstd gives %d bytes of %d", len(plain), len(text))
}

// appLog returns the entries from one number up to another. A day has 1,440.
func appLog(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, "%s INFO 登录 n=%d\n", time.Date(2026, 3, 1, 0, i, 0, 0, time.UTC).Format(time.DateTime), i)
		if i%7 == 6 {
			fmt.Fprintf(&text, "\tat Main.java:%d\n", i)
		}
	}
	return text.String()
}

func TestLogsCommands(t *testing.T) {
	s := newLogStore(t, 1)
	require.Contains(t, s.run(0, "list").Stdout(), "has no stream")
	path := s.write("app.log", appLog(0, 3000))
	require.Contains(t, s.run(0, "add", path, "-stream", "app").Stdout(), path+": 3000 entries added, 0 without a time\n")
	require.Contains(t, s.run(0, "add", "-stream", "app", s.input).Stdout(), path+": 0 entries added")
	s.expect(appLog(0, 3000))
	require.Regexp(t, `\napp +3000 +\d+ +\d+ +2026-03-01 +2026-03-03\n`, s.run(0, "list").Stdout())

	for want, args := range map[string][]string{
		appLog(6, 7):       {"登录", "Main.java:6"},
		appLog(1440, 1441): {"登录", "-n=1441", "-from", "2026-03-02", "-to=2026-03-02 00:02"},
		appLog(0, 2):       {"-regex", `n=[012]\b`, "--", "-n=2", "-to"},
		appLog(2999, 3000): {"-filter", "time >= '2026-03-03 01:59'"},
	} {
		require.Equal(t, want, s.run(0, "search", append([]string{"-stream", "app"}, args...)...).Stdout(), args)
	}
	require.Empty(t, s.run(1, "search", "-stream", "app", "退出").Logs())

	for cause, args := range map[string][]string{
		"give -stream":  {"search", "登录"},
		"absent":        {"search", "-stream", "absent"},
		"yesterdy":      {"search", "-stream", "app", "-from", "yesterdy"},
		"name the file": {"add", "-stream", "app"},
		"../app":        {"add", "-stream", "../app", path},
		"-encoding":     {"add", "-stream", "app", "-encoding", "chinese-ish", path},
		"-before":       {"drop", "-stream", "app"},
		"only flags":    {"verify", "app"},
	} {
		require.Contains(t, s.run(2, args[0], args[1:]...).Logs(), cause)
	}
	require.Contains(t, s.run(1, "add", "-stream", "app", path+".absent", path).Logs(), path+".absent: no such file")

	require.NoError(t, os.Truncate(s.parts("2026-03-02/*.idx")[0], 100))
	require.Contains(t, s.run(0, "verify").Stdout(), "3 parts checked, 1 index remade, 0 damaged")
	require.NoError(t, os.Truncate(s.parts("2026-03-01/*.zst")[0], 100))
	require.Contains(t, s.run(1, "verify", "-stream", "app").Stdout(), "0 indexes remade, 1 damaged")
	require.Contains(t, s.run(2, "search", "-stream", "app", "登录").Logs(), "2026-03-01")
	require.Contains(t, s.run(0, "drop", "-stream", "app", "-before", "2026-03-02").Stdout(), "dropped 1 day")
	s.expect(appLog(1440, 3000))
}

func TestLogsFromStandardInputInAnotherEncoding(t *testing.T) {
	s := newLogStore(t, 1)
	add := exec.Command(s.Programs.Bole, "logs", "add", "-data_dir", s.DataDir, "-stream", "app", "-encoding", "gbk", "-")
	add.Stdin = strings.NewReader("\xd6\xd0\r\n\xce\xc4")
	output, err := add.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "stdin: 2 entries added, 2 without a time")
	s.expect("中\r\n文\n")
}

func TestLogsAreAddedOnceThroughKillsAndRaces(t *testing.T) {
	s := newLogStore(t, 1)
	const rounds, step = 12, 1000
	text := appLog(0, rounds*step)
	began := time.Now()
	s.run(0, "add", "-stream", "app", s.write("app.log", text[:len(text)/rounds]))
	usual := time.Since(began)
	for i := 1; i < rounds; i++ {
		s.write("app.log", text[i*len(text)/rounds:(i+1)*len(text)/rounds])
		for _, p := range []*proctest.Process{s.start("add", "-stream", "app", s.input), s.start("add", "-stream", "app", s.input)} {
			time.Sleep(rand.N(usual))
			p.Kill()
		}
	}
	other := s.start("add", "-stream", "app", s.input)
	s.run(0, "add", "-stream", "app", s.input)
	require.NoError(t, other.Wait(proctest.Context(t)))
	s.expect(text)
	s.run(0, "verify")
}

func TestLogsAreFollowedAndServedWithNoTable(t *testing.T) {
	s := newLogStore(t, 2)
	path := s.write("app.log", appLog(0, 10))
	follower := s.start("add", "-stream", "app", "-follow", path)
	require.NoError(t, follower.Until(proctest.Context(t), func() bool { return strings.Contains(follower.Stdout(), "10 entries added") }))
	up := startUp(t, s.Cluster)

	s.write("app.log", appLog(10, 20))
	require.NoError(t, os.Rename(path, path+".1"))
	s.write("app.log", appLog(20, 2000))
	require.NoError(t, follower.Until(proctest.Context(t), func() bool {
		reply := get(t, s.Cluster, 1, "/v1/logs/app/search?q=INFO&limit=1")
		require.Equal(t, http.StatusOK, reply.Status, "%s", reply.Body)
		return strings.Contains(string(reply.Body), `"total":2000`)
	}))
	require.NoError(t, up.Stop(proctest.Context(t)))
	require.NoError(t, follower.Stop(proctest.Context(t)))
	s.expect(appLog(0, 2000))
}

func TestLogsFlagsAreDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/log-commands.md")
	require.NoError(t, err)
	s := newLogStore(t, 1)
	for _, command := range []string{"add", "search", "list", "verify", "drop"} {
		expectDocumented(t, string(page), s.run(0, command, "-h").Stdout())
	}
}
