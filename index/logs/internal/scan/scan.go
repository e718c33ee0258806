// Package scan searches one day: the indexes narrow it to some blocks, and those are read and checked.
package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/golang/glog"
	"golang.org/x/sync/errgroup"

	"bole/common/redact"
	"bole/common/timeslice"
	"bole/index/logs/internal/match"
	"bole/index/logs/internal/part"
	"bole/index/logs/internal/store"
)

// Condition says which entries match.
type Condition struct {
	Query *match.Query
	// Regex, Filter and Pattern, which gives fields, may be nil.
	Regex, Pattern *regexp.Regexp
	Filter         match.Filter
	// From and To are in Unix nanoseconds. To is excluded.
	From, To int64
}

// Search asks for the first Limit matches that come after After.
type Search struct {
	*Condition
	Limit      int
	After      *store.Key
	Descending bool
	// Whole keeps the hits' texts whole, and ends the page at about so many bytes. With 0, long ones are cut.
	Whole int
	// Count asks for the total, and for the counts of Facets.
	Count  bool
	Facets []string
}

// Result is what a day holds of a Search.
type Result struct {
	Total  int
	Hits   []Hit
	Facets []map[string]int
	// More says that further matches may follow the hits.
	More bool
}

// Scanner is what all of a process's searches share.
type Scanner struct {
	// Scheduler may be nil.
	Scheduler *timeslice.Scheduler
	// Gap is that of the store's files.
	Gap     int64
	workers sync.Pool
}

// candidate is a block that may have a match.
type candidate struct {
	member *store.Member
	number int
	// best and worst bound the keys of its entries, in the search's order.
	best, worst store.Key
}

func (c *candidate) block() *part.Block { return &c.member.Blocks[c.number] }

// run is one search of one day.
type run struct {
	*Scanner
	collector
	// worked is the processor time so far, in nanoseconds.
	worked atomic.Int64
}

// Blocks are read in waves that double up to maxWave, until no other can add to the page.
const maxWave = 128

// Search answers for one day.
func (s *Scanner) Search(ctx context.Context, day *store.Day, search *Search) (*Result, error) {
	r := &run{Scanner: s, collector: newCollector(search)}
	var left, counted []candidate
	for _, m := range day.Members {
		found, err := r.candidates(ctx, m)
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			if r.Limit > 0 && (r.After == nil || r.order(*r.After, c.worst) < 0) {
				left = append(left, c)
			} else {
				counted = append(counted, c)
			}
		}
	}
	slices.SortFunc(left, func(a, b candidate) int { return r.order(a.best, b.best) })
	for wave := 2; len(left) > 0 && r.wants(left[0].best); wave = min(2*wave, maxWave) {
		some := left[:min(wave, len(left))]
		if err := r.read(ctx, some); err != nil {
			return nil, err
		}
		left = left[len(some):]
		r.trim()
	}
	r.closed, r.result.More = true, r.result.More || len(left) > 0
	if r.Count {
		if err := r.read(ctx, slices.DeleteFunc(append(counted, left...), r.countUnread)); err != nil {
			return nil, err
		}
	}
	return r.finish(), nil
}

func (r *run) candidates(ctx context.Context, m *store.Member) (found []candidate, _ error) {
	inTime := func(b part.Block) bool { return b.Last >= r.From && b.First < r.To }
	if !slices.ContainsFunc(m.Blocks, inTime) {
		return nil, nil
	}
	add := func(number int) {
		b := &m.Blocks[number]
		if !inTime(*b) {
			return
		}
		c := candidate{member: m, number: number}
		for i, run := range b.Runs {
			least, most := store.Key{Time: b.First, Began: run.Began, Origin: run.ID, Offset: run.Offset}, store.Key{Time: b.Last, Began: run.Began, Origin: run.ID, Offset: run.Offset + run.Bytes}
			if r.Descending {
				least, most = most, least
			}
			if i == 0 || r.order(least, c.best) < 0 {
				c.best = least
			}
			if i == 0 || r.order(most, c.worst) > 0 {
				c.worst = most
			}
		}
		found = append(found, c)
	}
	// Without an index that can be used, the answer is only slower.
	if index := m.Index(ctx); index != nil {
		blocks, err := r.Query.Narrow(index)
		if err != nil && !errors.Is(err, part.ErrDamaged) {
			return nil, err
		} else if err == nil && blocks != nil {
			found = make([]candidate, 0, blocks.Count())
			for number := range blocks.EachSet() {
				add(int(number))
			}
			return found, nil
		}
	}
	for number := range m.Blocks {
		add(number)
	}
	return found, nil
}

// onlyText reports whether each of a block's entries counts if it matches the query.
func (r *run) onlyText(c *candidate) bool {
	b := c.block()
	return r.Regex == nil && r.Filter == nil && r.Facets == nil && b.First >= r.From && b.Last < r.To && !c.member.Overlaps(b)
}

// countUnread counts a block all of whose entries match, if it is one.
func (r *run) countUnread(c candidate) bool {
	all := r.Query.All() && r.onlyText(&c)
	if all {
		r.result.Total += c.block().Entries
	}
	return all
}

// parallelReads is how many stretches of one day are read at once.
const parallelReads = 4

// read checks some blocks. Those that lie near each other come in one read.
func (r *run) read(ctx context.Context, blocks []candidate) error {
	slices.SortFunc(blocks, func(a, b candidate) int {
		if a.member != b.member {
			return strings.Compare(a.member.Path, b.member.Path)
		}
		return cmp.Compare(a.number, b.number)
	})
	var stretches [][]candidate
	start := 0
	for i := range blocks {
		if b := blocks[i].block(); i+1 == len(blocks) || blocks[i+1].member != blocks[i].member ||
			blocks[i+1].block().Offset-(b.Offset+b.Stored) > r.Gap || blocks[i+1].block().Offset-blocks[start].block().Offset > part.StretchBytes {
			stretches, start = append(stretches, blocks[start:i+1]), i+1
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	work := func() (err error) {
		defer Recover(&err)
		w, pooled := r.workers.Get().(*worker)
		if !pooled {
			w = new(worker)
		}
		for i := next.Add(1); i <= int64(len(stretches)); i = next.Add(1) {
			if err := w.read(ctx, r, stretches[i-1]); err != nil {
				return err
			}
		}
		w.release()
		r.workers.Put(w)
		return nil
	}
	for range min(len(stretches), parallelReads) {
		group.Go(work)
	}
	return group.Wait()
}

// Recover, when deferred, makes an error of a panic, so that it costs one day and not the node.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		glog.Errorf("panic in a search of logs: %s\n%s", redact.Panic(cause), debug.Stack())
		*err = fmt.Errorf("internal error: %s", redact.Panic(cause))
	}
}
