package query

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"unicode"

	"bole/common/fold"
	"bole/common/schema"
)

// boilerplateWords are those that any vacancy has. They are rare in profiles, which would make them weigh most.
//
//go:embed boilerplate.txt
var boilerplateWords string

// boilerplate is never written after initialisation.
var boilerplate = func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(boilerplateWords) {
		words[word] = true
	}
	return words
}()

const (
	// particles are the lone characters that are no part of a longer word.
	particles = "的地得了着和与及或并等有在对为是者能会可将把被从向以之其各个年你我们中上下内时且如需懂做强好较更最"
	// maxVacancyWords is the most that a vacancy is ranked by. Those that weigh most are kept.
	maxVacancyWords = 1024
	// MaxIgnored bounds the words that a request strikes out.
	MaxIgnored = 256
	// A word weighs by the heaviest place where it stands, and up to maxRepeats others add repeatShare each.
	maxRepeats, repeatShare = 2, 0.15
)

// vacancyWord is a word, or two that stand together, with what it weighs.
type vacancyWord struct {
	text    string
	section float32
	uses    int
}

func (w vacancyWord) weight() float32 {
	return w.section * (1 + repeatShare*float32(min(w.uses-1, maxRepeats)))
}

// vacancy ranks by the words of an ad. Of its terms, if it has any, only the exclusions count as such.
func (c *compiler) vacancy(typed Typed, ignored []string) Parsed {
	c.Typed, c.Vacancy = typed, true
	var required, enough []Node
	prose := []byte(typed.Text)
	for i := range typed.Terms {
		if term := &typed.Terms[i]; term.Excluded {
			required = append(required, c.exclude(term))
			copy(prose[term.Start:term.End], strings.Repeat(" ", term.End-term.Start))
		}
	}
	for i, word := range c.vacancyWords(fold.String(string(prose)), ignored) {
		t := &target{Term: &Term{Text: word.text}, reach: c.everywhere, wholes: []Node{contains(word.text)}}
		t.synonyms = slices.DeleteFunc(slices.Clone(c.synonyms.others[word.text]), isCharacter)
		for _, synonym := range t.synonyms {
			t.wholes = append(t.wholes, contains(synonym))
		}
		enough = append(enough, Or(t.wholes...).in(t.reach.whole()))
		c.Phrases = append(c.Phrases, Phrase{
			Text: word.text, Synonyms: strings.Join(t.synonyms, "\n"), Weight: word.weight(), Tags: t.reach.tags != nil || t.reach.enums != nil,
		})
		var steps ladder
		steps.addWhole(t, t.reach.tags, 0, containsShare, equalShare)
		c.addLadder(t, steps, []int{i})
	}
	c.Match = And(append(required, Or(enough...))...)
	return c.Parsed
}

// vacancyWords returns the words of a folded ad, those that weigh most first.
func (c *compiler) vacancyWords(text string, ignored []string) (words []vacancyWord) {
	at := map[string]int{}
	add := func(clause string, weight float32) {
		for _, word := range c.telling(clause) {
			if _, known := at[word]; !known {
				at[word], words = len(words), append(words, vacancyWord{text: word})
			}
			w := &words[at[word]]
			w.section, w.uses = max(w.section, weight), w.uses+1
		}
	}
	for clause, weight := range weighedClauses(text) {
		add(clause, weight)
	}
	if words == nil {
		// It is no ad, or one of nothing but benefits.
		add(text, plainSection)
	}
	slices.SortStableFunc(words, func(a, b vacancyWord) int { return cmp.Compare(b.weight(), a.weight()) })
	words = words[:min(len(words), maxVacancyWords)]
	for _, struck := range ignored {
		struck = fold.String(schema.Trim(struck))
		// Its parts go with a word, and so do the longer ones that it is a part of.
		words = slices.DeleteFunc(words, func(w vacancyWord) bool {
			return struck != "" && (Find(w.text, struck, false, 0) >= 0 || Find(struck, w.text, false, 0) >= 0)
		})
	}
	return words
}

// telling returns the words of a clause that could tell one candidate from another, and each two of them that stand together.
func (c *compiler) telling(clause string) (words []string) {
	before := Run{Chinese: true}
	for run := range Runs(clause) {
		text, last := clause[run.Start:run.End], clause[before.Start:before.End]
		var joiner byte
		if areNeighbours(clause, before, run) && isTellingLatin(last) && !boilerplate[text] {
			joiner = clause[before.End]
		}
		switch before = run; {
		case run.Chinese:
			words = append(words, c.tellingChinese(text)...)
		// The js of vue.js is no word of its own.
		case joiner != '.' && isTellingLatin(text):
			words = append(words, text)
		}
		// A slash parts a list. A space mostly does, so it joins only words as short as those of spring boot.
		isName := joiner != 0 && joiner != '/' && (joiner != ' ' || len(last+text) <= MaxJoined/2)
		if isName && !slices.Contains(c.synonyms.others[last], last+text) {
			words = append(words, last+text)
		}
	}
	return words
}

func (c *compiler) tellingChinese(run string) (words []string) {
	pieces, before := c.cutter.Cut(run), ""
	for i, piece := range pieces {
		if boilerplate[piece] || isSingle(piece) && strings.Contains(particles, piece) || c.isOrdered(piece) ||
			i+1 < len(pieces) && boilerplate[piece+pieces[i+1]] {
			before = ""
			continue
		}
		if !isSingle(piece) {
			words = append(words, piece)
		}
		// A long word, such as 嵌入式软件, also counts by the first way to split it.
		if ways := c.wholeOrParts(piece).Args; ways != nil {
			for _, part := range ways[1].Args {
				if !boilerplate[part.Text] {
					words = append(words, part.Text)
				}
			}
		}
		if before != "" {
			words = append(words, before+piece)
		}
		before = piece
	}
	return words
}

// isTellingLatin leaves out numbers, and the letters that number a list. C and R are languages.
func isTellingLatin(word string) bool {
	return !boilerplate[word] && strings.ContainsFunc(word, unicode.IsLetter) && (len(word) > 1 || word == "c" || word == "r")
}

// isOrdered reports whether a word is a value such as 本科. An ad gives the least that will do, and to
// rank by it would put those with more last.
func (c *compiler) isOrdered(word string) bool {
	for i := range c.collection.Fields {
		if field := &c.collection.Fields[i]; !field.NoSearch && len(field.Order) > 0 && slices.Contains(field.Order, field.Normalize(word)) {
			return true
		}
	}
	return false
}
