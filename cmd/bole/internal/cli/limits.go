package cli

import (
	"errors"
	"flag"
	"fmt"
	"time"

	"bole/cmd/bole/internal/serve"
	httpserver "bole/http_server"
)

// addLimits adds the flags that limit a node's load and log slow queries.
func addLimits(set *flag.FlagSet, l *serve.Limits) {
	usual := httpserver.DefaultLimits()
	set.IntVar(&l.Searches, "max_searches", usual.Searches, "searches that run at once")
	set.IntVar(&l.Writes, "max_writes", usual.Writes, "writes that run at once")
	set.IntVar(&l.Streams, "max_streams", usual.Streams, "exports and /search replies of over 1,000 records that run at once")
	set.IntVar(&l.Queue, "queue", usual.Queue, "requests of one kind that may wait; more get 429")
	set.DurationVar(&l.QueueTimeout, "queue_timeout", usual.QueueTimeout, "longest wait in the queue, after which a request gets 429")
	set.DurationVar(&l.SearchTimeout, "search_timeout", usual.SearchTimeout, "longest that a search, or one page of a stream, may take, after which it gets 504")
	set.DurationVar(&l.ClientTimeout, "client_timeout", usual.ClientTimeout, "time for a client to send a request, or to read a reply or 1,000 records of a stream")
	set.IntVar(&l.BufferMB, "buffer_mb", usual.BufferMB, "memory for large request bodies, and as much again for large replies")
	set.IntVar(&l.Connections, "max_connections", 4096, "open HTTP connections; one more closes the one that has been idle longest")
	set.IntVar(&l.MinFreeMB, "min_free_mb", 256, "disk space to leave free; below it the index takes no changes")
	set.DurationVar(&l.SlowQuery, "slow_query", time.Second, "log requests that work for this long; 0 logs none")
	set.BoolVar(&l.SlowQueryText, "slow_query_text", false, "put queries and filters in the slow-query log, though they may name people")
}

// maxLimit keeps a number of megabytes from overflowing as bytes.
const maxLimit = 1 << 30

func checkLimits(l serve.Limits) error {
	for _, count := range []struct {
		flag           string
		value, minimum int
	}{
		{"max_searches", l.Searches, 1}, {"max_writes", l.Writes, 1}, {"max_streams", l.Streams, 1}, {"queue", l.Queue, 0},
		{"buffer_mb", l.BufferMB, 1}, {"max_connections", l.Connections, 1}, {"min_free_mb", l.MinFreeMB, 0},
	} {
		if count.value < count.minimum || count.value > maxLimit {
			return usageError{fmt.Errorf("-%s is %d; it must be from %d to %d", count.flag, count.value, count.minimum, maxLimit)}
		}
	}
	switch {
	case l.QueueTimeout <= 0, l.SearchTimeout <= 0, l.ClientTimeout <= 0:
		return usageError{errors.New("-queue_timeout, -search_timeout and -client_timeout must be above zero, such as 30s")}
	case l.SlowQuery < 0:
		return usageError{errors.New("-slow_query must be a time such as 200ms, or 0 to log none")}
	}
	return nil
}
