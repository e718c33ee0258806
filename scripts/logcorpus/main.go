// Command logcorpus writes made-up logs that end now into a folder, one file for each stream and day:
//
//	go run ./scripts/logcorpus -megabytes 100 -days 30 FOLDER
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"bole/scripts/internal/logcorpus"
)

func main() {
	o := logcorpus.Options{Until: time.Now()}
	megabytes := flag.Int64("megabytes", 10, "rough size of all three streams together")
	streams := flag.String("streams", strings.Join(logcorpus.Streams(), ","), "`list` of the streams to write")
	flag.IntVar(&o.Days, "days", 5, "number of days")
	flag.Uint64Var(&o.Seed, "seed", 1, "the same seed and -before give the same logs")
	flag.Func("before", "end before this `day`, such as 2026-04-01 (default: end now)", func(day string) (err error) {
		o.Until, err = time.ParseInLocation(time.DateOnly, day, logcorpus.Zone())
		return err
	})
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "logcorpus: name one folder to write to, after any flags; see -help")
		os.Exit(2)
	}
	o.Bytes, o.Streams = *megabytes*1e6, strings.Split(*streams, ",")
	if err := logcorpus.Write(context.Background(), flag.Arg(0), o); err != nil {
		fmt.Fprintln(os.Stderr, "logcorpus:", err)
		os.Exit(1)
	}
}
