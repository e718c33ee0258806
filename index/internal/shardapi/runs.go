package shardapi

import "slices"

// maxRuns is the most that are merged by looking at the head of each.
const maxRuns = 32

// usualValues, such as all cities, are merged on the stack.
const usualValues = 384

// addRuns is a quicker groupCounts for the usual facet: an enum that is counted whole, by
// segments that each give their values in order. It returns the values by count and
// then value, or false for sources that are not so.
func addRuns(arena *Arena, sources ...Counts) ([]Count, bool) {
	runs := make([][]Count, 0, maxRuns)
	for _, source := range sources {
		list, start := source.List, 0
		for i := range list {
			if list[i].Group != "" || len(runs) == maxRuns {
				return nil, false
			}
			if i+1 == len(list) || list[i].Value >= list[i+1].Value {
				runs, start = append(runs, list[start:i+1]), i+1
			}
		}
		if source.Rest != 0 {
			return nil, false
		}
	}
	// A rank has a count's complement in its high bits and the value's index in the low
	// ones, so sorting ranks as integers orders by count and then value.
	values, ranks := make([]string, 0, usualValues), make([]uint64, 0, usualValues)
	const indexBits = 26
	for len(runs) > 0 {
		least := runs[0][0].Value
		for _, run := range runs[1:] {
			least = min(least, run[0].Value)
		}
		count := 0
		for i := len(runs) - 1; i >= 0; i-- {
			if head := &runs[i][0]; head.Value == least {
				count, runs[i] = count+head.Count, runs[i][1:]
				if len(runs[i]) == 0 {
					runs = slices.Delete(runs, i, i+1)
				}
			}
		}
		if len(values) == 1<<indexBits {
			return nil, false
		}
		values, ranks = append(values, least), append(ranks, ^uint64(count)<<indexBits|uint64(len(values)))
	}
	slices.Sort(ranks)
	counts := arena.Counts(len(ranks))
	for i, rank := range ranks {
		counts[i] = Count{Value: values[rank%(1<<indexBits)], Count: int(^rank >> indexBits)}
	}
	return counts, true
}

// cutRanked keeps the first limit of what addRuns returned.
func cutRanked(counts []Count, limit int) Counts {
	if len(counts) <= limit {
		return Counts{List: counts, shown: counts}
	}
	return Counts{List: counts[:limit:limit], Rest: counts[limit].Count, shown: counts[:limit:limit]}
}
