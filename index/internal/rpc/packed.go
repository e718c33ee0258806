package rpc

import (
	"slices"
	"unsafe"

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
	if len(*column) == 0 {
		*column = slices.Grow(*column, length)[:length]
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

// packer packs or unpacks one response at a time, and uses the memory of the usual columns again.
type packer struct {
	packed packedResponse
	result packedResult
}

// emptied returns a column with no values, and none left behind its end.
func emptied[T any](column []T) []T {
	const mostKept = 2048
	if cap(column) > mostKept {
		return nil
	}
	clear(column)
	return column[:0]
}

// reset lets go of the last response.
func (p *packer) reset() {
	r := &p.result
	for i := range r.Facets {
		r.Facets[i] = packedCounts{Lengths: emptied(r.Facets[i].Lengths), Counts: emptied(r.Facets[i].Counts)}
	}
	p.packed = packedResponse{}
	*r = packedResult{Keys: emptied(r.Keys), Scores: emptied(r.Scores), Rows: emptied(r.Rows), Records: emptied(r.Records), Facets: r.Facets[:0]}
}

// pack returns what is valid until reset.
func (p *packer) pack(arena *shardapi.Arena, response *Response) *packedResponse {
	p.packed.Response = *response
	if response.Result != nil {
		p.packed.PackedResult = &p.result
		p.result.pack(arena, response.Result)
	}
	if response.Suggestions != nil {
		p.packed.PackedSuggestions = new(packedCounts)
		p.packed.PackedSuggestions.pack(arena, response.Suggestions)
	}
	return &p.packed
}

// unpack leaves out an answer whose columns do not fit together, which Response.Err then reports.
func (p *packer) unpack(arena *shardapi.Arena, frame []byte) (*Response, error) {
	defer p.reset()
	p.packed.PackedResult, p.result.Total = &p.result, absent
	if err := decode(arena, frame, &p.packed); err != nil {
		return nil, err
	}
	response := p.packed.Response
	if p.result.Total != absent {
		response.Result = p.result.unpack(arena)
	}
	if p.packed.PackedSuggestions != nil {
		if counts, ok := p.packed.PackedSuggestions.unpack(arena); ok {
			response.Suggestions = &counts
		}
	}
	return &response, nil
}

// absent stays the Total of a result that the frame does not have.
const absent = -1

func (p *packedResult) pack(arena *shardapi.Arena, result *shardapi.Result) {
	hits, fetched := result.Hits, 0
	for fetched < len(hits) && hits[fetched].Record != nil {
		fetched++
	}
	p.Version, p.Total, p.Stats, p.Values = result.Version, result.Total, result.Stats, result.Values
	for i := range hits {
		hit := &hits[i]
		p.Keys = append(p.Keys, hit.Key.Number)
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
		p.Rows, p.Records = append(p.Rows, hit.Record.Row), append(p.Records, sonic.NoCopyRawMessage(hit.Record.JSON))
		if hit.Record.Cropped != nil {
			set(&p.Cropped, fetched, i, hit.Record.Cropped)
		}
		// Every record of a result has highlights, or none has.
		if hit.Record.Highlights != nil {
			set(&p.Highlights, fetched, i, sonic.NoCopyRawMessage(hit.Record.Highlights))
		}
	}
	p.Facets = slices.Grow(p.Facets, len(result.Facets))[:len(result.Facets)]
	for i := range result.Facets {
		p.Facets[i].pack(arena, &result.Facets[i])
	}
}

func (p *packedResult) unpack(arena *shardapi.Arena) *shardapi.Result {
	fits := func(optional, length int) bool { return optional == 0 || optional == length }
	hits, fetched := len(p.Keys), len(p.Records)
	if fetched > hits || len(p.Rows) != fetched || !fits(len(p.Texts), hits) || !fits(len(p.Scores), hits) || !fits(len(p.Sorts), hits) ||
		!fits(len(p.Tiers), hits) || !fits(len(p.Groups), hits) || !fits(len(p.Cropped), fetched) || !fits(len(p.Highlights), fetched) {
		return nil
	}
	result := &shardapi.Result{Version: p.Version, Total: p.Total, Stats: p.Stats, Values: p.Values, Hits: arena.Hits(hits), Facets: make([]shardapi.Counts, len(p.Facets))}
	for i, key := range p.Keys {
		result.Hits[i] = shardapi.Hit{Key: schema.Key{Number: key, Text: get(p.Texts, i)}, Score: get(p.Scores, i), Tier: get(p.Tiers, i), Sort: get(p.Sorts, i), Group: get(p.Groups, i)}
	}
	records := arena.Records(fetched)
	for i := range records {
		records[i] = search.Stored{Row: p.Rows[i], JSON: []byte(p.Records[i]), Cropped: get(p.Cropped, i), Highlights: []byte(get(p.Highlights, i))}
		result.Hits[i].Record = &records[i]
	}
	for i := range p.Facets {
		counts, ok := p.Facets[i].unpack(arena)
		if !ok {
			return nil
		}
		result.Facets[i] = counts
	}
	return result
}

func (p *packedCounts) pack(arena *shardapi.Arena, counts *shardapi.Counts) {
	p.Rest, p.Greatest = counts.Rest, counts.Greatest
	size := 0
	for i := range counts.List {
		count := &counts.List[i]
		p.Lengths, p.Counts, size = append(p.Lengths, len(count.Value)), append(p.Counts, count.Count), size+len(count.Value)
		if count.Group != "" {
			set(&p.Groups, len(counts.List), i, count.Group)
		}
	}
	values := arena.Bytes(size)[:0]
	for i := range counts.List {
		values = append(values, counts.List[i].Value...)
	}
	p.Values = unsafe.String(unsafe.SliceData(values), size)
}

func (p *packedCounts) unpack(arena *shardapi.Arena) (_ shardapi.Counts, ok bool) {
	if len(p.Lengths) != len(p.Counts) || len(p.Groups) != 0 && len(p.Groups) != len(p.Counts) {
		return shardapi.Counts{}, false
	}
	list, values := arena.Counts(len(p.Counts)), p.Values
	for i, length := range p.Lengths {
		if length < 0 || length > len(values) {
			return shardapi.Counts{}, false
		}
		list[i] = shardapi.Count{Value: values[:length], Count: p.Counts[i], Group: get(p.Groups, i)}
		values = values[length:]
	}
	return shardapi.Counts{List: list, Rest: p.Rest, Greatest: p.Greatest}, values == ""
}
