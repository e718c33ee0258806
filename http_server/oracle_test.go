package httpserver_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"

	"bole/common/fold"
	"bole/common/schema"
)

// This file is the plain scan: random profiles, and random queries that each come
// with a function that says what they mean. It shares only folding and jieba
// with the product.

type profile struct {
	schema.Record
	stored, folded       []string
	gender, degree, city string
}

type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// skewed picks the first choices far more often, so some lists are dense and some sparse.
func (d dice) skewed(choices []string) string {
	return choices[d.IntN(1+d.IntN(1+d.IntN(len(choices))))]
}

var (
	tagParts = strings.Fields("Java 开发 工程师 Go 前端 数据 C++ ＪＡＶＡ 分析 C JavaScript 机器 学习 HTML5 html 大 C# 後端 后端 云 原生 " +
		"Vue.js ASP.NET 外包 上海 海上 Python3 py 工程師 𠮷田 A轮 人工智能 数据库 岗 S3 🚀 o'neil 50%")
	cities  = strings.Fields("北京 上海 深圳 乌鲁木齐 西安 芒市 O'Fallon 厦门 拉萨 大理")
	degrees = []string{"大专", "本科", "硕士", "博士"}
)

func (d dice) tag() string {
	tag := d.skewed(tagParts)
	for d.IntN(5) < 2 {
		tag += d.pick("", "", "", "/", " ", "-") + d.skewed(tagParts)
	}
	return tag
}

func (d dice) profile(key uint64) profile {
	p := profile{gender: d.pick("男", "女", ""), degree: d.pick("大专", "本科", "本科", "硕士", "博士", "高中", "学历不限", "")}
	if d.IntN(20) > 0 {
		p.city = d.skewed(cities)
	}
	for range d.IntN(6) {
		p.stored = append(p.stored, d.tag())
		p.folded = append(p.folded, fold.String(p.stored[len(p.stored)-1]))
	}
	p.Record = schema.Record{Key: key, Values: []string{strings.Join(p.stored, "|"), p.gender, p.degree, p.city}}
	return p
}

// profiles have keys that are dense at both ends of the range, and spread between.
func (d dice) profiles(n int) (all []profile, records []schema.Record) {
	for i := range uint64(n) {
		key := []uint64{i, 1<<32 - i, i<<19 + d.Uint64N(1<<19)}[i%3]
		all = append(all, d.profile(key))
		records = append(records, all[i].Record)
	}
	return all, records
}

var (
	latinWord = regexp.MustCompile(`[a-z0-9]+(\+\+|#)?`)
	versioned = regexp.MustCompile(`^([a-z]{3,})[0-9]+$`)
	hanRun    = regexp.MustCompile(`\p{Han}+`)
)

// wordBounds spares the regular expressions, which are very slow under the race detector.
var wordBounds sync.Map

// latinWords returns where each word starts, ends, and ends without its version.
func latinWords(tag string) [][]int {
	if words, known := wordBounds.Load(tag); known {
		return words.([][]int)
	}
	words := latinWord.FindAllStringIndex(tag, -1)
	for i, word := range words {
		words[i] = []int{word[0], word[1], word[0] + len(versioned.ReplaceAllString(tag[word[0]:word[1]], "$1"))}
	}
	wordBounds.Store(tag, words)
	return words
}

func tagContains(tag, term string, prefix bool) bool {
	if !strings.Contains(tag, term) {
		return false
	}
	for start := range len(tag) {
		if !strings.HasPrefix(tag[start:], term) {
			continue
		}
		end, whole := start+len(term), true
		for _, word := range latinWords(tag) {
			stem := word[2]
			if word[0] < start && start < word[1] || word[0] < end && end < word[1] && end != stem && !prefix {
				whole = false
			}
		}
		if whole {
			return true
		}
	}
	return false
}

type test func(p *profile) bool

func has(term string, prefix bool) test {
	return func(p *profile) bool {
		return slices.ContainsFunc(p.folded, func(tag string) bool { return tagContains(tag, term, prefix) })
	}
}

func either(tests ...test) test {
	return func(p *profile) bool { return slices.ContainsFunc(tests, func(t test) bool { return t(p) }) }
}

func every(tests ...test) test {
	return func(p *profile) bool { return !slices.ContainsFunc(tests, func(t test) bool { return !t(p) }) }
}

func not(t test) test { return func(p *profile) bool { return !t(p) } }

// chineseWord is matched whole, or by any split into dictionary words.
func chineseWord(word string, whole bool) test {
	var ways []test
	if whole {
		ways = append(ways, has(word, false))
	}
	for _, part := range jieba().Words(word) {
		if rest, ok := strings.CutPrefix(word, part); ok && len([]rune(part)) > 1 && rest == "" {
			ways = append(ways, has(part, false))
		} else if ok && len([]rune(part)) > 1 {
			ways = append(ways, every(has(part, false), chineseWord(rest, false)))
		}
	}
	return either(ways...)
}

func wordsOf(term string) (words []test) {
	for _, word := range latinWord.FindAllString(term, -1) {
		words = append(words, has(word, false))
	}
	for _, run := range hanRun.FindAllString(term, -1) {
		var pieces []string
		afterSingle := false
		for _, piece := range jieba().Cut(run) {
			single := len([]rune(piece)) == 1
			if single && afterSingle {
				pieces[len(pieces)-1] += piece
			} else {
				pieces = append(pieces, piece)
			}
			afterSingle = single
		}
		for i, piece := range pieces {
			if len([]rune(piece)) > 1 || len(pieces) == 1 {
				words = append(words, chineseWord(piece, true))
				continue
			}
			var joined []test
			for j := max(i-1, 0); j <= i && j+1 < len(pieces); j++ {
				joined = append(joined, has(pieces[j]+pieces[j+1], false))
			}
			words = append(words, either(joined...))
		}
	}
	if words == nil {
		return []test{has(term, false)}
	}
	return words
}

// scorer gives a profile's score, and whether it matches at all.
type scorer func(p *profile) (int, bool)

func (d dice) term() (string, scorer) {
	text := strings.ReplaceAll(d.tag(), " ", "")
	term := fold.String(text)
	match := every(wordsOf(term)...)
	switch d.IntN(8) {
	case 0:
		text = d.tag()
		term = fold.String(text)
		text, match = d.pick(`"`, "“")+text+d.pick(`"`, "”"), has(term, false)
	case 1:
		return "-" + text, func(p *profile) (int, bool) { return 0, !has(term, false)(p) }
	case 2:
		term = d.pick("j", "ja", "java", "py", "c", "h", "工程", "x")
		text, match = term+"*", has(term, true)
	}
	return text, func(p *profile) (int, bool) {
		switch {
		case slices.Contains(p.folded, term):
			return 3, true
		case has(term, false)(p):
			return 2, true
		case match(p):
			return 1, true
		}
		return 0, false
	}
}

func (d dice) query() (string, scorer) {
	var q string
	var clauses [][]scorer
	for i := range d.IntN(4) {
		text, score := d.term()
		if i > 0 && d.IntN(3) == 0 {
			q, clauses[len(clauses)-1] = q+" OR "+text, append(clauses[len(clauses)-1], score)
			continue
		}
		clauses = append(clauses, []scorer{score})
		if i > 0 {
			q += d.pick(" ", "，", "　", "、", ";")
		}
		q += text
	}
	return q, func(p *profile) (sum int, _ bool) {
		for _, alternatives := range clauses {
			best := -1
			for _, score := range alternatives {
				if points, ok := score(p); ok {
					best = max(best, points)
				}
			}
			if best < 0 {
				return 0, false
			}
			sum += best
		}
		return sum, true
	}
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func (d dice) filter(depth int) (string, test) {
	city, other, tag, rank := d.skewed(cities), d.pick(cities...), d.tag(), d.IntN(4)
	low := uint64(d.Uint32()) >> d.IntN(32)
	kinds := 15
	if depth == 0 {
		kinds = 11
	}
	switch kind := d.IntN(kinds); kind {
	case 0:
		return "city = " + quoted(city), func(p *profile) bool { return p.city == city }
	case 1:
		return fmt.Sprintf("city NOT IN (%s, %s)", quoted(city), quoted(other)), func(p *profile) bool { return p.city != city && p.city != other }
	case 2:
		return "keywords = " + quoted(tag), func(p *profile) bool { return slices.Contains(p.folded, fold.String(tag)) }
	case 3:
		return "degree >= " + quoted(degrees[rank]), func(p *profile) bool { return slices.Index(degrees, p.degree) >= rank }
	case 4:
		return "degree < " + quoted(degrees[rank]), func(p *profile) bool { return slices.Contains(degrees[:rank], p.degree) }
	case 5:
		return `gender != "F"`, func(p *profile) bool { return p.gender != "女" }
	case 6:
		return "city is not null", func(p *profile) bool { return p.city != "" }
	case 7:
		return "keywords is null", func(p *profile) bool { return len(p.folded) == 0 }
	case 8:
		return fmt.Sprintf("uid between %d and %d", low, 3*low), func(p *profile) bool { return low <= p.Key && p.Key <= 3*low }
	case 9:
		return fmt.Sprint("uid > ", low), func(p *profile) bool { return p.Key > low }
	case 10:
		pattern := d.pick("java%", "%开发", "_o", "%c+_%")
		like := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(regexp.QuoteMeta(pattern)) + "$")
		return "keywords like " + quoted(pattern), func(p *profile) bool { return slices.ContainsFunc(p.folded, like.MatchString) }
	default:
		a, testA := d.filter(depth - 1)
		b, testB := d.filter(depth - 1)
		switch kind {
		case 11:
			return "not (" + a + ")", not(testA)
		case 12:
			return "(" + a + " or " + b + ")", either(testA, testB)
		}
		return a + " and " + b, every(testA, testB)
	}
}

type scored struct {
	*profile
	score int
}

// scan returns the matches, best first.
func scan(all []profile, score scorer, keep test) []scored {
	var found []scored
	for i := range all {
		if !keep(&all[i]) {
			continue
		}
		if points, ok := score(&all[i]); ok {
			found = append(found, scored{&all[i], points})
		}
	}
	slices.SortFunc(found, func(a, b scored) int { return cmp.Or(b.score-a.score, cmp.Compare(a.Key, b.Key)) })
	return found
}

func keysOf(found []scored) []uint64 {
	keys := []uint64{}
	for _, match := range found {
		keys = append(keys, match.Key)
	}
	return keys
}
