package opensearch

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"

	"bole/common/query"
	"bole/common/schema"
	"bole/index/internal/shardapi"
)

// stats is what scores need to know of the visible records. Bole counts it, since OpenSearch's own
// statistics differ from shard to shard, and know nothing of a token's scope.
type stats struct {
	shardapi.Stats
	// Lengths has the mean length of each searched text, in order.
	Lengths []float64 `json:"l,omitempty"`
}

// lengthSample is how many records of each of OpenSearch's shards a mean length is taken from.
const lengthSample = 5000

func (r *reader) texts() []*column {
	return slices.DeleteFunc(slices.Clone(r.searched()), func(c *column) bool { return c.Type != schema.Text })
}

func (s *stats) fits(q *query.Query, texts int) bool {
	return s != nil && len(s.DocFreq) == len(q.Phrases) && len(s.Lengths) == texts && !slices.ContainsFunc(s.Lengths, func(mean float64) bool { return mean < 1 })
}

// stats counts each phrase where it stands whole.
func (r *reader) stats(ctx context.Context, phrases []query.Phrase) (*stats, error) {
	each, texts := []query.Node{query.And()}, r.texts()
	for i := range phrases {
		if !phrases[i].IsNear() {
			each = append(each, phrases[i].Holders())
		}
	}
	counts, err := r.countEach(ctx, r.visible, each)
	if err != nil {
		return nil, err
	}
	s := &stats{Stats: shardapi.Stats{Records: counts[0], Terms: make([]int, len(phrases)), TagDocFreqs: make([]int, len(phrases))}}
	for i := range phrases {
		if !phrases[i].IsNear() {
			counts = counts[1:]
			s.TagDocFreqs[i] = counts[0]
		}
	}
	s.Reduce(phrases)
	if len(texts) == 0 {
		return s, nil
	}
	bodies := make([]object, len(texts))
	for i, c := range texts {
		bodies[i] = counting(allOf(r.visible, c.known()))
		maps.Copy(bodies[i], object{"terminate_after": lengthSample, "aggs": object{"mean": object{"avg": object{"field": c.number}}}})
	}
	replies, err := r.search(ctx, bodies...)
	for i := 0; err == nil && i < len(replies); i++ {
		var mean struct{ Value float64 }
		err = replies[i].aggregation("mean", &mean)
		// With two digits, few writes change any score.
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(mean.Value, 'g', 2, 64), 64)
		s.Lengths = append(s.Lengths, math.Max(rounded, 1))
	}
	return s, err
}

// worth returns each phrase's weight times its rarity.
func (s *stats) worth(phrases []query.Phrase) []float64 {
	worth := make([]float64, len(phrases))
	for i := range worth {
		worth[i] = float64(phrases[i].Weight) * s.IDF(i)
	}
	return worth
}
