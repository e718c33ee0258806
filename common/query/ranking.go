package query

import "slices"

// Where there is no text, MatchAll gives a term these points, times the field's weight.
const (
	apartPoints    = 1
	containsPoints = 2
	equalPoints    = 3
)

// Otherwise a tag or an enum earns a share of what the term would in a title of mean length.
const (
	equalShare    = 1
	containsShare = 0.7
	apartShare    = 0.25
	// insideEnumShare is less than the term earns in a title of ten times the mean length.
	insideEnumShare = 0.2
	// Under MatchAny each word in the tags earns wordShare, which the whole term's share includes.
	wordShare = 0.5
)

// valueTier outweighs as many terms as a query can have, each standing as it was typed.
const valueTier = MaxTerms + 1

// rung says that a condition earns up to some points, given that one which it implies earns those from which it starts.
type rung struct {
	when     Node
	from, to float32
}

// ladder is the ways to earn points, of which a record gets the best.
type ladder []rung

// add adds the rungs of a condition on words in some fields.
func (l *ladder) add(when Node, in []fields, from, to float32) {
	for _, f := range in {
		*l = append(*l, rung{when.in(f), from * f.weight, to * f.weight})
	}
}

// addWhole adds the rungs for holding a term whole, and for being equal to it.
func (l *ladder) addWhole(t *target, in []fields, from, contained, equal float32) {
	l.add(Or(t.wholes...), in, from, contained)
	l.add(t.equal(), in, contained, equal)
}

// equal returns the condition that a tag or a value is the term, or a synonym of it.
func (t *target) equal() Node {
	equal := make([]Node, 0, len(t.wholes))
	for _, whole := range t.wholes {
		if whole.Op != OpPhone {
			equal = append(equal, Node{Op: OpEqual, Text: whole.Text})
		}
	}
	return Or(equal...)
}

// bonuses returns one for each step of the ladder above some points, which every match has.
func (l ladder) bonuses(floor, scale float32, of []int) (bonuses []Bonus) {
	levels := make([]float32, len(l))
	for i := range l {
		levels[i] = l[i].to
	}
	slices.Sort(levels)
	for _, level := range levels {
		if level <= floor {
			continue
		}
		var when []Node
		for _, r := range l {
			if r.from < level && level <= r.to {
				when = append(when, r.when)
			}
		}
		bonuses, floor = append(bonuses, Bonus{Or(when...), scale * (level - floor), of}), level
	}
	return bonuses
}

// valueWeight returns the weight of the field that one of a target's values tests.
func (c *compiler) valueWeight(value Node) float32 {
	for value.Field == "" && len(value.Args) > 0 {
		value = value.Args[0]
	}
	if field, _, err := c.collection.Find(value.Field); err == nil {
		return fieldsOf(field).weight
	}
	return 1
}

// rankClause ranks by terms that OR joins. required says that every match has one of them.
func (c *compiler) rankClause(targets []*target, required bool) {
	switch {
	case len(targets) == 0:
		return
	case c.ranking.sentence:
		for _, t := range targets {
			c.rankWords(t, t.words)
		}
		return
	case c.title == 0:
		c.addPoints(targets, required)
	default:
		for _, t := range targets {
			c.addShares(t)
		}
	}
	var valued, asTyped []Node
	for _, t := range targets {
		if t.Field == nil && !t.Prefix && t.reach.enums != nil {
			valued = append(valued, t.equal().in(fields{kinds: InEnums}))
		}
		valued = append(valued, t.values...)
		if c.title > 0 && t.cut() {
			asTyped = append(append(asTyped, Or(t.wholes...).in(t.reach.whole())), t.values...)
		} else if c.title > 0 {
			asTyped = append(asTyped, t.match())
		}
	}
	if valued != nil {
		c.Tiers = append(c.Tiers, Tier{Or(valued...), valueTier})
	}
	if c.title > 0 && (!required || slices.ContainsFunc(targets, (*target).cut)) {
		c.Tiers = append(c.Tiers, Tier{Or(asTyped...), 1})
	}
}

// addPoints ranks by the best of some terms in a collection without text.
func (c *compiler) addPoints(targets []*target, required bool) {
	var steps ladder
	lightest := float32(maxFactor)
	for _, t := range targets {
		in := slices.Concat(t.reach.tags, t.reach.enums)
		if t.Field == nil {
			in = merged(in)
		}
		for _, f := range in {
			lightest = min(lightest, f.weight)
		}
		steps.addWhole(t, in, 0, containsPoints, equalPoints)
		for _, value := range t.values {
			weight := c.valueWeight(value)
			steps, lightest = append(steps, rung{value, 0, equalPoints * weight}), min(lightest, weight)
		}
	}
	var floor float32
	if required {
		floor = apartPoints * lightest
		c.Base += floor
	} else {
		for _, t := range targets {
			steps = append(steps, rung{t.match(), 0, apartPoints * lightest})
		}
	}
	c.Bonuses = append(c.Bonuses, steps.bonuses(floor, 1, nil)...)
}

// addShares ranks by a term of MatchAll in a collection with text.
func (c *compiler) addShares(t *target) {
	var steps ladder
	var from float32
	if t.cut() || t.Prefix {
		from = apartShare
		steps.add(t.apart(), t.reach.tags, 0, from)
	} else if t.words[0].Op == OpOr {
		steps.add(t.words[0], t.reach.tags, 0, containsShare)
	}
	steps.addWhole(t, t.reach.tags, from, containsShare, equalShare)
	c.addLadder(t, steps, c.ranking.addTerm(t))
}

// apart returns the condition that a record has all words of a term, or a synonym whole.
func (t *target) apart() Node { return Or(append([]Node{And(t.words...)}, t.wholes...)...) }

// addLadder adds the steps for enums to those for tags, and makes bonuses of all.
func (c *compiler) addLadder(t *target, steps ladder, of []int) {
	var inside float32 = insideEnumShare
	if c.title == 0 {
		inside = containsShare
	}
	steps.addWhole(t, t.reach.enums, 0, inside, equalShare)
	for _, value := range t.values {
		steps = append(steps, rung{value, 0, equalShare * c.valueWeight(value)})
	}
	if len(of) > 0 {
		c.Bonuses = append(c.Bonuses, steps.bonuses(0, c.titleWeight(), of)...)
	}
}

// rankWords ranks by a term of MatchAny, given those of its words that no earlier term had.
func (c *compiler) rankWords(t *target, words []Node) {
	var of []int
	if c.title > 0 {
		of = c.ranking.addTerm(t)
	}
	for _, word := range words {
		if t.reach.tags == nil && c.title > 0 {
			break
		}
		var steps ladder
		steps.add(orAny([]Node{word}, t.wholes[len(t.wholes)-len(t.synonyms):])[0], t.reach.tags, 0, wordShare)
		at := c.ranking.word(firstText(word), t)
		c.Bonuses = append(c.Bonuses, steps.bonuses(0, c.titleWeight(), []int{at})...)
		if c.title == 0 {
			of = append(of, at)
		}
	}
	var steps ladder
	steps.addWhole(t, t.reach.tags, 0, containsShare-wordShare, equalShare-wordShare)
	c.addLadder(t, steps, of)
}
