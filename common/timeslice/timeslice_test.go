package timeslice

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func (s *Scheduler) awaitQueue(t *testing.T, length int) {
	require.Eventually(t, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return len(s.waiting) == length
	}, time.Minute, time.Millisecond)
}

func TestTheLeastWorkedGoFirstAndLightWorkNeverWaits(t *testing.T) {
	s := NewScheduler(2)
	holder := s.Start(t.Context(), 100*time.Hour)
	require.NoError(t, Yield(holder))

	var order []int
	var tasks sync.WaitGroup
	for i, worked := range []time.Duration{1000 * time.Hour, 50 * time.Hour, 25 * time.Hour, 50 * time.Hour} {
		tasks.Go(func() {
			task := s.Start(t.Context(), worked)
			defer task.End()
			if Yield(task) == nil {
				order = append(order, i)
			}
		})
		s.awaitQueue(t, i+1)
	}
	// Its credit keeps this one within the slice, however slow the machine is.
	light := s.Start(t.Context(), -time.Hour)
	require.NoError(t, Yield(light))
	light.End()
	// This one is far lighter than the holder, and does not wait for its step to end.
	passing := s.Start(t.Context(), time.Second)
	require.NoError(t, Yield(passing))
	passing.End()
	require.Empty(t, order)

	require.NoError(t, Yield(holder))
	require.Equal(t, []int{2, 1, 3}, order)
	holder.End()
	tasks.Wait()
	require.Equal(t, []int{2, 1, 3, 0}, order)
	require.Empty(t, s.running)
}

func TestALongStepQueuesBeforeItBeginsAndLeavesWithItsCaller(t *testing.T) {
	s := NewScheduler(1)
	holder := s.Start(t.Context(), time.Hour)
	require.NoError(t, Yield(holder))
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		task := s.Start(ctx, 0)
		err := Before(task, time.Hour)
		task.End()
		ended <- err
	}()
	s.awaitQueue(t, 1)
	cancel()
	require.ErrorIs(t, <-ended, context.Canceled)
	holder.End()
	require.Empty(t, s.waiting)
	require.Empty(t, s.running)
}
