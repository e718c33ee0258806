// Package search defines what a search asks and answers, wherever it runs, and
// how the answers of several shards become one.
package search

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"bole/common/query"
)

// Searcher searches one collection. A local shard, a remote one and the whole
// cluster are all Searchers. No method changes or keeps its request.
type Searcher interface {
	// Search returns keys and counts. It adds records only as Request.Eager allows.
	Search(ctx context.Context, request *Request) (*Result, error)
	// Fetch returns the records of keys that Search found, in the same order and
	// exactly as they were then. Each shard sends one batch, which has at least its first
	// record. Those that are left for another call have no JSON, or are left off the end.
	Fetch(ctx context.Context, request *FetchRequest) ([]Stored, error)
	// Tags returns the most used of the tags that are near some text.
	Tags(ctx context.Context, request *TagRequest) (*TagResult, error)
}

// Versions names one snapshot of each shard, by shard number; 0 is none.
type Versions []uint64

// Of returns the version of a shard.
func (v Versions) Of(shard int) uint64 {
	if shard < len(v) {
		return v[shard]
	}
	return 0
}

// Request asks for the first Limit hits that come after After.
type Request struct {
	Query query.Query `json:"query"`
	Order []SortKey   `json:"order,omitempty"`
	After *Hit        `json:"after,omitempty"`
	Limit int         `json:"limit,omitempty"`
	// Facets names fields whose FacetLimit most used values are counted.
	Facets     []string `json:"facets,omitempty"`
	FacetLimit int      `json:"facet_limit,omitempty"`
	// Stats are those by which to rank text. Without them the Searcher takes its own.
	Stats *Stats `json:"stats,omitempty"`
	// Survey asks for nothing but the Searcher's own Stats.
	Survey bool `json:"survey,omitempty"`
	// Eager is how many of the first hits may come with their records, which
	// mostly spares a search its second step.
	Eager int `json:"eager,omitempty"`
	// Projection says what is sent of those records.
	Projection *Projection `json:"projection,omitempty"`
	// Partial accepts an answer without the shards that have no live copy.
	Partial bool `json:"-"`
	// At repeats a search on the snapshots, and only the shards, of an earlier Result.
	At Versions `json:"at,omitempty"`
	// Hold keeps the snapshots for a reader that may be slow to come back.
	Hold bool `json:"hold,omitempty"`
	// Scope is nil for the whole collection.
	Scope *Scope `json:"scope,omitempty"`
}

// Hit is a matching record's place in the order.
type Hit struct {
	Key   uint64  `json:"k"`
	Score float32 `json:"s,omitempty"`
	// Sort has the record's value for each of the request's Order; a key's is empty.
	Sort []string `json:"o,omitempty"`
	// Record is nil until it has been fetched.
	Record *Stored `json:"r,omitempty"`
	// Digest is that of the stored record. It means something only to the shard that found the hit.
	Digest uint64 `json:"-"`
}

// Result is exact for the shards that are not Missing.
type Result struct {
	Total   int      `json:"total"`
	Hits    []Hit    `json:"hits,omitempty"`
	Facets  []Counts `json:"facets,omitempty"`
	At      Versions `json:"at"`
	Missing []int    `json:"missing,omitempty"`
	// Behind has the shards whose copy was not fresh. A search that names At has only
	// those that went on from another copy.
	Behind []int `json:"-"`
	// Stats are those that the Searcher took, if it did.
	Stats *Stats `json:"stats,omitempty"`
}

// NeedsStats reports whether the request ranks text and does not say by which Stats.
func (r *Request) NeedsStats() bool { return r.Stats == nil && r.Limit > 0 && len(r.Query.Phrases) > 0 }

// FetchRequest asks for records out of the snapshots of a Result.
type FetchRequest struct {
	Keys       []uint64    `json:"keys"`
	At         Versions    `json:"at"`
	Projection *Projection `json:"projection,omitempty"`
}

// Stored is a record as a shard keeps it, or what a Projection leaves of it.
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

// Way is how a text can be near a tag.
type Way string

const (
	// Complete finds the tags with a word that starts as the text does, in writing, pinyin or initials.
	Complete Way = "complete"
	// Pinyin finds the tags that the text spells whole.
	Pinyin Way = "pinyin"
	// Initials finds the tags that the text spells whole by its syllables' first letters.
	Initials Way = "initials"
	// OneEdit finds the tags that differ by one letter added, dropped, changed, or swapped with the next.
	OneEdit Way = "one_edit"
	// TwoEdits allows two such differences.
	TwoEdits Way = "two_edits"
)

// TagRequest asks for the Limit most used tags near a folded text.
type TagRequest struct {
	Way     Way    `json:"way"`
	Text    string `json:"text"`
	Limit   int    `json:"limit"`
	Partial bool   `json:"-"`
	Scope   *Scope `json:"scope,omitempty"`
}

// TagResult counts the records that hold each tag, on the shards that are not Missing.
type TagResult struct {
	Counts
	Missing []int `json:"missing,omitempty"`
	// Behind has the shards whose copy was not fresh.
	Behind []int `json:"-"`
}

// ErrExpired means that a shard no longer has the snapshot that was asked for.
var ErrExpired = errors.New("the snapshot that the search began on is gone")

// MissingError says which shards had no live copy.
type MissingError struct {
	Shards []int
	// Causes has the reason for each of Shards.
	Causes []error
}

func (e *MissingError) Error() string {
	parts := make([]string, len(e.Shards))
	for i, shard := range e.Shards {
		parts[i] = fmt.Sprintf("shard %d has no live copy (%v)", shard, e.Causes[i])
	}
	return strings.Join(parts, "; ")
}

// Unwrap lets errors.Is see the causes.
func (e *MissingError) Unwrap() []error { return e.Causes }
