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
		"Vue.js ASP.NET 外包 上海 海上 Python3 py 工程師 𠮷田 A轮 人工智能 数据库 岗 S3 🚀 o'neil 50% Script VueJS Nestlé 西安 本科 138-0000-5678")
	cities  = strings.Fields("北京 上海 深圳 乌鲁木齐 西安 芒市 O'Fallon 厦门 拉萨 大理")
	degrees = []string{"高中", "大专", "本科", "硕士", "博士"}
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
	p.Record = schema.Record{Key: schema.Key{Number: key}, Values: []string{strings.Join(p.stored, "|"), p.gender, p.degree, p.city}}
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

// joins reports whether two Latin words may be written as one.
func joins(first, second string) bool {
	digit := func(b byte) bool { return '0' <= b && b <= '9' }
	return first != "" && second != "" && !strings.ContainsAny(first, "+#") && (!digit(first[len(first)-1]) || !digit(second[0]))
}

// neighbours returns each two Latin words of a text that may be written as one, as the index of the second.
func neighbours(text string) (seconds []int) {
	words := latinWords(text)
	for i := 1; i < len(words); i++ {
		a, b := words[i-1], words[i]
		if b[0] == a[1]+1 && strings.Contains(" -./'", text[a[1]:b[0]]) && joins(text[a[0]:a[1]], text[b[0]:b[1]]) {
			seconds = append(seconds, i)
		}
	}
	return seconds
}

// tagSpells is tagContains, but also takes two words for one.
func tagSpells(tag, term string) bool {
	return tagContains(tag, term, false) || slices.ContainsFunc(neighbours(tag), func(i int) bool {
		a, b := latinWords(tag)[i-1], latinWords(tag)[i]
		return term == tag[a[0]:a[1]]+tag[b[0]:b[1]] || term == tag[a[0]:a[1]]+tag[b[0]:b[2]]
	})
}

func inTags(holds func(tag string) bool) test {
	return func(p *profile) bool { return slices.ContainsFunc(p.folded, holds) }
}

func inEnums(holds func(value string) bool) test {
	return func(p *profile) bool { return holds(p.gender) || holds(p.degree) || holds(strings.ToLower(p.city)) }
}

func has(term string, prefix bool) test {
	return inTags(func(tag string) bool {
		return prefix && tagContains(tag, term, true) || !prefix && tagSpells(tag, term)
	})
}

// phone is the one in tagParts. It is a number only where no letter or digit touches it.
const phone = "138-0000-5678"

var hasPhone = inTags(func(tag string) bool { return tagContains(tag, phone, false) })

// spellings returns a term, and the one word of a term that is two.
func spellings(term string) []string {
	if words := latinWords(term); len(words) == 2 && words[0][0] == 0 && words[1][1] == len(term) && neighbours(term) != nil {
		return []string{term, term[:words[0][1]] + term[words[1][0]:]}
	}
	return []string{term}
}

// whole finds a term in one piece, in a tag or an enum.
func whole(term string) test {
	var ways []test
	for _, text := range spellings(term) {
		ways = append(ways, has(text, false), inEnums(func(value string) bool { return value == text || len([]rune(text)) > 1 && tagSpells(value, text) }))
	}
	return either(ways...)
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

// wordsOf takes the Latin words that stand before and after the term in its query.
func wordsOf(term, before, after string) (words []test) {
	bounds, joined := latinWords(term), neighbours(term)
	text := func(i int) string { return term[bounds[i][0]:bounds[i][1]] }
	for i, word := range bounds {
		ways := []test{has(text(i), false)}
		join := func(first, second string) {
			if joins(first, second) {
				ways = append(ways, inTags(func(tag string) bool { return tagContains(tag, first+second, false) }))
			}
		}
		if word[0] == 0 {
			join(before, text(i))
		} else if slices.Contains(joined, i) {
			join(text(i-1), text(i))
		}
		if word[1] == len(term) {
			join(text(i), after)
		} else if slices.Contains(joined, i+1) {
			join(text(i), text(i+1))
		}
		words = append(words, either(ways...))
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

// scorer gives a profile's rank, and whether it matches at all. A rank is the score, plus tier for each term that a field's value is.
type scorer func(p *profile) (int, bool)

const tier = 1000

// term is one of a query. Its scorer depends on the Latin words that stand beside it.
type term struct {
	typed string
	// plain is the folded term, if it has no operator.
	plain string
	score func(before, after string) scorer
}

// points ranks a term that some profiles match, and that those which are valued have as a field's value.
func points(text string, match, valued test) scorer {
	return func(p *profile) (int, bool) {
		equal := func(value string) bool { return slices.Contains(spellings(text), value) }
		switch {
		case valued(p):
			return tier + 3, true
		case inTags(equal)(p), inEnums(equal)(p):
			return 3, true
		case whole(text)(p):
			return 2, true
		}
		return 1, match(p)
	}
}

// term draws one. With users it may depend on the fields of that collection.
func (d dice) term(users bool) term {
	draw := func() string {
		for {
			// Phone numbers have terms of their own.
			if tag := d.tag(); !strings.Contains(tag, phone) {
				return tag
			}
		}
	}
	fixed := func(typed string, score scorer) term {
		return term{typed: typed, score: func(_, _ string) scorer { return score }}
	}
	text := strings.ReplaceAll(draw(), " ", "")
	folded, valued := fold.String(text), either()
	switch kind := d.IntN(16); {
	case kind < 2:
		text = draw()
		folded = fold.String(text)
		return fixed(d.pick(`"`, "“")+text+d.pick(`"`, "”"), points(folded, either(), inEnums(func(value string) bool { return slices.Contains(spellings(folded), value) })))
	case kind < 4:
		return fixed(d.pick("-", "NOT ")+text, func(p *profile) (int, bool) { return 0, !whole(folded)(p) })
	case kind < 6:
		folded = d.pick("j", "ja", "java", "py", "c", "h", "工程", "x", "乌鲁")
		return fixed(folded+"*", points(folded, either(has(folded, true), inEnums(func(value string) bool { return len(folded) > 1 && tagContains(value, folded, true) })), either()))
	case kind == 6:
		return fixed(d.pick(`"13800005678"`, `"+86 138 0000 5678"`), func(p *profile) (int, bool) { return 2, hasPhone(p) })
	case kind == 7 && users:
		city := d.skewed(cities[:5])
		return fixed(d.pick("city:", "城市：")+city, func(p *profile) (int, bool) { return 3, p.city == city })
	case kind == 8 && users:
		least := d.IntN(len(degrees))
		folded, valued = degrees[least]+d.pick("以上", "及以上"), func(p *profile) bool { return slices.Index(degrees, p.degree) >= least }
		text = folded
	case kind == 9:
		text = d.pick("上海", "西安", "本科", "女", "乌鲁", "fallon", "javascript", "vuejs")
		folded = text
	}
	valued = either(valued, inEnums(func(value string) bool { return slices.Contains(spellings(folded), value) }))
	return term{text, folded, func(before, after string) scorer {
		return points(folded, every(wordsOf(folded, before, after)...), valued)
	}}
}

func (d dice) query(users bool) (string, scorer) {
	var q string
	terms, alternative := make([]term, d.IntN(4)), map[int]bool{}
	for i := range terms {
		terms[i], alternative[i] = d.term(users), i > 0 && d.IntN(3) == 0
		if alternative[i] {
			q += " OR "
		} else if i > 0 {
			q += d.pick(" ", "，", "　", "、", ";", " AND ")
		}
		q += terms[i].typed
	}
	var clauses [][]scorer
	for i, t := range terms {
		var before, after string
		if i > 0 && !alternative[i] {
			if words := latinWords(terms[i-1].plain); len(words) > 0 && words[len(words)-1][1] == len(terms[i-1].plain) {
				before = terms[i-1].plain[words[len(words)-1][0]:]
			}
		}
		if i+1 < len(terms) && !alternative[i+1] {
			if words := latinWords(terms[i+1].plain); len(words) > 0 && words[0][0] == 0 {
				after = terms[i+1].plain[:words[0][1]]
			}
		}
		if !alternative[i] {
			clauses = append(clauses, nil)
		}
		clauses[len(clauses)-1] = append(clauses[len(clauses)-1], t.score(before, after))
	}
	if len(terms) > 0 && d.IntN(5) == 0 {
		q = "(" + q + ")"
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
	city, other, tag, rank := d.skewed(cities), d.pick(cities...), d.tag(), d.IntN(len(degrees))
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
		return fmt.Sprintf("uid between %d and %d", low, 3*low), func(p *profile) bool { return low <= p.Key.Number && p.Key.Number <= 3*low }
	case 9:
		return fmt.Sprint("uid > ", low), func(p *profile) bool { return p.Key.Number > low }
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
	slices.SortFunc(found, func(a, b scored) int { return cmp.Or(b.score-a.score, cmp.Compare(a.Key.Number, b.Key.Number)) })
	return found
}

func keysOf(found []scored) []uint64 {
	keys := []uint64{}
	for _, match := range found {
		keys = append(keys, match.Key.Number)
	}
	return keys
}
