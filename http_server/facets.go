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
		case field.Type == schema.KeyType, field.Type == schema.Text:
			p.refuse("facets: every record has its own %s, so there is nothing to count; name another field", field.Name)
		case !slices.Contains(names, field.Name):
			names = append(names, field.Name)
		}
	}
	return names
}

// orEmpty makes nil counts encode as [], and not as null.
func orEmpty(counts []search.Count) []search.Count {
	if counts == nil {
		return []search.Count{}
	}
	return counts
}

// histogramReply is the facet of a number or a time. Its values are written as in a record.
type histogramReply struct {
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

func facetReply(field *schema.Field, facet search.Facet) any {
	if !field.Type.Ranged() {
		return orEmpty(facet.Values)
	}
	reply := &histogramReply{Min: field.AppendMember(nil, facet.Min), Max: field.AppendMember(nil, facet.Max), Histogram: []barReply{}}
	for _, bar := range facet.Bars {
		reply.Count += bar.Count
		reply.Histogram = append(reply.Histogram, barReply{field.AppendMember(nil, bar.From), field.AppendMember(nil, bar.To), bar.Count})
	}
	return reply
}
