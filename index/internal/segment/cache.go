package segment

import (
	"container/heap"
	"sync"
	"sync/atomic"
)

// postingCache holds the lists that were computed on demand. Past its budget it evicts by
// rebuild cost per byte (Greedy-Dual-Size-Frequency). Evicting by age alone would let one long
// list push out a hundred short ones that each took as long to compute.
type postingCache struct {
	// byTerm maps a term to its *entry.
	byTerm sync.Map
	// floor is the priority of the last evicted entry. Each use sets a priority above it,
	// so an entry that is no longer used becomes the lowest in time.
	floor atomic.Int64

	// mu guards the rest. spent is the memory of byTerm, and budget its bound, in bytes.
	mu            sync.Mutex
	queue         queue
	spent, budget int
}

type entry struct {
	List
	key   any
	bytes int
	// worth is what each use adds to the priority.
	worth          int64
	uses, priority atomic.Int64
	// queued is the priority that the heap knows. It catches up when the entry reaches the top.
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

func (c *postingCache) get(key any) *List {
	found, ok := c.byTerm.Load(key)
	if !ok {
		return nil
	}
	e := found.(*entry)
	c.use(e)
	return &e.List
}

// use writes no shared memory for a hot entry while nothing is being evicted.
func (c *postingCache) use(e *entry) {
	uses := e.uses.Load()
	if uses < mostUses {
		uses = e.uses.Add(1)
	}
	if priority := c.floor.Load() + uses*e.worth; priority != e.priority.Load() {
		e.priority.Store(priority)
	}
}

// put enters a list, given its size and how many bytes were read to compute it.
func (c *postingCache) put(key any, e *entry, bytes, read int) *List {
	e.key, e.bytes = key, entryBytes+bytes
	e.worth = int64(min(max(evenWorth*read/e.bytes, evenWorth), mostWorth))
	c.use(e)
	if _, raced := c.byTerm.LoadOrStore(key, e); raced {
		return &e.List
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	e.queued, c.spent = e.priority.Load(), c.spent+e.bytes
	heap.Push(&c.queue, e)
	for c.spent > c.budget {
		lowest := c.queue[0]
		if priority := lowest.priority.Load(); priority > lowest.queued {
			lowest.queued = priority
			heap.Fix(&c.queue, 0)
			continue
		}
		heap.Pop(&c.queue)
		c.byTerm.Delete(lowest.key)
		c.floor.Store(lowest.queued)
		c.spent -= lowest.bytes
	}
	return &e.List
}

// queue is a heap with the lowest priority on top.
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
