package opensearch

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"bole/common/fold"
	"bole/common/query"
	"bole/common/schema"
)

// matcher turns a query's tree into a clause that the same records match.
type matcher struct {
	*reader
	// columns are those that a node may name, and searched those in which words are looked for where it names none.
	columns, searched []*column
}

func (m matcher) match(ctx context.Context, node *query.Node) (clause, error) {
	switch node.Op {
	case query.OpAnd, query.OpOr, query.OpNot:
		return m.group(ctx, node)
	case query.OpKeys:
		return m.keys(node), nil
	case query.OpHas:
		return m.has(ctx, node)
	}
	if node.Field == "" {
		return m.everyField(node)
	}
	at := slices.IndexFunc(m.columns, func(c *column) bool { return strings.EqualFold(c.Name, node.Field) })
	if at < 0 {
		return m.key(node)
	}
	switch c := m.columns[at]; {
	case node.Op == query.OpNull, node.Op == query.OpIs && node.Text == "":
		return noneOf(c.known()), nil
	case node.Op.LooksForWords():
		return c.holding(node.Op, node.Text)
	case node.Op == query.OpLike && c.term != "":
		return m.like(ctx, c, node.Text)
	case node.Op == query.OpIs && c.Type == schema.Enum:
		return oneOf(c.value, clip(node.Text)), nil
	case c.Type.Ranged() && node.Text != "":
		return c.compare(node.Op, rangedOf(c.Field, node.Text))
	default:
		return clause{}, c.inapplicable(node.Op)
	}
}

func (m matcher) group(ctx context.Context, node *query.Node) (clause, error) {
	nodes := node.Args
	if node.Op == query.OpOr {
		nodes = withoutImplied(nodes)
	}
	args := make([]clause, len(nodes))
	for i := range nodes {
		var err error
		if args[i], err = m.match(ctx, &nodes[i]); err != nil {
			return clause{}, err
		}
	}
	switch node.Op {
	case query.OpOr:
		return anyOf(args...), nil
	case query.OpNot:
		return noneOf(allOf(args...)), nil
	}
	return allOf(args...), nil
}

// withoutImplied drops the alternatives that find no more than another does: a Chinese word that starts or ends with one
// of two characters. Those are single tokens, so most of a vacancy's words become one query.
func withoutImplied(alternatives []query.Node) []query.Node {
	type place struct {
		field, text string
		in          query.Kinds
	}
	chinese := func(node *query.Node) []rune {
		if node.Op != query.OpContains || strings.ContainsFunc(node.Text, func(r rune) bool { return !query.IsChinese(r) }) {
			return nil
		}
		return []rune(node.Text)
	}
	pairs := map[place]bool{}
	for i := range alternatives {
		if node := &alternatives[i]; len(chinese(node)) == 2 {
			pairs[place{node.Field, node.Text, node.In}] = true
		}
	}
	if len(pairs) == 0 {
		return alternatives
	}
	return slices.DeleteFunc(slices.Clone(alternatives), func(node query.Node) bool {
		word := chinese(&node)
		return len(word) > 2 && (pairs[place{node.Field, string(word[:2]), node.In}] || pairs[place{node.Field, string(word[len(word)-2:]), node.In}])
	})
}

func (m matcher) keys(node *query.Node) clause {
	collection := m.layout.collection
	switch last := min(node.Max, max(collection.MaxKey, math.MaxInt64)); {
	case node.Min > last:
		return clause{}
	case node.Min == last:
		return oneOf(keyField, signed(collection, last))
	default:
		return between(keyField, object{"gte": signed(collection, node.Min), "lte": signed(collection, last)})
	}
}

// boundOf returns the name of a comparison in a range query, or nothing.
func boundOf(op query.Op) string {
	return map[query.Op]string{query.OpBelow: "lt", query.OpAtMost: "lte", query.OpAtLeast: "gte", query.OpAbove: "gt"}[op]
}

// key compares one that is no whole number.
func (m matcher) key(node *query.Node) (clause, error) {
	collection := m.layout.collection
	key, err := collection.ParseKey(node.Text)
	switch {
	case !strings.EqualFold(node.Field, collection.Key.Name):
		return clause{}, fmt.Errorf("unknown field %q", node.Field)
	case err != nil:
		return clause{}, err
	case node.Op == query.OpIs:
		return oneOf(keyField, keyValue(collection, key)), nil
	case boundOf(node.Op) == "":
		return clause{}, fmt.Errorf("%q does not apply to the key", node.Op)
	}
	return between(keyField, object{boundOf(node.Op): keyValue(collection, key)}), nil
}

func (m matcher) has(ctx context.Context, node *query.Node) (clause, error) {
	join := m.layout.joins[node.Field]
	if join == nil || len(node.Args) != 1 {
		return clause{}, fmt.Errorf("%q is no join that gives lists", node.Field)
	}
	row, err := matcher{reader: m.reader, columns: join.columns}.match(ctx, &node.Args[0])
	if err != nil || row.isNothing() {
		return row, err
	}
	nested := leaf("nested", object{"path": join.path, "query": row.dsl(), "score_mode": "none"})
	nested.leaves += row.leaves
	return nested, nil
}

func (m matcher) everyField(node *query.Node) (clause, error) {
	if !node.Op.LooksForWords() {
		return clause{}, fmt.Errorf("%q needs a field", node.Op)
	}
	var args []clause
	for _, c := range m.searched {
		// One letter would be the start of too many values.
		if !node.In.Has(c.Type) || c.Type == schema.Enum && node.Op == query.OpPrefix && isOneCharacter(node.Text) || c.Type == schema.Text && node.Op == query.OpEqual {
			continue
		}
		arg, err := c.holding(node.Op, node.Text)
		if err != nil {
			return clause{}, err
		}
		args = append(args, arg)
	}
	return anyOf(args...), nil
}

func isOneCharacter(text string) bool { return utf8.RuneCountInString(text) == 1 }

// like tests clipped values itself.
func (m matcher) like(ctx context.Context, c *column, pattern string) (clause, error) {
	test, err := query.Like(pattern)
	if err != nil {
		return clause{}, err
	}
	long, err := m.clippedValues(ctx, c)
	var terms []string
	for _, value := range long {
		if folded := fold.String(value); test.MatchString(folded) {
			terms = append(terms, termOf(folded))
		}
	}
	if isClipped(pattern) {
		return oneOf(c.term, terms...), err
	}
	expression := query.RewriteLike(pattern, literal, inValueAny+"*", inValueAny) + partEnd + ".*"
	return anyOf(leaf("regexp", object{c.term: expression}), oneOf(c.term, terms...)), err
}

func (c *column) inapplicable(op query.Op) error {
	return fmt.Errorf("%q does not apply to the field %s", op, c.Name)
}

// known needs a value, a tag or some text.
func (c *column) known() clause {
	switch c.Type {
	case schema.Tags:
		return exists(c.term)
	case schema.Enum:
		return exists(c.value)
	}
	return exists(c.number)
}

// holding takes an op that looks for words.
func (c *column) holding(op query.Op, text string) (clause, error) {
	switch {
	case c.words == "" || c.Type == schema.Text && op == query.OpEqual:
		return clause{}, c.inapplicable(op)
	case op == query.OpEqual, c.Type == schema.Enum && op == query.OpContains && isOneCharacter(text):
		return oneOf(c.term, termOf(text)), nil
	case c.Type == schema.Text:
		text = query.Squeeze(text)
	}
	phrases, err := phrasesOf(op, text)
	args := make([]clause, len(phrases))
	for i, p := range phrases {
		args[i] = p.in(c.words)
	}
	return anyOf(args...), err
}

func (p phrase) in(field string) clause {
	switch text := strings.Join(p.tokens, " "); {
	case len(p.tokens) == 1 && p.open:
		return leaf("prefix", object{field: text})
	case len(p.tokens) == 1:
		return oneOf(field, text)
	case p.open:
		// By default only the first 50 tokens that start so would be tried.
		c := leaf("match_phrase_prefix", object{field: object{"query": text, "max_expansions": math.MaxInt32}})
		c.leaves = len(p.tokens)
		return c
	default:
		return leaf("match_phrase", object{field: text})
	}
}

// compare decides by the doubles, and by the keywords among the values whose double is that of the bound.
func (c *column) compare(op query.Op, bound ranged) (clause, error) {
	same := bound.exact[:nearDigits]
	switch op {
	case query.OpIs:
		return oneOf(c.value, bound.exact), nil
	case query.OpAbove, query.OpAtLeast:
		return anyOf(between(c.number, object{"gt": bound.near}), between(c.value, object{boundOf(op): bound.exact, "lt": same + afterAll})), nil
	case query.OpBelow, query.OpAtMost:
		return anyOf(between(c.number, object{"lt": bound.near}), between(c.value, object{boundOf(op): bound.exact, "gt": same})), nil
	}
	return clause{}, c.inapplicable(op)
}
