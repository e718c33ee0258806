package ingest

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPipeIsKnownAgainOnlyByItsTimes(t *testing.T) {
	f := newFixture(t)
	f.write("app.log", logOf(0, 5))
	f.add()
	for _, text := range []string{logOf(0, 12), gzipped(t, logOf(0, 12)), logOf(0, 3), "done", "done", ""} {
		require.NoError(t, f.adder().AddPipe(t.Context(), strings.NewReader(text)))
	}
	f.expect(logOf(0, 12) + "done\ndone\n")
	require.Equal(t, 2, f.counts.Untimed)
}

func TestAPipeIsStoredWhileItIsOpen(t *testing.T) {
	for name, start := range map[string]string{"with a time": logOf(0, 1), "without": "banner\n"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			pipe, writer := io.Pipe()
			defer writer.Close()
			a, stored, ended := f.adder(), make(chan error), make(chan error, 1)
			a.Report = func(_ string, _ Counts, err error) { stored <- err }
			go func() { ended <- a.AddPipe(ctx, pipe) }()
			send := func(text string) {
				_, err := io.WriteString(writer, text)
				require.NoError(t, err)
				require.NoError(t, <-stored)
			}
			send(start)
			f.expect(start)

			// A file that begins as the pipe did must not take the place of the pipe's next lines.
			f.write("app.log", start+logOf(1, 2))
			f.add()
			send(logOf(2, 4))
			cancel()
			require.ErrorIs(t, <-ended, context.Canceled)
			f.expect(start + start + logOf(1, 4))
		})
	}
}

func TestALongPipeIsOneOriginAsItsFileIs(t *testing.T) {
	f := newFixture(t)
	pipe := func(text string) {
		a := f.adder()
		a.spoolBytes = int64(len(logOf(0, 6)))
		require.NoError(t, a.AddPipe(t.Context(), strings.NewReader(text)))
	}
	pipe(logOf(0, 20))
	f.write("app.log", logOf(0, 27))
	f.add()
	for _, end := range []int{15, 27, 40, 40} {
		pipe(logOf(0, end))
	}
	f.expect(logOf(0, 40))
	require.Equal(t, 40, f.counts.Entries)

	for range 2 {
		pipe(logOf(0, 6) + logOf(50, 70))
		f.expect(logOf(0, 40) + logOf(50, 70))
	}
}
