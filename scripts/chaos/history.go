package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

const (
	// keys is enough for a stream of several pages.
	keys = 2400
	// lagBound is how long a search may lack a write that was not answered with 200.
	// It is the second within which a copy is fresh, and four more for a busy machine.
	lagBound = 5 * time.Second
	// everyone is a tag of each record.
	everyone = "人才"
	// ballast is the length of a tag that makes a shard's segment large enough to be mapped.
	ballast = 800
)

// record is a row of users, as the API shows it.
type record struct {
	UID      int      `json:"uid"`
	Keywords []string `json:"keywords"`
	Gender   string   `json:"gender"`
	Degree   string   `json:"degree"`
	City     string   `json:"city"`
}

// No trade contains another, so a word finds just the records that have it as a tag.
func trades() []string { return []string{"会计", "律师", "java", "机器学习"} }

// recordOf gives each write to a key a record of its own.
func recordOf(key, serial int) *record {
	random := rand.New(rand.NewPCG(uint64(key), uint64(serial)))
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	return &record{
		UID: key, Keywords: []string{everyone, pick(trades()...), fmt.Sprint("v", serial), fmt.Sprintf("%0*d", ballast, key)},
		Gender: pick("男", "女"), Degree: pick("大专", "本科", "硕士"), City: pick("北京", "北京", "北京", "上海", "厦门"),
	}
}

// equal takes nil for no record.
func (r *record) equal(other *record) bool {
	if r == nil || other == nil {
		return r == other
	}
	return r.UID == other.UID && slices.Equal(r.Keywords, other.Keywords) && r.Gender == other.Gender && r.Degree == other.Degree && r.City == other.City
}

func (r *record) String() string {
	if r == nil {
		return "no record"
	}
	return fmt.Sprintf("{%d %.20s %s %s %s}", r.UID, r.Keywords, r.Gender, r.Degree, r.City)
}

// write is one change of one key.
type write struct {
	key int
	// record is nil for a deletion.
	record *record
	began  time.Time
	// stored is a time by which it was committed, and failed one at which its
	// client gave up without knowing. Both are zero while it is on its way.
	stored, failed time.Time
	// searchable says that it was answered with 200.
	searchable bool
}

// history has every write that is or may be in the table. A key takes no write
// until the fate of its last is known, so the order of each key's writes is certain.
type history struct {
	mu     sync.Mutex
	writes [][]*write
	serial int
	// latest is the key that was last answered with 200.
	latest int
}

func newHistory(keys int) *history {
	h, long := &history{}, time.Now().Add(-time.Hour)
	for key := range keys {
		h.writes = append(h.writes, []*write{{key: key, record: recordOf(key, 0), began: long, stored: long}})
	}
	return h
}

func (h *history) last(key int) *write { return h.writes[key][len(h.writes[key])-1] }

// begin returns nil if the key is taken, or a deletion would find nothing.
func (h *history) begin(key int, deletion bool, now time.Time) *write {
	h.mu.Lock()
	defer h.mu.Unlock()
	if last := h.last(key); last.stored.IsZero() || deletion && last.record == nil {
		return nil
	}
	w := &write{key: key, began: now}
	h.serial++
	if !deletion {
		w.record = recordOf(key, h.serial)
	}
	h.writes[key] = append(h.writes[key], w)
	return w
}

// fate is what a client knows of its write.
type fate string

const (
	searchable fate = "answered with 200"
	stored     fate = "stored, with no promise for the next search"
	unsent     fate = "not sent"
	unknown    fate = "of unknown fate until the table was read"
)

func (h *history) end(w *write, known fate, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch known {
	case searchable:
		w.stored, w.searchable, h.latest = now, true, w.key
	case stored:
		w.stored = now
	case unsent:
		h.writes[w.key] = h.writes[w.key][:len(h.writes[w.key])-1]
	case unknown:
		w.failed = now
	}
}

func (h *history) latestKey() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.latest
}

// doubtful returns the writes that failed before a time, and whose fate is unknown.
func (h *history) doubtful(before time.Time) (found []*write) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for key := range h.writes {
		if w := h.last(key); w.stored.IsZero() && !w.failed.IsZero() && w.failed.Before(before) {
			found = append(found, w)
		}
	}
	return found
}

// window bounds the moments whose state an answer may show.
type window struct {
	// It must have each write that was answered with 200 before promised, and any
	// that was stored lagBound before from. It can have none that began after to.
	promised, from, to time.Time
	// byMarks lifts the bound of from for the shards that the answer marks as behind.
	byMarks bool
}

// possible returns the writes of which an answer must show one. The caller holds mu.
func (h *history) possible(key int, within window) []*write {
	writes := h.writes[key]
	for writes[len(writes)-1].began.After(within.to) {
		writes = writes[:len(writes)-1]
	}
	for i, w := range slices.Backward(writes) {
		if !w.stored.IsZero() && (w.searchable && w.stored.Before(within.promised) || w.stored.Add(lagBound).Before(within.from)) {
			return writes[i:]
		}
	}
	return writes
}
