package scan

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"bole/common/logsearch"
	"bole/index/logs/internal/store"
)

// MaxFacetBytes bounds the distinct values that a search counts. Each takes PerValue beside its text.
const MaxFacetBytes, PerValue = 8 << 20, 64

// TooManyValues returns the error of a facet past that limit.
func TooManyValues(field string) error {
	return logsearch.Refuse(logsearch.Invalid, "bad_parameter",
		"facets: %.60q has more distinct values than fit the limit of %d MB; narrow the search, or count another field", field, MaxFacetBytes>>20)
}

// collector gathers what the workers of one search find.
type collector struct {
	*Search
	// closed says that the page is final. It changes only while no worker runs.
	closed bool

	mu     sync.Mutex
	result Result
	// bound, if set, is a key from which on no match can get into the page. held is the bytes of the hits.
	bound      *store.Key
	held       int
	counts     []map[string]*int
	facetBytes int
}

func newCollector(search *Search) collector {
	counts := make([]map[string]*int, len(search.Facets))
	for i := range counts {
		counts[i] = map[string]*int{}
	}
	return collector{Search: search, counts: counts}
}

// order is negative when a comes first.
func (c *collector) order(a, b store.Key) int {
	if c.Descending {
		return b.Compare(a)
	}
	return a.Compare(b)
}

func (c *collector) wants(key store.Key) bool { return c.bound == nil || c.order(key, *c.bound) < 0 }

// take adds a block's matches: their number, and unless the page is closed themselves, and their values of the facets.
func (c *collector) take(count int, matches []store.Entry, values []string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.result.Total += count
	for i, value := range values {
		counts := c.counts[i%len(c.counts)]
		if known := counts[value]; known != nil {
			*known++
		} else if value != "" {
			counts[strings.Clone(value)], c.facetBytes = new(1), c.facetBytes+len(value)+PerValue
		}
		if c.facetBytes > MaxFacetBytes {
			return TooManyValues(c.Facets[i%len(c.counts)])
		}
	}
	if c.Descending {
		slices.Reverse(matches)
	}
	for i := 0; i < len(matches) && !c.closed; i++ {
		switch e := matches[i]; {
		case c.After != nil && c.order(e.Key, *c.After) <= 0:
		case !c.wants(e.Key):
			c.result.More = true
		default:
			c.keep(e)
		}
	}
	return nil
}

func (c *collector) keep(e store.Entry) {
	hit := Hit{Entry: e}
	if c.Whole > 0 {
		hit.Text = bytes.Clone(e.Text)
	} else {
		hit = c.Shortened(e)
	}
	c.result.Hits, c.held = append(c.result.Hits, hit), c.held+len(hit.Text)
	if len(c.result.Hits) >= 2*c.Limit || c.Whole > 0 && c.held >= 2*c.Whole {
		c.trim()
	}
}

// trim sorts the hits, and cuts them to the page.
func (c *collector) trim() {
	hits, count := c.result.Hits, 0
	slices.SortFunc(hits, func(a, b Hit) int { return c.order(a.Key, b.Key) })
	full := func() bool { return count == c.Limit || c.Whole > 0 && c.held >= c.Whole }
	for c.held = 0; count < len(hits) && !full(); count++ {
		c.held += len(hits[count].Text)
	}
	if count > 0 && full() {
		c.bound = new(hits[count-1].Key)
	}
	c.result.Hits, c.result.More = slices.Delete(hits, count, len(hits)), c.result.More || count < len(hits)
}

func (c *collector) finish() *Result {
	for _, counts := range c.counts {
		facet := make(map[string]int, len(counts))
		for value, count := range counts {
			// Two values that are not UTF-8 may be shown alike.
			facet[strings.ToValidUTF8(value, "\ufffd")] += *count
		}
		c.result.Facets = append(c.result.Facets, facet)
	}
	return &c.result
}
