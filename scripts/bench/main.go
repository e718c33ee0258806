// Command bench measures how three Bole processes search, restart and follow a table.
// docs/development.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

type options struct {
	bin, file, dsn, dictionary         string
	rows, queries, connections, rounds int
	seed                               uint64
	sections                           []string
	spell                              time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.bin, "bin", "bin", "`folder` of bole and doc2db")
	flag.StringVar(&o.file, "file", "", "UTF-8 `CSV` of uid,keywords,gender,degree,city with no header, instead of made-up profiles")
	flag.StringVar(&o.dsn, "dsn", "", "an empty database to import into (default: a throwaway MariaDB if that is installed, else SQLite)")
	flag.IntVar(&o.rows, "rows", 1_000_000, "number of made-up profiles")
	flag.IntVar(&o.queries, "queries", 20_000, "queries per class and round")
	flag.IntVar(&o.connections, "connections", 16, "kept connections, spread over the nodes")
	flag.IntVar(&o.rounds, "rounds", 5, "timed rounds, after one that warms up")
	flag.Uint64Var(&o.seed, "seed", 1, "seed of the profiles and the queries")
	flag.DurationVar(&o.spell, "spell", 10*time.Second, "least time for which each round of following searches under each kind of writes")
	for _, s := range sections() {
		o.sections = append(o.sections, s.name)
	}
	known := o.sections
	flag.Func("sections", "`list` of what to measure (default "+strings.Join(known, ",")+")", func(list string) error {
		o.sections = strings.Split(list, ",")
		for _, name := range o.sections {
			if !slices.Contains(known, name) {
				return fmt.Errorf("%q is none of %s", name, strings.Join(known, ", "))
			}
		}
		return nil
	})
	flag.StringVar(&o.dictionary, "texts", "", "measure made-up texts instead of profiles, with words from this jieba `dictionary`")
	constant := flag.String("constant", "", "only serve the constant reply, at this `address`; the benchmark starts itself so")
	flag.Parse()

	var err error
	switch {
	case *constant != "":
		err = serveConstant(*constant)
	case flag.NArg() > 0 || min(o.rows, o.queries, o.connections, o.rounds) < 1 || o.spell <= 0:
		err = errors.New("takes flags only, and every count and time must be above zero; see -help")
	default:
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		measure := run
		if o.dictionary != "" {
			measure = runTexts
		}
		err = measure(ctx, o, os.Stdout)
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}
