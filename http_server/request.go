package httpserver

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"bole/common/query"
	"bole/common/search"
)

// selection is the parameters that say which records, in which order, and with
// which fields. Searches and exports share it.
type selection struct {
	q, filterText string
	mode          query.Mode
	// typed is q alone, without the filter.
	typed  query.Query
	filter query.Node
	order  []search.SortKey
	// fields has the indexes of the fields to show. Nil means all.
	fields []int
	// shown is the projection without its Highlight, since a correction may yet change typed.
	shown       search.Projection
	highlighted bool
}

// readSelection comes after every other read of p, for it reports p's first mistake.
func (s *server) readSelection(ctx context.Context, p *params, target collection) (*selection, error) {
	sel := &selection{q: p.text("q"), filterText: p.text("filter")}
	if p.choice("match", "all", "any") == "any" {
		sel.mode = query.MatchAny
	}
	for _, item := range p.list("sort") {
		name, direction, _ := strings.Cut(strings.ToLower(item), ":")
		if direction != "" && direction != "asc" && direction != "desc" {
			p.refuse("sort has %.40q; write field:asc or field:desc", item)
		}
		sel.order = append(sel.order, search.SortKey{Field: name, Descending: direction == "desc"})
	}
	if err := search.CheckOrder(target.Collection, sel.order); err != nil {
		p.refuse("sort: %v", err)
	}
	for _, name := range p.list("fields") {
		_, index, err := target.Find(name)
		if err != nil {
			p.refuse("fields: %v", err)
		}
		if !slices.Contains(sel.fields, index) {
			sel.fields, sel.shown.Fields = append(sel.fields, index), append(sel.shown.Fields, name)
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	return sel, s.scheduled(ctx, parseCost(sel.q, sel.filterText), func() (err error) {
		sel.typed, err = target.queries.Parse(sel.q, sel.mode)
		if err != nil {
			return badRequest("bad_query", "%v", err)
		}
		sel.filter, err = query.ParseFilter(target.Collection, sel.filterText)
		if err != nil {
			return badRequest("bad_filter", "%v", err)
		}
		return nil
	})
}

// parseCost is about how long it takes to parse a search, and to send its tree to a shard.
// The bound keeps a text that will be refused for its length from waiting behind heavy searches.
func parseCost(q, filter string) time.Duration {
	return min(time.Duration(len(q))*2*time.Microsecond+time.Duration(len(filter))*time.Microsecond/4, 16*time.Millisecond)
}

func (sel *selection) query() query.Query { return sel.typed.Where(sel.filter) }

// projection returns nil if records are sent as they are stored.
func (sel *selection) projection() *search.Projection {
	if sel.shown.Fields == nil && sel.shown.Crop == nil && !sel.highlighted {
		return nil
	}
	projection := sel.shown
	if sel.highlighted {
		projection.Highlight = &query.Query{Match: sel.typed.Match, Bonuses: sel.typed.Bonuses}
	}
	return &projection
}

func (sel *selection) scan() *search.ScanRequest {
	return &search.ScanRequest{Query: sel.query(), Order: sel.order, Projection: sel.projection()}
}

// fingerprint hashes the parameters that a cursor must be used with.
func (sel *selection) fingerprint() uint32 {
	order := "[]"
	if sel.order != nil {
		order = fmt.Sprint(sel.order)
	}
	return uint32(xxhash.Sum64String(sel.q + "\x00" + sel.filterText + "\x00" + strconv.Itoa(int(sel.mode)) + " " + order))
}
