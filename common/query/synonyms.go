package query

import (
	"slices"
	"strings"
)

// SynonymGroup is terms that find each other's records. With OneWay only the first finds the others'.
type SynonymGroup struct {
	Terms  []string
	OneWay bool
}

// synonyms maps a phrase, which is folded terms with one space between, to the
// other phrases of every group that holds it.
type synonyms struct {
	others map[string][]string
	// longest is the most terms in a phrase.
	longest int
}

func phrase(terms []Term) string {
	texts := make([]string, len(terms))
	for i, term := range terms {
		texts[i] = term.Text
		if term.Group != nil {
			texts[i] = phrase(term.Group)
		}
	}
	return strings.Join(texts, " ")
}

func newSynonyms(groups []SynonymGroup) synonyms {
	s := synonyms{others: map[string][]string{}}
	for _, group := range groups {
		phrases := make([]string, len(group.Terms))
		for i, text := range group.Terms {
			terms := Split(text).Terms
			phrases[i], s.longest = phrase(terms), max(s.longest, len(terms))
		}
		for i, one := range phrases {
			if group.OneWay && i > 0 {
				break
			}
			for _, other := range phrases {
				if other != one && !slices.Contains(s.others[one], other) {
					s.others[one] = append(s.others[one], other)
				}
			}
		}
	}
	return s
}

// of returns the synonyms of each term. Those of a phrase go to every one of its
// terms, since (spring or springboot) and (boot or springboot) is what is meant.
func (s synonyms) of(terms []Term) [][]string {
	found := make([][]string, len(terms))
	for first := range terms {
		for end := first + 1; end <= min(first+s.longest, len(terms)); end++ {
			if last := terms[end-1]; !last.takesSynonyms() || end-1 > first && (last.Alternative || last.Field != terms[first].Field) {
				break
			}
			others := s.others[phrase(terms[first:end])]
			for i := first; i < end; i++ {
				found[i] = append(found[i], others...)
			}
		}
	}
	return found
}

// widenedWords is like words, but gives the Chinese and the Latin stretches of a plain
// term their own synonyms: golang开发 finds go开发.
func (p *Parser) widenedWords(term string, around surroundings) []Node {
	stretches := p.stretches(term)
	if stretches == nil {
		return p.words(term, around)
	}
	var words []Node
	for _, stretch := range stretches {
		text, own := term[stretch.Start:stretch.End], surroundings{}
		if stretch.Start == 0 {
			own.before = around.before
		}
		if stretch.End == len(term) {
			own.after = around.after
		}
		words = append(words, orAny(p.words(text, own), p.matchEach(p.synonyms.others[text]))...)
	}
	return words
}

// stretches returns the Chinese and the Latin parts of a term, if it has both and one of them has synonyms.
func (p *Parser) stretches(term string) (stretches []Run) {
	if len(p.synonyms.others) > 0 {
		for run := range Runs(term) {
			if last := len(stretches) - 1; last >= 0 && !run.Chinese && !stretches[last].Chinese {
				stretches[last].End = run.End
			} else {
				stretches = append(stretches, run)
			}
		}
	}
	if len(stretches) < 2 || !slices.ContainsFunc(stretches, func(s Run) bool { return p.synonyms.others[term[s.Start:s.End]] != nil }) {
		return nil
	}
	return stretches
}

// matchEach returns, for each phrase, the condition that all its words occur.
func (p *Parser) matchEach(phrases []string) []Node {
	var nodes []Node
	for _, text := range phrases {
		nodes = append(nodes, And(p.words(text, surroundings{})...))
	}
	return nodes
}

// orAny lets any of others stand in for each of words.
func orAny(words, others []Node) []Node {
	if len(others) == 0 {
		return words
	}
	widened := make([]Node, len(words))
	for i, word := range words {
		widened[i] = Or(append([]Node{word}, others...)...)
	}
	return widened
}
