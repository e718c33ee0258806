package query

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Phrase is folded text whose BM25 in the text fields, times Weight, adds to a score.
type Phrase struct {
	Text string `json:"text,omitempty"`
	// Op is how Text is looked for. Empty stands for OpContains.
	Op Op `json:"op,omitempty"`
	// Synonyms has further texts, a line each, whose occurrences count as those of Text.
	Synonyms string `json:"synonyms,omitempty"`
	// Field, if set, is the only one that is scored.
	Field string `json:"field,omitempty"`
	// Tags says that the phrase is no rarer than it is in tags and enums.
	Tags bool `json:"tags,omitempty"`
	// Near is set in place of Text to count where one earlier phrase stands near another. It has their indexes.
	Near   [2]int  `json:"near,omitzero"`
	Weight float32 `json:"weight"`
}

// InTags returns the condition that a tag or an enum holds the phrase.
func (p *Phrase) InTags() Node { return Or(p.Alternatives()...).in(fields{kinds: InTags | InEnums}) }

// Holders returns the condition that a record holds the phrase where that makes it less rare.
func (p *Phrase) Holders() Node {
	if p.Tags {
		return Or(p.Alternatives()...).in(fields{kinds: InAll})
	}
	return Or(p.Alternatives()...).in(fields{kinds: InTexts})
}

// Alternatives returns a condition for the phrase, and one for each synonym.
func (p *Phrase) Alternatives() []Node {
	nodes := []Node{{Op: cmp.Or(p.Op, OpContains), Text: p.Text}}
	for synonym := range strings.Lines(p.Synonyms) {
		nodes = append(nodes, contains(strings.TrimSuffix(synonym, "\n")))
	}
	return nodes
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
	// A term with synonyms keeps typedShare of its weight. The rest goes to one phrase of all of them,
	// so a synonym counts for a little less than the term would, however rare it is.
	typedShare = 0.25
	// The last word of a Chinese keyword says what it is, and the others only what kind. So they keep
	// modifierShare: a tester is nearer to 自动化测试 than a fitter of 自动化设备 is.
	modifierShare = 0.4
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
	*Parser
	// sentence says that the query is prose, as under MatchAny, and not keywords.
	sentence bool
	// long says that it has more than longQuery bytes.
	long bool
	list []Phrase
	// at has the index in list of each phrase, without its weight.
	at map[Phrase]int
	// seen keeps a phrase from being weighted twice as a word, or twice as a pair.
	seen map[role]bool
	// before is the index, plus one, of the last word that is more than one Chinese character.
	before int

	// These belong to the term that is being added: its field, the share that its
	// weights get, and the indexes of its words and pairs.
	field string
	share float32
	own   []int
}

type role struct {
	Phrase
	pair bool
}

// add returns the index of the phrase.
func (p *phrases) add(r role, weight float32) int {
	if p.seen == nil {
		p.at, p.seen = map[Phrase]int{}, map[role]bool{}
	}
	r.Field = p.field
	at, listed := p.at[r.Phrase]
	if !listed {
		at, p.list = len(p.list), append(p.list, r.Phrase)
		p.at[r.Phrase] = at
	}
	if !p.seen[r] {
		p.seen[r] = true
		p.list[at].Weight += p.share * weight
	}
	if !r.IsNear() {
		p.own = append(p.own, at)
	}
	return at
}

func (p *phrases) begin(t *target) {
	p.field, p.share, p.own = t.reach.all.name, 1, nil
}

// word returns the index of the phrase that says how rare one of a term's words is.
func (p *phrases) word(text string, t *target) int {
	p.begin(t)
	phrase := Phrase{Text: text}
	if t.Prefix && strings.HasSuffix(t.Text, text) {
		phrase.Op = OpPrefix
	}
	if p.title == 0 {
		phrase.Synonyms = strings.Join(t.synonyms, "\n")
	}
	at := p.add(role{Phrase: phrase}, wordWeight)
	p.list[at].Tags = true
	return at
}

// addTerm adds the phrases that rank a term, and returns the indexes of its words and pairs.
func (p *phrases) addTerm(t *target) []int {
	p.begin(t)
	stretches := []Run{{End: len(t.Text)}}
	if t.takesSynonyms() && t.synonyms == nil {
		if widened := p.stretches(t.Text); widened != nil {
			stretches = widened
		}
	}
	for _, stretch := range stretches {
		text, synonyms := t.Text[stretch.Start:stretch.End], t.synonyms
		if len(stretches) > 1 {
			synonyms = p.synonyms.others[text]
		}
		p.share = 1
		// A lone Chinese character has no positions to unite.
		synonyms = slices.DeleteFunc(slices.Clone(synonyms), isCharacter)
		if len(synonyms) > 0 && !isCharacter(text) {
			p.add(role{Phrase: Phrase{Text: text, Synonyms: strings.Join(synonyms, "\n")}}, (wordWeight+pairWeight)*(1-typedShare))
			p.share = typedShare
		}
		p.addText(text, t)
	}
	own := slices.Compact(slices.Sorted(slices.Values(p.own)))
	p.share = 1
	for _, word := range t.words {
		p.addSpellings(word)
	}
	return own
}

func isCharacter(text string) bool { return isSingle(text) && !IsLatinWord(text) }

func (p *phrases) addText(text string, t *target) {
	if t.Quoted && !p.sentence && !t.Prefix && !isSingle(text) {
		p.addWord(text, wordWeight+pairWeight, t)
		return
	}
	runs := 0
	for run := range Runs(text) {
		switch word := text[run.Start:run.End]; {
		case run.Chinese:
			p.addChinese(word, t)
		case t.Prefix && run.End == len(text):
			p.add(role{Phrase: Phrase{Text: word, Op: OpPrefix}}, wordWeight+pairWeight)
		default:
			p.addWord(word, wordWeight+pairWeight, t)
		}
		runs++
	}
	if runs == 0 {
		p.addWord(text, wordWeight, t)
	}
}

func (p *phrases) addWord(word string, weight float32, t *target) {
	at := p.add(role{Phrase: Phrase{Text: word}}, weight)
	if t.reach.tags != nil || t.reach.enums != nil && p.sentence && word == t.Text {
		p.list[at].Tags = true
	}
	if p.before != 0 && p.before-1 != at && !p.long {
		p.add(role{Phrase: Phrase{Near: [2]int{p.before - 1, at}}}, nearWeight)
	}
	p.before = at + 1
}

func (p *phrases) addChinese(run string, t *target) {
	var last rune
	words := []string{run}
	if p.sentence || utf8.RuneCountInString(run) >= minSplit {
		words = p.cutter.Cut(run)
	}
	whole := p.share
	for i, word := range words {
		p.share = whole
		if !p.sentence && i < len(words)-1 {
			p.share *= modifierShare
		}
		switch {
		case p.sentence && isQuestionWord(word) && word != run:
			last = 0
			continue
		case !isSingle(word):
			p.addWord(word, wordWeight, t)
		case p.sentence && !p.long || word == run:
			// Among keywords a lone character must stand by a neighbour, which its pairs reward.
			p.add(role{Phrase: Phrase{Text: word}}, wordWeight)
		}
		for _, r := range word {
			if last != 0 {
				at := p.add(role{Phrase{Text: string([]rune{last, r})}, true}, pairWeight)
				p.list[at].Tags = p.list[at].Tags || t.reach.tags != nil
			}
			last = r
		}
	}
}

// addSpellings adds the joined words and the phone numbers that may stand in for a word.
func (p *phrases) addSpellings(word Node) {
	if word.Op == OpWord || word.Op == OpPhone {
		p.add(role{Phrase: Phrase{Text: word.Text, Op: word.Op}}, wordWeight+pairWeight)
	}
	for _, arg := range word.Args {
		p.addSpellings(arg)
	}
}
