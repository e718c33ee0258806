package query

import (
	"fmt"
	"strconv"
	"strings"

	"bole/common/schema"
)

const (
	// MaxBoosts bounds the work: the matches of each combination of boosts are ranked apart.
	MaxBoosts = 8
	// maxFactor keeps the product of all boosts inside a float32.
	maxFactor = 1000
)

// ParseBoosts reads boosts that are each written as factor:filter.
func ParseBoosts(collection *schema.Collection, texts []string, clock *Clock) (boosts []Boost, _ error) {
	if len(texts) > MaxBoosts {
		return nil, fmt.Errorf("there are %d; the limit is %d, so join some with or", len(texts), MaxBoosts)
	}
	for _, text := range texts {
		number, filter, _ := strings.Cut(text, ":")
		factor, err := strconv.ParseFloat(strings.TrimSpace(number), 32)
		if err != nil || !(factor >= 1.0/maxFactor && factor <= maxFactor) || strings.TrimSpace(filter) == "" {
			return nil, fmt.Errorf("%.40q is not a factor from %v to %d, a colon and a filter, such as 2:city = '北京'", text, 1.0/maxFactor, maxFactor)
		}
		when, err := ParseFilter(collection, filter, clock)
		if err != nil {
			return nil, fmt.Errorf("in the filter of %.40q, %w", text, err)
		}
		boosts = append(boosts, Boost{when, float32(factor)})
	}
	return boosts, nil
}
