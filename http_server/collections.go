package httpserver

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
)

type collectionReply struct {
	Name   string       `json:"name"`
	Key    string       `json:"key"`
	Fields []fieldReply `json:"fields"`
	// KeyColumns is set for a key of several.
	KeyColumns []string `json:"key_columns,omitempty"`
	// Records leaves out those of MissingShards.
	Records       int   `json:"records"`
	MissingShards []int `json:"missing_shards"`
	BehindShards  []int `json:"behind_shards,omitempty"`
}

type fieldReply struct {
	Name  string      `json:"name"`
	Type  schema.Type `json:"type"`
	Order []string    `json:"order,omitempty"`
	// Label is the field's first heading in the config.
	Label    string  `json:"label,omitempty"`
	Weight   float64 `json:"weight,omitempty"`
	TimeZone string  `json:"time_zone,omitempty"`
	Unit     string  `json:"unit,omitempty"`
	Format   string  `json:"format,omitempty"`
	// Rows names the join of whose rows the field is a list.
	Rows string `json:"rows,omitempty"`
	// Search is false or absent.
	Search *bool `json:"search,omitempty"`
}

// listCollections answers while shards are missing, since the page is built from it.
func (s *server) listCollections(c *gin.Context) error {
	if p := readParams(c); p.err != nil {
		return p.err
	}
	replies := []collectionReply{}
	for _, name := range s.collectionNames(c) {
		known, err := s.collection(c, name)
		if err != nil && classify(err).status == http.StatusNotFound {
			// A new config has just removed it.
			continue
		} else if err != nil {
			return err
		}
		// Each has its own deadline, for each may wait for the same frozen peer.
		var all *search.Result
		err = timed(c, func(ctx context.Context) (err error) {
			all, err = known.Search(ctx, &search.Request{Query: query.Query{Match: query.And()}, Partial: true})
			return err
		})
		if err != nil {
			return err
		}
		reply := collectionReply{Name: known.Name, Key: known.Key.Name, KeyColumns: known.KeyColumns, Records: all.Total, MissingShards: append([]int{}, all.Missing...), BehindShards: all.Behind}
		for _, field := range append([]schema.Field{known.Key}, known.Fields...) {
			shown := fieldReply{Name: field.Name, Type: field.Type, Order: field.Order, Weight: field.Weight, Unit: field.Unit, Rows: field.Rows}
			if field.HTML {
				shown.Format = "html"
			}
			if field.NoSearch {
				shown.Search = new(false)
			}
			if len(field.Headers) > 0 && !known.BuiltIn {
				shown.Label = field.Headers[0]
			}
			if field.Type == schema.Time {
				shown.TimeZone = field.Zone.String()
			}
			reply.Fields = append(reply.Fields, shown)
		}
		replies = append(replies, reply)
	}
	return sendJSON(c, gin.H{"collections": replies})
}
