package corpus

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	// recurringClauses is about as many as a thousand paragraphs of an encyclopedia have.
	recurringClauses = 28_000
	// A text of so many sentences has about 500 characters.
	sentences     = 18
	sentenceWords = 8
	titleWords    = 5
)

// Text is a made-up Chinese text.
type Text struct {
	ID    uint64 `json:"id"`
	Title string `json:"title"`
	Body  string `json:"body"`
	City  string `json:"city"`
}

// TextQueries has queries of four classes.
type TextQueries struct {
	// Words must all occur in a text.
	Words    [][]string `json:"words"`
	Phrase   []string   `json:"phrase"`
	Question []string   `json:"question"`
	Pasted   []string   `json:"pasted"`
}

// Author makes up texts. Each sentence begins with a clause that recurs in other texts, so that
// words have usual neighbours, and ends in words drawn afresh, so that some pairs are rare.
type Author struct {
	seed  uint64
	words []string
	// cumulative has the sum of the frequencies up to and including each word.
	cumulative []int
	clauses    [][]string
}

// NewAuthor takes its words, and how often to use each, from a jieba dictionary.
func NewAuthor(dictionary string, seed uint64) (*Author, error) {
	content, err := os.ReadFile(dictionary)
	if err != nil {
		return nil, err
	}
	a, sum := &Author{seed: seed}, 0
	for line := range strings.Lines(string(content)) {
		word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		digits, _, _ := strings.Cut(rest, " ")
		frequency, err := strconv.Atoi(digits)
		if err != nil || frequency < 1 {
			return nil, fmt.Errorf("%s:%d: want a word and its frequency", dictionary, len(a.words)+1)
		}
		sum += frequency
		a.words, a.cumulative = append(a.words, word), append(a.cumulative, sum)
	}
	if !slices.ContainsFunc(a.words, isLong) {
		return nil, fmt.Errorf("%s has no word of two characters or more", dictionary)
	}
	random := a.random(0)
	for range recurringClauses {
		a.clauses = append(a.clauses, a.clause(random))
	}
	return a, nil
}

func isLong(word string) bool { return utf8.RuneCountInString(word) > 1 }

func (a *Author) random(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(a.seed, stream)) }

func (a *Author) word(random *rand.Rand) string {
	at, _ := slices.BinarySearch(a.cumulative, 1+random.IntN(a.cumulative[len(a.cumulative)-1]))
	return a.words[at]
}

func (a *Author) longWord(random *rand.Rand) string {
	for {
		if word := a.word(random); isLong(word) {
			return word
		}
	}
}

// clause has a long word in every other place, and one time in eight begins with a year.
func (a *Author) clause(random *rand.Rand) (words []string) {
	if random.IntN(8) == 0 {
		words = append(words, strconv.Itoa(1850+random.IntN(170))+"年")
	}
	for range 2 + random.IntN(4) {
		words = append(words, a.longWord(random), a.word(random))
	}
	return words
}

// Text returns the text with an id from 1 on. It depends only on that, the seed and the dictionary.
func (a *Author) Text(id uint64) Text {
	text, _ := a.text(a.random(id), id)
	return text
}

// text also returns the words that it drew afresh.
func (a *Author) text(random *rand.Rand, id uint64) (Text, []string) {
	var body strings.Builder
	words := make([]string, 0, sentences*sentenceWords)
	for range sentences {
		for _, word := range a.clauses[random.IntN(len(a.clauses))] {
			body.WriteString(word)
		}
		body.WriteString("，")
		for range sentenceWords {
			words = append(words, a.word(random))
			body.WriteString(words[len(words)-1])
		}
		body.WriteString("。")
	}
	cities := [...]string{"北京", "上海", "深圳", "广州", "杭州", "成都", "武汉", "南京", "西安", "苏州"}
	return Text{ID: id, Title: strings.Join(words[:titleWords], ""), Body: body.String(), City: cities[random.IntN(len(cities))]}, words
}

// Queries draws count queries of each class from the texts with the ids 1 to texts: two words of a text,
// four to six adjacent characters, a question about a recurring clause, and 150 characters of a body.
func (a *Author) Queries(count, texts int) (q TextQueries) {
	endings := [...]string{"是什么？", "在哪里？", "有哪些？", "是谁？", "是什么时候？", "有什么特点？", "的原因是什么？", "有多少？"}
	random := rand.New(rand.NewPCG(^a.seed, 0))
	for i := range count {
		id := uint64(1 + i%texts)
		text, words := a.text(a.random(id), id)

		long := slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(words, func(word string) bool { return !isLong(word) }))))
		random.Shuffle(len(long), func(i, j int) { long[i], long[j] = long[j], long[i] })
		q.Words = append(q.Words, slices.Clone(long[:min(2, len(long))]))

		runs := strings.FieldsFunc(text.Body, func(r rune) bool { return r < '一' || r > '鿿' })
		runs = slices.DeleteFunc(runs, func(run string) bool { return utf8.RuneCountInString(run) < 6 })
		q.Phrase = append(q.Phrase, string([]rune(runs[random.IntN(len(runs))])[:4+random.IntN(3)]))

		clause := a.clauses[random.IntN(len(a.clauses))]
		q.Question = append(q.Question, strings.Join(clause[:min(len(clause), 4+random.IntN(4))], "")+endings[random.IntN(len(endings))])

		q.Pasted = append(q.Pasted, string([]rune(text.Body)[100:250]))
	}
	return q
}
