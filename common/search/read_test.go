package search_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
	"bole/common/search"
)

// endless is a Searcher that always has another page. behind has each answer's shards, and its last repeats.
type endless struct {
	search.Searcher
	behind [][]int
}

func (e *endless) Search(_ context.Context, request *search.Request) (*search.Result, error) {
	result := &search.Result{Hits: make([]search.Hit, request.Limit), Behind: e.behind[0]}
	for i := range result.Hits {
		result.Hits[i].Record = new(search.Stored)
	}
	if len(e.behind) > 1 {
		e.behind = e.behind[1:]
	}
	return result, nil
}

func TestAStreamTakesNoPageThatIsMoreBehindThanItsFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pages := search.NewStream(schema.Users(), &endless{behind: [][]int{{0}, {0}, {1}, nil, {0, 2}}}, search.Request{})
		for _, want := range [][]int{{0}, {0}, nil} {
			page, err := pages.Next(t.Context())
			require.NoError(t, err)
			require.Equal(t, want, page.Behind)
		}
		_, err := pages.Next(t.Context())
		require.ErrorContains(t, err, "shard 2")
	})
}
