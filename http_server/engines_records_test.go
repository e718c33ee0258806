package httpserver_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// This file has the tables that both engines copy, and draws their rows.

const (
	// attributes are the fields that the tables tagged and written share.
	attributes = `
      skills: {type: tags, weight: 1.7}
      notes:  {type: tags, weight: 0.013}
      firm:   {type: enum, weight: 999}
      city:   {type: enum, suffix: 市, weight: 0.3}
      degree: {type: enum, order: [高中, 大专, 本科, 硕士, 博士], aliases: [[本科, 学士]]}
      batch:  {type: enum, search: false}
      years:  {type: number, unit: 年}
      amount: {type: number}
      posted: {type: time}
      born:   {type: time}`
	joinedAttributes = `
    table: person
    joins:
      home: {on: home.ref = person.ref}
      job:  {on: job.ref = person.ref}
    fields:
      skills: {type: tags}
      city:   {type: enum, column: home.city}
      firm:   {type: enum, column: job.firm}
      degree: {type: enum, column: job.degree, order: [高中, 大专, 本科, 硕士, 博士]}
      notes:  {type: tags, column: job.notes, weight: 2}
      years:  {type: number, column: job.years, unit: 年}
      amount: {type: number, column: job.amount}
      posted: {type: time, column: job.posted}`

	enginesConfig = `
time_zone: America/New_York
synonyms: [[go, golang], [后端, 服务端], [机器学习, ml, machine learning], {java: [j2ee, 爪哇]}]
collections:
  tagged:
    boosts: ['1.5:years >= 3']
    fields:` + attributes + `
  written:
    key: code
    fields:
      title:  {type: text, weight: 3}
      body:   {type: text}
      page:   {type: text, format: html, weight: 0.5}
      memo:   {type: text, search: false}` + attributes + `
  listed:
    key: ref` + joinedAttributes + `
  careers:
    key: [org, num]` + joinedAttributes + `
      role:   {type: text, column: job.role}
  crowd:
    fields: {skills: {type: tags}, firm: {type: enum}, years: {type: number}, degree: {type: enum}, city: {type: enum}}
  large:
    fields: {body: {type: text}, skills: {type: tags}, firm: {type: enum}}
`
)

// source is a table of random rows, each of which has a serial number.
type source struct {
	table string
	rows  int
	// keyColumns declares the columns that key gives values for, and indexes the table's indexes.
	keyColumns []string
	indexes    string
	key        func(serial int) []string
	// columns all hold text, since no other type has room for 400 digits or the year 0.
	columns []string
	// cell draws a value.
	cell func(d dice, column string) string
}

func serialKey(serial int) []string { return []string{fmt.Sprint(serial)} }

// wideKey has neighbours that are one double, and keys on both sides of the sign bit.
func wideKey(serial int) []string {
	i := uint64(serial / 4)
	return []string{fmt.Sprint([]uint64{i, 1<<53 + i, 1<<63 - 30 + i, math.MaxUint64 - i}[serial%4])}
}

// textKey has keys that differ only past the 512 bytes of an _id, and ones that UTF-16 orders otherwise than UTF-8.
func textKey(serial int) []string {
	starts := []string{"a", "A", "_", "a/b+%?#", `"\`, "\x00", "\x01\n", "é", "ｚ", "𠮷", "a,b", strings.Repeat("长", 200)}
	return []string{fmt.Sprint(starts[serial%len(starts)], serial/len(starts))}
}

func pairedKey(serial int) []string {
	return []string{textKey(serial % 12)[0], fmt.Sprint(serial/12*7 - 40)}
}

const personRows = 150

func sources() []source {
	const keyText = " VARCHAR(300) COLLATE utf8mb4_nopad_bin"
	shared := strings.Fields("skills notes firm city degree batch years amount posted born")
	return []source{
		{table: "user", rows: 300, keyColumns: []string{"uid INT UNSIGNED"}, indexes: "id INT AUTO_INCREMENT PRIMARY KEY, UNIQUE (uid)",
			key: serialKey, columns: strings.Fields("keywords gender degree city"), cell: dice.cell},
		{table: "tagged", rows: 300, keyColumns: []string{"id BIGINT UNSIGNED"}, indexes: "PRIMARY KEY (id)", key: wideKey, columns: shared, cell: dice.cell},
		{table: "written", rows: 200, keyColumns: []string{"code" + keyText}, indexes: "PRIMARY KEY (code)",
			key: textKey, columns: append(strings.Fields("title body page memo"), shared...), cell: dice.cell},
		{table: "person", rows: personRows, keyColumns: []string{"ref INT", "org" + keyText, "num INT"}, indexes: "PRIMARY KEY (org, num), UNIQUE (ref)",
			key: func(serial int) []string { return append(serialKey(serial), pairedKey(serial)...) }, columns: []string{"skills"}, cell: dice.cell},
		{table: "home", rows: personRows - 20, keyColumns: []string{"ref INT"}, indexes: "PRIMARY KEY (ref)", key: serialKey, columns: []string{"city"}, cell: dice.cell},
		{table: "job", rows: 2 * personRows, keyColumns: []string{"id INT"}, indexes: "PRIMARY KEY (id), KEY (ref)",
			key: serialKey, columns: strings.Fields("ref firm degree notes years amount posted role"), cell: dice.cell},
	}
}

func (s source) create() string {
	columns := slices.Clone(s.keyColumns)
	for _, name := range s.columns {
		if name == "ref" {
			columns = append(columns, "ref INT")
		} else {
			columns = append(columns, name+" MEDIUMTEXT")
		}
	}
	return fmt.Sprintf("CREATE TABLE %s (%s, %s) CHARSET utf8mb4", s.table, strings.Join(columns, ", "), s.indexes)
}

func (s source) keyNames() (names []string) {
	for _, declared := range s.keyColumns {
		names = append(names, strings.Fields(declared)[0])
	}
	return names
}

func (s source) row(d dice, serial int) []string {
	row := s.key(serial)
	for _, column := range s.columns {
		row = append(row, s.cell(d, column))
	}
	return row
}

// longWord is past the 255 bytes at which Lucene's tokenizers cut a word. Its endings make words that differ only there.
func (d dice) longWord() string { return strings.Repeat("lo", 140) + d.pick("", "a", "b") }

// oddPart draws what a stock analyzer, a regular expression or a query's syntax would get wrong.
func (d dice) oddPart() string {
	if d.IntN(30) == 0 {
		return d.longWord()
	}
	return d.pick("C++11", "c#", "F#", "C/C++", ".NET", "Power BI", "PowerBI", "CET-6", "CET6", "cet 4", "html5", "CSS3", "ISO 9001", "k8s", "v1.2.3",
		"+86 13800005678", "(0532)8571-0000", "5678", "大", "云", "京", "𠮷", "𠀀𠀁", "🚀🚀", "👩‍💻", "ｚ", "ﬁnance", "Straße", "İzmir", "привет", "こんにちは", "한국어",
		"JAVA", "java", "Ｊａｖａ", "nestle", "golang", "服务端", "machine learning", "爪哇", "张伟", "章薇", "重庆", "软件架构师", "Python",
		"a.c", "abc", "a*c", "a?c", `a\c`, "a_c", "a%c", "[ab]", "(x)", "a{2}", "^a$", "<1-5>", "@", "~", "&", `"`, "……", "-", "_id", "AND", "a\tb", "a\u00a0b", "a\u2028b", "数\u200b据", "a\x00b")
}

func (d dice) part() string {
	if d.IntN(4) == 0 {
		return d.oddPart()
	}
	return d.skewed(tagParts)
}

func (d dice) oddTag() string {
	if d.IntN(3) > 0 {
		return d.tag()
	}
	return d.oddPart() + d.pick("", "", "", d.part(), " "+d.part())
}

func (d dice) prose(most int) (text string) {
	for range d.IntN(most) {
		text += d.part() + d.pick("", "", "", "的", "，", "。", " ", " ", "-", "\n  ", "\u3000", "\t", "\r\n")
	}
	return text
}

// firm has spellings that fold alike, names that only pinyin puts in order, and many values that are equally rare.
func (d dice) firm() string {
	if d.IntN(2) == 0 {
		return fmt.Sprint("firm", d.IntN(60))
	}
	return d.pick("Nestlé", "NESTLE", "nestle", "华为技术有限公司", "華為技術有限公司", "阿里巴巴", "长安汽车", "重庆啤酒", "字节跳动", "数据堂", "𠮷野家", "ｚ", "Power BI", "a.c", "a*c", "Java", "北京")
}

// oddNumber has neighbours that are one double, and numbers that no double or long holds.
func (d dice) oddNumber() string {
	huge := strings.Repeat("9", 390)
	return d.pick("", "-") + d.pick("0", "1", "10", "0.1", "0.10000000000000000001", "0.09999999999999999999", "9007199254740992", "9007199254740993",
		"9223372036854775807", "9223372036854775808", "18446744073709551616", "1"+strings.Repeat("0", 30), huge+"8", huge+"9", "0."+strings.Repeat("0", 350)+"1")
}

func (d dice) oddMoment() string {
	return d.pick("0000-01-02T00:00:00Z", "0000-01-02T00:00:00.000001Z", "1582-10-10T00:00:00Z", "1969-12-31T23:59:59.999999Z", "1970-01-01T00:00:00.000001Z",
		"2026-11-01T05:30:00Z", "2026-11-01T06:30:00Z", "2262-04-12T00:00:00Z", "9999-12-30T23:59:59.999998Z", "9999-12-30T23:59:59.999999Z")
}

// value draws one that a column may hold, or one of its tags.
func (d dice) value(column string) string {
	switch column {
	case "keywords", "skills", "notes":
		return d.oddTag()
	case "title", "role", "memo":
		return d.prose(4)
	case "body":
		return d.prose(40)
	case "page":
		return "<p>" + d.part() + "<b>" + d.part() + "</b></p><script>java</script><li title='go'>" + d.prose(6) + "&amp;&#x4e91;</li>"
	case "gender":
		return d.pick("男", "女")
	case "degree":
		return d.pick("高中", "大专", "本科", "学士", "硕士", "博士", "学历不限", "MBA")
	case "city":
		return d.skewed(cities)
	case "firm", "batch":
		return d.firm()
	case "years":
		return d.pick(fmt.Sprint(d.IntN(8)), fmt.Sprint(d.IntN(8)), fmt.Sprint(float64(d.IntN(4000)-500)/8))
	case "amount":
		return d.oddNumber()
	case "posted":
		return time.UnixMicro(1_772_950_000_000_000 + (d.Int64N(1<<47)-1<<46)>>(11*d.IntN(5))).UTC().Format(time.RFC3339Nano)
	case "born":
		return d.oddMoment()
	}
	panic("no values for the column " + column)
}

func (d dice) cell(column string) string {
	switch {
	case column == "ref":
		return fmt.Sprint(d.IntN(personRows))
	case d.IntN(8) == 0:
		return ""
	case column == "keywords", column == "skills", column == "notes":
		tags := make([]string, 1+d.IntN(4))
		for i := range tags {
			tags[i] = d.value(column)
		}
		return strings.Join(tags, "|")
	}
	return d.value(column)
}
