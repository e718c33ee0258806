// Package timeslice keeps heavy searches from delaying light ones. Go shares the
// processors evenly among goroutines, so a light search would wait for every heavy
// one at each of its steps. Here work that has run past a short slice goes on only
// in one of a few slots, which leave a processor free.
package timeslice

import (
	"context"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// slice is how long a task may run without a slot. It is several times a usual search on one shard.
const slice = time.Millisecond

// A running task this many levels higher has done eight times the work, and does not block a lighter one.
const passingGap = 3

// Scheduler is a multilevel feedback queue. A task's level rises each time its work
// doubles. The lowest level goes first, and each level is first in, first out.
type Scheduler struct {
	slots int

	mu               sync.Mutex
	running, waiting []*Task
}

// NewScheduler returns a scheduler with slots for three quarters of the processors.
func NewScheduler(processors int) *Scheduler { return &Scheduler{slots: max(1, processors*3/4)} }

// Task is the context of one goroutine's work.
type Task struct {
	context.Context
	scheduler *Scheduler
	// worked is the time spent, outside the queue, up to since.
	worked  time.Duration
	since   time.Time
	hasSlot bool
	// level is guarded by the scheduler. granted is set while the task waits.
	level   int
	granted chan struct{}
}

type taskKey struct{}

type heavyKey struct{}

// OnHeavy returns a context whose tasks each call heavy once, before the step that takes them past their first slice.
func OnHeavy(ctx context.Context, heavy func()) context.Context {
	return context.WithValue(ctx, heavyKey{}, heavy)
}

// Start begins a task of a search that has already worked for some time. The caller must End it.
func (s *Scheduler) Start(ctx context.Context, worked time.Duration) *Task {
	return &Task{Context: ctx, scheduler: s, worked: worked, since: time.Now()}
}

// Value implements context.Context.
func (t *Task) Value(key any) any {
	if key == (taskKey{}) {
		return t
	}
	return t.Context.Value(key)
}

// End frees the task's slot, and returns how long it has worked, including the time given to Start.
func (t *Task) End() time.Duration {
	if t.hasSlot {
		t.scheduler.mu.Lock()
		defer t.scheduler.mu.Unlock()
		t.release()
		t.scheduler.dispatch()
	}
	return t.worked + time.Since(t.since)
}

// Yield is called between two steps of a search, with no lock held. It waits while
// it is another task's turn. Its only error is that of ctx.
func Yield(ctx context.Context) error { return Before(ctx, 0) }

// Before is Yield for a step that cannot be interrupted, given its estimated duration.
func Before(ctx context.Context, step time.Duration) error {
	if t, scheduled := ctx.Value(taskKey{}).(*Task); scheduled && ctx.Err() == nil {
		if due := t.worked + time.Since(t.since) + step; due >= slice {
			t.await(bits.Len64(uint64(due / slice)))
		}
	}
	return ctx.Err()
}

// await returns with a slot, or when the task's context ends.
func (t *Task) await(level int) {
	if t.level == 0 {
		if heavy, asked := t.Context.Value(heavyKey{}).(func()); asked {
			heavy()
		}
	}
	if !t.enqueue(level) {
		return
	}
	t.worked += time.Since(t.since)
	select {
	case <-t.granted:
		t.hasSlot = true
	case <-t.Done():
		t.hasSlot = !t.dequeue()
	}
	t.since = time.Now()
}

// enqueue reports whether the task must wait.
func (t *Task) enqueue(level int) bool {
	s := t.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	t.level = level
	first := len(s.waiting) == 0 || level < s.waiting[0].level
	switch {
	case t.hasSlot && (first || level == s.waiting[0].level):
		s.dispatch()
		return false
	case t.hasSlot:
		t.release()
	case first && s.hasRoom(level):
		s.running, t.hasSlot = append(s.running, t), true
		return false
	}
	t.granted = make(chan struct{})
	at, _ := slices.BinarySearchFunc(s.waiting, level+1, func(other *Task, level int) int { return other.level - level })
	s.waiting = slices.Insert(s.waiting, at, t)
	s.dispatch()
	return true
}

// dequeue reports false if the task was given a slot meanwhile.
func (t *Task) dequeue() bool {
	s := t.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.Index(s.waiting, t)
	if at >= 0 {
		s.waiting = slices.Delete(s.waiting, at, at+1)
	}
	return at >= 0
}

// release, hasRoom and dispatch need the scheduler locked.
func (t *Task) release() {
	t.hasSlot = false
	t.scheduler.running = slices.DeleteFunc(t.scheduler.running, func(other *Task) bool { return other == t })
}

// hasRoom reports whether a task may run. Far heavier tasks do not count against the
// slots, up to twice the slots in all: one of their steps can outlast the whole light task.
func (s *Scheduler) hasRoom(level int) bool {
	rivals := 0
	for _, t := range s.running {
		if t.level < level+passingGap {
			rivals++
		}
	}
	return rivals < s.slots && len(s.running) < 2*s.slots
}

func (s *Scheduler) dispatch() {
	for len(s.waiting) > 0 && s.hasRoom(s.waiting[0].level) {
		close(s.waiting[0].granted)
		s.running = append(s.running, s.waiting[0])
		s.waiting = slices.Delete(s.waiting, 0, 1)
	}
}

// Account adds up the work of one search, so that a search of many short calls is heavy too.
type Account struct{ worked atomic.Int64 }

type accountKey struct{}

// WithAccount returns the context of a new search.
func WithAccount(ctx context.Context) context.Context {
	return context.WithValue(ctx, accountKey{}, new(Account))
}

// AccountOf returns nil, which counts nothing, if ctx has no account.
func AccountOf(ctx context.Context) *Account {
	account, _ := ctx.Value(accountKey{}).(*Account)
	return account
}

// Add counts further work.
func (a *Account) Add(worked time.Duration) {
	if a != nil {
		a.worked.Add(int64(worked))
	}
}

// Worked returns the work so far.
func (a *Account) Worked() time.Duration {
	if a == nil {
		return 0
	}
	return time.Duration(a.worked.Load())
}
