package query

import (
	"strings"
	"unicode/utf8"
)

// Phrase is folded text whose BM25 in the text fields, times Weight, adds to a score.
type Phrase struct {
	Text   string `json:"text,omitempty"`
	Prefix bool   `json:"prefix,omitempty"`
	// Near is set in place of Text to count where one earlier phrase stands near another. It has their indexes.
	Near   [2]int  `json:"near,omitzero"`
	Weight float32 `json:"weight"`
}

// IsNear reports whether Near is set.
func (p *Phrase) IsNear() bool { return p.Near != [2]int{} }

// Words and pairs of characters count alike: the pairs make up for jieba's mistakes,
// and reward a longer run that stands together. A Latin word has no pairs, so it
// counts for both. Nearness rewards words that stand close in another order.
const (
	wordWeight = 1
	pairWeight = 1
	nearWeight = 0.5
)

// A query of more than longQuery bytes, or about 80 characters, is ranked by its words and pairs
// alone. Its lone characters and near words would cost the most to score, and add the least.
const longQuery = 240

// isQuestionWord reports whether a word only makes a sentence a question. Such words are rare
// in texts, so BM25 would take them for the most telling.
func isQuestionWord(word string) bool {
	switch word {
	case "什么", "为什么", "什么样", "怎么", "怎么样", "怎样", "如何", "为何", "多少", "多久", "谁", "吗", "呢":
		return true
	}
	return strings.HasPrefix(word, "哪") && word != "哪吒"
}

// phrases gathers what ranks a query in text fields.
type phrases struct {
	cutter Cutter
	// sentence says that the query is prose, as under MatchAny, and not keywords.
	sentence bool
	// long says that it has more than longQuery bytes.
	long bool
	list []Phrase
	// at has the index in list of each phrase, without its weight.
	at map[Phrase]int
	// seen keeps a phrase from being weighted twice as a word, or twice as a pair.
	seen map[role]bool
	// before is the last word that is more than one Chinese character.
	before string
}

type role struct {
	Phrase
	pair bool
}

func (p *phrases) add(r role, weight float32) {
	if p.seen[r] {
		return
	}
	if p.seen == nil {
		p.at, p.seen = map[Phrase]int{}, map[role]bool{}
	}
	p.seen[r] = true
	if _, listed := p.at[r.Phrase]; !listed {
		p.at[r.Phrase], p.list = len(p.list), append(p.list, r.Phrase)
	}
	p.list[p.at[r.Phrase]].Weight += weight
}

// addTerm adds the phrases that rank a term. words and synonyms are the conditions that match it.
func (p *phrases) addTerm(term Term, words, synonyms []Node) {
	if term.Quoted && !p.sentence && !term.Prefix && utf8.RuneCountInString(term.Text) > 1 {
		p.addWord(term.Text, wordWeight+pairWeight)
		return
	}
	runs := 0
	for run := range Runs(term.Text) {
		switch text := term.Text[run.Start:run.End]; {
		case run.Chinese:
			p.addChinese(text)
		case term.Prefix && run.End == len(term.Text):
			p.add(role{Phrase: Phrase{Text: text, Prefix: true}}, wordWeight+pairWeight)
		default:
			p.addWord(text, wordWeight+pairWeight)
		}
		runs++
	}
	if runs == 0 {
		p.addWord(term.Text, wordWeight)
	}
	p.addSynonyms(Or(words...), term.Text)
	p.addSynonyms(Or(synonyms...), "")
}

func (p *phrases) addWord(word string, weight float32) {
	p.add(role{Phrase: Phrase{Text: word}}, weight)
	if p.before != "" && p.before != word && !p.long {
		p.add(role{Phrase: Phrase{Near: [2]int{p.at[Phrase{Text: p.before}], p.at[Phrase{Text: word}]}}}, nearWeight)
	}
	p.before = word
}

func (p *phrases) addChinese(run string) {
	var last rune
	words := []string{run}
	if p.sentence || utf8.RuneCountInString(run) >= minSplit {
		words = p.cutter.Cut(run)
	}
	for _, word := range words {
		switch {
		case p.sentence && isQuestionWord(word) && word != run:
			last = 0
			continue
		case !isSingle(word):
			p.addWord(word, wordWeight)
		case p.sentence && !p.long || word == run:
			// Among keywords a lone character must stand by a neighbour, which its pairs reward.
			p.add(role{Phrase: Phrase{Text: word}}, wordWeight)
		}
		for _, r := range word {
			if last != 0 {
				p.add(role{Phrase{Text: string([]rune{last, r})}, true}, pairWeight)
			}
			last = r
		}
	}
}

// addSynonyms adds the words of a condition that were not typed.
func (p *phrases) addSynonyms(node Node, typed string) {
	if node.Op == OpContains && Find(typed, node.Text, false, 0) < 0 {
		p.add(role{Phrase: Phrase{Text: node.Text}}, wordWeight+pairWeight)
	}
	for _, arg := range node.Args {
		p.addSynonyms(arg, typed)
	}
}
