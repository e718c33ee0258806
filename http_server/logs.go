package httpserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/bytedance/sonic/encoder"
	"github.com/gin-gonic/gin"

	"bole/common/logsearch"
)

// defaultContext is how many neighbours an entry is shown with, on each side.
const defaultContext = 20

// logsBusy labels the refusals that come from the log store's own limits.
const logsBusy = "logs"

// serveLogs adds the routes of the log store.
func (s *server) serveLogs(router *gin.Engine) {
	t := s.traffic
	router.GET("/v1/logs", t.searches.admit(0), route(s.listStreams))
	one := router.Group(streamRoutes)
	one.GET("search", t.searches.admit(0), s.onLogs(s.searchLogs))
	one.POST("search", t.searches.admit(maxSearchBody), s.onLogs(s.searchLogs))
	one.GET("entries/:id", t.searches.admit(0), s.onLogs(s.getEntry))
	one.POST("entries", t.writes.admit(maxPushBody), s.onLogs(s.pushEntries))
	// An export may scan for long before its first byte, so it never holds a search's slot.
	one.GET("export", t.streams.admit(0), s.onLogs(s.exportLogs))
	one.POST("export", t.streams.admit(0), s.onLogs(s.exportLogs))
	one.POST("downloads", t.searches.admit(maxSearchBody), s.onLogs(s.startDownload))
	one.GET("downloads/:id", t.lookups.admit(0), s.onLogs(s.getDownload))
	one.DELETE("downloads/:id", t.lookups.admit(0), s.onLogs(s.deleteDownload))
	one.GET("downloads/:id/file", t.streams.admit(0), s.onLogs(s.getDownloadFile))
	one.POST("downloads/:id/file", t.streams.admit(0), s.onLogs(s.getDownloadFile))
}

// onLogs makes a route of a handler that serves the log stream in its path.
func (s *server) onLogs(handle func(c *gin.Context, stream string) error) gin.HandlerFunc {
	return route(func(c *gin.Context) error {
		if s.Logs == nil {
			return &apiError{http.StatusNotFound, "unknown_stream", "this node has no log store"}
		}
		err := handle(c, c.Param("stream"))
		if refusal, ok := errors.AsType[*logsearch.Refusal](err); ok && refusal.Kind == logsearch.Busy {
			stateOf(c).askToRetry(logsBusy, "full")
		}
		return err
	})
}

// timedLogs runs a call of the log store under a search's deadline.
func timedLogs[T any](c *gin.Context, call func(context.Context) (T, error)) (result T, _ error) {
	const late = "reading the logs took longer than %v (-search_timeout); narrow from and to, add a rarer word to q, pass count=false, or start a download"
	err := within(c.Request.Context(), stateOf(c).traffic.SearchTimeout, late, func(ctx context.Context) (err error) {
		result, err = call(ctx)
		return err
	})
	return result, err
}

// sendLogs answers 200 with a reply whose texts, such as a file's name, need not be UTF-8.
func sendLogs(c *gin.Context, reply any) error {
	t := stateOf(c).traffic
	return sendAppended(c, func(out []byte) ([]byte, error) {
		err := encoder.EncodeInto(&out, reply, encoder.NoValidateJSONMarshaler|encoder.SortMapKeys|encoder.ValidateString)
		if err == nil && int64(len(out)) > t.replies.Limit {
			err = &apiError{http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf(
				"the entries take more than the limit of %d MB (-buffer_mb); lower limit or context, or use an export", t.BufferMB)}
		}
		return out, err
	})
}

// unsizedStream is a stream in a list that was asked for no sizes.
type unsizedStream struct {
	Name     string `json:"name"`
	FirstDay string `json:"first_day"`
	LastDay  string `json:"last_day"`
}

func (s *server) listStreams(c *gin.Context) error {
	p := readParams(c, "sizes")
	sizes := p.flagOr("sizes", true)
	if p.err != nil {
		return p.err
	}
	var streams []logsearch.Stream
	if s.Logs != nil {
		const late = "listing the logs took longer than %v (-search_timeout); pass sizes=false, or try again"
		err := within(c.Request.Context(), s.traffic.SearchTimeout, late, func(ctx context.Context) (err error) {
			streams, err = s.Logs.Streams(ctx, sizes)
			return err
		})
		if err != nil {
			return err
		}
	}
	shown := make([]any, len(streams))
	for i, stream := range streams {
		shown[i] = stream
		if !sizes {
			shown[i] = unsizedStream{stream.Name, stream.FirstDay, stream.LastDay}
		}
	}
	return sendLogs(c, gin.H{"streams": shown})
}

// readLogSelection reads the parameters that say which entries, and lets the route have some more.
func readLogSelection(c *gin.Context, stream string, more ...string) (*params, logsearch.Selection) {
	p := readParams(c, append([]string{"q", "regex", "filter", "from", "to"}, more...)...)
	return p, logsearch.Selection{Stream: stream, Q: p.text("q"), Regex: p.text("regex"), Filter: p.text("filter"), From: p.text("from"), To: p.text("to")}
}

// maxLogFacets bounds the fields that one search counts. A stream has no schema that would.
const maxLogFacets = 32

func readLogFacets(p *params) []string {
	names := slices.Compact(slices.Sorted(slices.Values(p.list("facets"))))
	if len(names) > maxLogFacets {
		p.refuse("facets has %d fields; the limit is %d", len(names), maxLogFacets)
	}
	return names
}

type logSearchReply struct {
	*logsearch.Result
	TookMS float64 `json:"took_ms"`
}

func (s *server) searchLogs(c *gin.Context, stream string) error {
	began := time.Now()
	p, selection := readLogSelection(c, stream, "limit", "cursor", "sort", "facets", "facet_limit", "count", "highlight", "allow_partial")
	request := &logsearch.Request{
		Selection: selection, Limit: p.number("limit", defaultLimit, maxLimit), Cursor: p.text("cursor"),
		Ascending: p.choice("sort", "time:desc", "time:asc") == "time:asc",
		Facets:    readLogFacets(p), FacetLimit: p.number("facet_limit", defaultLimit, maxLimit),
		Count: p.flagOr("count", true), Partial: p.flag("allow_partial"),
	}
	// An entry's highlight is always of its whole text.
	request.Highlight, _ = readHighlight(p)
	if p.err != nil {
		return p.err
	}
	page, err := timedLogs(c, func(ctx context.Context) (*logsearch.Result, error) { return s.Logs.Search(ctx, request) })
	if refusal, ok := errors.AsType[*logsearch.Refusal](err); ok && refusal.Code == "missing_days" && !request.Partial {
		return logsearch.Refuse(refusal.Kind, refusal.Code, "%v; with allow_partial=true the other days answer", refusal)
	} else if err != nil {
		return err
	}
	return sendLogs(c, logSearchReply{page, float64(time.Since(began).Microseconds()) / 1000})
}

func (s *server) getEntry(c *gin.Context, stream string) error {
	p := readParams(c, "context")
	around := p.number("context", defaultContext, logsearch.MaxContext)
	if p.err != nil {
		return p.err
	}
	found, err := timedLogs(c, func(ctx context.Context) (*logsearch.Context, error) {
		return s.Logs.Context(ctx, stream, c.Param("id"), around)
	})
	if err != nil {
		return err
	}
	return sendLogs(c, found)
}
