package segment

import (
	"container/heap"
	"math/bits"
	"strings"
	"sync"
	"sync/atomic"

	"bole/common/query"

	"github.com/cespare/xxhash/v2"
)

// postingCache holds the lists that were computed on demand. Past its budget it evicts by
// rebuild cost per byte (Greedy-Dual-Size-Frequency). Evicting by age alone would let one long
// list push out a hundred short ones that each took as long to compute.
type postingCache struct {
	// chains is a hash table that is read without a lock. A sync.Map has five more objects for each
	// entry, which every look-up would wait for and every garbage collection visit.
	chains atomic.Pointer[[]atomic.Pointer[entry]]
	// floor is the priority of the last evicted entry. Each use sets a priority above it,
	// so an entry that is no longer used becomes the lowest in time.
	floor atomic.Int64

	// mu guards the rest. spent is the memory of the entries, and budget its bound, in bytes.
	mu            sync.Mutex
	queue         queue
	spent, budget int
}

type entry struct {
	hash uint64
	next atomic.Pointer[entry]
	key  Term
	List
	bytes int
	// worth is what each use adds to the priority.
	worth          int64
	uses, priority atomic.Int64
	// queued is the priority that the heap knows. It catches up when the entry reaches the top.
	queued int64
}

const (
	// entryBytes is about what an entry costs beside its postings.
	entryBytes = 300
	// mostUses and mostWorth bound how long an entry outlasts its last use.
	mostUses, mostWorth = 64, 1 << 12
	// evenWorth is that of a list which is as large as all that was read to make it.
	evenWorth = 16
)

func (t Term) hash() uint64 { return xxhash.Sum64String(t.Text) + uint64(t.Field<<8+len(t.Op)) }

// owned returns a copy for the cache, in one allocation. The term's strings may be slices of a large request.
func (t Term) owned() Term {
	both := strings.Join([]string{string(t.Op), t.Text}, "")
	return Term{query.Op(both[:len(t.Op)]), t.Field, both[len(t.Op):]}
}

func chainOf(chains []atomic.Pointer[entry], hash uint64) *atomic.Pointer[entry] {
	return &chains[hash&uint64(len(chains)-1)]
}

// get may miss an entry while the table grows.
func (c *postingCache) get(key Term) *List {
	chains, hash := c.chains.Load(), key.hash()
	if chains == nil {
		return nil
	}
	for e := chainOf(*chains, hash).Load(); e != nil; e = e.next.Load() {
		if e.hash == hash && e.key == key {
			c.use(e)
			return &e.List
		}
	}
	return nil
}

// link and unlink need mu. The queue has every entry, and must have e already.
func (c *postingCache) link(e *entry) {
	chains, linked := c.chains.Load(), []*entry{e}
	if chains == nil || len(c.queue) > len(*chains) {
		chains, linked = new(make([]atomic.Pointer[entry], 16<<bits.Len(uint(len(c.queue)/8)))), c.queue
		defer c.chains.Store(chains)
	}
	for _, e := range linked {
		chain := chainOf(*chains, e.hash)
		e.next.Store(chain.Load())
		chain.Store(e)
	}
}

func (c *postingCache) unlink(e *entry) {
	at := chainOf(*c.chains.Load(), e.hash)
	for at.Load() != e {
		at = &at.Load().next
	}
	at.Store(e.next.Load())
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
func (c *postingCache) put(key Term, e *entry, bytes, read int) *List {
	e.key, e.hash, e.bytes = key.owned(), key.hash(), entryBytes+len(key.Text)+bytes
	e.worth = int64(min(max(evenWorth*read/e.bytes, evenWorth), mostWorth))
	c.use(e)
	c.mu.Lock()
	defer c.mu.Unlock()
	if raced := c.get(key); raced != nil {
		return raced
	}
	e.queued, c.spent = e.priority.Load(), c.spent+e.bytes
	heap.Push(&c.queue, e)
	c.link(e)
	for c.spent > c.budget {
		lowest := c.queue[0]
		if priority := lowest.priority.Load(); priority > lowest.queued {
			lowest.queued = priority
			heap.Fix(&c.queue, 0)
			continue
		}
		heap.Pop(&c.queue)
		c.unlink(lowest)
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
