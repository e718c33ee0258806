// Package search defines Backend: what a caller asks of a search engine and what it
// gets. It also has the parts that every engine must do alike: projections, histogram
// bounds and spelling corrections.
package search

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"bole/common/query"
	"bole/common/schema"
)

// Backend searches one collection. It is safe for concurrent use, and no method
// changes its request.
type Backend interface {
	// Search returns one page of hits with their records, the total and the facets.
	Search(ctx context.Context, request *Request) (*Result, error)
	// Scan prepares to read every hit of a search.
	Scan(request *ScanRequest) Scanner
	// Count returns how many records meet each of some conditions.
	Count(ctx context.Context, request *CountRequest) (*CountResult, error)
	// Suggest returns the most used of the tags, enum values and short texts that are near some text.
	Suggest(ctx context.Context, request *SuggestRequest) (*SuggestResult, error)
}

// Collection is one that a node serves. A change of config makes a new one, and never alters it.
type Collection struct {
	// Searched has the fields that searches know, and Configured those of the config, by which
	// the table is read and written. They differ while an index for a new config is being built.
	Searched, Configured *schema.Collection
	// Within returns the Backend of what a scope leaves of Searched. A nil scope leaves all.
	Within func(*Scope) Backend
}

// Request asks for Limit hits, starting at Offset or after Cursor.
type Request struct {
	Query query.Query
	// Order is empty for the best score first. The key, ascending, breaks every tie.
	Order         []SortKey
	Offset, Limit int
	// Cursor is empty, or the NextCursor of an earlier Result with the same Fingerprint.
	Cursor string
	// Fingerprint identifies the search as its user typed it, before any correction,
	// so that a cursor is not used on another by mistake.
	Fingerprint uint32
	// Facets names the fields to count. Each gets at most FacetLimit values or bars.
	Facets     []string
	FacetLimit int
	Projection *Projection
	// Distinct, if set, names an enum of whose every value only the first hit is kept. There is then no cursor.
	Distinct string
	// Values has folded texts, to be looked up among the values of the searched enums.
	Values []string
	// Partial accepts an answer without the shards that have no live copy.
	Partial bool
	// Meter, if set, is told how many bytes the page's records take, each time that
	// more have come. Its error ends the search.
	Meter func(bytes int) error
}

// Result is exact for the shards that are not Missing.
type Result struct {
	Page
	Total int
	// Facets has one for each of the request's.
	Facets []Facet
	// NextCursor is set if there are More. It is opaque and safe in a URL, works on
	// every node, and never expires.
	NextCursor string
	// Values has each spelling that some record of the collection has of the request's, in order.
	Values []Value
	// Worth has, for each of the query's Phrases, its weight times its rarity, or 0 if no record
	// holds it. It is nil if no hits were asked for.
	Worth []float64
	// Release, if set, may be called once. It hands the memory of the result, with its strings, to a later search.
	Release func()
}

// Value is one of an enum's.
type Value struct {
	Field  string `json:"f"`
	Folded string `json:"k"`
	Value  string `json:"v"`
}

// CountRequest asks how many of the records Within meet Each condition.
type CountRequest struct {
	Within  query.Node
	Each    []query.Node
	Partial bool
}

// CountResult has a count for each condition.
type CountResult struct {
	Coverage
	Counts []int
}

// Page is a run of consecutive hits.
type Page struct {
	Coverage
	Hits []Hit
	// More says that hits follow the page's last.
	More bool
}

// Size returns about how many bytes the page's records take.
func (p *Page) Size() (bytes int) {
	for _, hit := range p.Hits {
		bytes += hit.Record.Size()
	}
	return bytes
}

// Coverage names the shards for which an answer is not exact, by number.
type Coverage struct {
	// Missing shards gave no answer. Behind shards answered, but may lack recent writes.
	Missing, Behind []int
}

// Hit is a matching record, as it was when it matched.
type Hit struct {
	Key    schema.Key
	Score  float32
	Record *Stored
	// GroupSize is set under Distinct, to the number of matches that have the hit's value.
	GroupSize int
}

// Stored is a record as it is indexed, or what a Projection leaves of it.
type Stored struct {
	// Row is the SQL row's own id.
	Row int64 `json:"row"`
	// JSON is what schema.Collection.AppendJSON wrote.
	JSON json.RawMessage `json:"json"`
	// Cropped names the texts that were cut short.
	Cropped []string `json:"cropped,omitempty"`
	// Highlights is an object with each field's highlight.Fragments, if they were asked for.
	Highlights json.RawMessage `json:"highlights,omitempty"`
}

// Size returns about how many bytes the record takes in a reply.
func (s *Stored) Size() int { return len(s.JSON) + len(s.Highlights) }

// Facet counts a field's values among the matches.
type Facet struct {
	// Values has the most used values of tags or an enum, by count and then value.
	Values []Count
	// Bars, Min and Max describe a number or a time. They are empty if no match has a value.
	Bars     []Bar
	Min, Max string
}

// Count is how many records hold a value, in any spelling. Value is the most used one.
type Count struct {
	Value string `json:"value"`
	Count int    `json:"count"`
}

// ScanRequest asks for every hit. Its fields mean what those of Request do.
type ScanRequest struct {
	Query      query.Query
	Order      []SortKey
	Projection *Projection
	Partial    bool
}

// Scanner reads hits in pages of bounded size. It neither repeats nor skips a record,
// whatever is written meanwhile.
type Scanner interface {
	// Next must not be called after a page without More. The first page may be empty.
	// Only its Coverage counts: for a shard to go missing or behind later is an error.
	Next(ctx context.Context) (Page, error)
	// Close may come at any page.
	Close()
}

// SortKey is one step of an order.
type SortKey struct {
	Field      string `json:"field"`
	Descending bool   `json:"desc,omitempty"`
	// Score is set in place of Field to sort by tier and score.
	Score bool `json:"score,omitempty"`
}

// CheckOrder says why a collection cannot be sorted by keys, if it cannot.
func CheckOrder(collection *schema.Collection, keys []SortKey) error {
	seen := make([]int, 0, 8)
	for i, key := range keys {
		if key.Score {
			if slices.ContainsFunc(keys[:i], func(earlier SortKey) bool { return earlier.Score }) {
				return errors.New("the score is named twice; name it once")
			}
			continue
		}
		field, index, err := collection.Find(key.Field)
		switch {
		case err != nil:
			return err
		case field.Type == schema.Tags:
			return fmt.Errorf("%s holds several values, so it has no order; sort by another field", field.Name)
		case field.Type == schema.Text:
			return fmt.Errorf("%s is text, which has no order; sort by an enum, a number or a time", field.Name)
		case slices.Contains(seen, index):
			return fmt.Errorf("%s is named twice; name it once", field.Name)
		}
		seen = append(seen, index)
	}
	return nil
}
