package rpc

import (
	"strings"

	"github.com/bytedance/sonic"

	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/shardapi"
)

// packedResponse is a Response as it travels. Hits and counts go column by column,
// which takes a fraction of the time to encode and decode.
type packedResponse struct {
	Response
	PackedResult      *packedResult `json:"result,omitempty"`
	PackedSuggestions *packedCounts `json:"suggestions,omitempty"`
}

// packedResult leaves out a column that has only zero values.
type packedResult struct {
	Version uint64   `json:"version"`
	Total   int      `json:"total"`
	Keys    []uint64 `json:"k,omitempty"`
	// Texts has the Text of each key, and Keys its Number.
	Texts  []string   `json:"x,omitempty"`
	Scores []float32  `json:"s,omitempty"`
	Sorts  [][]string `json:"o,omitempty"`
	Tiers  []int32    `json:"q,omitempty"`
	Groups []string   `json:"g,omitempty"`
	// These four describe the records of the first hits.
	Rows       []int64                  `json:"i,omitempty"`
	Records    []sonic.NoCopyRawMessage `json:"r,omitempty"`
	Cropped    [][]string               `json:"c,omitempty"`
	Highlights []sonic.NoCopyRawMessage `json:"h,omitempty"`

	Facets []packedCounts  `json:"f,omitempty"`
	Values []search.Value  `json:"v,omitempty"`
	Stats  *shardapi.Stats `json:"t,omitempty"`
}

type packedCounts struct {
	// Values has all values end to end, and Lengths the bytes of each.
	Values   string   `json:"v,omitempty"`
	Lengths  []int    `json:"l,omitempty"`
	Counts   []int    `json:"n,omitempty"`
	Groups   []string `json:"g,omitempty"`
	Rest     int      `json:"rest,omitempty"`
	Greatest string   `json:"greatest,omitempty"`
}

// set stores a value in an optional column of some length, making the column if need be.
func set[T any](column *[]T, length, i int, value T) {
	if *column == nil {
		*column = make([]T, length)
	}
	(*column)[i] = value
}

// get returns a value of an optional column.
func get[T any](column []T, i int) (value T) {
	if i < len(column) {
		return column[i]
	}
	return value
}

func pack(response *Response) *packedResponse {
	p := &packedResponse{Response: *response}
	if response.Result != nil {
		p.PackedResult = packResult(response.Result)
	}
	if response.Suggestions != nil {
		p.PackedSuggestions = new(packCounts(response.Suggestions))
	}
	return p
}

// unpack leaves out an answer whose columns do not fit together, which Response.Err then reports.
func (p *packedResponse) unpack() *Response {
	if p.PackedResult != nil {
		p.Result = p.PackedResult.unpack()
	}
	if p.PackedSuggestions != nil {
		if counts, ok := p.PackedSuggestions.unpack(); ok {
			p.Suggestions = &counts
		}
	}
	return &p.Response
}

func packResult(result *shardapi.Result) *packedResult {
	hits, fetched := result.Hits, 0
	for fetched < len(hits) && hits[fetched].Record != nil {
		fetched++
	}
	p := &packedResult{
		Version: result.Version, Total: result.Total, Stats: result.Stats, Values: result.Values, Keys: make([]uint64, len(hits)),
		Rows: make([]int64, fetched), Records: make([]sonic.NoCopyRawMessage, fetched), Facets: make([]packedCounts, len(result.Facets)),
	}
	for i, hit := range hits {
		p.Keys[i] = hit.Key.Number
		if hit.Key.Text != "" {
			set(&p.Texts, len(hits), i, hit.Key.Text)
		}
		if hit.Score != 0 {
			set(&p.Scores, len(hits), i, hit.Score)
		}
		if hit.Tier != 0 {
			set(&p.Tiers, len(hits), i, hit.Tier)
		}
		if hit.Group != "" {
			set(&p.Groups, len(hits), i, hit.Group)
		}
		if hit.Sort != nil {
			set(&p.Sorts, len(hits), i, hit.Sort)
		}
	}
	for i, hit := range hits[:fetched] {
		p.Rows[i], p.Records[i] = hit.Record.Row, sonic.NoCopyRawMessage(hit.Record.JSON)
		if hit.Record.Cropped != nil {
			set(&p.Cropped, fetched, i, hit.Record.Cropped)
		}
		// Every record of a result has highlights, or none has.
		if hit.Record.Highlights != nil {
			set(&p.Highlights, fetched, i, sonic.NoCopyRawMessage(hit.Record.Highlights))
		}
	}
	for i := range result.Facets {
		p.Facets[i] = packCounts(&result.Facets[i])
	}
	return p
}

func (p *packedResult) unpack() *shardapi.Result {
	fits := func(optional, length int) bool { return optional == 0 || optional == length }
	hits, fetched := len(p.Keys), len(p.Records)
	if fetched > hits || len(p.Rows) != fetched || !fits(len(p.Texts), hits) || !fits(len(p.Scores), hits) || !fits(len(p.Sorts), hits) ||
		!fits(len(p.Tiers), hits) || !fits(len(p.Groups), hits) || !fits(len(p.Cropped), fetched) || !fits(len(p.Highlights), fetched) {
		return nil
	}
	result := &shardapi.Result{Version: p.Version, Total: p.Total, Stats: p.Stats, Values: p.Values, Hits: make([]shardapi.Hit, hits), Facets: make([]shardapi.Counts, len(p.Facets))}
	for i, key := range p.Keys {
		result.Hits[i] = shardapi.Hit{Key: schema.Key{Number: key, Text: get(p.Texts, i)}, Score: get(p.Scores, i), Tier: get(p.Tiers, i), Sort: get(p.Sorts, i), Group: get(p.Groups, i)}
	}
	records := make([]search.Stored, fetched)
	for i := range records {
		records[i] = search.Stored{Row: p.Rows[i], JSON: []byte(p.Records[i]), Cropped: get(p.Cropped, i), Highlights: []byte(get(p.Highlights, i))}
		result.Hits[i].Record = &records[i]
	}
	for i := range p.Facets {
		counts, ok := p.Facets[i].unpack()
		if !ok {
			return nil
		}
		result.Facets[i] = counts
	}
	return result
}

func packCounts(counts *shardapi.Counts) packedCounts {
	n, size := len(counts.List), 0
	numbers := make([]int, 2*n)
	p := packedCounts{Lengths: numbers[:n], Counts: numbers[n:], Rest: counts.Rest, Greatest: counts.Greatest}
	for i, count := range counts.List {
		p.Lengths[i], p.Counts[i] = len(count.Value), count.Count
		size += len(count.Value)
		if count.Group != "" {
			set(&p.Groups, n, i, count.Group)
		}
	}
	var values strings.Builder
	values.Grow(size)
	for _, count := range counts.List {
		values.WriteString(count.Value)
	}
	p.Values = values.String()
	return p
}

func (p *packedCounts) unpack() (_ shardapi.Counts, ok bool) {
	if len(p.Lengths) != len(p.Counts) || len(p.Groups) != 0 && len(p.Groups) != len(p.Counts) {
		return shardapi.Counts{}, false
	}
	list, values := make([]shardapi.Count, len(p.Counts)), p.Values
	for i, length := range p.Lengths {
		if length < 0 || length > len(values) {
			return shardapi.Counts{}, false
		}
		list[i] = shardapi.Count{Value: values[:length], Count: p.Counts[i], Group: get(p.Groups, i)}
		values = values[length:]
	}
	return shardapi.Counts{List: list, Rest: p.Rest, Greatest: p.Greatest}, values == ""
}
