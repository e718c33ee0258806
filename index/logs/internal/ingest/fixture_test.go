package ingest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/index/logs/internal/part"
	"bole/index/logs/internal/store"
)

// fixture is a folder of logs and a store.
type fixture struct {
	*testing.T
	dir   string
	store *store.Store
	// counts and errs are what the adders have reported.
	counts Counts
	errs   []error
}

func newFixture(t *testing.T) *fixture {
	s, err := store.Open(t.TempDir(), "")
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return &fixture{T: t, dir: t.TempDir(), store: s}
}

func (f *fixture) adder() *Adder {
	return &Adder{Target: Target{Store: f.store, Stream: "app", Zone: time.UTC}, Host: "web1", Report: func(_ string, counts Counts, err error) {
		f.counts.Add(counts)
		if err != nil {
			f.errs = append(f.errs, err)
		}
	}}
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) write(name, text string) {
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(f, err)
	_, err = file.WriteString(text)
	require.NoError(f, err)
	require.NoError(f, file.Close())
}

func (f *fixture) read(name string) string {
	text, err := os.ReadFile(f.path(name))
	require.NoError(f, err)
	return string(text)
}

// add adds the whole folder as a new process would.
func (f *fixture) add() {
	f.Helper()
	a := f.adder()
	require.NoError(f, a.AddFiles(f.Context(), []string{f.dir}))
	require.NoError(f, a.Tidy(f.Context(), true))
}

// follow returns what takes one look at a path.
func (f *fixture) follow(a *Adder, name string) (poll func()) {
	follower := a.newFollower([]string{f.path(name)})
	f.Cleanup(follower.close)
	return func() {
		f.Helper()
		require.NoError(f, follower.poll(f.Context()))
		require.NoError(f, a.Tidy(f.Context(), false))
	}
}

// stored returns the entries that count, by day.
func (f *fixture) stored() map[string]string {
	days, err := f.store.Days(f.Context(), "app")
	require.NoError(f, err)
	texts := map[string]string{}
	for _, day := range days {
		require.NoError(f, f.store.WithDay(f.Context(), "app", day, func(d *store.Day) error {
			var reader store.RunReader
			var text []byte
			runs := d.Runs(day, func(*part.Origin) bool { return true })
			store.SortRuns(runs)
			for _, run := range runs {
				entries, err := reader.Read(f.Context(), run)
				if err != nil {
					return err
				}
				for _, e := range entries {
					text = append(text, e.Text...)
				}
			}
			texts[day] = string(text)
			return nil
		}))
	}
	return texts
}

// expect requires that the store has each line of a text once, and no other.
func (f *fixture) expect(text string) {
	f.Helper()
	var got []string
	for _, day := range f.stored() {
		got = slices.AppendSeq(got, strings.Lines(day))
	}
	slices.Sort(got)
	require.Equal(f, slices.Sorted(strings.Lines(text)), got)
	require.Empty(f, f.errs)
}

// logOf returns the entries from one number up to another. Ten make a day, and every third has a second line.
func logOf(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, "%s INFO 登录 n=%d\n", time.Date(2026, 3, 1+i/10, 9, i%10, 0, 0, time.UTC).Format(time.DateTime), i)
		if i%3 == 0 {
			fmt.Fprintf(&text, "\tat Main.java:%d\n", i)
		}
	}
	return text.String()
}

func gzipped(t testing.TB, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.String()
}
