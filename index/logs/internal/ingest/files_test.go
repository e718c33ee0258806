package ingest

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"bole/index/logs/internal/blob"
	"bole/index/logs/internal/entry"
)

// eachWay runs a test with a look that is a new add of the folder, and with one that is a follower's.
func eachWay(t *testing.T, test func(f *fixture, look func())) {
	t.Run("add", func(t *testing.T) {
		f := newFixture(t)
		test(f, f.add)
	})
	for name, path := range map[string]string{"follow the file": "app.log", "follow the folder": ""} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			test(f, f.follow(f.adder(), path))
		})
	}
}

func TestRotation(t *testing.T) {
	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	for name, rotate := range map[string]func(f *fixture, to string) error{
		"rename": func(f *fixture, to string) error { return os.Rename(f.path("app.log"), f.path(to)) },
		"gzip": func(f *fixture, to string) error {
			f.write(to+".gz", gzipped(f, f.read("app.log")))
			return os.Remove(f.path("app.log"))
		},
		"zstd and truncate": func(f *fixture, to string) error {
			f.write(to+".zst", string(encoder.EncodeAll([]byte(f.read("app.log")), nil)))
			return os.Truncate(f.path("app.log"), 0)
		},
		"copy and truncate": func(f *fixture, to string) error {
			f.write(to, f.read("app.log"))
			return os.Truncate(f.path("app.log"), 0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, func(f *fixture, look func()) {
				// Each file begins alike, is longer than the last, and gets lines that are first seen after it has rotated.
				const header = "2026-03-01 00:00:00 started\n"
				for i, at := range [][3]int{{0, 2, 4}, {4, 11, 12}, {12, 22, 23}} {
					f.write("app.log", header+logOf(at[0], at[1]))
					look()
					f.expect(strings.Repeat(header, i+1) + logOf(0, at[1]))
					f.write("app.log", logOf(at[1], at[2]))
					require.NoError(f, rotate(f, fmt.Sprint("app.log.", i)))
				}
				look()
				f.add()
				f.expect(strings.Repeat(header, 3) + logOf(0, 23))
				require.Equal(f, 3+23, f.counts.Entries)
			})
		})
	}
}

func TestAFileThatIsSeenHalfWritten(t *testing.T) {
	text := "banner 中\r\n" + logOf(9, 11) + `{"m":"中","ts":1772328600}` + "\n2026-03-01 23:00:00 -0500 last\n"
	for name, c := range map[string]struct{ written, flag encoding.Encoding }{
		"UTF-8":   {encoding.Nop, nil},
		"BOM":     {unicode.UTF8BOM, nil},
		"UTF-16":  {unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), nil},
		"GB18030": {simplifiedchinese.GB18030, simplifiedchinese.GB18030},
	} {
		raw, err := c.written.NewEncoder().String(text)
		require.NoError(t, err)
		for _, follows := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " ", follows), func(t *testing.T) {
				t.Parallel()
				f := newFixture(t)
				a := f.adder()
				a.Encoding = c.flag
				look := f.follow(a, "app.log")
				for from, to := 0, 4; from < len(raw); from, to = to, min(to+5, len(raw)) {
					f.write("app.log", raw[from:to])
					if follows {
						look()
					} else {
						require.NoError(t, a.AddFiles(t.Context(), []string{f.dir}))
					}
				}
				f.expect(text)
				require.Equal(t, logOf(10, 11)+"2026-03-01 23:00:00 -0500 last\n", f.stored()["2026-03-02"])
			})
		}
	}
}

func TestFilesThatBeginAlikeAreEachAdded(t *testing.T) {
	f, common, want := newFixture(t), logOf(0, 8), ""
	for i, ending := range []string{logOf(8, 12), logOf(12, 13), logOf(13, 20), logOf(8, 11) + logOf(20, 21)} {
		f.write(fmt.Sprint(i, ".log"), common+ending)
		want += common + ending
	}
	f.write("an earlier copy", common+logOf(8, 9)+"2026-03-0")
	f.add()
	f.add()
	f.expect(want)
}

func TestAFollowerThatWasAwayAddsWhatRotatedMeanwhile(t *testing.T) {
	f := newFixture(t)
	f.write("app.log.2", logOf(1, 2))
	f.add()
	f.write("app.log.2", logOf(2, 3))
	f.write("app.log.3", logOf(0, 1))
	f.write("app.log.1.gz", gzipped(t, logOf(3, 4)))
	f.write("app.log", logOf(4, 5))
	for i, name := range []string{"app.log.1.gz", "app.log.2", "app.log.3"} {
		require.NoError(t, os.Chtimes(f.path(name), time.Time{}, time.Now().Add(-time.Duration(i+1)*time.Hour)))
	}
	f.follow(f.adder(), "app.log")()
	f.expect(logOf(1, 5))
}

func TestAFollowerReadsOnInAFileThatIsDeleted(t *testing.T) {
	f := newFixture(t)
	f.write("app.log", logOf(0, 2))
	look := f.follow(f.adder(), "app.log")
	look()
	f.write("app.log", logOf(2, 4))
	require.NoError(t, os.Remove(f.path("app.log")))
	look()
	f.expect(logOf(0, 4))
}

func TestALongLineIsNamedAndKept(t *testing.T) {
	eachWay(t, func(f *fixture, look func()) {
		long := "2026-03-01 10:00:00 " + strings.Repeat("-------- ", entry.MaxBytes/9+1000) + "end\n"
		for _, piece := range []string{logOf(0, 3), long[:entry.MaxBytes-1], long[entry.MaxBytes-1:], logOf(3, 4)} {
			f.write("app.log", piece)
			look()
		}
		require.True(f, strings.ReplaceAll(f.stored()["2026-03-01"], "- \n", "- ") == f.read("app.log"))
		require.Equal(f, []int{5}, f.counts.CutLines)
	})
}

func TestBadFilesCostOnlyThemselves(t *testing.T) {
	f, packed := newFixture(t), gzipped(t, logOf(10, 20))
	f.write("a.gz", packed[:len(packed)-20])
	f.write("b.xz", "\xfd7zXZ\x00")
	f.write("c.wtmp", "\x07\x00\x00\x00")
	f.write("d.log", logOf(0, 3)+"\xff\xfe\n")
	f.write("e.log", "")
	f.add()
	require.Len(t, f.errs, 2)
	require.ErrorIs(t, f.errs[0], io.ErrUnexpectedEOF)
	require.ErrorContains(t, f.errs[1], "xz")
	require.True(t, f.counts.NotText)
	require.Equal(t, 1, f.counts.NotUTF8)

	f.errs = nil
	f.write("a.gz", packed[len(packed)-20:])
	require.NoError(t, os.Remove(f.path("b.xz")))
	f.add()
	f.expect(logOf(0, 3) + "\xff\xfe\n" + logOf(10, 20))
}

// fillingDisk takes a number of changes, and refuses the rest. To the store that is the same as a crash.
type fillingDisk struct {
	blob.Store
	left int
}

func (d *fillingDisk) Put(ctx context.Context, name string, content *io.SectionReader) error {
	if d.left--; d.left < 0 {
		return syscall.ENOSPC
	}
	return d.Store.Put(ctx, name, content)
}

func (d *fillingDisk) Delete(ctx context.Context, name string) error {
	if d.left--; d.left < 0 {
		return syscall.ENOSPC
	}
	return d.Store.Delete(ctx, name)
}

func TestAFailureAtEachWriteLosesAndDoublesNothing(t *testing.T) {
	for writes, failed := 0, true; failed; writes++ {
		f := newFixture(t)
		f.write("app.log", "banner\n"+logOf(5, 9)+"2026-03-01 09:3")
		disk := &fillingDisk{f.store.Files, writes}
		f.store.Files = disk
		a := f.adder()
		for _, more := range []string{"", "0:00 whole\n" + logOf(9, 12)} {
			f.write("app.log", more)
			if err := a.AddFiles(t.Context(), []string{f.dir}); err != nil {
				require.ErrorIs(t, err, syscall.ENOSPC)
			}
			_ = a.Tidy(t.Context(), true)
		}
		failed, f.store.Files = disk.left < 0, disk.Store
		if writes%2 == 0 {
			f.write("app.log", logOf(12, 13))
		}
		f.add()
		f.expect(f.read("app.log"))
	}
}

func TestAFileDoesNotInheritWhatAFailureLeftOfOneThatBeginsAlike(t *testing.T) {
	for writes := range 7 {
		f, header := newFixture(t), logOf(1, 2)
		f.write("b.log", header)
		f.add()
		f.write("b.log", logOf(2, 4)+logOf(10, 19))
		disk := f.store.Files
		f.store.Files = &fillingDisk{disk, writes}
		_ = f.adder().AddFiles(t.Context(), []string{f.dir})
		f.store.Files = disk
		for _, more := range []string{header + logOf(2, 5), logOf(20, 40)} {
			f.write("a.log", more)
			require.NoError(t, f.adder().AddFiles(t.Context(), []string{f.path("a.log")}))
		}
		f.add()
		f.expect(f.read("a.log") + f.read("b.log"))
	}
}

func TestAHalfLineThatAFailureLeftInAnotherDayIsHidden(t *testing.T) {
	f := newFixture(t)
	f.write("app.log", logOf(0, 1)[:7])
	disk := f.store.Files
	require.NoError(t, f.store.Create(t.Context(), time.UTC))
	f.store.Files = &fillingDisk{disk, 3}
	require.ErrorIs(t, f.adder().AddFiles(t.Context(), []string{f.dir}), syscall.ENOSPC)
	f.store.Files = disk
	f.expect("2026-03\n")
	f.write("app.log", logOf(0, 1)[7:])
	f.add()
	f.expect(logOf(0, 1))
}

func TestOddBlanksAreReadOrNamed(t *testing.T) {
	f := newFixture(t)
	f.write("pasted.log", "2026-03-01\u00a009:30:00 登录\r\n\tat a\r\n2026-03-01 09:30:01 退出\r\n")
	f.add()
	require.Equal(t, [2]int{2, 0}, [2]int{f.counts.Entries, f.counts.Untimed})
	require.Empty(t, f.counts.Warnings())
	f.write("mac.log", "2026-03-01 09:31:00 登录\r2026-03-01 09:31:01 退出\r")
	f.add()
	require.Contains(t, strings.Join(f.counts.Warnings(), "\n"), "carriage return")
}
