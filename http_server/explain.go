package httpserver

import (
	"cmp"
	"slices"

	"bole/common/query"
	"bole/common/search"
)

// explanation is what a reply says of how it read q.
type explanation struct {
	Understood []understood `json:"understood,omitempty"`
	Excluded   []string     `json:"excluded,omitempty"`
	RankedBy   []string     `json:"ranked_by,omitempty"`
}

// understood is a term that stands for a field's value, with the filter that means the same.
type understood struct {
	Term   string `json:"term"`
	Filter string `json:"filter"`
}

// valuesOf returns the folded texts that are readings only if an enum has them.
func valuesOf(readings []query.Reading) (values []string) {
	for _, reading := range readings {
		if reading.Value != "" {
			values = append(values, reading.Value)
		}
	}
	return values
}

func explain(typed *query.Parsed, result *search.Result) explanation {
	e := explanation{Excluded: typed.Excluded}
	for _, reading := range typed.Readings {
		for _, filter := range filtersOf(reading, result.Values) {
			if one := (understood{reading.Term, filter}); !slices.Contains(e.Understood, one) {
				e.Understood = append(e.Understood, one)
			}
		}
	}
	if !typed.Vacancy {
		return e
	}
	var held []int
	for i, worth := range result.Worth {
		if worth > 0 {
			held = append(held, i)
		}
	}
	slices.SortStableFunc(held, func(a, b int) int { return cmp.Compare(result.Worth[b], result.Worth[a]) })
	for _, i := range held {
		e.RankedBy = append(e.RankedBy, typed.Phrases[i].Text)
	}
	return e
}

// filtersOf returns one for each field in which a reading holds.
func filtersOf(reading query.Reading, values []search.Value) (filters []string) {
	if reading.Filter != "" {
		return []string{reading.Filter}
	}
	values = slices.DeleteFunc(slices.Clone(values), func(v search.Value) bool {
		return v.Folded != reading.Value || reading.Field != "" && v.Field != reading.Field
	})
	var spellings []string
	for i, value := range values {
		spellings = append(spellings, value.Value)
		if i+1 == len(values) || values[i+1].Field != value.Field {
			filters, spellings = append(filters, query.ValueFilter(value.Field, spellings)), nil
		}
	}
	return filters
}
