package httpserver

import (
	"context"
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
	typed  query.Parsed
	filter query.Node
	// boostTexts and ignored are as they were given. boosts may be the collection's own.
	boostTexts, ignored []string
	boosts              []query.Boost
	order               []search.SortKey
	// fields has the indexes of the fields to show. Nil means all.
	fields []int
	// shown is the projection without its Highlight, since a correction may yet change typed.
	shown       search.Projection
	highlighted bool
}

// readSelection comes after every other read of p, for it reports p's first mistake.
func (s *server) readSelection(ctx context.Context, p *params, target collection) (*selection, error) {
	sel := &selection{q: p.text("q"), filterText: p.text("filter"), mode: readMode(p), boostTexts: p.texts("boost"), ignored: p.list("ignore")}
	if len(sel.ignored) > query.MaxIgnored {
		p.refuse("ignore has %d words; the limit is %d", len(sel.ignored), query.MaxIgnored)
	}
	for _, item := range p.list("sort") {
		name, direction, _ := strings.Cut(strings.ToLower(item), ":")
		if direction != "" && direction != "asc" && direction != "desc" {
			p.refuse("sort has %.40q; write field:asc or field:desc", item)
		}
		key := search.SortKey{Field: name, Descending: direction == "desc"}
		if name == scoreName && !slices.Contains(target.Names(), scoreName) {
			key = search.SortKey{Score: true, Descending: direction != "asc"}
		}
		sel.order = append(sel.order, key)
	}
	if slices.Equal(sel.order, []search.SortKey{{Score: true, Descending: true}}) {
		sel.order = nil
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
	err := s.scheduled(ctx, parseCost(sel.q, sel.filterText+strings.Join(sel.boostTexts, "")), func() (err error) {
		sel.typed, err = target.queries.Parse(sel.q, sel.mode, sel.ignored...)
		if err != nil {
			return badRequest("bad_query", "%v", err)
		}
		sel.filter, err = query.ParseFilter(target.Collection, sel.filterText, target.clock)
		if err != nil {
			return badRequest("bad_filter", "%v", err)
		}
		if _, given := p.values["boost"]; !given {
			sel.boosts = defaultBoosts(target)
			return nil
		}
		sel.boosts, err = query.ParseBoosts(target.Collection, sel.boostTexts, target.clock)
		if err != nil {
			return badRequest("bad_parameter", "boost: %v", err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	sel.filter, sel.typed.Match = s.spellKeys(ctx, target, sel.filter), s.spellKeys(ctx, target, sel.typed.Match)
	for i := range sel.boosts {
		sel.boosts[i].When = s.spellKeys(ctx, target, sel.boosts[i].When)
	}
	return sel, nil
}

// scoreName stands for the score in sort, unless a field has that name.
const scoreName = "_score"

func readMode(p *params) query.Mode {
	if p.choice("match", "all", "any") == "any" {
		return query.MatchAny
	}
	return query.MatchAll
}

// defaultBoosts returns the config's, less those that test a field which the request may not see.
func defaultBoosts(target collection) (boosts []query.Boost) {
	for i := range target.Boosts {
		if one, err := query.ParseBoosts(target.Collection, target.Boosts[i:i+1], target.clock); err == nil {
			boosts = append(boosts, one...)
		}
	}
	return boosts
}

// parseCost is about how long it takes to parse a search, and to send its tree to a shard.
// The bound keeps a text that will be refused for its length from waiting behind heavy searches.
func parseCost(q, filter string) time.Duration {
	return min(time.Duration(len(q))*2*time.Microsecond+time.Duration(len(filter))*time.Microsecond/4, 16*time.Millisecond)
}

func (sel *selection) query() query.Query { return sel.typed.Where(sel.filter).Boosted(sel.boosts) }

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
	steps := make([]string, len(sel.order))
	for i, key := range sel.order {
		steps[i] = "{" + key.Field + " " + strconv.FormatBool(key.Descending) + "}"
	}
	ranking := strings.Join(slices.Concat(sel.boostTexts, sel.ignored), "\x00")
	return uint32(xxhash.Sum64String(sel.q + "\x00" + sel.filterText + "\x00" + strconv.Itoa(int(sel.mode)) + " [" + strings.Join(steps, " ") + "]" + ranking))
}
