package httpserver

import (
	"context"
	"time"

	"github.com/gin-gonic/gin"

	"bole/common/query"
	"bole/common/search"
)

const (
	defaultSuggestions = 10
	// maxSuggestedBytes bounds the queries that one request has parsed and counted.
	maxSuggestedBytes = defaultSuggestions * query.MaxBytes
)

func (s *server) suggest(ctx context.Context, c *gin.Context, target collection) error {
	p := readParams(c, "q", "match", "filter", "limit", "allow_partial")
	wanted := search.Completion{Q: p.text("q"), Mode: readMode(p), Limit: p.number("limit", defaultSuggestions, maxLimit), Partial: p.flag("allow_partial")}
	filter := p.text("filter")
	if p.err != nil {
		return p.err
	}
	if err := query.CheckLength(wanted.Q, query.MatchAll); err != nil {
		return badRequest("bad_query", "%v", err)
	}
	if len(wanted.Q)*wanted.Limit > maxSuggestedBytes {
		return badRequest("bad_query", "q has %d bytes, and each of %d suggestions would repeat them; the limit is %d in all, so lower limit", len(wanted.Q), wanted.Limit, maxSuggestedBytes)
	}
	err := s.scheduled(ctx, parseCost(wanted.Q, filter)*time.Duration(min(wanted.Limit, defaultSuggestions)), func() (err error) {
		wanted.Filter, err = query.ParseFilter(target.Collection, filter, target.clock)
		if err != nil {
			return badRequest("bad_filter", "%v", err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	found, err := search.Completions(ctx, target, target.queries, &wanted)
	if err != nil {
		return err
	}
	return sendJSON(c, &struct {
		Suggestions   []search.Count `json:"suggestions"`
		MissingShards []int          `json:"missing_shards"`
		BehindShards  []int          `json:"behind_shards,omitempty"`
	}{orEmpty(found.Tags), append([]int{}, found.Missing...), found.Behind})
}
