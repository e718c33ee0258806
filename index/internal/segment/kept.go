package segment

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

// kept has the lists that were made on demand. Past its budget it drops those that
// were used longest ago.
type kept struct {
	// byTerm maps a term to its *list.
	byTerm sync.Map
	// spent is the memory of byTerm, and budget its bound, in bytes.
	spent  atomic.Int64
	budget int64
	// clock counts the lists that were made, so a hit writes nothing while none is.
	clock    atomic.Int64
	trimming sync.Mutex
}

// entryBytes is about what an entry costs beside its postings.
const entryBytes = 250

func (k *kept) find(name any) *list {
	entry, found := k.byTerm.Load(name)
	if !found {
		return nil
	}
	l := entry.(*list)
	if now := k.clock.Load(); l.used.Load() != now {
		l.used.Store(now)
	}
	return l
}

func (k *kept) keep(name any, made *list, bytes int) {
	made.bytes = entryBytes + bytes
	made.used.Store(k.clock.Add(1))
	if _, raced := k.byTerm.LoadOrStore(name, made); !raced && k.spent.Add(int64(made.bytes)) > k.budget && k.trimming.TryLock() {
		defer k.trimming.Unlock()
		k.trim()
	}
}

// trim frees a fifth of the budget, so that it runs seldom.
func (k *kept) trim() {
	type entry struct {
		name  any
		used  int64
		bytes int
	}
	var entries []entry
	for name, l := range k.byTerm.Range {
		entries = append(entries, entry{name, l.(*list).used.Load(), l.(*list).bytes})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.used, b.used) })
	for _, e := range entries {
		if k.byTerm.Delete(e.name); k.spent.Add(-int64(e.bytes)) <= k.budget-k.budget/5 {
			return
		}
	}
}
