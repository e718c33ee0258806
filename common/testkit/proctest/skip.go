package proctest

import (
	"os"
	"testing"
)

// Slow skips the test under go test -short. Helpers that start a process or a server call it.
func Slow(t testing.TB) {
	t.Helper()
	// Benchmark programs use those helpers too, and outside a test Short panics.
	if testing.Testing() && testing.Short() {
		t.Skip("too slow for -short")
	}
}

// Missing ends a test for which this machine lacks something, and says how to get it.
// The test skips, or fails if $CI is set.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}
