package search

import "slices"

// maxRuns is the most that are merged by looking at the head of each.
const maxRuns = 32

// addRuns is a quicker tally for the usual facet: an enum that is counted whole, by
// segments that each give their values in order. It returns the values by count and
// then value, or false for sources that are not so.
func addRuns(sources ...Counts) ([]Count, bool) {
	runs, longest := make([][]Count, 0, maxRuns), 0
	for _, source := range sources {
		list, start := source.List, 0
		for i := range list {
			if list[i].Group != "" || len(runs) == maxRuns {
				return nil, false
			}
			if i+1 == len(list) || list[i].Value >= list[i+1].Value {
				runs, longest, start = append(runs, list[start:i+1]), max(longest, i+1-start), i+1
			}
		}
		if source.Rest != 0 {
			return nil, false
		}
	}
	// A rank is the complement of a count, and below it the value's place.
	values, ranks := make([]string, 0, longest+longest/4+16), make([]uint64, 0, longest+longest/4+16)
	const placeBits = 26
	for len(runs) > 0 {
		least := runs[0][0].Value
		for _, run := range runs[1:] {
			least = min(least, run[0].Value)
		}
		count := 0
		for i := len(runs) - 1; i >= 0; i-- {
			if head := &runs[i][0]; head.Value == least {
				if count, runs[i] = count+head.Count, runs[i][1:]; len(runs[i]) == 0 {
					runs = slices.Delete(runs, i, i+1)
				}
			}
		}
		if len(values) == 1<<placeBits {
			return nil, false
		}
		values, ranks = append(values, least), append(ranks, ^uint64(count)<<placeBits|uint64(len(values)))
	}
	slices.Sort(ranks)
	counts := make([]Count, len(ranks))
	for i, rank := range ranks {
		counts[i] = Count{Value: values[rank%(1<<placeBits)], Count: int(^rank >> placeBits)}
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
