package httpserver

import (
	"cmp"
	"context"
	"encoding/json"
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

type searchReply struct {
	Total      int            `json:"total"`
	Hits       []hitReply     `json:"hits"`
	Facets     map[string]any `json:"facets"`
	NextCursor string         `json:"next_cursor,omitempty"`
	CorrectedQ string         `json:"corrected_q,omitempty"`
	explanation
	MissingShards []int   `json:"missing_shards"`
	BehindShards  []int   `json:"behind_shards,omitempty"`
	TookMS        float64 `json:"took_ms"`
}

type hitReply struct {
	ID json.RawMessage `json:"id"`
	// IDText is the key as a path has it. It is set where a key is no number, or can be too large for JavaScript.
	IDText     string          `json:"id_text,omitempty"`
	GroupSize  int             `json:"group_size,omitempty"`
	Score      float32         `json:"score"`
	Record     json.RawMessage `json:"record"`
	Cropped    []string        `json:"cropped,omitempty"`
	Highlights json.RawMessage `json:"highlights,omitempty"`
}

// maxSafeKey is the greatest whole number that JavaScript holds exactly.
const maxSafeKey = 1<<53 - 1

func searchParameters() []string {
	return []string{
		"q", "match", "filter", "limit", "offset", "cursor", "sort", "boost", "distinct", "ignore",
		"facets", "facet_limit", "fields", "crop", "highlight", "allow_partial",
	}
}

func (s *server) search(ctx context.Context, c *gin.Context, target collection) error {
	reply, err := s.answer(ctx, readParams(c, searchParameters()...), target, stateOf(c).reserveRecords)
	if err != nil {
		return err
	}
	return sendJSON(c, reply)
}

// answer runs one search. meter is that of search.Request.
func (s *server) answer(ctx context.Context, p *params, target collection, meter func(bytes int) error) (*searchReply, error) {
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
	reply.explanation = explain(&sel.typed, page)
	reply.Hits = make([]hitReply, len(page.Hits))
	ids := make([]byte, 0, 10*len(page.Hits))
	for i, hit := range page.Hits {
		start := len(ids)
		ids = target.AppendKey(ids, hit.Key)
		reply.Hits[i] = hitReply{ID: ids[start:], GroupSize: hit.GroupSize, Score: hit.Score, Record: hit.Record.JSON, Cropped: hit.Record.Cropped, Highlights: hit.Record.Highlights}
		if target.MaxKey > maxSafeKey {
			reply.Hits[i].IDText = pathOf(target.Collection, hit.Key)
		}
	}
	reply.Total, reply.MissingShards, reply.Facets = page.Total, append([]int{}, page.Missing...), map[string]any{}
	for i, name := range facets {
		field, _, _ := target.Find(name)
		reply.Facets[name] = facetReply(field, page.Facets[i])
	}
	reply.NextCursor = page.NextCursor
	if page.NextCursor != "" && target.clock.Read {
		reply.NextCursor += nowMark + strconv.FormatInt(target.clock.Now.UnixMicro(), 36)
	}
	reply.TookMS = float64(time.Since(began).Microseconds()) / 1000
	return &reply, nil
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
