package query

import (
	"unicode/utf8"
)

// Phrase is folded text whose BM25 in the text fields, times Weight, adds to a score.
type Phrase struct {
	Text   string `json:"text"`
	Prefix bool   `json:"prefix,omitempty"`
	// Near, if set, counts Text only where it stands near this other text.
	Near   string  `json:"near,omitempty"`
	Weight float32 `json:"weight"`
}

// A word is the main evidence. Its pairs of characters make up for jieba's mistakes
// and reward a longer run that stands together, and nearness rewards words that
// stand close in another order.
const (
	wordWeight = 1
	pairWeight = 0.5
	nearWeight = 0.5
)

// phrases gathers what ranks a query in text fields.
type phrases struct {
	list []Phrase
	// at has the index in list of each phrase, without its weight.
	at map[Phrase]int
	// seen has each phrase with each weight that it was given.
	seen map[Phrase]bool
	// before is the last word.
	before string
}

func (p *phrases) add(phrase Phrase) {
	if p.seen[phrase] {
		return
	}
	if p.seen == nil {
		p.at, p.seen = map[Phrase]int{}, map[Phrase]bool{}
	}
	p.seen[phrase] = true
	bare := Phrase{Text: phrase.Text, Prefix: phrase.Prefix, Near: phrase.Near}
	if _, listed := p.at[bare]; !listed {
		p.at[bare], p.list = len(p.list), append(p.list, bare)
	}
	p.list[p.at[bare]].Weight += phrase.Weight
}

// addTerm takes a term with the conditions of its words and synonyms.
func (p *phrases) addTerm(term Term, words, synonyms []Node) {
	for _, word := range words {
		first := p.addLeaves(word)
		if first.Op == OpContains && p.before != "" && p.before != first.Text {
			p.add(Phrase{Text: p.before, Near: first.Text, Weight: nearWeight})
		}
		if first.Op == OpContains {
			p.before = first.Text
		}
	}
	p.addLeaves(Or(synonyms...))
	for run := range Runs(term.Text) {
		if !run.Chinese {
			// Without this a Latin word would count less than a Chinese one.
			if !term.Prefix {
				p.add(Phrase{Text: term.Text[run.Start:run.End], Weight: pairWeight})
			}
			continue
		}
		start := -1
		for at, r := range term.Text[run.Start:run.End] {
			if start >= 0 {
				p.add(Phrase{Text: term.Text[run.Start+start : run.Start+at+utf8.RuneLen(r)], Weight: pairWeight})
			}
			start = at
		}
	}
}

// addLeaves adds each word of a condition, and returns the first.
func (p *phrases) addLeaves(node Node) (first Node) {
	if node.Op == OpContains || node.Op == OpPrefix {
		p.add(Phrase{Text: node.Text, Prefix: node.Op == OpPrefix, Weight: wordWeight})
		return node
	}
	for i, arg := range node.Args {
		if leaf := p.addLeaves(arg); i == 0 {
			first = leaf
		}
	}
	return first
}
