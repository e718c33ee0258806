// Package shardapi defines what a shard is asked and what it answers, and how the
// answers of several segments or shards are merged.
package shardapi

import (
	"context"
	"errors"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
)

// Shard is one copy of one shard. No method changes or keeps its request.
type Shard interface {
	// Stats counts what BM25 needs. The sum over all shards, reduced, goes into a Selection.
	Stats(ctx context.Context, request *StatsRequest) (*Stats, error)
	// Search matches, counts and ranks on the current snapshot.
	Search(ctx context.Context, request *SearchRequest) (*Result, error)
	// Fetch returns the records of keys that Search or Scan found, in the same order and
	// exactly as they were then. It stops when its batch is full, but never before the first.
	Fetch(ctx context.Context, request *FetchRequest) ([]search.Stored, error)
	// Scan returns one page of hits, and holds its snapshot for the next.
	Scan(ctx context.Context, request *ScanRequest) (*Result, error)
	// Count counts the records that meet each of some conditions.
	Count(ctx context.Context, request *CountRequest) ([]int, error)
	// Suggest counts the records that hold each of the tags near some text.
	Suggest(ctx context.Context, request *SuggestRequest) (*Counts, error)
	// Tally counts every value of a facet, or every tag near some text.
	Tally(ctx context.Context, request *TallyRequest) (*Tally, error)
}

// Name is one slice of a collection, out of Of.
type Name struct {
	Collection string `json:"collection"`
	// Generation is a digest of the collection's definition.
	Generation string `json:"generation"`
	Shard      int    `json:"shard"`
	Of         int    `json:"of"`
}

// ErrExpired means that a shard no longer has the snapshot that was asked for.
var ErrExpired = errors.New("the snapshot that the search began on is gone")

// StatsRequest asks for the Stats of a query's phrases.
type StatsRequest struct {
	Phrases []query.Phrase `json:"phrases"`
	Scope   *search.Scope  `json:"scope,omitempty"`
}

// Selection asks for the first Limit hits that come after After.
type Selection struct {
	Query query.Query      `json:"query"`
	Scope *search.Scope    `json:"scope,omitempty"`
	Order []search.SortKey `json:"order,omitempty"`
	After *Hit             `json:"after,omitempty"`
	Limit int              `json:"limit,omitempty"`
	// Distinct, if set, names an enum of whose every value only the first hit counts.
	Distinct string `json:"distinct,omitempty"`
	// Stats are those of the whole collection, so that all shards score text alike.
	Stats *Stats `json:"stats,omitempty"`
	// Recount says that they are a guess, and asks for the shard's own with the result.
	Recount bool `json:"recount,omitempty"`
	// Eager is how many of the first hits may come with their records, which usually saves a Fetch.
	Eager int `json:"eager,omitempty"`
	// Projection says what is sent of those records.
	Projection *search.Projection `json:"projection,omitempty"`
	// Arena, if set, is where the result may lie.
	Arena *Arena `json:"-"`
}

// NeedsStats reports whether the selection scores text and lacks the Stats for it.
func (s *Selection) NeedsStats() bool {
	return s.Stats == nil && s.Limit > 0 && len(s.Query.Phrases) > 0
}

// SearchRequest asks for hits and facets.
type SearchRequest struct {
	Selection
	// Facets names fields whose FacetLimit most used values are counted.
	Facets     []string `json:"facets,omitempty"`
	FacetLimit int      `json:"facet_limit,omitempty"`
	// Values has folded texts to look up among the values of the searched enums.
	Values []string `json:"values,omitempty"`
	// Hold keeps the snapshot as long as Scan does, for a Fetch that may come late.
	Hold bool `json:"hold,omitempty"`
}

// ScanRequest asks for hits from the snapshot of an earlier page.
type ScanRequest struct {
	Selection
	// Version is that page's, or 0 for the current snapshot.
	Version uint64 `json:"version,omitempty"`
}

// Result is one shard's answer to Search or Scan.
type Result struct {
	// Version names the snapshot that was searched, to the copy that searched it.
	Version uint64
	Total   int
	Hits    []Hit
	Facets  []Counts
	// Values has the spellings that live records have of the request's.
	Values []search.Value
	// Stats are set for a Recount.
	Stats *Stats
}

// Hit is a matching record's position in the order.
type Hit struct {
	Key   schema.Key `json:"k"`
	Score float32    `json:"s,omitempty"`
	Tier  int32      `json:"r,omitempty"`
	// Sort has the record's value for each step of the Order; that of a key or the score is empty.
	Sort []string `json:"o,omitempty"`
	// Group is the record's value of the field that is Distinct. The fan-out counts GroupSize.
	Group     string `json:"-"`
	GroupSize int    `json:"-"`
	// Record is nil until it has been fetched.
	Record *search.Stored `json:"-"`
	// Digest is that of the stored record. It means something only to the shard that found the hit.
	Digest uint64 `json:"-"`
}

// FetchRequest asks for records out of the snapshot of a Result.
type FetchRequest struct {
	Keys []schema.Key `json:"keys"`
	// Version is the Result's, or 0 for the current snapshot.
	Version    uint64             `json:"version,omitempty"`
	Projection *search.Projection `json:"projection,omitempty"`
}

// CountRequest asks how many of the records Within meet Each condition.
type CountRequest struct {
	// Version names the snapshot, or is 0 for the current one.
	Version uint64        `json:"version,omitempty"`
	Scope   *search.Scope `json:"scope,omitempty"`
	Within  query.Node    `json:"within"`
	Each    []query.Node  `json:"each"`
}

// SuggestRequest asks for the Limit most used tags near a folded text.
type SuggestRequest struct {
	Mode  search.SuggestMode `json:"mode"`
	Text  string             `json:"text"`
	Limit int                `json:"limit"`
	Scope *search.Scope      `json:"scope,omitempty"`
	// Among and Field are those of search.SuggestRequest.
	Among *query.Node `json:"among,omitempty"`
	Field string      `json:"field,omitempty"`
}
