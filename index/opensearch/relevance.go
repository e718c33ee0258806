package opensearch

import (
	"cmp"
	"slices"
	"strings"

	"bole/common/query"
)

// OpenSearch's BM25 reads the statistics of all records, so text is scored from parts that read none. An intervals query
// gives tf/(tf+1), Bole multiplies that by the phrase's rarity, and a decay by the text's length stands in for BM25's.
const (
	// A text of no length earns shortestText times what one of mean length does, and a very long one longestText.
	shortestText, longestText = 1.6, 0.3
	// nearGaps is how many tokens may stand between two phrases that are near.
	nearGaps = 8
)

// textPart is one phrase in one field.
type textPart struct {
	text   int
	worth  float64
	query  object
	leaves int
}

// textScores returns a query for each text field, and how many of some leaves remain. Past those, the phrases that count least are left out.
func (r *reader) textScores(q *query.Query, s *stats, worth []float64, leaves int) (_ []object, spare int, _ error) {
	texts, scores := r.texts(), []object{}
	var parts []textPart
	for i := 0; i < len(q.Phrases) && len(texts) > 0; i++ {
		ways, err := waysOf(q.Phrases, i)
		if err != nil {
			return nil, 0, err
		}
		for text, c := range texts {
			if only := q.Phrases[i].Field; s.DocFreq[i] > 0 && len(ways[0]) > 0 && (only == "" || only == c.Name) {
				parts = append(parts, newTextPart(text, c.words, ways, worth[i]*q.WeightOf(c.Name)))
			}
		}
	}
	slices.SortStableFunc(parts, func(a, b textPart) int { return cmp.Compare(b.worth, a.worth) })
	byText := make([][]object, len(texts))
	for _, part := range parts {
		if part.leaves <= leaves {
			byText[part.text], leaves = append(byText[part.text], part.query), leaves-part.leaves
		}
	}
	for text, queries := range byText {
		if queries == nil {
			continue
		}
		const decaying = shortestText - longestText
		decay := object{texts[text].number: object{"origin": 0, "scale": s.Lengths[text], "decay": (1 - longestText) / decaying}}
		scores = append(scores, object{"function_score": object{
			"query": object{"bool": object{should: queries}}, "score_mode": "sum", "boost_mode": "multiply",
			"functions": []object{{"weight": longestText}, {"exp": decay, "weight": decaying}},
		}})
	}
	return scores, leaves, nil
}

// waysOf returns the ways in which a phrase is written, or those of each of two that must be near.
func waysOf(phrases []query.Phrase, at int) (sides [][]phrase, _ error) {
	indexes := []int{at}
	if phrases[at].IsNear() {
		indexes = phrases[at].Near[:]
	}
	for _, i := range indexes {
		var side []phrase
		for _, node := range phrases[i].Alternatives() {
			ways, err := phrasesOf(node.Op, query.Squeeze(node.Text))
			if err != nil {
				return nil, err
			}
			side = append(side, ways...)
		}
		if len(indexes) > 1 && (side == nil || slices.ContainsFunc(side, func(p phrase) bool { return p.open })) {
			return [][]phrase{nil}, nil
		}
		sides = append(sides, side)
	}
	return sides, nil
}

func newTextPart(text int, field string, sides [][]phrase, worth float64) textPart {
	part := textPart{text: text, worth: worth}
	if slices.ContainsFunc(sides[0], func(p phrase) bool { return p.open }) {
		// Intervals take only a few tokens for a prefix, so it counts as if it stood once.
		var ways []clause
		for _, p := range sides[0] {
			ways = append(ways, p.in(field))
		}
		found := anyOf(ways...)
		part.query, part.leaves = found.scored(worth), found.leaves
		return part
	}
	var rules []object
	for _, side := range sides {
		var ways []object
		for _, p := range side {
			ways = append(ways, object{"match": object{"query": strings.Join(p.tokens, " "), "mode": "ordered", "max_gaps": 0}})
			part.leaves += len(p.tokens)
		}
		if len(ways) > 1 {
			ways[0] = object{"any_of": object{"intervals": slices.Clone(ways)}}
		}
		rules = append(rules, ways[0])
	}
	rule := rules[0]
	if len(rules) > 1 {
		rule = object{"all_of": object{"intervals": rules, "max_gaps": nearGaps}}
	}
	// One occurrence scores a half.
	rule["boost"] = 2 * worth
	part.query = object{"intervals": object{field: rule}}
	return part
}
