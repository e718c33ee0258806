package httpserver

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/gin-gonic/gin"
	"github.com/golang/glog"
)

// slowLogInterval is the least time between two lines, since in a rush every request is slow.
const slowLogInterval = 100 * time.Millisecond

// slowLog paces the lines of the slow-query log.
type slowLog struct {
	// last is in Unix nanoseconds.
	last, leftOut atomic.Int64
}

// logSlow shows only the parameters that it knows, so a key cannot get in. What a
// person typed may name someone, and is shown only with SlowQueryText.
func (s *server) logSlow(c *gin.Context, state *requestState) {
	s.traffic.metrics.slow.Inc()
	now, last := time.Now().UnixNano(), s.slow.last.Load()
	if since := time.Duration(now - last); since.Abs() < slowLogInterval || !s.slow.last.CompareAndSwap(last, now) {
		s.slow.leftOut.Add(1)
		return
	}
	var line strings.Builder
	kind, target := "collection", c.Param("name")
	if stream := c.Param("stream"); stream != "" {
		kind, target = "stream", stream
	}
	fmt.Fprintf(&line, "slow query: %s %s %s=%.60q status=%d worked=%v waited=%v", c.Request.Method, c.FullPath(), kind, target,
		state.Status(), state.worked.Round(time.Microsecond), state.waited.Round(time.Microsecond))
	for _, name := range []string{"q", "query", "regex", "filter", "boost", "ignore", "city", "gender", "degree"} {
		if text := state.params.Get(name); text != "" && s.SlowQueryText {
			fmt.Fprintf(&line, " %s=%.1000q", name, text)
		} else if text != "" {
			fmt.Fprintf(&line, " %s_length=%d", name, utf8.RuneCountInString(text))
		}
	}
	for _, name := range []string{"match", "limit", "offset", "sort", "distinct", "facets", "facet_limit", "highlight", "crop", "format", "from", "to", "count", "context"} {
		if values := state.params[name]; values != nil {
			fmt.Fprintf(&line, " %s=%.100q", name, strings.Join(values, ","))
		}
	}
	others := s.slow.leftOut.Swap(0)
	if others > 0 {
		fmt.Fprintf(&line, " (and %d more since the last line)", others)
	}
	glog.Warning(line.String())
}
