package ingest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// Files grow by any number of bytes and rotate in any way, while a follower and single adds look at them through a store that fails.
func TestRandomGrowthRotationAndFailures(t *testing.T) {
	for _, seed := range []uint64{0, 29, 44, 72, 185, 330, 357, 447} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			runRandomly(newFixture(t), seed)
		})
	}
}

func runRandomly(f *fixture, seed uint64) {
	random, ctx := rand.New(rand.NewPCG(seed, 1)), f.Context()
	disk := &fillingDisk{Store: f.store.Files}
	f.store.Files = disk
	follower := f.adder().newFollower([]string{f.path("app.log")})
	defer follower.close()
	var want string
	for generation := range 4 {
		text := logOf(25*generation, 25*generation+5+random.IntN(20))
		if seed%2 == 0 {
			text = "2026-03-01 00:00:00 started\n" + text
		}
		if seed%5 == 0 {
			text = "banner\n" + text
		}
		want += text
		for text != "" {
			size := min(len(text), 1+random.IntN([]int{20, 200}[random.IntN(2)]))
			f.write("app.log", text[:size])
			text, disk.left = text[size:], math.MaxInt
			if random.IntN(4) == 0 {
				disk.left = random.IntN(5)
			}
			switch random.IntN(5) {
			case 0:
				a := f.adder()
				_, _ = a.AddFiles(ctx, []string{f.dir}), a.Tidy(ctx, true)
			case 1, 2:
				_, _ = follower.poll(ctx), follower.Tidy(ctx, false)
			}
		}
		switch rotated := fmt.Sprint("app.log.", generation); random.IntN(3) {
		case 0:
			require.NoError(f, os.Rename(f.path("app.log"), f.path(rotated)))
		case 1:
			f.write(rotated+".gz", gzipped(f, f.read("app.log")))
			require.NoError(f, os.Remove(f.path("app.log")))
		default:
			f.write(rotated, f.read("app.log"))
			require.NoError(f, os.Truncate(f.path("app.log"), 0))
		}
	}
	disk.left, f.errs = math.MaxInt, nil
	require.NoError(f, follower.poll(ctx))
	f.add()
	f.expect(want)
}
