package httpserver

import (
	"encoding/json"
	"slices"

	"bole/common/schema"
	"bole/common/search"
)

func readFacets(p *params, target collection) (names []string) {
	for _, name := range p.list("facets") {
		field, _, err := target.Find(name)
		switch {
		case err != nil:
			p.refuse("facets: %v", err)
		case field.Type == schema.Key, field.Type == schema.Text:
			p.refuse("facets: every record has its own %s, so there is nothing to count; name another field", field.Name)
		case !slices.Contains(names, field.Name):
			names = append(names, field.Name)
		}
	}
	return names
}

type countReply struct {
	Value string `json:"value"`
	Count int    `json:"count"`
}

func countReplies(counts search.Counts) []countReply {
	shown := counts.Shown()
	replies := make([]countReply, len(shown))
	for i, count := range shown {
		replies[i] = countReply{count.Value, count.Count}
	}
	return replies
}

// spreadReply is the facet of a number or a time. Its values are written as in a record.
type spreadReply struct {
	Min       json.RawMessage `json:"min"`
	Max       json.RawMessage `json:"max"`
	Count     int             `json:"count"`
	Histogram []barReply      `json:"histogram"`
}

type barReply struct {
	From  json.RawMessage `json:"from"`
	To    json.RawMessage `json:"to"`
	Count int             `json:"count"`
}

func facetReply(field *schema.Field, counts search.Counts, limit int) any {
	if !field.Type.Ranged() {
		return countReplies(counts)
	}
	bars, least := counts.Histogram(field, limit)
	reply := &spreadReply{Min: field.AppendJSON(nil, least), Max: field.AppendJSON(nil, counts.Greatest), Histogram: []barReply{}}
	for _, bar := range bars {
		reply.Count += bar.Count
		reply.Histogram = append(reply.Histogram, barReply{field.AppendJSON(nil, bar.From), field.AppendJSON(nil, bar.To), bar.Count})
	}
	return reply
}
