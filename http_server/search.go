package httpserver

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
)

const (
	defaultLimit = 20
	maxLimit     = 1000
	// maxWindow bounds offset + limit, since every shard sends that many keys.
	maxWindow = 10000
)

func searchParameters() []string {
	return []string{
		"q", "match", "filter", "limit", "offset", "cursor", "sort", "boost", "distinct", "ignore",
		"facets", "facet_limit", "fields", "crop", "highlight", "allow_partial",
	}
}

func (s *server) search(ctx context.Context, c *gin.Context, target collection) error {
	return sendAppended(c, func(out []byte) ([]byte, error) {
		return s.answer(ctx, out, readParams(c, searchParameters()...), target, stateOf(c).reserveRecords)
	})
}

// answer runs one search, and appends its reply. meter is that of search.Request.
func (s *server) answer(ctx context.Context, out []byte, p *params, target collection, meter func(bytes int) error) ([]byte, error) {
	began := time.Now()
	limit, offset, cursor := p.number("limit", defaultLimit, maxLimit), p.number("offset", 0, maxWindow), readCursor(p, target.clock)
	distinct := readDistinct(p, target, cursor)
	if offset+limit > maxWindow {
		p.refuse("offset + limit is %d, and at most %d; follow next_cursor to go deeper", offset+limit, maxWindow)
	} else if offset > 0 && cursor != "" {
		p.refuse("offset and cursor both say where to start; give one of them")
	}
	facets, facetLimit := readFacets(p, target), p.number("facet_limit", defaultLimit, maxLimit)
	highlighted, whole := readHighlight(p)
	crop, partial := p.number("crop", -1, math.MaxInt32), p.flag("allow_partial")
	sel, err := s.readSelection(ctx, p, target)
	if err != nil {
		return nil, err
	}
	sel.highlighted, sel.shown.Whole = highlighted, whole
	if crop >= 0 && target.Has(schema.Text) {
		sel.shown.Crop = &crop
	}
	request := search.Request{
		Order: sel.order, Offset: offset, Limit: limit, Cursor: cursor, Fingerprint: sel.fingerprint(),
		Facets: facets, FacetLimit: facetLimit, Distinct: distinct, Partial: partial, Meter: meter,
	}
	var reply searchReply
	read := func() (*search.Result, error) {
		request.Query, request.Projection, request.Values = sel.query(), sel.projection(), valuesOf(sel.typed.Readings)
		page, err := target.Search(ctx, &request)
		if err == nil && page.Behind != nil {
			// A correction rests on the first search too.
			reply.BehindShards = append(reply.BehindShards, page.Behind...)
			slices.Sort(reply.BehindShards)
			reply.BehindShards = slices.Compact(reply.BehindShards)
		}
		return page, err
	}

	page, err := read()
	// With a shard missing, no one can say that a term is unknown.
	if err == nil && page.Total == 0 && page.Missing == nil {
		reply.CorrectedQ, err = s.correct(ctx, target, sel)
		if reply.CorrectedQ != "" {
			page, err = read()
		}
	}
	if err != nil {
		return nil, err
	}
	if page.Release != nil {
		defer page.Release()
	}
	reply.explanation, reply.MissingShards = explain(&sel.typed, page), append([]int{}, page.Missing...)
	reply.NextCursor = page.NextCursor
	if page.NextCursor != "" && target.clock.Read {
		reply.NextCursor += nowMark + strconv.FormatInt(target.clock.Now.UnixMicro(), 36)
	}
	reply.TookMS = float64(time.Since(began).Microseconds()) / 1000
	return reply.append(out, target.Collection, facets, page)
}

// nowMark follows a Backend's cursor, which has none, where the time of the first page comes after it.
const nowMark = "."

// readCursor returns the Backend's cursor, and sets the clock back to that of the first page.
func readCursor(p *params, clock *query.Clock) string {
	cursor, stamp, _ := strings.Cut(p.text("cursor"), nowMark)
	if micros, err := strconv.ParseInt(stamp, 36, 64); err == nil {
		clock.Now = time.UnixMicro(micros)
	} else if stamp != "" {
		// The Backend refuses it.
		return p.text("cursor")
	}
	return cursor
}

func readDistinct(p *params, target collection, cursor string) string {
	name := p.text("distinct")
	if name == "" {
		return ""
	}
	switch field, _, err := target.Find(name); {
	case err != nil:
		p.refuse("distinct: %v", err)
	case field.Type != schema.Enum:
		p.refuse("distinct: %s is no enum; name a field whose values are shared by many records", field.Name)
	case field.List():
		p.refuse("distinct: %s is a list, so a record may be in several groups; name a field that has one value", field.Name)
	case cursor != "":
		p.refuse("distinct has no cursor; page by offset")
	default:
		return field.Name
	}
	return ""
}

// correct follows a search that found nothing. If q is to blame and has a
// correction, it returns that and puts it in sel.typed.
func (s *server) correct(ctx context.Context, target collection, sel *selection) (string, error) {
	if sel.typed.Plain == nil {
		return "", nil
	}
	if sel.filterText != "" {
		if unfiltered, err := target.Search(ctx, &search.Request{Query: sel.typed.Query}); err != nil || unfiltered.Total > 0 {
			return "", err
		}
	}
	corrected, err := search.Correct(ctx, target, target.queries, &sel.typed)
	if corrected == "" {
		return "", err
	}
	typed, err := target.queries.Parse(corrected, sel.mode)
	if err != nil {
		return "", nil //nolint:nilerr // The correction is past a limit, and the true answer to q stands.
	}
	sel.typed = typed
	return corrected, nil
}

func readHighlight(p *params) (on, whole bool) {
	text := cmp.Or(p.text("highlight"), "false")
	if text == "whole" {
		return true, true
	}
	on, err := strconv.ParseBool(text)
	if err != nil {
		p.refuse("highlight is %.40q; it must be true or false, or whole for whole texts", text)
	}
	return on, false
}
