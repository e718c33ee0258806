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
	var p plan
	flag.IntVar(&p.faults, "faults", 200, "how many faults to cause")
	flag.Uint64Var(&p.seed, "seed", rand.Uint64N(1e6), "decides the faults, their order and their lengths")
	flag.IntVar(&p.openSearch, "opensearch", 0, "keep the indexes in OpenSearch, on this `many` nodes, and cause its faults too")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	programs, err := proctest.In(*bin)
	if err == nil {
		err = run(ctx, programs, p, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(1)
	}
}
