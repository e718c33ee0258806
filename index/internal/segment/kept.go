package segment

import (
	"container/heap"
	"sync"
	"sync/atomic"

	"bole/index/internal/postings"
	"bole/index/internal/textindex"
)

// kept has the lists that were made on demand. Past its budget it drops those that
// spare the least work for their size, by the rule known as Greedy-Dual-Size-Frequency.
// Dropping by age alone would let one long list push out a hundred short ones that
// each took as long to make.
type kept struct {
	// byTerm maps a term to its *entry.
	byTerm sync.Map
	// floor is the claim of the last entry that was dropped. Each use sets a claim
	// above it, so one that is no longer used is in time the lowest.
	floor atomic.Int64

	// mu guards the rest. spent is the memory of byTerm, and budget its bound, in bytes.
	mu            sync.Mutex
	queue         queue
	spent, budget int
}

type entry struct {
	list
	name  any
	bytes int
	// worth is what each use adds to the claim.
	worth       int64
	uses, claim atomic.Int64
	// queued is the claim by which the entry stands in the queue, which a use does not disturb.
	queued int64
}

const (
	// entryBytes is about what an entry costs beside its postings.
	entryBytes = 400
	// mostUses and mostWorth bound how long an entry outlasts its last use.
	mostUses, mostWorth = 64, 1 << 12
	// evenWorth is that of a list which is as large as all that was read to make it.
	evenWorth = 16
)

func (k *kept) find(name any) *list {
	found, ok := k.byTerm.Load(name)
	if !ok {
		return nil
	}
	e := found.(*entry)
	k.use(e)
	return &e.list
}

// use writes nothing for an entry that is much used, while none is dropped.
func (k *kept) use(e *entry) {
	uses := e.uses.Load()
	if uses < mostUses {
		uses = e.uses.Add(1)
	}
	if claim := k.floor.Load() + uses*e.worth; claim != e.claim.Load() {
		e.claim.Store(claim)
	}
}

// keep enters a list that takes some bytes, and for which some bytes were read.
func (k *kept) keep(name any, set postings.Set, hits []textindex.Hit, bytes, read int) *list {
	e := &entry{list: list{Set: set, hits: hits}, name: name, bytes: entryBytes + bytes}
	e.worth = int64(min(max(evenWorth*read/e.bytes, evenWorth), mostWorth))
	k.use(e)
	if _, raced := k.byTerm.LoadOrStore(name, e); raced {
		return &e.list
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	e.queued, k.spent = e.claim.Load(), k.spent+e.bytes
	heap.Push(&k.queue, e)
	for k.spent > k.budget {
		lowest := k.queue[0]
		if claim := lowest.claim.Load(); claim > lowest.queued {
			lowest.queued = claim
			heap.Fix(&k.queue, 0)
			continue
		}
		heap.Pop(&k.queue)
		k.byTerm.Delete(lowest.name)
		k.floor.Store(lowest.queued)
		k.spent -= lowest.bytes
	}
	return &e.list
}

// queue is a heap with the lowest claim on top.
type queue []*entry

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].queued < q[j].queued }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(e any)        { *q = append(*q, e.(*entry)) }

func (q *queue) Pop() any {
	last := len(*q) - 1
	e := (*q)[last]
	(*q)[last], *q = nil, (*q)[:last]
	return e
}
