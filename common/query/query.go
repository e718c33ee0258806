package query

// Query matches the records of Match. A record's score is Base plus its Bonuses and what its
// Phrases add, times its Boosts. Records rank by tier first, and then by score.
type Query struct {
	Match   Node     `json:"match"`
	Base    float32  `json:"base,omitempty"`
	Bonuses []Bonus  `json:"bonuses,omitempty"`
	Phrases []Phrase `json:"phrases,omitempty"`
	// Weights multiplies what the Phrases add in some texts. They travel with the query, so that a change rebuilds nothing.
	Weights []Weight `json:"weights,omitempty"`
	Tiers   []Tier   `json:"tiers,omitempty"`
	Boosts  []Boost  `json:"boosts,omitempty"`
}

// Bonus adds Points to the score of each record that When matches.
type Bonus struct {
	When   Node    `json:"when"`
	Points float32 `json:"points"`
	// Of, if set, has indexes of Phrases. A point is then worth what those earn together by
	// standing once in a text of mean length, which puts tags and texts on one scale.
	Of []int `json:"of,omitempty"`
}

// Tier raises the tier of each record that When matches.
type Tier struct {
	When Node `json:"when"`
	By   int  `json:"by"`
}

// Boost multiplies the score of each record that When matches.
type Boost struct {
	When   Node    `json:"when"`
	Factor float32 `json:"factor"`
}

// Weight is that of a text field.
type Weight struct {
	Field  string  `json:"f"`
	Weight float64 `json:"w"`
}

// WeightOf returns that of a text field, which is 1 unless the query has another.
func (q *Query) WeightOf(field string) float64 {
	for _, w := range q.Weights {
		if w.Field == field {
			return w.Weight
		}
	}
	return 1
}

// Where returns the query narrowed by a filter, which changes no score.
func (q Query) Where(filter Node) Query {
	q.Match = And(q.Match, filter)
	return q
}

// Boosted returns the query with boosts. If it scores nothing, each match gets a point for them to multiply.
func (q Query) Boosted(boosts []Boost) Query {
	q.Boosts = boosts
	if len(boosts) > 0 && q.Base == 0 && len(q.Bonuses)+len(q.Phrases) == 0 {
		q.Base = 1
	}
	return q
}
