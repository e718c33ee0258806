package query

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bole/common/fold"
	"bole/common/schema"
)

// Reading is a way to take a term for a field's value.
type Reading struct {
	// Term is as it was typed.
	Term string
	// Filter is set for a comparison. Otherwise the reading holds for each enum, or for just the
	// Field, in which some record has a value that folds to Value.
	Filter       string
	Field, Value string
}

// ValueFilter returns the filter for some spellings of an enum's value.
func ValueFilter(field string, values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = "'" + strings.ReplaceAll(value, "'", "''") + "'"
	}
	if len(values) == 1 {
		return field + " = " + quoted[0]
	}
	return field + " in (" + strings.Join(quoted, ", ") + ")"
}

// aliased returns the folded value of an enum that a folded term stands for by an alias or a suffix, or nothing.
func aliased(field *schema.Field, term string) string {
	if isSingle(term) || field.Aliases == nil && field.Suffix == "" {
		return ""
	}
	value := cmp.Or(field.Aliases[term], term)
	for alias, shown := range field.Aliases {
		// An alias keeps the accents that a term has lost.
		if len(alias) > len(term) && fold.String(alias) == term {
			value = shown
		}
	}
	if suffix := fold.String(field.Suffix); value == term && suffix != "" && strings.HasSuffix(term, suffix) {
		value = field.Normalize(strings.TrimSuffix(term, suffix) + field.Suffix)
	}
	if value = fold.String(value); value == term {
		return ""
	}
	return value
}

const (
	amount = `(\d+(?:\.\d+)?|[一二两三四五六七八九十]{1,3})`
	// These are the words for "or more" and "or less", and the nouns that may follow a comparison.
	orMore, orLess = `[及或]?以上|\+`, `[及或]?以[下内]`
	noun           = `(?:的?(?:工作)?经验|学历|学位)?`
)

var (
	bounded = regexp.MustCompile(`^(.+?)(?:学历|学位)?(?:(` + orMore + `)|(` + orLess + `))?` + noun + `$`)
	// measured is matched once the unit has become a space: 3 以上, 3+ , 3-5 or 3 -5 .
	measured   = regexp.MustCompile(`^` + amount + `(?: ?(?:[-~–—到至]|\.\.)` + amount + ` |(\+) | (?:(` + orMore + `)|(` + orLess + `))?)` + noun + `$`)
	boundWords = regexp.MustCompile(`^(?:` + orMore + `|` + orLess + `|经验|学历|学位)`)
)

// bound is a comparison in a filter's terms.
type bound struct {
	op     string
	values []string
}

// boundOn returns how a folded term, such as 本科以上 or 3-5年, compares a field. Its op is empty if it does not.
func boundOn(field *schema.Field, term string) bound {
	switch {
	case field.NoSearch:
	case len(field.Order) > 0 && (strings.Contains(term, "以") || strings.Contains(term, "学")):
		match := bounded.FindStringSubmatch(term)
		if match == nil || match[1] == term {
			break
		}
		wanted := cmp.Or(aliased(field, match[1]), match[1])
		if at := slices.IndexFunc(field.Order, func(value string) bool { return fold.String(value) == wanted }); at >= 0 {
			return bound{direction(match[2], match[3]), field.Order[at : at+1]}
		}
	case field.Unit != "" && strings.Contains(term, field.Unit):
		match := measured.FindStringSubmatch(strings.ReplaceAll(term, field.Unit, " "))
		if match == nil {
			break
		}
		if match[2] != "" {
			return bound{"between", []string{inDigits(match[1]), inDigits(match[2])}}
		}
		return bound{direction(match[3]+match[4], match[5]), []string{inDigits(match[1])}}
	}
	return bound{}
}

func direction(more, less string) string {
	switch {
	case more != "":
		return ">="
	case less != "":
		return "<="
	}
	return "="
}

// inDigits rewrites a Chinese numeral below a hundred, and leaves any other text.
func inDigits(number string) string {
	digit := func(text string, absent int) int {
		if text == "" {
			return absent
		}
		return slices.Index(strings.Split("零一二三四五六七八九", ""), strings.ReplaceAll(text, "两", "二"))
	}
	tens, ones, hasTens := strings.Cut(number, "十")
	switch {
	case !hasTens && digit(number, 0) > 0:
		return strconv.Itoa(digit(number, 0))
	case hasTens && digit(tens, 1) > 0 && digit(ones, 0) >= 0:
		return strconv.Itoa(10*digit(tens, 1) + digit(ones, 0))
	}
	return number
}

func (b bound) filter(field *schema.Field) string {
	switch {
	case b.op == "between":
		return field.Name + " between " + b.values[0] + " and " + b.values[1]
	case field.Type == schema.Number:
		return field.Name + " " + b.op + " " + b.values[0]
	}
	return strings.Replace(ValueFilter(field.Name, b.values), "=", b.op, 1)
}

// node returns nil if the bound is none, or does not suit the field.
func (p *Parser) node(field *schema.Field, b bound) *Node {
	if b.op == "" {
		return nil
	}
	node, err := (&condition{field: field.Name, op: b.op, values: b.values}).compile(p.collection, p.clock)
	if err != nil {
		return nil
	}
	return &node
}

// readings returns the conditions on fields' values that a term stands for, other than to equal an enum's as typed.
func (p *Parser) readings(term *Term) (nodes []Node, readings []Reading) {
	for i := range p.collection.Fields {
		field := &p.collection.Fields[i]
		if field.NoSearch || term.Prefix || term.Field != nil && term.Field != field {
			continue
		}
		if value := aliased(field, term.Text); value != "" {
			nodes = append(nodes, Node{Op: OpEqual, Field: field.Name, Text: value})
			readings = append(readings, Reading{Field: field.Name, Value: value})
		} else if b := boundOn(field, term.Text); b.op != "" {
			if node := p.node(field, b); node != nil {
				nodes, readings = append(nodes, *node), append(readings, Reading{Filter: b.filter(field)})
			}
		}
	}
	return nodes, readings
}

// compareNamed returns the comparison in a term that names its field, such as pay:>=20 or pay:20..30, or nil.
func (p *Parser) compareNamed(term *Term) *Node {
	field, text := term.Field, term.Text
	if field.Type == schema.KeyType && p.collection.KeyForms != nil {
		text = term.unfolded
	}
	ranged := field.Type.Ranged() || field.Type == schema.KeyType
	if term.Prefix || !ranged && len(field.Order) == 0 {
		return nil
	}
	if node := p.node(field, boundOn(field, text)); node != nil {
		return node
	}
	from, to, isRange := strings.Cut(strings.NewReplacer("≥", ">=", "≤", "<=").Replace(text), "..")
	value := strings.TrimLeft(from, "<=>")
	b := bound{cmp.Or(from[:len(from)-len(value)], "="), []string{value}}
	switch {
	case isRange && from == "":
		b = bound{"<=", []string{to}}
	case isRange && to == "":
		b = bound{">=", []string{from}}
	case isRange:
		b = bound{"between", []string{from, to}}
	case !ranged && value == from, !slices.Contains([]string{"=", "<", "<=", ">=", ">"}, b.op):
		return nil
	}
	for i := range b.values {
		b.values[i] = strings.TrimSuffix(b.values[i], field.Unit)
	}
	return p.node(field, b)
}
