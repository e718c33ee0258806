package opensearch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"bole/common/fold"
	"bole/common/schema"
	"bole/common/search"
)

// valueLookup finds the spellings that the searched enums have of some folded texts. A value such as 本科 may be in half of
// all records, so it reads a sample of the holders, and then one of those with a spelling that it has not seen, until there are none.
type valueLookup struct {
	columns []*column
	// keywords has the texts as they are clipped. Their order is fixed, so that OpenSearch can cache the answer.
	keywords []string
	// sought is by column, and then by keyword.
	sought []map[string]*soughtValue
}

// soughtValue is what the samples have shown of one text in one column.
type soughtValue struct {
	text, term string
	// plain says that some record spells it as it is folded. spellings has the keywords of the others, in order.
	plain     bool
	spellings []string
}

// After maxSamples of sampleSize records, all holders are read.
const sampleSize, maxSamples = 32, 8

// valueLookup returns nil if there is nothing to ask.
func (r *reader) valueLookup(texts []string) *valueLookup {
	if len(texts) == 0 {
		return nil
	}
	columns := slices.DeleteFunc(slices.Clone(r.searched()), func(c *column) bool { return c.Type != schema.Enum })
	if len(columns) == 0 {
		return nil
	}
	l := &valueLookup{columns: columns}
	for range columns {
		l.sought = append(l.sought, make(map[string]*soughtValue, len(texts)))
	}
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		keyword, term := clip(text), termOf(text)
		l.keywords = append(l.keywords, keyword)
		for _, sought := range l.sought {
			sought[keyword] = &soughtValue{text: text, term: term}
		}
	}
	return l
}

// unseen returns the records that have the value in a spelling that no sample had.
func (v *soughtValue) unseen(c *column) clause {
	if !v.plain && v.spellings == nil {
		return oneOf(c.term, v.term)
	}
	var others []clause
	if !v.plain {
		others = append(others, oneOf(c.value, clip(v.text)))
	}
	// To exclude the seen ones would visit their records. The ranges between them visit none.
	after := clip(v.text) + partEnd
	for _, before := range append(slices.Clip(v.spellings), clip(v.text)+afterPart) {
		others, after = append(others, between(c.spelling, object{"gt": after, "lt": before})), before
	}
	return anyOf(others...)
}

// search returns the one for the next sample.
func (l *valueLookup) search(visible clause) object {
	var holders []clause
	var fields []string
	for i, c := range l.columns {
		fields = append(fields, c.value, c.spelling)
		for _, keyword := range l.keywords {
			holders = append(holders, l.sought[i][keyword].unseen(c))
		}
	}
	sample := object{"top_hits": object{"size": sampleSize, "stored_fields": "_none_", "docvalue_fields": fields}}
	return object{"size": 0, "terminate_after": sampleSize, "query": allOf(visible, anyOf(holders...)).dsl(), "aggs": object{"sample": sample}}
}

// take reads a sample, and reports whether it has all records that were asked for.
func (l *valueLookup) take(a *reply) (all bool, _ error) {
	var sample struct {
		Hits struct {
			Hits []struct{ Fields map[string][]string }
		}
	}
	err := a.aggregation("sample", &sample)
	for _, holder := range sample.Hits.Hits {
		for i, c := range l.columns {
			for _, keyword := range holder.Fields[c.value] {
				if v := l.sought[i][keyword]; v != nil {
					v.plain = true
				}
			}
			for _, keyword := range holder.Fields[c.spelling] {
				if v := l.sought[i][foldedOf(keyword)]; v != nil {
					v.see(keyword)
				}
			}
		}
	}
	return len(sample.Hits.Hits) < sampleSize, err
}

func (v *soughtValue) see(keyword string) {
	if at, seen := slices.BinarySearch(v.spellings, keyword); !seen {
		v.spellings = slices.Insert(v.spellings, at, keyword)
	}
}

// values returns what a search.Result has of a lookup, given the reply to its first search.
func (r *reader) values(ctx context.Context, l *valueLookup, a *reply) (values []search.Value, _ error) {
	all, err := l.take(a)
	for samples := 1; err == nil && !all && samples < maxSamples; samples++ {
		var replies []reply
		if replies, err = r.search(ctx, l.search(r.visible)); err == nil {
			all, err = l.take(&replies[0])
		}
	}
	// A cluster may forbid ranges of keywords.
	if _, refused := errors.AsType[*search.UnanswerableError](err); err != nil && !refused {
		return nil, err
	} else if all {
		values, err = r.sampledValues(ctx, l)
	} else {
		values, err = r.scannedValues(ctx, l)
	}
	slices.SortFunc(values, func(a, b search.Value) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Value, b.Value))
	})
	return slices.Compact(values), err
}

func (r *reader) sampledValues(ctx context.Context, l *valueLookup) (values []search.Value, _ error) {
	for i, c := range l.columns {
		for _, v := range l.sought[i] {
			if v.plain {
				values = append(values, search.Value{Field: c.Name, Folded: v.text, Value: v.text})
			}
			for _, keyword := range v.spellings {
				_, clipped, _ := strings.Cut(keyword, partEnd)
				spelling, err := r.unclip(ctx, c, clipped)
				if err != nil {
					return nil, err
				}
				values = append(values, search.Value{Field: c.Name, Folded: v.text, Value: spelling})
			}
		}
	}
	return values, nil
}

func (r *reader) scannedValues(ctx context.Context, l *valueLookup) (values []search.Value, _ error) {
	scan := &spellingLookup{columns: l.columns}
	for _, v := range l.sought[0] {
		scan.terms = append(scan.terms, v.term)
	}
	spellings, err := r.spellings(ctx, scan, r.visible)
	for i, counts := range spellings {
		for _, count := range counts {
			values = append(values, search.Value{Field: l.columns[i].Name, Folded: fold.String(count.Value), Value: count.Value})
		}
	}
	return values, err
}
