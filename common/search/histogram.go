package search

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"bole/common/schema"
)

// MaxBars is the most bars in a histogram.
const MaxBars = 1000

// Bar counts the values from From up to, and without, To.
type Bar struct {
	From, To string
	Count    int
}

// Edges returns the bounds of the narrowest round bars that cover two values, at
// most limit of them. Each bar width divides the next, so shards can choose bars for
// their own values, and their histograms still add up exactly.
func Edges(field *schema.Field, least, greatest string, limit int) []string {
	limit = min(max(limit, 2), MaxBars)
	if field.Type == schema.Time {
		return timeEdges(schema.TimeOf(least).In(field.Zone.Location), schema.TimeOf(greatest), limit)
	}
	return numberEdges(decimal.RequireFromString(least), decimal.RequireFromString(greatest), limit)
}

// numberEdges takes widths of 1, 5, 10, 50 and so on.
func numberEdges(least, greatest decimal.Decimal, limit int) (edges []string) {
	var power int32
	if span := greatest.Sub(least); !span.IsZero() {
		// This starts with more than MaxBars.
		power = span.Exponent() + int32(len(span.Coefficient().String())) - 5
	}
	for ; ; power++ {
		for _, step := range [][2]decimal.Decimal{{decimal.New(1, power), decimal.New(1, -power)}, {decimal.New(5, power), decimal.New(2, -power-1)}} {
			width, inverse := step[0], step[1]
			first := least.Mul(inverse).Floor()
			bars := greatest.Mul(inverse).Floor().Sub(first).IntPart() + 1
			if bars > int64(limit) {
				continue
			}
			for i := range bars + 1 {
				edges = append(edges, first.Add(decimal.NewFromInt(i)).Mul(width).String())
			}
			return edges
		}
	}
}

// period is a width of bars in time. start returns where the bar around a moment
// starts, and reach is a number of seconds that leads from there into the next bar.
type period struct {
	start func(time.Time) time.Time
	reach int64
}

func periods() (all []period) {
	const hour, day = 3600, 86400
	for _, seconds := range []int64{1, 5, 15, 60, 300, 900, hour} {
		all = append(all, period{func(t time.Time) time.Time {
			_, offset := t.Zone()
			into := ((t.Unix()+int64(offset))%seconds + seconds) % seconds
			return time.Unix(t.Unix()-into, 0).In(t.Location())
		}, seconds + seconds/2})
	}
	calendar := func(reach int64, round func(year, month, day, hour int) (int, int, int, int)) {
		all = append(all, period{func(t time.Time) time.Time {
			y, m, d, h := round(t.Year(), int(t.Month()), t.Day(), t.Hour())
			return time.Date(y, time.Month(m), d, h, 0, 0, 0, t.Location())
		}, reach})
	}
	calendar(8*hour, func(y, m, d, h int) (int, int, int, int) { return y, m, d, h - h%6 })
	calendar(day+3*hour, func(y, m, d, _ int) (int, int, int, int) { return y, m, d, 0 })
	// Thirds of a month stand in for weeks, which do not lie inside months.
	calendar(12*day, func(y, m, d, _ int) (int, int, int, int) { return y, m, min((d-1)/10, 2)*10 + 1, 0 })
	calendar(32*day, func(y, m, _, _ int) (int, int, int, int) { return y, m, 1, 0 })
	calendar(93*day, func(y, m, _, _ int) (int, int, int, int) { return y, m - (m-1)%3, 1, 0 })
	for _, years := range []int{1, 5, 10, 50, 100, 500, 1000, 5000, 10000} {
		calendar(int64(years)*367*day, func(y, _, _, _ int) (int, int, int, int) { return y - y%years, 1, 1, 0 })
	}
	return all
}

func timeEdges(least, greatest time.Time, limit int) (edges []string) {
	// A value has a year of four digits.
	first, last := time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(10000, 1, 1, 0, 0, 0, -1, time.UTC)
	for _, p := range periods() {
		if greatest.Unix()-least.Unix() > int64(limit)*p.reach {
			continue
		}
		edges = edges[:0]
		for edge := p.start(least); len(edges) <= limit; edge = p.start(time.Unix(edge.Unix()+p.reach, 0).In(least.Location())) {
			edges = append(edges, schema.TimeValue(slices.MinFunc([]time.Time{slices.MaxFunc([]time.Time{edge, first}, time.Time.Compare), last}, time.Time.Compare)))
			if edge.After(greatest) {
				return edges
			}
		}
	}
	return []string{schema.TimeValue(first), schema.TimeValue(last)}
}
