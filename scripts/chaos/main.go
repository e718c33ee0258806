// Command chaos runs three nodes and MariaDB through seeded faults, and checks every
// answer against the history of writes. docs/cluster.md says what it holds them to.
package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"

	"bole/common/testkit/proctest"
)

func main() {
	bin := flag.String("bin", "bin", "`folder` of bole and doc2db")
	faults := flag.Int("faults", 200, "how many faults to cause")
	seed := flag.Uint64("seed", rand.Uint64N(1e6), "decides the faults, their order and their lengths")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	programs, err := proctest.In(*bin)
	if err == nil {
		err = run(ctx, programs, *faults, *seed, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(1)
	}
}
