package httpserver

import (
	"context"

	"github.com/gin-gonic/gin"

	"bole/common/fold"
	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
)

const defaultSuggestions = 10

func (s *server) suggest(ctx context.Context, c *gin.Context, target collection) error {
	p := readParams(c, "q", "limit", "allow_partial")
	q := p.text("q")
	request := search.SuggestRequest{Mode: search.Complete, Limit: p.number("limit", defaultSuggestions, maxLimit), Partial: p.flag("allow_partial")}
	if p.err != nil {
		return p.err
	}
	if err := query.CheckLength(q); err != nil {
		return badRequest("bad_query", "%v", err)
	}
	request.Text = fold.String(schema.Trim(q))
	found, err := target.Suggest(ctx, &request)
	if err != nil {
		return err
	}
	return sendJSON(c, &struct {
		Suggestions   []search.Count `json:"suggestions"`
		MissingShards []int          `json:"missing_shards"`
		BehindShards  []int          `json:"behind_shards,omitempty"`
	}{orEmpty(found.Tags), append([]int{}, found.Missing...), found.Behind})
}
