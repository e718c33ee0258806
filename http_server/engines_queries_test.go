package httpserver_test

import (
	"fmt"
	"slices"
	"strings"

	"bole/common/schema"
)

// This file draws searches for any collection, from its fields.

// asker draws the parameters of searches.
type asker struct {
	dice
	subject
}

// field returns one of those types, or nil if there is none.
func (a asker) field(types ...schema.Type) *schema.Field {
	fields := slices.DeleteFunc(slices.Clone(a.Fields), func(f schema.Field) bool { return !slices.Contains(types, f.Type) })
	if len(fields) == 0 {
		return nil
	}
	return &fields[a.IntN(len(fields))]
}

func (a asker) anyField() *schema.Field { return &a.Fields[a.IntN(len(a.Fields))] }

// start returns the first few characters of a text.
func (d dice) start(text string) string {
	runes := []rune(text)
	return string(runes[:min(len(runes), 1+d.IntN(4))])
}

func (a asker) word() string {
	switch a.IntN(14) {
	case 0:
		return `"` + a.part() + a.pick("", "", " ", "，", "的", "\t") + a.part() + `"`
	case 1:
		return `"` + a.oddTag() + `"`
	case 2:
		return a.start(a.part()) + "*"
	case 3:
		return a.pick("-", "NOT ") + a.part()
	case 4:
		f := a.anyField()
		if f.Type.Ranged() {
			return f.Name + ":" + a.pick("", ">=", "<", a.value(f.Name)+"..") + a.value(f.Name)
		}
		return a.pick("", "", "-") + f.Name + ":" + a.pick(a.part(), `"`+a.value(f.Name)+`"`, a.start(a.value(f.Name))+"*")
	case 5:
		return a.pick("3年", "3年以上", "2-5年", "本科以下", "学士", "北京市", "华为", "nestle", "firm7", "firm", "啤酒", "13800005678", "053285710000", "0000")
	case 6:
		return a.start(a.part())
	case 7, 8:
		return a.oddPart()
	case 9:
		return a.oddTag()
	}
	return a.skewed(tagParts)
}

func (a asker) q() string {
	switch a.IntN(12) {
	case 0:
		return ""
	case 1, 2, 3:
		q, _ := a.query(a.Name == "users")
		return q
	case 4:
		return a.pick("", "", "java ") + a.misspelling()
	case 5:
		return fmt.Sprintf("(%s %s) OR (%s)", a.word(), a.word(), a.word())
	case 6, 7:
		return a.word() + a.pick(" ", " OR ", " OR ") + a.word()
	}
	return a.word()
}

func (d dice) misspelling() string {
	return d.pick("kaifa", "gcs", "zhangwei", "pyhton", "javascirpt", "软件jiagou", "架购师", "北京java", "shujuku", "wulumuqi", "huawei", "nestel", "qianduan kaifa", "zzzz")
}

// typing draws what is in the box when suggestions are asked for.
func (a asker) typing() string {
	last := a.pick(a.start(a.part()), a.start(a.part()), a.start(a.misspelling()), a.start(a.firm()), a.misspelling())
	return a.pick("", "", "", a.word()+" ", "-", a.anyField().Name+":") + last
}

func (d dice) vacancy() string {
	return fmt.Sprintf("招聘：%s\n岗位职责：\n%s\n任职要求：\n-熟悉%s\n-%s\n福利：%s", d.oddTag(), d.prose(12), d.oddTag(), d.prose(12), d.prose(5))
}

// pattern draws one for like, with the characters that are special to a wildcard query or a regular expression.
func (a asker) pattern(f *schema.Field) string {
	value := strings.ReplaceAll(a.value(f.Name), `\`, `\\`)
	return a.pick(value, a.start(value)+"%", "%"+a.start(a.part())+"%", "_", "__", "_田", "%", "a.c", "a*c", "a?c", "a_c", `a\_c`, `a\%c`, `a\\c`, "[ab]%", "%(x)%", "a{2}", "^%", "<1-5>", "@", "%#", "a_b", "%e")
}

func (a asker) comparison(name string, value func() string) string {
	switch op := a.pick("=", "!=", "<", "<=", ">", ">=", "in", "between"); op {
	case "in":
		return fmt.Sprintf("%s in (%s, %s, %s)", name, quoted(value()), quoted(value()), quoted(value()))
	case "between":
		return fmt.Sprintf("%s between %s and %s", name, quoted(value()), quoted(value()))
	default:
		return name + " " + op + " " + quoted(value())
	}
}

func (a asker) test(f *schema.Field) string {
	value := func() string { return a.value(f.Name) }
	switch {
	case a.IntN(8) == 0:
		return f.Name + a.pick(" is null", " is not null")
	case f.Type == schema.Text:
		return f.Name + " contains " + quoted(a.part()+a.pick("", "", a.part()))
	case f.Type.Ranged():
		return a.comparison(f.Name, value)
	case f.Order != nil:
		return a.comparison(f.Name, func() string { return a.pick(degrees...) })
	case a.IntN(3) == 0:
		return f.Name + " like " + quoted(a.pattern(f))
	}
	return f.Name + a.pick(" = "+quoted(value()), " != "+quoted(value()), fmt.Sprintf(" in (%s, %s)", quoted(value()), quoted(value())))
}

func (a asker) combine(depth int, leaf func() string) string {
	if depth == 0 {
		return leaf()
	}
	return a.pick("", "", "not ") + "(" + a.combine(a.IntN(depth), leaf) + a.pick(" and ", " or ") + a.combine(a.IntN(depth), leaf) + ")"
}

func (a asker) condition() string {
	return a.combine(a.IntN(3), func() string {
		rows := slices.DeleteFunc(slices.Clone(a.Fields), func(f schema.Field) bool { return !f.List() })
		switch {
		case a.IntN(6) == 0:
			return a.comparison(a.Key.Name, func() string { return a.KeyText(a.keys[a.IntN(len(a.keys))]) })
		case len(rows) > 0 && a.IntN(2) == 0:
			return "job has (" + a.combine(a.IntN(3), func() string { return a.test(&rows[a.IntN(len(rows))]) }) + ")"
		}
		return a.test(a.anyField())
	})
}

// selection draws the parameters that choose and score records.
func (a asker) selection() []string {
	var pairs []string
	switch a.IntN(8) {
	case 0:
		pairs = []string{"q", a.vacancy(), "match", "any", "ignore", a.pick("", "", "java,开发")}
	case 1:
		pairs = []string{"q", a.q() + " " + a.word(), "match", "any"}
	default:
		pairs = []string{"q", a.q()}
	}
	if pairs[1] == "" || a.IntN(3) == 0 {
		pairs = append(pairs, "filter", a.condition())
	}
	for a.IntN(5) == 0 && len(pairs) < 16 {
		factors := []string{"2", "1.1", "0.7", "0.001", "1000"}
		if a.scoresText() {
			// Beside the wide range of a text's scores, OpenSearch may refuse the last two.
			factors = factors[:3]
		}
		pairs = append(pairs, "boost", a.pick(factors...)+":"+a.condition())
	}
	return pairs
}

// order draws a sort that both engines must follow alike, so it has no score that comes from text.
func (a asker) order() string {
	if !a.scoresText() && a.IntN(2) == 0 {
		return ""
	}
	var keys []string
	for range 1 + a.IntN(2) {
		name := a.pick(a.Key.Name, "_score")
		if f := a.field(schema.Enum, schema.Number, schema.Time); f != nil && a.IntN(4) > 0 {
			name = f.Name
		}
		if name == "_score" && a.scoresText() {
			name = a.Key.Name
		}
		if len(keys) == 0 || !strings.HasPrefix(keys[0], name+":") {
			keys = append(keys, name+a.pick(":asc", ":desc"))
		}
	}
	return strings.Join(keys, ",")
}

// display draws the parameters that say what a reply shows.
func (a asker) display() []string {
	pairs := []string{"highlight", a.pick("false", "true", "true", "whole"), "facet_limit", a.pick("1", "2", "3", "7", "20", "1000")}
	for range a.IntN(3) {
		if f := a.field(schema.Tags, schema.Enum, schema.Number, schema.Time); f != nil && !slices.Contains(pairs, f.Name) {
			pairs = append(pairs, "facets", f.Name)
		}
	}
	if a.IntN(3) == 0 {
		pairs = append(pairs, "crop", a.pick("0", "3", "20"))
	}
	if a.IntN(2) == 0 {
		pairs = append(pairs, "fields", a.anyField().Name)
	}
	return pairs
}
