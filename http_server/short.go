package httpserver

import (
	"context"
	"net/http"
	"strings"

	"github.com/bytedance/sonic"
	"github.com/bytedance/sonic/encoder"
	"github.com/gin-gonic/gin"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
)

// user is a record of the short route.
type user struct {
	ID       int64  `json:"Id"`
	UID      uint64 `json:"Uid"`
	Keywords string
	Degree   string
	Gender   string
	City     string
}

// shortSearch serves GET /search, whose errors are plain text.
func (s *server) shortSearch(c *gin.Context) {
	err := s.streamUsers(c)
	switch {
	case err == nil:
	case c.Writer.Written():
		fail(c, err)
	default:
		known := classify(err)
		c.String(known.status, "%s", known.Message)
	}
}

func (s *server) streamUsers(c *gin.Context) error {
	users, err := s.collection(c, "users")
	if err != nil {
		return err
	}
	if !users.BuiltIn {
		return &apiError{status: http.StatusNotFound, Message: "the config replaces the built-in collection users; use /v1/collections/users/search"}
	}
	p := urlParams(c)
	q, city := p.text("query"), p.text("city")
	var conditions []query.Node
	for _, name := range []string{"gender", "degree", "city"} {
		if schema.Trim(p.text(name)) == "" {
			continue
		}
		// A token may hide the field.
		field, _, err := users.Find(name)
		if err != nil {
			return badRequest("bad_parameter", "%v", err)
		}
		conditions = append(conditions, query.Equal(field, p.text(name)))
	}
	if p.err != nil {
		return p.err
	}
	if schema.Trim(q) == "" || schema.Trim(city) == "" {
		return &apiError{status: http.StatusBadRequest, Message: "请输入搜索词并选择城市"}
	}
	var typed query.Parsed
	err = timed(c, func(ctx context.Context) error {
		return s.scheduled(ctx, parseCost(q, ""), func() (err error) {
			typed, err = users.queries.Parse(q, query.MatchAll)
			if err != nil {
				return badRequest("bad_query", "%v", err)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return s.stream(c, users, &search.ScanRequest{Query: typed.Where(query.And(conditions...)), Partial: true}, streamFormat{
		begin: func() []byte {
			c.Header("Content-Type", jsonType)
			return []byte("[")
		},
		record: appendUser,
		end:    "]",
	})
}

func appendUser(out []byte, before int, stored *search.Stored) ([]byte, error) {
	var record struct {
		UID                  uint64
		Keywords             []string
		Degree, Gender, City string
	}
	if err := sonic.Unmarshal(stored.JSON, &record); err != nil {
		return nil, err
	}
	if before > 0 {
		out = append(out, ',')
	}
	err := encoder.EncodeInto(&out, &user{stored.Row, record.UID, strings.Join(record.Keywords, "|"), record.Degree, record.Gender, record.City}, 0)
	return out, err
}
