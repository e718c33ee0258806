package query

import (
	"iter"
	"slices"
)

// compiler builds the Parsed form of one query.
type compiler struct {
	*Parser
	Parsed
	ranking phrases
	// phones are those in the typed text, where one may be several terms.
	phones []Phone
}

func (c *compiler) begin(typed Typed) {
	c.Typed, c.phones = typed, slices.Collect(Phones(typed.Text))
}

// target is the ways in which a record can match one term that is neither excluded nor a group.
type target struct {
	*Term
	reach reach
	// words has a condition for each of the term's words, in tags and texts. All must hold.
	words []Node
	// others are the further ways to match it.
	others []Node
	// wholes has the term, and each synonym or other spelling, as it would stand whole in any field.
	wholes []Node
	// values are the conditions from readings.
	values   []Node
	synonyms []string
}

func (t *target) match() Node {
	all := And(t.words...)
	if t.Plain() && len(all.Args) > 0 {
		all.Text = t.Text
	}
	if t.others == nil {
		return all
	}
	return Or(append([]Node{all}, t.others...)...)
}

// cut reports whether a record can have the term's words without having it whole.
func (t *target) cut() bool {
	return len(t.words) > 1 || t.words[0].Op == OpOr && !IsLatinWord(t.Text) || firstText(t.words[0]) != t.Text
}

// wholeTerm returns the conditions that find a term as one piece, and so what its quoted form does.
func wholeTerm(term *Term) []Node {
	if term.Prefix {
		return []Node{{Op: OpPrefix, Text: term.Text}}
	}
	return append([]Node{contains(term.Text)}, otherSpellings(term.Text)...)
}

// strict returns the condition that an exclusion denies: each term as if it were quoted.
func (c *compiler) strict(term *Term) Node {
	switch {
	case term.comparison != nil:
		return *term.comparison
	case term.Group == nil:
		values, _ := c.readings(term)
		return Or(append(values, Or(wholeTerm(term)...).in(c.reach(term).whole()))...)
	}
	var all []Node
	for clause := range clauses(term.Group) {
		var alternatives []Node
		for i := range clause {
			node := c.strict(&clause[i])
			if clause[i].Excluded {
				node = Not(node)
			}
			alternatives = append(alternatives, node)
		}
		all = append(all, Or(alternatives...))
	}
	return And(all...)
}

func (c *compiler) exclude(term *Term) Node {
	c.Excluded = append(c.Excluded, c.Typed.Text[term.Start:term.End])
	return Not(c.strict(term))
}

// clauses yields each run of terms that OR joins, with the index of its first.
func clauses(terms []Term) iter.Seq2[[]Term, int] {
	return func(yield func([]Term, int) bool) {
		for first, end := 0, 1; first < len(terms); first, end = end, end+1 {
			for end < len(terms) && terms[end].Alternative {
				end++
			}
			if !yield(terms[first:end], first) {
				return
			}
		}
	}
}

// surroundings returns those of one of a list of terms.
func (c *compiler) surroundings(terms []Term, at int) surroundings {
	term := &terms[at]
	around := surroundings{prefix: term.Prefix}
	beside := func(first, second *Term) bool {
		return first.takesSynonyms() && second.takesSynonyms() && first.Field == second.Field && !second.Alternative
	}
	if at > 0 && beside(&terms[at-1], term) {
		for run := range Runs(terms[at-1].Text) {
			if !run.Chinese && run.End == len(terms[at-1].Text) {
				around.before = terms[at-1].Text[run.Start:]
			}
		}
	}
	if at+1 < len(terms) && beside(term, &terms[at+1]) {
		for run := range Runs(terms[at+1].Text) {
			if !run.Chinese && run.Start == 0 {
				around.after = terms[at+1].Text[:run.End]
			}
			break
		}
	}
	for _, phone := range c.phones {
		if term.Body < phone.End && phone.Start < term.End &&
			!searchable(c.Typed.Text[term.Body:max(term.Body, phone.Start)]) && !searchable(c.Typed.Text[min(phone.End, term.End):term.End]) {
			around.phone = phone.Number
		}
	}
	return around
}

// target makes that of one of a list of terms, and notes what the reply says of it.
func (c *compiler) target(terms []Term, at int, synonyms []string) *target {
	term := &terms[at]
	t := &target{Term: term, reach: c.reach(term), wholes: wholeTerm(term), synonyms: synonyms}
	switch {
	case term.Quoted:
		t.words, t.wholes = []Node{Or(t.wholes...).in(t.reach.whole())}, wholeTerm(&Term{Text: term.Text})
	case term.Prefix:
		t.words = c.words(term.Text, surroundings{prefix: true})
		if len(t.words) > 1 || t.words[0].Text != term.Text {
			// The words of c+* do not find c++, though it starts so.
			t.words = orAny(t.words, t.wholes)
		}
		t.words, t.others = t.reach.place(term.Text, t.words, t.wholes)
		t.wholes = []Node{contains(term.Text)}
	default:
		// A tag that contains the term holds each of its words too.
		t.words, t.others = t.reach.place(term.Text, c.widenedWords(term.Text, c.surroundings(terms, at)), t.wholes)
	}
	for _, synonym := range synonyms {
		words, others := t.reach.place(synonym, c.words(synonym, surroundings{}), []Node{contains(synonym)})
		t.others, t.wholes = append(append(t.others, And(words...)), others...), append(t.wholes, contains(synonym))
	}
	var readings []Reading
	t.values, readings = c.readings(term)
	t.others = append(t.others, t.values...)
	if term.Field == nil && !term.Prefix {
		if t.reach.enums != nil {
			readings = append(readings, Reading{Value: term.Text})
		}
		for _, reading := range readings {
			reading.Term = c.Typed.Text[term.Body:term.End]
			c.Readings = append(c.Readings, reading)
		}
	}
	if term.Plain() {
		c.Plain = append(c.Plain, PlainTerm{term, t.match()})
	}
	return t
}

// place returns a term's words as conditions on the fields in reach. In enums, where only a whole
// term counts, it adds the others that find it.
func (r reach) place(term string, words, wholes []Node) (placed, others []Node) {
	switch {
	case r.all.name == "" && r.enums == nil:
		return words, nil
	case r.all.name != "" && r.enums != nil:
		return []Node{Or(wholes...).in(r.all)}, nil
	case r.all.name == "" && (len(words) > 1 || words[0].Text != term && !IsLatinWord(term)):
		return words, []Node{Or(wholes...).in(fields{kinds: InEnums})}
	}
	for i := range words {
		words[i] = words[i].in(r.all)
	}
	return words, nil
}

// allOf returns the condition that every clause holds, and adds what ranks by them. required says that every match meets it.
func (c *compiler) allOf(terms []Term, required bool) Node {
	synonyms := c.synonyms.of(terms)
	match := make([]Node, 0, len(terms))
	for clause, first := range clauses(terms) {
		var alternatives []Node
		var targets []*target
		for i := range clause {
			switch term := &clause[i]; {
			case term.Excluded:
				alternatives = append(alternatives, c.exclude(term))
			case term.Group != nil:
				alternatives = append(alternatives, c.allOf(term.Group, required && len(clause) == 1))
			case term.comparison != nil:
				alternatives = append(alternatives, *term.comparison)
			default:
				t := c.target(terms, first+i, synonyms[first+i])
				alternatives, targets = append(alternatives, t.match()), append(targets, t)
			}
		}
		match = append(match, Or(alternatives...))
		c.rankClause(targets, required && len(targets) == len(clause))
	}
	return And(match...)
}

// anyOf returns the condition that one word is found and no exclusion is, and adds what ranks by them.
func (c *compiler) anyOf(terms []Term) Node {
	synonyms := c.synonyms.of(terms)
	var required, enough []Node
	seen := map[string]bool{}
	for clause, first := range clauses(terms) {
		var excludes []Node
		for i := range clause {
			switch term := &clause[i]; {
			case term.Excluded:
				excludes = append(excludes, c.exclude(term))
			case term.Group != nil:
				enough = append(enough, c.allOf(term.Group, false))
			case term.comparison != nil:
				enough = append(enough, *term.comparison)
			default:
				t := c.target(terms, first+i, synonyms[first+i])
				var fresh []Node
				for _, word := range t.words {
					if name := word.String(); !seen[name] {
						seen[name], fresh = true, append(fresh, word)
					}
				}
				enough = append(append(enough, fresh...), t.others...)
				c.rankWords(t, fresh)
			}
		}
		if len(excludes) == len(clause) {
			required = append(required, Or(excludes...))
		} else {
			enough = append(enough, excludes...)
		}
	}
	if len(enough) > 0 {
		required = append(required, Or(enough...))
	}
	return And(required...)
}
