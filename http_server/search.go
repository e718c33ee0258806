package httpserver

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/bytedance/sonic/encoder"
	"github.com/gin-gonic/gin"

	"bole/common/query"
	"bole/common/search"
)

const (
	defaultLimit = 20
	maxLimit     = 1000
	// maxWindow bounds offset + limit, since every shard sends that many keys.
	maxWindow = 10000
)

type searchReply struct {
	Total         int        `json:"total"`
	Hits          []hitReply `json:"hits"`
	MissingShards []int      `json:"missing_shards"`
	TookMS        float64    `json:"took_ms"`
}

type hitReply struct {
	ID     uint64          `json:"id"`
	Score  float64         `json:"score"`
	Record json.RawMessage `json:"record"`
}

func (s *server) search(c *gin.Context, target collection) error {
	began := time.Now()
	p := readParams(c, "q", "filter", "limit", "offset", "allow_partial")
	q, filter := p.text("q"), p.text("filter")
	request := search.Request{Limit: p.number("limit", defaultLimit, maxLimit), Partial: p.flag("allow_partial")}
	offset := p.number("offset", 0, maxWindow)
	if offset+request.Limit > maxWindow {
		p.refuse("offset + limit is %d, and at most %d; follow next_cursor to go deeper", offset+request.Limit, maxWindow)
	}
	if p.err != nil {
		return p.err
	}
	typed, err := s.Queries.Parse(q, query.MatchAll)
	if err != nil {
		return badRequest("bad_query", "%v", err)
	}
	condition, err := s.filters.Parse(target.Collection, filter)
	if err != nil {
		return badRequest("bad_filter", "%v", err)
	}
	request.Query = typed.Where(condition)
	page, err := search.ReadPage(c.Request.Context(), target, request, offset)
	if err != nil {
		return err
	}
	reply := searchReply{Total: page.Total, Hits: make([]hitReply, len(page.Hits)), MissingShards: append([]int{}, page.Missing...)}
	for i, hit := range page.Hits {
		reply.Hits[i] = hitReply{ID: hit.Key, Score: hit.Score, Record: hit.Record.JSON}
	}
	reply.TookMS = float64(time.Since(began).Microseconds()) / 1000
	return sendJSON(c, &reply)
}

const jsonType = "application/json; charset=utf-8"

// sendJSON answers 200. Records pass through as the shards stored them, unparsed.
func sendJSON(c *gin.Context, reply any) error {
	body, err := encoder.Encode(reply, encoder.NoValidateJSONMarshaler)
	if err == nil {
		c.Data(http.StatusOK, jsonType, body)
	}
	return err
}
