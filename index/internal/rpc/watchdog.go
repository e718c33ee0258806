package rpc

import (
	"sync"
	"time"
)

// A step is late after one or two lateAfter. Nearly all end long before.
const lateAfter = 10 * time.Millisecond

// watchdog tells when one of a series of steps is late. To set a timer for each would often wake
// another thread, so it has one that ticks for as long as steps follow each other.
// Its methods need its owner's lock, under which it also calls late.
type watchdog struct {
	timer *time.Timer
	// steps counts those that have begun, and seen those that had at the last tick.
	steps, seen      uint64
	running, ticking bool
}

func (w *watchdog) init(owner sync.Locker, late func()) {
	w.timer = time.AfterFunc(time.Hour, func() {
		owner.Lock()
		defer owner.Unlock()
		w.ticking = w.seen != w.steps
		if w.ticking {
			w.seen = w.steps
			w.timer.Reset(lateAfter)
		} else if w.running {
			w.running = false
			late()
		}
	})
	w.timer.Stop()
}

func (w *watchdog) begin() {
	w.steps++
	w.running = true
	if !w.ticking {
		w.ticking, w.seen = true, w.steps
		w.timer.Reset(lateAfter)
	}
}

func (w *watchdog) end() { w.running = false }
