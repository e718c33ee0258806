package match

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"bole/common/fold"
	"bole/common/query"
)

// TimeField is compared as a time, and is never absent.
const TimeField = "time"

// Subject is an entry, as a filter sees it.
type Subject interface {
	// Field returns a value as text, which is empty if the entry lacks it.
	Field(name string) string
	// Time is in Unix nanoseconds.
	Time() int64
}

// Filter reports whether an entry meets a condition.
type Filter func(Subject) bool

// CompileFilter takes a tree from query.ParseOpenFilter. parseTime reads the values that TimeField is compared with.
func CompileFilter(node query.Node, parseTime func(string) (int64, error)) (Filter, error) {
	args := make([]Filter, len(node.Args))
	for i, arg := range node.Args {
		var err error
		args[i], err = CompileFilter(arg, parseTime)
		if err != nil {
			return nil, err
		}
	}
	switch {
	case node.Op == query.OpNot:
		return func(s Subject) bool { return !args[0](s) }, nil
	case node.Op == query.OpAnd, node.Op == query.OpOr:
		deciding := node.Op == query.OpOr
		return func(s Subject) bool {
			for _, arg := range args {
				if arg(s) == deciding {
					return deciding
				}
			}
			return !deciding
		}, nil
	case node.Field != TimeField:
		test, err := valueTest(node)
		return func(s Subject) bool { return test(s.Field(node.Field)) }, err
	case node.Op == query.OpNull, node.Op == query.OpLike, node.Op == query.OpContains:
		return nil, fmt.Errorf("%s is a time; compare it with <, >= or between", TimeField)
	}
	moment, err := parseTime(node.Text)
	return func(s Subject) bool { return holds(node.Op, cmp.Compare(s.Time(), moment)) }, err
}

func holds(op query.Op, order int) bool {
	return order == 0 && (op == query.OpIs || op == query.OpAtMost || op == query.OpAtLeast) ||
		order < 0 && (op == query.OpBelow || op == query.OpAtMost) || order > 0 && (op == query.OpAbove || op == query.OpAtLeast)
}

// valueTest compares as numbers if the filter's value is one, and else as folded texts.
func valueTest(node query.Node) (func(value string) bool, error) {
	number, isNumber := parseNumber(node.Text)
	switch folded := fold.String(node.Text); {
	case node.Op == query.OpNull, node.Op == query.OpIs && node.Text == "":
		return func(value string) bool { return value == "" }, nil
	case node.Op == query.OpLike:
		pattern, err := query.Like(node.Text)
		return func(value string) bool { return value != "" && pattern.MatchString(fold.String(value)) }, err
	case node.Op == query.OpContains:
		t := termOf(&query.Node{Op: query.OpWord, Text: foldTerm(node.Text)})
		return func(value string) bool { return t.find(new(Folder).Fold([]byte(value)), 0) >= 0 }, nil
	// An id such as 007 equals only itself.
	case isNumber && (node.Op != query.OpIs || len(node.Text) == 1 || node.Text[0] != '0' || node.Text[1] == '.'):
		whole, notWhole := strconv.ParseInt(node.Text, 10, 64)
		return func(value string) bool {
			if own, err := strconv.ParseInt(value, 10, 64); err == nil && notWhole == nil {
				return holds(node.Op, cmp.Compare(own, whole))
			}
			own, ok := parseNumber(value)
			if !ok {
				own, ok = parseExponential(value)
			}
			return ok && holds(node.Op, own.Cmp(number))
		}, nil
	default:
		return func(value string) bool {
			return value != "" && holds(node.Op, strings.Compare(fold.String(value), folded))
		}, nil
	}
}

// parseNumber takes no exponent, which an id in hex may seem to have.
func parseNumber(text string) (decimal.Decimal, bool) {
	const maxDigits = 100
	if len(text) > maxDigits || strings.Trim(text, "-.0123456789") != "" {
		return decimal.Decimal{}, false
	}
	number, err := decimal.NewFromString(text)
	return number, err == nil
}

// parseExponential reads 5e-05 or 1.2E7. Its sign or point tells it from an id.
func parseExponential(text string) (decimal.Decimal, bool) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "+-.0123456789eE") != "" || !strings.ContainsAny(text, "+-.") {
		return decimal.Decimal{}, false
	}
	return decimal.NewFromFloat(number), true
}
