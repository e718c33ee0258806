package query

import (
	"slices"
	"strings"
)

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
	}
	return strings.Join(texts, " ")
}

func newSynonyms(groups [][]string) synonyms {
	s := synonyms{others: map[string][]string{}}
	for _, group := range groups {
		phrases := make([]string, len(group))
		for i, text := range group {
			terms := Split(text).Terms
			phrases[i], s.longest = phrase(terms), max(s.longest, len(terms))
		}
		for _, one := range phrases {
			for _, other := range phrases {
				if other != one && !slices.Contains(s.others[one], other) {
					s.others[one] = append(s.others[one], other)
				}
			}
		}
	}
	return s
}

// Plain reports whether the term is neither quoted, excluded nor a prefix, and so takes synonyms.
func (t Term) Plain() bool { return !t.Quoted && !t.Excluded && !t.Prefix }

// of returns the synonyms of each term. Those of a phrase go to every one of its
// terms, since (spring or springboot) and (boot or springboot) is what is meant.
func (s synonyms) of(terms []Term) [][]string {
	found := make([][]string, len(terms))
	for first := range terms {
		for end := first + 1; end <= min(first+s.longest, len(terms)); end++ {
			if last := terms[end-1]; !last.Plain() || last.Alternative && end-1 > first {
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
func (p *Parser) widenedWords(term string) []Node {
	var stretches []Run
	if len(p.synonyms.others) > 0 {
		for run := range Runs(term) {
			if last := len(stretches) - 1; last >= 0 && !run.Chinese && !stretches[last].Chinese {
				stretches[last].End = run.End
			} else {
				stretches = append(stretches, run)
			}
		}
	}
	if len(stretches) < 2 {
		return p.words(term, false)
	}
	var words []Node
	for _, stretch := range stretches {
		text := term[stretch.Start:stretch.End]
		words = append(words, orAny(p.words(text, false), p.matchEach(p.synonyms.others[text]))...)
	}
	return words
}

// matchEach returns, for each phrase, the condition that all its words occur.
func (p *Parser) matchEach(phrases []string) []Node {
	var nodes []Node
	for _, text := range phrases {
		nodes = append(nodes, And(p.words(text, false)...))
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
