package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// query is what a search selects. An empty text selects everything.
type query struct {
	word, city, gender string
	// low and high bound the keys, and are included.
	low, high  int
	descending bool
	// limit is past every total for a stream.
	limit int
}

func (q query) matches(r *record) bool {
	return r != nil && r.UID >= q.low && r.UID <= q.high && (q.word == "" || slices.Contains(r.Keywords, q.word)) &&
		(q.city == "" || q.city == r.City) && (q.gender == "" || q.gender == r.Gender)
}

func (q query) precedes(a, b int) bool { return a != b && a > b == q.descending }

// answer is what a node gave. A stream's total is its length.
type answer struct {
	records []*record
	total   int
	// degrees is the facet, or nil if none was asked for.
	degrees map[string]int
	// missing has the shards that it says it lacks.
	missing []int
	// behind has those that it marks as behind.
	behind []int
}

// span is the least and the most that a count can be.
type span struct{ minimum, maximum int }

// count widens the span by one key, given whether its possible states match.
func (s *span) count(states []*write, counts func(*record) bool) {
	if slices.ContainsFunc(states, func(w *write) bool { return counts(w.record) }) {
		s.maximum++
	}
	if !slices.ContainsFunc(states, func(w *write) bool { return !counts(w.record) }) {
		s.minimum++
	}
}

// check returns an error if it can show that no combination of the keys' possible states gives the answer.
func (h *history) check(q query, a answer, within window) error {
	if len(a.records) != min(a.total, q.limit) {
		return fmt.Errorf("it has %d records, with a total of %d and a limit of %d", len(a.records), a.total, q.limit)
	}
	shown := map[int]*record{}
	for i, r := range a.records {
		if !q.matches(r) || slices.Contains(a.missing, r.UID%nodes) {
			return fmt.Errorf("it shows %v, which it should not select", r)
		} else if i > 0 && !q.precedes(a.records[i-1].UID, r.UID) {
			return fmt.Errorf("it shows uid %d after uid %d", r.UID, a.records[i-1].UID)
		}
		shown[r.UID] = r
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	var total span
	degrees := map[string]*span{"大专": {}, "本科": {}, "硕士": {}}
	for key := q.low; key <= q.high; key++ {
		if slices.Contains(a.missing, key%nodes) {
			continue
		}
		allowed := within
		if within.byMarks && slices.Contains(a.behind, key%nodes) {
			allowed.from = time.Time{}
		}
		states, r := h.possible(key, allowed), shown[key]
		// Within the page's range of keys, the answer shows each key's state.
		if r != nil || len(a.records) == a.total || len(a.records) > 0 && q.precedes(key, a.records[len(a.records)-1].UID) {
			i := slices.IndexFunc(states, func(w *write) bool { return r.equal(w.record) || r == nil && !q.matches(w.record) })
			if i < 0 {
				return fmt.Errorf("for uid %d it shows %v, but must have one of these:%s", key, r, describe(states))
			}
			states = states[i : i+1]
		}
		total.count(states, q.matches)
		for degree, s := range degrees {
			s.count(states, func(r *record) bool { return q.matches(r) && r.Degree == degree })
		}
	}
	if a.total < total.minimum || a.total > total.maximum {
		return fmt.Errorf("its total is %d, and must be from %d to %d", a.total, total.minimum, total.maximum)
	}
	return a.checkFacet(degrees)
}

func (a answer) checkFacet(degrees map[string]*span) error {
	if a.degrees == nil {
		return nil
	}
	sum := 0
	for degree, s := range degrees {
		count := a.degrees[degree]
		sum += count
		if count < s.minimum || count > s.maximum {
			return fmt.Errorf("its count of %s is %d, and must be from %d to %d", degree, count, s.minimum, s.maximum)
		}
	}
	if sum != a.total || len(a.degrees) > len(degrees) {
		return fmt.Errorf("its facet %v does not add up to its total of %d", a.degrees, a.total)
	}
	return nil
}

func describe(writes []*write) string {
	var text strings.Builder
	for _, w := range writes {
		fmt.Fprintf(&text, "\n  %v, sent at %s", w.record, w.began.Format(clock))
		if w.searchable {
			fmt.Fprintf(&text, ", answered with 200 at %s", w.stored.Format(clock))
		} else if !w.stored.IsZero() {
			fmt.Fprintf(&text, ", stored by %s", w.stored.Format(clock))
		}
	}
	return text.String()
}
