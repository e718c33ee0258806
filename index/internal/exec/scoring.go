package exec

import (
	"context"
	"math"

	"bole/common/query"
	"bole/index/internal/postings"
	"bole/index/internal/shardapi"
	"bole/index/internal/textindex"
)

// A score is summed in whole points, so it is the same in whatever order its parts are added, and
// so in every segment and shard. All points together stay below maxPoints, up to which two sums
// that differ still do as float32, even when both are multiplied by a boost.
const maxPoints = 1 << 23

// bonus is the records that get some points which other matches do not.
type bonus struct {
	set    postings.Set
	points uint32
}

// scoring is what the matches earn beside their text.
type scoring struct {
	// scale is the points of a score of 1, a power of two. base is the points that every match has.
	scale   float64
	base    uint32
	factor  float64
	bonuses []bonus
	// weights are those from phraseWeights.
	weights []float64
}

// score returns that of a match with some points beside the base. Boosts round it once, as they do in OpenSearch.
func (s *scoring) score(points uint32) float32 {
	return float32(float64(s.base+points) / s.scale * s.factor)
}

// worth returns the score that a bonus adds.
func (s *scoring) worth(b *query.Bonus) float64 {
	if b.Of == nil {
		return float64(b.Points)
	}
	var sum float64
	for _, phrase := range b.Of {
		sum += s.weights[phrase]
	}
	return float64(b.Points) * sum / textindex.Saturation
}

func (s *scoring) pointsOf(b *query.Bonus) uint32 { return uint32(s.worth(b) * s.scale) }

// newScoring picks a scale that depends on nothing of the segment but which texts it has.
func (m *Matches) newScoring(q *query.Query, stats *shardapi.Stats, factor float64) *scoring {
	s := &scoring{factor: factor, weights: m.work.phraseWeights(q.Phrases, stats)}
	var phrases, fields float64
	for _, weight := range s.weights {
		phrases += weight
	}
	for _, field := range m.segment.Texts {
		fields += q.WeightOf(m.segment.Collection.Fields[field].Name)
	}
	// The conversions keep a compiler from fusing steps, which would round otherwise on other processors.
	most := float64(q.Base) + float64(phrases*fields)
	for i := range q.Bonuses {
		most += float64(s.worth(&q.Bonuses[i]))
	}
	_, exponent := math.Frexp(most * textindex.Margin)
	s.scale = math.Ldexp(maxPoints, -exponent)
	s.base = uint32(float64(q.Base) * s.scale)
	return s
}

// findEarners fills in the bonuses. Where the query has Phrases, a set may have records that are no matches.
func (m *Matches) findEarners(ctx context.Context, q *query.Query, s *scoring) error {
	if len(q.Bonuses) > 0 {
		m.set = m.work.scratch.Compact(m.set)
	}
	for i := range q.Bonuses {
		p, err := m.plan(ctx, &q.Bonuses[i].When)
		if err != nil {
			return err
		}
		points := s.pointsOf(&q.Bonuses[i])
		if p.set != nil && p.cost > 0 && p.cost < m.Len() && len(q.Phrases) > 0 {
			s.bonuses = append(s.bonuses, bonus{*p.set, points})
			continue
		}
		switch earners := m.narrow(ctx, m.set, &p); earners.Len() {
		case 0:
		case m.Len():
			s.base += points
		default:
			s.bonuses = append(s.bonuses, bonus{earners, points})
		}
	}
	return ctx.Err()
}
