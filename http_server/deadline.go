package httpserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"bole/common/timeslice"
)

// timed runs all the work of one search, or of one page of a stream, under one deadline.
func timed(c *gin.Context, work func(context.Context) error) error {
	return timedWithin(c.Request.Context(), stateOf(c).traffic.SearchTimeout, work)
}

func timedWithin(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	const late = "the search took longer than %v (-search_timeout); use fewer words or conditions, ask for fewer hits, or try again when the node is less busy"
	return within(ctx, limit, late, work)
}

// within runs work under a deadline. late is the message for missing it, with a verb for limit.
func within(ctx context.Context, limit time.Duration, late string, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(timeslice.WithAccount(ctx), limit)
	defer cancel()
	err := work(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return &apiError{http.StatusGatewayTimeout, "timed_out", fmt.Sprintf(late, limit)}
	}
	return err
}

// scheduled runs a step of a search that is no shard's, and that takes about cost.
func (s *server) scheduled(ctx context.Context, cost time.Duration, step func() error) error {
	task := s.Node.Scheduler().Start(ctx, 0)
	defer task.End()
	if err := timeslice.Before(task, cost); err != nil {
		return err
	}
	timeslice.AccountOf(ctx).Add(cost)
	return step()
}

// timedRoute runs a whole handler under the deadline.
func timedRoute(handle func(context.Context, *gin.Context, collection) error) func(*gin.Context, collection) error {
	return func(c *gin.Context, target collection) error {
		return timed(c, func(ctx context.Context) error { return handle(ctx, c, target) })
	}
}
