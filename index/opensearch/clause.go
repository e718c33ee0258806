package opensearch

import "slices"

// clause is a condition in OpenSearch's query language. The zero clause matches nothing.
type clause struct {
	// One of these is set: the values that a field may have, the arguments of a bool, or any other query.
	field  string
	values []any
	occur  string
	args   []clause
	query  object
	// leaves bounds what the clause counts for against max_clause_count.
	leaves int
}

// The kinds of argument of a bool.
const (
	must, should, mustNot = "filter", "should", "must_not"
)

const (
	// maxLeaves is a little below OpenSearch's default max_clause_count. A condition takes at most maxConditionLeaves, and scoring the rest.
	maxLeaves, maxConditionLeaves = 1000, 400
	// A query of a keyword or a number may become one of the index and one of doc values.
	leavesOfOne = 2
)

func everything() clause { return clause{occur: must, leaves: 1} }

func (c clause) isEverything() bool { return c.occur == must && len(c.args) == 0 }
func (c clause) isNothing() bool    { return c.leaves == 0 }

func leaf(kind string, body object) clause {
	return clause{query: object{kind: body}, leaves: leavesOfOne}
}

func exists(field string) clause { return leaf("exists", object{"field": field}) }

func between(field string, bounds object) clause { return leaf("range", object{field: bounds}) }

// oneOf needs a field to have any of some values.
func oneOf[T any](field string, values ...T) clause {
	if len(values) == 0 {
		return clause{}
	}
	c := clause{field: field, values: make([]any, len(values)), leaves: leavesOfOne}
	for i, value := range values {
		c.values[i] = value
	}
	return c
}

func allOf(args ...clause) clause {
	var kept []clause
	for _, arg := range args {
		switch {
		case arg.isNothing():
			return arg
		case arg.occur == must:
			kept = append(kept, arg.args...)
		default:
			kept = append(kept, arg)
		}
	}
	if kept == nil {
		return everything()
	}
	return combine(must, kept)
}

// anyOf makes one query of all values of a field.
func anyOf(args ...clause) clause {
	var kept []clause
	add := func(arg clause) {
		at := -1
		if arg.field != "" {
			at = slices.IndexFunc(kept, func(c clause) bool { return c.field == arg.field })
		}
		if at >= 0 {
			kept[at].values = append(kept[at].values, arg.values...)
		} else if !arg.isNothing() {
			arg.values = slices.Clip(arg.values)
			kept = append(kept, arg)
		}
	}
	for _, arg := range args {
		switch {
		case arg.isEverything():
			return arg
		case arg.occur == should:
			for _, inner := range arg.args {
				add(inner)
			}
		default:
			add(arg)
		}
	}
	if kept == nil {
		return clause{}
	}
	return combine(should, kept)
}

func noneOf(arg clause) clause {
	switch {
	case arg.isNothing():
		return everything()
	case arg.isEverything():
		return clause{}
	}
	return clause{occur: mustNot, args: []clause{arg}, leaves: arg.leaves + 1}
}

// combine joins clauses, in groups apart if together they have too many leaves.
func combine(occur string, args []clause) clause {
	if len(args) == 1 {
		return args[0]
	}
	whole := clause{occur: occur, args: args}
	for _, arg := range args {
		whole.leaves += arg.leaves
	}
	if whole.leaves <= maxConditionLeaves {
		return whole
	}
	var groups []clause
	group := clause{occur: occur}
	for _, arg := range args {
		if group.args != nil && group.leaves+arg.leaves > maxConditionLeaves {
			groups, group = append(groups, group.apart()), clause{occur: occur}
		}
		group.args, group.leaves = append(group.args, arg), group.leaves+arg.leaves
	}
	return combine(occur, append(groups, group.apart()))
}

// apart returns the clause as the filter of a function, which OpenSearch runs as a query of its own, and tests record by record.
func (c clause) apart() clause {
	return leaf("function_score", object{"functions": []object{c.weighted(2)}, "boost_mode": "replace", "min_score": 2})
}

// dsl returns the query, which is for a place where its score does not count.
func (c clause) dsl() object {
	switch {
	case c.isNothing():
		return object{"match_none": object{}}
	case c.isEverything():
		return object{"match_all": object{}}
	case c.query != nil:
		return c.query
	case len(c.values) == 1:
		return object{"term": object{c.field: c.values[0]}}
	case c.values != nil:
		return object{"terms": object{c.field: c.values}}
	}
	args := make([]object, len(c.args))
	for i, arg := range c.args {
		args[i] = arg.dsl()
	}
	return object{"bool": object{c.occur: args}}
}

// scored returns the query with one score for every match.
func (c clause) scored(score float64) object {
	return object{"constant_score": object{"filter": c.dsl(), "boost": score}}
}

// weighted returns a function of function_score, with one weight for every match.
func (c clause) weighted(weight float64) object { return object{"filter": c.dsl(), "weight": weight} }
