package segfile

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// large is a count of numbers whose file is mapped.
const large = memoryBytes / 4

func write(t *testing.T, dir Dir, count int) (*File, []uint64) {
	random, numbers := rand.New(rand.NewPCG(1, 2)), make([]uint64, count)
	for i := range numbers {
		numbers[i] = random.Uint64()
	}
	w := dir.NewWriter()
	Put(w, "text", []byte("abc"))
	Put(w, "empty", []uint32{})
	w.Begin("numbers")
	Append(w, numbers[:count/3])
	Append(w, numbers[count/3:])
	f, err := w.Finish()
	require.NoError(t, err)
	return f, numbers
}

func saved(t *testing.T, count int) (path string, numbers []uint64) {
	dir := Dir{Path: t.TempDir()}
	f, numbers := write(t, dir, count)
	require.Empty(t, f.Name())
	require.NoError(t, dir.Save(f, "saved"))
	require.Equal(t, "saved", f.Name())
	f.Close()
	require.Equal(t, []string{"saved"}, names(t, dir.Path))
	return filepath.Join(dir.Path, "saved"), numbers
}

func names(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func overwrite(t *testing.T, path string, at int) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	require.NoError(t, err)
	_, err = file.WriteAt([]byte("damage"), int64(at))
	require.NoError(t, err)
	require.NoError(t, file.Close())
}

func noPause() error { return nil }

func TestASavedFileReadsAsItWasWritten(t *testing.T) {
	for _, count := range []int{0, 1, chunkBytes / 8, large} {
		path, numbers := saved(t, count)
		f, err := Dir{}.Open(path)
		require.NoError(t, err)
		require.Equal(t, "abc", string(Array[byte](f, "text")))
		require.GreaterOrEqual(t, cap(Array[byte](f, "text")), 3+Padding)
		require.Empty(t, Array[uint32](f, "empty"))
		require.Equal(t, numbers, Deferred[uint64](f, "numbers")())
		require.False(t, f.Has("other"))
		require.NoError(t, f.Scrub(noPause))
		f.Close()
	}
}

func TestAFileThatWasNotSavedGoesWithItsLastReference(t *testing.T) {
	dir := Dir{Path: t.TempDir()}
	f, _ := write(t, dir, large)
	require.Len(t, names(t, dir.Path), 1)
	runtime.KeepAlive(f)
	require.Eventually(t, func() bool {
		runtime.GC()
		return len(names(t, dir.Path)) == 0
	}, time.Minute, time.Millisecond)
}

func TestDamageIsFoundWhereItIsRead(t *testing.T) {
	path, numbers := saved(t, large)
	overwrite(t, path, 8*large/2)
	f, err := Dir{}.Open(path)
	require.NoError(t, err)
	defer f.Close()
	lazy := LazyArray[uint64](f, "numbers")
	require.Equal(t, numbers[large-1], lazy.At(large-1))
	require.ErrorIs(t, Recover(nil, func() error { lazy.At(large / 2); return nil }), ErrDamaged)
	require.ErrorIs(t, f.Scrub(noPause), ErrDamaged)
}

func TestNoChangedByteOrLengthGoesUnnoticed(t *testing.T) {
	path, _ := saved(t, 5)
	sound, err := os.ReadFile(path)
	require.NoError(t, err)
	for i := range sound {
		flipped := append([]byte(nil), sound...)
		flipped[i] ^= 0x10
		for _, data := range [][]byte{flipped, sound[:i]} {
			require.NoError(t, os.WriteFile(path, data, 0o600))
			f, err := Dir{}.Open(path)
			if err == nil {
				err = f.Scrub(noPause)
			}
			require.ErrorIs(t, err, ErrDamaged, "byte %d", i)
		}
	}
}

func TestGuardNoticesAWriteToAVerifiedFile(t *testing.T) {
	for name, work := range map[string]func(path string, numbers []uint64){
		"overwritten": func(path string, _ []uint64) { overwrite(t, path, 1000) },
		"truncated and read": func(path string, numbers []uint64) {
			require.NoError(t, os.Truncate(path, 0))
			t.Log(numbers[large-1])
		},
		"overwritten and misread": func(path string, numbers []uint64) {
			overwrite(t, path, 1000)
			t.Log(numbers[numbers[0]])
		},
	} {
		f, _ := write(t, Dir{Path: t.TempDir()}, large)
		files, numbers := []*File{f}, Array[uint64](f, "numbers")
		require.NoError(t, Guard(files, noPause))
		require.ErrorIs(t, Guard(files, func() error { work(f.path, numbers); return nil }), ErrDamaged, name)
		require.ErrorIs(t, Guard(files, func() error { panic("it ran on a changed file") }), ErrDamaged, name)
		f.Close()
	}
}

func TestGuardPassesOnAPanicThatNoDamageExplains(t *testing.T) {
	f, _ := write(t, Dir{Path: t.TempDir()}, large)
	defer f.Close()
	require.PanicsWithValue(t, "bug", func() { _ = Guard([]*File{f}, func() error { panic("bug") }) })
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestAFullDiskLeavesNoFile(t *testing.T) {
	dir := Dir{Path: t.TempDir(), Guard: func(io.Writer) io.Writer { return fullDisk{} }}
	w := dir.NewWriter()
	Put(w, "numbers", make([]uint64, large))
	_, err := w.Finish()
	require.ErrorIs(t, err, syscall.ENOSPC)

	small, _ := write(t, dir, 10)
	require.ErrorIs(t, dir.Save(small, "saved"), syscall.ENOSPC)
	require.Empty(t, small.Name())
	require.Empty(t, names(t, dir.Path))
}

func BenchmarkGuard(b *testing.B) {
	w := Dir{Path: b.TempDir()}.NewWriter()
	Put(w, "numbers", make([]uint64, large))
	f, err := w.Finish()
	require.NoError(b, err)
	defer f.Close()
	for files := []*File{f}; b.Loop(); {
		_ = Guard(files, noPause)
	}
}

func TestAnAnnexTakesArraysWhileItHasRoom(t *testing.T) {
	for _, spare := range []bool{true, false} {
		dir := Dir{Path: t.TempDir(), Spare: func(int) bool { return spare }}
		w := dir.NewWriter()
		Put(w, "large", make([]byte, 2*memoryBytes))
		f, err := w.Finish()
		require.NoError(t, err)
		var kept [][]uint16
		for copied := true; copied; {
			var array []uint16
			array, copied = Annex(f, slices.Repeat([]uint16{uint16(len(kept))}, 50_001))
			kept = append(kept, array)
		}
		require.Len(t, kept, map[bool]int{true: 21, false: 1}[spare])
		for i, array := range kept {
			require.Equal(t, slices.Repeat([]uint16{uint16(i)}, 50_001), array)
		}
		f.Close()
		left, err := os.ReadDir(dir.Path)
		require.NoError(t, err)
		require.Empty(t, left)
	}
}
