package httpserver

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"bole/common/search"
)

// These headers name shards where a reply has no field for them.
const (
	missingHeader = "X-Missing-Shards"
	behindHeader  = "X-Behind-Shards"
)

func shardList(shards []int) string {
	numbers := make([]string, len(shards))
	for i, shard := range shards {
		numbers[i] = strconv.Itoa(shard)
	}
	return strings.Join(numbers, ",")
}

// streamFormat writes every match of a search.
type streamFormat struct {
	// begin sets the headers, and returns the start of the body.
	begin func() []byte
	// record appends one record, given how many came before it.
	record func(out []byte, before int, stored *search.Stored) ([]byte, error)
	end    string
}

// encodePerByte is about how long a byte of a record takes to become a byte of CSV.
const encodePerByte = 10 * time.Nanosecond

// stream sends a page at a time, so its memory does not grow with the matches. The
// first page is a search like any other. If more follow, it moves to the lane of streams.
func (s *server) stream(c *gin.Context, target collection, request *search.ScanRequest, format streamFormat) error {
	pages, state := target.Scan(request), stateOf(c)
	defer pages.Close()
	var out []byte
	sent, more := 0, true
	encode := func(page search.Page) (err error) {
		out = out[:0]
		if !c.Writer.Written() {
			c.Header(missingHeader, shardList(page.Missing))
			c.Header(behindHeader, shardList(page.Behind))
			out = format.begin()
		}
		for _, hit := range page.Hits {
			out, err = format.record(out, sent, hit.Record)
			if err != nil {
				return err
			}
			sent++
		}
		more = page.More
		if !more {
			out = append(out, format.end...)
		}
		return nil
	}
	next := func() error {
		return timed(c, func(ctx context.Context) error {
			page, err := pages.Next(ctx)
			if err != nil {
				return err
			}
			return s.scheduled(ctx, time.Duration(page.Size())*encodePerByte, func() error { return encode(page) })
		})
	}
	err := next()
	if err == nil && more {
		err = state.enter(state.traffic.streams)
	} else if err == nil {
		err = state.reserveReply(len(out))
	}
	if err != nil {
		for _, name := range []string{"Content-Type", "Content-Disposition", missingHeader, behindHeader} {
			c.Header(name, "")
		}
	}
	for ; err == nil; err = state.paced(next) {
		if _, err := c.Writer.Write(out); err != nil {
			return fmt.Errorf("%w: %w", context.Canceled, err)
		} else if !more {
			return nil
		}
	}
	return err
}
