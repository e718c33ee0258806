package httpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/bytedance/sonic/encoder"
	"github.com/gin-gonic/gin"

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
	Total         int            `json:"total"`
	Hits          []hitReply     `json:"hits"`
	Facets        map[string]any `json:"facets"`
	NextCursor    string         `json:"next_cursor,omitempty"`
	CorrectedQ    string         `json:"corrected_q,omitempty"`
	MissingShards []int          `json:"missing_shards"`
	BehindShards  []int          `json:"behind_shards,omitempty"`
	TookMS        float64        `json:"took_ms"`
}

type hitReply struct {
	ID         uint64          `json:"id"`
	Score      float32         `json:"score"`
	Record     json.RawMessage `json:"record"`
	Cropped    []string        `json:"cropped,omitempty"`
	Highlights json.RawMessage `json:"highlights,omitempty"`
}

func (s *server) search(ctx context.Context, c *gin.Context, target collection) error {
	began := time.Now()
	p := readParams(c, "q", "match", "filter", "limit", "offset", "cursor", "sort", "facets", "facet_limit", "fields", "crop", "highlight", "allow_partial")
	limit, offset, cursor := p.number("limit", defaultLimit, maxLimit), p.number("offset", 0, maxWindow), p.text("cursor")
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
		return err
	}
	sel.highlighted, sel.shown.Whole = highlighted, whole
	if crop >= 0 && target.Has(schema.Text) {
		sel.shown.Crop = &crop
	}
	request := search.Request{
		Order: sel.order, Offset: offset, Limit: limit, Cursor: cursor, Fingerprint: sel.fingerprint(),
		Facets: facets, FacetLimit: facetLimit, Partial: partial, Meter: stateOf(c).reserveRecords,
	}
	var reply searchReply
	read := func() (*search.Result, error) {
		request.Query, request.Projection = sel.query(), sel.projection()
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
		return err
	}
	reply.Hits = make([]hitReply, len(page.Hits))
	for i, hit := range page.Hits {
		reply.Hits[i] = hitReply{hit.Key, hit.Score, hit.Record.JSON, hit.Record.Cropped, hit.Record.Highlights}
	}
	reply.Total, reply.MissingShards, reply.Facets = page.Total, append([]int{}, page.Missing...), map[string]any{}
	for i, name := range facets {
		field, _, _ := target.Find(name)
		reply.Facets[name] = facetReply(field, page.Facets[i])
	}
	reply.NextCursor = page.NextCursor
	reply.TookMS = float64(time.Since(began).Microseconds()) / 1000
	return sendJSON(c, &reply)
}

// correct follows a search that found nothing. If q is to blame and has a
// correction, it returns that and puts it in sel.typed.
func (s *server) correct(ctx context.Context, target collection, sel *selection) (string, error) {
	if sel.q == "" {
		return "", nil
	}
	if sel.filterText != "" {
		if unfiltered, err := target.Search(ctx, &search.Request{Query: sel.typed}); err != nil || unfiltered.Total > 0 {
			return "", err
		}
	}
	corrected, err := search.Correct(ctx, target, target.queries, sel.q)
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

const jsonType = "application/json; charset=utf-8"

// sendJSON answers 200. Records pass through as the shards sent them, unparsed.
func sendJSON(c *gin.Context, reply any) error {
	buffers := &stateOf(c).traffic.buffers
	body, pooled := buffers.Get().(*[]byte)
	if !pooled {
		body = new(make([]byte, 0, smallBody))
	}
	// The size of a large page is known from its budget, so the buffer grows once.
	if held := int(stateOf(c).replyBytes); held > 0 {
		*body = slices.Grow(*body, held+held/64+smallReply)
	}
	if err := encoder.EncodeInto(body, reply, encoder.NoValidateJSONMarshaler|encoder.SortMapKeys); err != nil {
		return err
	}
	err := sendEncoded(c, *body)
	*body = (*body)[:0]
	if cap(*body) <= smallReply {
		buffers.Put(body)
	}
	return err
}

func sendEncoded(c *gin.Context, body []byte) error {
	state := stateOf(c)
	if err := state.reserveReply(len(body)); err != nil {
		return err
	}
	if state.conn == nil || len(body) > smallReply || c.Request.ProtoMajor != 1 {
		c.Data(http.StatusOK, jsonType, body)
		return nil
	}
	err := state.conn.Together(func() {
		c.Data(http.StatusOK, jsonType, body)
		c.Writer.Flush()
	})
	if err != nil {
		// net/http takes the reply for sent, and would go on to the next request.
		_ = state.conn.Close()
	}
	return nil
}
