package read

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"bole/common/fold"
	"bole/common/schema"
)

const (
	// labelChars is the length of a long heading, and proseChars of a short paragraph.
	labelChars = 24
	proseChars = 100
)

var (
	// figure is a number or a date, and period one that may head a column, such as 2025 or 2025-03.
	figure = regexp.MustCompile(`^[-+]?\d[\d\s,.:/年月日-]*$`)
	period = regexp.MustCompile(`^((19|20)\d\d(\D.*)?|\d\d?[月日].*)$`)
	// amount also takes a sign of currency, a range and a short unit, as in 8-12K or 8000元/月.
	amount  = regexp.MustCompile(`^[-+$¥￥€£]?\d[\d\s,.:/~%年月日TZkK+-]*(\p{Han}{1,3}(/\p{Han})?)?$`)
	address = regexp.MustCompile(`^(https?://\S+|[\w.+-]+@[\w-]+\.[\w.]+)$`)
	digits  = regexp.MustCompile(`\d+`)
	// usualHeading ends as the names of columns do, and as their values seldom do.
	usualHeading = regexp.MustCompile(`(^|[ _.-])(u?id|no|name|title|description|text|body|content|summary|category|type|status|date|time|year|age|gender|sex|` +
		`city|country|location|address|company|department|position|role|salary|pay|price|amount|degree|education|experience|skills|tags|keywords|` +
		`e-?mail|phone|url|link|code|resume|question|answer|label|quote|comments?|notes?)$|` +
		`(序号|编号|工号|代码|名称|姓名|标题|性别|年龄|学历|学位|专业|院校|城市|地区|地点|地址|类别|类型|日期|时间|人数|电话|邮箱|描述|简介|内容|备注|要求|薪资|月薪|薪酬|技能|经验)$|` +
		`^(职位|岗位|单位|部门|公司|学校)$`)
	unit = regexp.MustCompile(`^(\(.{1,24}\)|(单位|units?)(:.*)?|\[?([万千百亿]?(美?元|人|名|个|次|件)|周?岁|年|个?月|周|天|小时|分钟?|公斤|千克|厘米|米|人民币|[%$¥€£]|` +
		`k|kg|cm|km|usd|eur|gbp|cny|rmb|inr|yuan|dollars|years?|yrs?|months?|days?|hours?|persons|people|y{4}[-/.]mm([-/.]dd)?)( ?(/|per ) ?\pL{1,6})?\]?)$`)
)

func isFigure(cell string) bool { return figure.MatchString(schema.Trim(cell)) }

func isAmount(cell string) bool { return amount.MatchString(schema.Trim(cell)) }

func isUsualHeading(cell string) bool {
	bare, _, _ := strings.Cut(cell, "(")
	return chars(cell) <= labelChars && (usualHeading.MatchString(ExactHeading(bare)) || usualHeading.MatchString(plainHeading(bare)))
}

func isUnit(cell string) bool {
	return chars(cell) <= proseChars && unit.MatchString(ExactHeading(cell))
}

func chars(cell string) int { return utf8.RuneCountInString(cell) }

func hasHan(cell string) bool {
	return strings.ContainsFunc(cell, func(r rune) bool { return unicode.Is(unicode.Han, r) })
}

func hasDigit(cell string) bool { return strings.ContainsFunc(cell, unicode.IsDigit) }

// columnOf returns the trimmed values that the rows have in a column.
func columnOf(rows []row, column int) (values []string) {
	for _, r := range rows {
		if cell := schema.Trim(r.cell(column)); cell != "" {
			values = append(values, cell)
		}
	}
	return values
}

func countOf[T any](items []T, test func(T) bool) (count int) {
	for _, item := range items {
		if test(item) {
			count++
		}
	}
	return count
}

func most(values []string, test func(string) bool) bool { return 2*countOf(values, test) > len(values) }

// votes counts the cells of a row that look like the name of their column, and those that look like its values.
type votes struct{ names, values int }

// vote compares each cell of a row with the column below it.
func vote(r row, below []row) (v votes) {
	// A header may come again, and a cell merged over rows stands in each of them.
	below = slices.DeleteFunc(slices.Clone(below), func(other row) bool { return slices.Equal(other.cells, r.cells) })
	for column, cell := range r.cells[:min(len(r.cells), maxMergedColumns)] {
		cell = schema.Trim(cell)
		if cell == "" || r.countsUp(column) {
			continue
		}
		values := columnOf(below, column)
		switch {
		// Values such as Full Time end as headings do, but then others in their column do too.
		case isUsualHeading(cell) && !isAmount(cell) && 4*countOf(values, isUsualHeading) <= len(values):
			v.names++
		case isLike(cell, values):
			v.values++
		case !hasDigit(cell) && most(values, isAmount), most(values, address.MatchString),
			chars(cell) <= labelChars && most(values, func(other string) bool { return chars(other) > proseChars }):
			v.names++
		}
	}
	return v
}

// isLike reports whether a cell could be one of the values.
func isLike(cell string, values []string) bool {
	switch {
	case period.MatchString(cell):
		return most(values, period.MatchString)
	case isFigure(cell), address.MatchString(cell), slices.Contains(values, cell):
		return true
	case isAmount(cell):
		return most(values, isAmount)
	case chars(cell) > proseChars:
		return most(values, func(other string) bool { return 3*chars(other) > proseChars })
	case hasDigit(cell):
		pattern := digits.ReplaceAllString(cell, "0")
		return most(values, func(other string) bool {
			return len(other) < 2*len(cell) && digits.ReplaceAllString(other, "0") == pattern
		})
	}
	return false
}

// countsUp reports whether a cell is one of headings such as 0, 1, 2, which number their columns.
func (r row) countsUp(column int) bool {
	number, err := strconv.Atoi(schema.Trim(r.cells[column]))
	first := column - number
	if err != nil || number < 0 || first < -1 {
		return false
	}
	start := max(first, 0)
	if schema.Trim(r.cell(start)) != strconv.Itoa(start-first) {
		start++
	}
	for at := start; at < len(r.cells); at++ {
		if schema.Trim(r.cells[at]) != strconv.Itoa(at-first) {
			return false
		}
	}
	return len(r.cells)-start > 2 || start == first && len(r.cells)-start > 1 && !filled(r.cells[0])
}

// isCaption reports whether a row has a cell such as "Date: 2026-03-01", or a bare figure.
func (r row) isCaption() bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool {
		before, _, found := strings.Cut(fold.Value(cell), ":")
		return isFigure(cell) || found && chars(before) <= labelChars && before != "unnamed"
	})
}
