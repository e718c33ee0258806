package cluster

import (
	"slices"
	"strings"

	"github.com/bytedance/sonic"

	"bole/common/search"
)

// packed has a result's hits and facets column by column, which takes a fraction of
// the time to encode and decode.
type packed struct {
	Keys []uint64 `json:"k,omitempty"`
	// Scores is empty if all are 0.
	Scores []float32 `json:"s,omitempty"`
	// Rows and Records are those of the first hits.
	Rows    []int64                  `json:"i,omitempty"`
	Records []sonic.NoCopyRawMessage `json:"r,omitempty"`
	// Values and Counts stand for the List of each facet that has any Counts.
	Values []string `json:"v,omitempty"`
	Counts [][]int  `json:"n,omitempty"`
}

const valueSeparator = "|"

// pack moves out of a result what can be packed.
func pack(result *search.Result) *packed {
	p := &packed{Values: make([]string, len(result.Facets)), Counts: make([][]int, len(result.Facets))}
	for i := range result.Facets {
		if p.Values[i], p.Counts[i] = packCounts(result.Facets[i].List); p.Counts[i] != nil {
			result.Facets[i].List = nil
		}
	}
	hits := result.Hits
	if len(hits) == 0 || hits[0].Sort != nil || slices.ContainsFunc(hits, hasExcerpts) {
		return p
	}
	p.Keys, p.Rows, p.Records = make([]uint64, len(hits)), make([]int64, 0, len(hits)), make([]sonic.NoCopyRawMessage, 0, len(hits))
	for i, hit := range hits {
		if p.Keys[i] = hit.Key; hit.Score != 0 {
			if p.Scores == nil {
				p.Scores = make([]float32, len(hits))
			}
			p.Scores[i] = hit.Score
		}
		if hit.Record != nil && i == len(p.Rows) {
			p.Rows, p.Records = append(p.Rows, hit.Record.Row), append(p.Records, sonic.NoCopyRawMessage(hit.Record.JSON))
		}
	}
	result.Hits = nil
	return p
}

func hasExcerpts(hit search.Hit) bool {
	return hit.Record != nil && (hit.Record.Cropped != nil || hit.Record.Highlights != nil)
}

// packCounts returns no counts for a list that cannot be packed.
func packCounts(list []search.Count) (string, []int) {
	size := 0
	for i := range list {
		if size += len(list[i].Value) + len(valueSeparator); list[i].Group != "" {
			return "", nil
		}
	}
	var values strings.Builder
	values.Grow(size)
	counts := make([]int, len(list))
	for i := range list {
		values.WriteString(list[i].Value)
		values.WriteString(valueSeparator)
		counts[i] = list[i].Count
	}
	if strings.Count(values.String(), valueSeparator) != len(list) {
		return "", nil
	}
	return values.String(), counts
}

// unpack puts back what pack took. It reports false if the columns do not fit together.
func (p *packed) unpack(result *search.Result) bool {
	if result == nil || len(p.Values) != len(result.Facets) || len(p.Counts) != len(p.Values) ||
		len(p.Rows) != len(p.Records) || len(p.Rows) > len(p.Keys) || p.Scores != nil && len(p.Scores) != len(p.Keys) {
		return false
	}
	for i, counts := range p.Counts {
		if len(counts) == 0 {
			continue
		}
		list, values := make([]search.Count, len(counts)), p.Values[i]
		for j, count := range counts {
			value, rest, found := strings.Cut(values, valueSeparator)
			if !found {
				return false
			}
			list[j], values = search.Count{Value: value, Count: count}, rest
		}
		result.Facets[i].List = list
	}
	if p.Keys == nil {
		return true
	}
	records := make([]search.Stored, len(p.Rows))
	result.Hits = make([]search.Hit, len(p.Keys))
	for i, key := range p.Keys {
		if result.Hits[i].Key = key; p.Scores != nil {
			result.Hits[i].Score = p.Scores[i]
		}
		if i < len(records) {
			records[i], result.Hits[i].Record = search.Stored{Row: p.Rows[i], JSON: []byte(p.Records[i])}, &records[i]
		}
	}
	return true
}
