package index

import (
	"context"
	"slices"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
)

// standIn serves a collection from another generation than its config's. Every answer is marked as
// behind, and lacks the fields that the config no longer has.
func standIn(other *schema.Collection, within func(*search.Scope) search.Backend, configured *schema.Collection, shards int) *search.Collection {
	whole, removed := other.Under(configured)
	searched, all := whole.Without(removed), make([]int, shards)
	for shard := range all {
		all[shard] = shard
	}
	return &search.Collection{Searched: searched, Configured: configured, Within: func(scope *search.Scope) search.Backend {
		if removed == nil {
			return behind{within(scope), all}
		}
		narrowed := &search.Scope{Filter: query.And(), Hidden: slices.Clone(removed)}
		if scope != nil {
			narrowed.Filter = scope.Filter
			for _, hidden := range scope.Hidden {
				_, index, _ := whole.Find(searched.Fields[hidden].Name)
				narrowed.Hidden = append(narrowed.Hidden, index)
			}
		}
		return behind{within(narrowed), all}
	}}
}

// behind marks every shard that answers as behind.
type behind struct {
	search.Backend
	shards []int
}

func (b behind) mark(covered *search.Coverage) {
	covered.Behind = slices.DeleteFunc(slices.Clone(b.shards), func(shard int) bool { return slices.Contains(covered.Missing, shard) })
}

func (b behind) Search(ctx context.Context, request *search.Request) (*search.Result, error) {
	result, err := b.Backend.Search(ctx, request)
	if err == nil {
		b.mark(&result.Coverage)
	}
	return result, err
}

func (b behind) Count(ctx context.Context, request *search.CountRequest) (*search.CountResult, error) {
	result, err := b.Backend.Count(ctx, request)
	if err == nil {
		b.mark(&result.Coverage)
	}
	return result, err
}

func (b behind) Suggest(ctx context.Context, request *search.SuggestRequest) (*search.SuggestResult, error) {
	result, err := b.Backend.Suggest(ctx, request)
	if err == nil {
		b.mark(&result.Coverage)
	}
	return result, err
}

func (b behind) Scan(request *search.ScanRequest) search.Scanner {
	return behindScanner{b.Backend.Scan(request), b}
}

type behindScanner struct {
	search.Scanner
	of behind
}

func (s behindScanner) Next(ctx context.Context) (search.Page, error) {
	page, err := s.Scanner.Next(ctx)
	s.of.mark(&page.Coverage)
	return page, err
}
