package opensearch

import (
	"cmp"
	"context"
	"math"
	"slices"

	"bole/common/query"
	"bole/index/internal/textindex"
)

// ranking is a query whose _score orders the matches by tier and then by score.
type ranking struct {
	query object
	// scored is false if all matches have the score constant, and one tier.
	scored   bool
	constant float32
	// floor stands for a score of 0, if one can be.
	floor float64
	// The lowest tier multiplies the score by 2 to the power of lowestTier, and each other by a further tierBits, which
	// loses no digit. Where that would pass the range of a float32, each adds tierStep instead.
	lowestTier, tierBits int
	tierStep             float64
}

const (
	// Scores with tiers, and the weights that make them, stay between these powers of two, which a float32 holds.
	minExponent, maxExponent = -100, 126
	// maxLostBits is how many of a score's 24 bits added tiers and boosts may take together.
	maxLostBits = 14
	// negligible is a weight that vanishes in any sum. A sum of no functions would be 1.
	negligible = 1e-36
	// A text's score below textFloor times the highest counts as 0.
	textFloor = 1.0 / (1 << 16)
)

// score returns that of a hit, without its tier.
func (k *ranking) score(h *hit) float32 {
	score := float64(h.Score)
	switch {
	case !k.scored:
		return k.constant
	case k.tierBits > 0:
		// Each tier's scores lie from the floor up.
		_, above := math.Frexp(math.Ldexp(score, -k.lowestTier) / k.floor)
		score = math.Ldexp(score, -k.lowestTier-max(above-1, 0)/k.tierBits*k.tierBits)
	case k.tierStep > 0:
		score = math.Mod(score, k.tierStep)
	}
	if score <= k.floor {
		return 0
	}
	return float32(score)
}

// rank takes stats if the query has phrases.
func (r *reader) rank(ctx context.Context, matches clause, q *query.Query, s *stats) (*ranking, error) {
	if len(q.Bonuses)+len(q.Phrases)+len(q.Tiers)+len(q.Boosts) == 0 {
		return &ranking{query: object{"bool": object{must: matches.dsl()}}, constant: q.Base}, nil
	}
	var worth []float64
	if s != nil {
		worth = s.worth(q.Phrases)
	}
	points := pointsOf(q, worth, r.texts())
	scores, spare, err := r.textScores(q, s, worth, maxLeaves-matches.leaves)
	if err != nil {
		return nil, err
	}
	functions := []object{{"weight": max(points.base, negligible)}}
	for i := range q.Bonuses {
		// A clause costs a step for each record that meets it, and a function one for every match. Only clauses are limited.
		switch met, err := r.condition(ctx, &q.Bonuses[i].When); {
		case err != nil:
			return nil, err
		case met.isNothing() || points.bonuses[i] == 0:
		case met.leaves <= spare:
			scores, spare = append(scores, met.scored(points.bonuses[i])), spare-met.leaves
		default:
			functions = append(functions, met.weighted(points.bonuses[i]))
		}
	}
	scored := withFunctions(object{"bool": object{must: object{"match_all": object{}}, should: scores}}, "sum", functions)

	functions = nil
	least, most, boostRange := points.least, points.most, 1.0
	for i := range q.Boosts {
		factor := float64(q.Boosts[i].Factor)
		least, most, boostRange = least*min(factor, 1), most*max(factor, 1), boostRange*min(factor, 1/factor)
		if functions, err = r.appendWeight(ctx, functions, &q.Boosts[i].When, factor); err != nil {
			return nil, err
		}
	}
	scored = withFunctions(scored, "multiply", functions)
	k := &ranking{scored: true, floor: powerAbove(least) / 4}
	if points.base == 0 {
		scored = object{"dis_max": object{"queries": []object{scored, everything().scored(k.floor)}}}
	}
	scored, err = r.addTiers(ctx, k, scored, q.Tiers, most, boostRange)
	k.query = object{"bool": object{must: matches.dsl(), "must": scored}}
	return k, err
}

// powerAbove returns the least power of two that is greater than a number.
func powerAbove(number float64) float64 {
	_, exponent := math.Frexp(number)
	return math.Ldexp(1, exponent)
}

// points is what a query gives beside its text, rounded as Bole's own engine does.
type points struct {
	base    float64
	bonuses []float64
	// least and most bound every score that counts for more than 0.
	least, most float64
}

func pointsOf(q *query.Query, worth []float64, texts []*column) points {
	var phrases, fields float64
	for _, one := range worth {
		phrases += one * textindex.Saturation
	}
	for _, c := range texts {
		fields += q.WeightOf(c.Name)
	}
	p := points{bonuses: make([]float64, len(q.Bonuses)), most: float64(q.Base) + phrases*fields}
	for i, b := range q.Bonuses {
		sum := 0.0
		for _, phrase := range b.Of {
			sum += worth[phrase]
		}
		if b.Of == nil {
			sum = 1
		}
		p.bonuses[i] = float64(b.Points) * sum
		p.most += p.bonuses[i]
	}
	p.most = cmp.Or(p.most, 1)
	const wholePoints = 1 << 23
	unit := powerAbove(p.most*textindex.Margin) / wholePoints
	p.base, p.least = math.Floor(float64(q.Base)/unit)*unit, p.most
	if phrases*fields > 0 {
		// A short text earns more than one of mean length can.
		p.most, p.least = p.most*shortestText, p.most*textFloor
	}
	for i := range p.bonuses {
		p.bonuses[i] = math.Floor(p.bonuses[i]/unit) * unit
		p.least = min(p.least, cmp.Or(p.bonuses[i], p.least))
	}
	p.least = cmp.Or(p.base, p.least)
	return p
}

// appendWeight appends the function that gives a weight to the records that meet a condition.
func (r *reader) appendWeight(ctx context.Context, functions []object, when *query.Node, weight float64) ([]object, error) {
	met, err := r.condition(ctx, when)
	if err != nil || met.isNothing() || weight == 0 {
		return functions, err
	}
	return append(functions, met.weighted(weight)), nil
}

// withFunctions sums the functions and a query's score, or multiplies them.
func withFunctions(scored object, mode string, functions []object) object {
	if functions == nil {
		return scored
	}
	return object{"function_score": object{"query": scored, "functions": functions, "score_mode": mode, "boost_mode": mode}}
}

// addTiers takes the highest score, and what the lowest product of boosts is of the highest.
func (r *reader) addTiers(ctx context.Context, k *ranking, scored object, tiers []query.Tier, most, boostRange float64) (_ object, err error) {
	if len(tiers) == 0 {
		return scored, nil
	}
	// A step outweighs all smaller ones together, so it may be just one more than their sum.
	tiers = slices.SortedStableFunc(slices.Values(tiers), func(a, b query.Tier) int { return a.By - b.By })
	steps, levels := make([]int, len(tiers)), 1
	for i := range tiers {
		steps[i] = levels
		if i > 0 && tiers[i].By == tiers[i-1].By {
			steps[i] = steps[i-1]
		}
		levels += steps[i]
	}
	bits, floor := math.Ilogb(2*powerAbove(most)/k.floor), math.Ilogb(k.floor)
	k.lowestTier = minExponent - min(floor, 0)
	mode, functions := "multiply", []object{{"weight": math.Ldexp(1, k.lowestTier)}}
	weight := func(step int) float64 { return math.Ldexp(1, bits*step) }
	switch {
	// These are the highest score, the highest product of weights, and the highest weight.
	case max(k.lowestTier+floor+bits*levels, k.lowestTier+bits*(levels-1), bits*slices.Max(steps)) <= maxExponent:
		k.tierBits = bits
	case boostRange == 1 || float64(levels)/boostRange <= 1<<maxLostBits:
		k.tierStep = 2 * powerAbove(most)
		mode, functions = "sum", []object{{"weight": negligible}}
		weight = func(step int) float64 { return k.tierStep * float64(step) }
	default:
		return nil, unanswerable("one score cannot order so many terms, with boosts so far apart; use fewer terms or milder boosts")
	}
	for i := 0; i < len(tiers) && err == nil; i++ {
		functions, err = r.appendWeight(ctx, functions, &tiers[i].When, weight(steps[i]))
	}
	return withFunctions(scored, mode, functions), err
}
