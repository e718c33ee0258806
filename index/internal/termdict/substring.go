package termdict

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"bole/common/query"
	"bole/index/internal/segfile"
)

// substringIndex maps each token, which is a Chinese character, a Latin word or a phone number, to the terms that hold it.
type substringIndex struct {
	// tokens are in ascending order.
	tokens table
	terms  multimap
}

// phoneMark starts the token of a phone number, which no word does.
const phoneMark = "\x01"

func writeSubstrings(w *segfile.Writer, name string, terms []string) {
	tokens := newTableBuilder(len(terms))
	// held has the distinct tokens of each term in turn, and -1 after each term's.
	held, lastTerm := make([]int32, 0, 4*len(terms)), make([]int, 0, len(terms))
	for id, text := range terms {
		add := func(name string) {
			token := tokens.add(name)
			if int(token) == len(lastTerm) {
				lastTerm = append(lastTerm, -1)
			}
			if lastTerm[token] != id {
				held, lastTerm[token] = append(held, token), id
			}
		}
		for run := range query.Runs(text) {
			eachToken(text, run, add)
			if run.Stem < run.End {
				add(text[run.Start:run.Stem])
			}
		}
		for phone := range query.Phones(text) {
			add(phoneMark + phone.Number)
			add(phoneMark + phone.LastFour())
		}
		held = append(held, -1)
	}
	renumbered := tokens.write(w, name+".tokens", sortedOrder(tokens.texts))
	writeMultimap(w, name+".holders", len(renumbered), func(add func(token, term int32)) {
		var term int32
		for _, token := range held {
			if token < 0 {
				term++
			} else {
				add(renumbered[token], term)
			}
		}
	})
}

func openSubstrings(f *segfile.File, name string) *substringIndex {
	return &substringIndex{openTable(f, name+".tokens"), openMultimap(f, name+".holders")}
}

func eachToken(text string, run query.Run, use func(string)) {
	if !run.Chinese {
		use(text[run.Start:run.End])
		return
	}
	for at, r := range text[run.Start:run.End] {
		use(text[run.Start+at:][:utf8.RuneLen(r)])
	}
}

func (p *substringIndex) holding(name string) []int32 {
	if token, found := p.tokens.find(name); found {
		return p.terms.between(int(token), int(token)+1)
	}
	return nil
}

// seek returns the first token that is not less than a text.
func (p *substringIndex) seek(text string) int {
	return sort.Search(p.tokens.len(), func(i int) bool { return p.tokens.at(i) >= text })
}

// starting returns, in ascending order, the terms that have a word with that start.
func (p *substringIndex) starting(start string) []int32 {
	count, from := p.tokens.len(), p.seek(start)
	to := from + sort.Search(count-from, func(i int) bool { return !strings.HasPrefix(p.tokens.at(from+i), start) })
	return ascending(slices.Clone(p.terms.between(from, to)))
}

// Containing returns, in ascending order, the terms for which query.Holds is true.
// The caller must not change them, and they may lie in the file.
func (d *Dict) Containing(op query.Op, text string) (found []int32) {
	switch {
	case op != query.OpPhone && !d.alphabet.covers(text):
		return nil
	case op == query.OpEqual:
		if id, has := d.Find(text); has {
			return []int32{id}
		}
		return nil
	case d.substrings == nil:
		for id := range int32(d.Len()) {
			if query.Holds(d.Term(id), op, text) {
				found = append(found, id)
			}
		}
		return found
	case op == query.OpPhone:
		return d.substrings.holding(phoneMark + text)
	}
	found, sure := d.candidates(text, op == query.OpPrefix)
	if !sure {
		found = d.holding(nil, found, op, text)
	}
	if op != query.OpContains {
		return found
	}
	var apart []int32
	for first, second := range query.Halves(text) {
		if one := d.substrings.holding(first); one != nil {
			apart = d.holding(apart, intersect(one, d.substrings.holding(second)), op, text)
		}
	}
	if apart == nil {
		return found
	}
	return ascending(append(apart, found...))
}

// holding appends the candidates for which query.Holds is true.
func (d *Dict) holding(found, candidates []int32, op query.Op, text string) []int32 {
	for _, id := range candidates {
		if query.Holds(d.Term(id), op, text) {
			found = append(found, id)
		}
	}
	return found
}

// candidates returns at least the terms in which query.Find finds a text, and is sure if it returns no more.
func (d *Dict) candidates(term string, prefix bool) (_ []int32, sure bool) {
	p := d.substrings
	if p == nil {
		return d.ids(), false
	}
	// The two rarest tokens rule out nearly all that the others would.
	var fewest, next []int32
	seen := 0
	for run := range query.Runs(term) {
		// The tag's word may be longer; that holds for c+ and c++ too.
		if prefix && !run.Chinese && run.End >= len(term)-1 {
			if seen == 0 {
				return p.starting(term[run.Start:run.End]), run.End-run.Start == len(term)
			}
			break
		}
		eachToken(term, run, func(token string) {
			switch ids := p.holding(token); {
			case seen == 0:
				fewest, sure = ids, token == term
			case len(ids) < len(fewest):
				fewest, next = ids, fewest
			case seen == 1 || len(ids) < len(next):
				next = ids
			}
			seen++
		})
	}
	switch seen {
	case 0:
		return d.ids(), false
	case 1:
		return fewest, sure
	}
	return intersect(fewest, next), false
}

// intersect returns at least the ids that are in both lists. It returns the shorter, if it is quicker to test all of those.
func intersect(one, other []int32) (both []int32) {
	if len(other) < len(one) {
		one, other = other, one
	}
	if len(other) > idsPerTest*len(one) {
		return one
	}
	j := 0
	for _, id := range one {
		for j < len(other) && other[j] < id {
			j++
		}
		if j < len(other) && other[j] == id {
			both = append(both, id)
		}
	}
	return both
}

// idsPerTest is how many ids an intersection can pass in the time that testing one tag takes.
const idsPerTest = 50
