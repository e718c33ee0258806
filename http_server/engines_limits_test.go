package httpserver_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/opensearchtest"
)

// This file has the searches that aim at one of OpenSearch's limits or habits, and are too costly or too rare to be drawn.

// crowdRows is past the 10,000 at which OpenSearch stops counting and paging.
const crowdRows = 10_100

func crowdSource() source {
	return source{table: "crowd", rows: crowdRows, keyColumns: []string{"id INT"}, indexes: "PRIMARY KEY (id)", key: serialKey,
		columns: []string{"skills", "firm", "years", "degree", "city"}, cell: func(d dice, column string) string {
			switch column {
			case "skills":
				return d.pick("go", "go", "Go", "go语言")
			case "firm":
				// A few records each, so that the commonest values are tied, and are not those of any one shard.
				return fmt.Sprint("f", d.IntN(2500))
			case "degree":
				// A sample of a value's records is unlikely to have its rare spellings.
				if d.IntN(500) == 0 {
					return d.pick("mba", "Mba", "ＭＢＡ", "PhD", "碩士")
				}
				return d.pick("MBA", "硕士")
			case "city":
				// More spellings than all samples together have.
				return strings.Map(func(r rune) rune { return r - rune(d.IntN(2))*('a'-'A') }, "guangzhou")
			}
			return fmt.Sprint(d.IntN(100_000))
		}}
}

// answered is sameSearch for a search that must find something.
func (w *twins) answered(s subject, pairs ...string) object {
	w.t.Helper()
	reply := w.sameSearch(s, pairs...)
	require.NotEmpty(w.t, reply["hits"], "%.300s: %.300s", searchBody(pairs...), fmt.Sprint(reply))
	return reply
}

// sameOrRefused is sameSearch for one that OpenSearch may refuse, if it names the cause.
func (w *twins) sameOrRefused(s subject, cause string, pairs ...string) {
	w.t.Helper()
	got := w.nextRemote().find(s, pairs...)
	if got["status"] == http.StatusUnprocessableEntity {
		require.Contains(w.t, got["error"].(object)["message"], cause)
		return
	}
	w.agree(s, searchBody(pairs...), w.reference.find(s, pairs...), got)
}

func (w *twins) compareCrowd() {
	s := w.subject("crowd")
	require.Equal(w.t, json.Number(fmt.Sprint(crowdRows)), w.answered(s, "q", "go", "offset", "9990", "limit", "10")["total"])
	for _, limit := range []string{"1", "5", "1000"} {
		w.answered(s, "limit", "1", "facets", "skills,firm,years", "facet_limit", limit)
	}
	w.answered(s, "filter", "years < 30000", "limit", "1", "facets", "firm", "facet_limit", "3")
	w.answered(s, "distinct", "firm", "sort", "years:desc", "offset", "2000", "limit", "5")
	w.answered(s, "distinct", "firm", "q", "go", "limit", "5")
	w.same(s, http.MethodGet, s.path("suggest?q=f1"), "")
	require.Len(w.t, w.same(s, http.MethodGet, s.path("export?q=go&fields=id"), "")["lines"], 1+crowdRows)

	deep := []string{"sort", "years:desc", "limit", "10"}
	past := func(d door) object {
		cursor, _ := d.find(s, append(deep, "offset", "9990")...)["next_cursor"].(string)
		require.NotEmpty(w.t, cursor)
		return d.find(s, append(deep, "cursor", cursor)...)
	}
	w.agree(s, "the page after offset 9990", past(w.reference), past(w.nextRemote()))
}

// compareSpellings needs understood to name every spelling of a typed value, also where OpenSearch forbids ranges of keywords.
func (w *twins) compareSpellings(server *opensearchtest.Cluster) {
	for _, allowed := range []bool{false, true} {
		server.Must(w.t, http.MethodPut, "/_cluster/settings", object{"transient": object{"search.allow_expensive_queries": allowed}}, nil)
		for q, spelling := range map[string]string{"mba": "ＭＢＡ", "硕士 OR phd": "碩士", "guangzhou mba": "GuangZhou"} {
			require.Contains(w.t, fmt.Sprint(w.answered(w.subject("crowd"), "q", q, "limit", "1")["understood"]), spelling)
		}
	}
}

func largeSource() source {
	return source{table: "large", keyColumns: []string{"id INT"}, indexes: "PRIMARY KEY (id)", columns: []string{"body", "skills", "firm"}}
}

// Values that start with one of these are past the 32,766 bytes of a term in Lucene, and differ only after them.
func immenseWord() string  { return "start" + strings.Repeat("xyz", 11_000) }
func immenseValue() string { return strings.Repeat("长", 11_000) }

func largeRows() [][]string {
	sentence := "the quick brown fox" + strings.Repeat(" ", 80)
	return [][]string{
		{"1", "开头 " + strings.Repeat(sentence, 1<<20/len(sentence)-1) + "结尾 needle", "go", "short"},
		{"2", immenseWord() + "a tail", immenseValue() + "甲|go", immenseValue() + "甲乙"},
		{"3", immenseWord() + "b", immenseValue() + "乙|" + immenseWord(), immenseValue() + "丙丁"},
		{"4", "needle", immenseValue() + "甲", immenseValue() + "甲乙"},
	}
}

func (w *twins) compareLargeValues() {
	s := w.subject("large")
	for _, q := range []string{`"结尾 needle"`, "tail", "长甲", "丙丁", "start*", immenseWord()[:150] + "*"} {
		w.answered(s, "q", q, "sort", "id", "fields", "id")
	}
	for _, filter := range []string{
		"skills = " + quoted(immenseValue()+"甲"), "skills = " + quoted(immenseWord()), "firm = " + quoted(immenseValue()+"丙丁"), "firm != " + quoted(immenseValue()+"甲乙"),
		"body contains " + quoted(immenseWord()+"b"), "skills like '长%'", "skills like '%乙'", "firm like '%丙_'",
	} {
		w.answered(s, "filter", filter, "sort", "id", "fields", "id")
	}
	w.sameOrRefused(s, "a prefix", "q", immenseWord()[:300]+"*", "sort", "id", "fields", "id")
	w.sameSearch(s, "q", `"`+immenseWord()[:255]+`"`, "sort", "id", "fields", "id")
	w.answered(s, "q", "needle", "sort", "id", "highlight", "true", "crop", "5", "fields", "body")
	w.answered(s, "sort", "id", "facets", "skills,firm", "fields", "id")
	w.answered(s, "sort", "id", "distinct", "firm", "fields", "id")
	w.sameOrRefused(s, "values of firm", "sort", "firm", "fields", "id")
	w.sameOrRefused(s, "values of firm", "sort", "firm:desc", "fields", "id")
	require.Len(w.t, w.same(s, http.MethodGet, s.path("export?format=jsonl&sort=id"), "")["lines"], len(largeRows()))
}

// compareLongQueries sends the longest that the API takes, which have more clauses than OpenSearch's max_clause_count.
// Each takes OpenSearch seconds, so some are left to a thorough run.
func (w *twins) compareLongQueries(thorough bool) {
	// No term repeats another, so no clause can be left out.
	term := func(i int) string {
		return fmt.Sprintf("%c%c%c", 0x4e00+i%20000, 0x4e00+(i*7+1)%20000, 0x4e00+(i*13+2)%20000)
	}
	var terms, conditions, values []string
	for i := range 255 {
		terms = append(terms, fmt.Sprint(term(i), i))
		conditions = append(conditions, "skills = "+quoted(term(i)), fmt.Sprint("years = ", 1000+i))
	}
	for i := range 3000 {
		values = append(values, quoted(fmt.Sprint("firm", 2*i)))
	}
	ad := "招聘：Java开发工程师\n任职要求：\n" + strings.Join(tagParts, "、") + "\n"
	for i := 0; len(ad) < 32_700; i++ {
		ad += fmt.Sprint(term(i), " w", i, "，")
	}
	tagged, written := w.subject("tagged"), w.subject("written")
	few := func(s subject, pairs ...string) {
		w.answered(s, append(pairs, "limit", "5", "fields", s.Key.Name)...)
	}
	few(tagged, "q", "java OR "+strings.Join(terms, " OR "))
	few(tagged, "filter", strings.Join(conditions, " or ")+" or firm in ("+strings.Join(values, ",")+")")
	few(written, "q", ad, "match", "any", "sort", "code")
	few(written, "q", "java -"+strings.Join(terms, " -"), "sort", "code")
	if thorough {
		few(tagged, "q", ad, "match", "any")
		few(written, "q", "java OR "+strings.Join(terms, " OR "), "sort", "code")
		w.sameSearch(tagged, "q", "java "+strings.Join(terms, " "))
		w.sameSearch(written, "q", "java "+strings.Join(terms, " "))
	}
}

// compareTraps makes sure of what a short random run may not draw.
func (w *twins) compareTraps() {
	for _, name := range []string{"tagged", "careers"} {
		s := w.subject(name)
		ask := func(pairs ...string) { w.sameSearch(s, append(pairs, "limit", "3", "fields", s.Key.Name)...) }
		for _, q := range []string{
			"c++", "c#", "c", "html", "powerbi", "vue js", "5678", "138 0000 5678", "py*", "大", "𠮷", "🚀", `"开发 java"`, `"java开发"`, `"a b"`, `"a*c"`,
			strings.Repeat("lo", 140), strings.Repeat("lo", 70) + "*", "北京 本科以上", "3年以上",
		} {
			ask("q", q, "sort", s.Key.Name, "highlight", "true")
		}
		for _, filter := range []string{"amount = 9007199254740993", "amount > 0.1", "amount <= -" + strings.Repeat("9", 391), "skills like '_'", "skills like 'a*c%' or firm like 'a.c'"} {
			ask("filter", filter, "sort", "amount", "facets", "amount,posted")
		}
		for _, f := range s.Fields {
			if f.Type.Ranged() || f.Name == "firm" || f.Name == "degree" {
				ask("sort", f.Name, "facets", f.Name)
				ask("sort", f.Name+":desc", "facets", "skills", "facet_limit", "4", "filter", f.Name+" is not null")
			}
		}
	}
	w.sameSearch(w.subject("users"), "q", "kaifa", "limit", "3")
	w.same(w.subject("users"), http.MethodGet, "/v1/collections/users/suggest?q=java+gongch", "")
	for _, q := range []string{"上海", "java开发", "本科 数据", "java OR 西安"} {
		w.sameTiers(w.subject("written"), "q", q, "boost", "1000:years > 3")
	}
	w.sameTiers(w.subject("written"), "q", "后端", "boost", "0.001:years > 3", "boost", "0.001:years < 9")
	extreme := []string{"q", "(firm7 Go) OR Java OR 北京", "boost", "0.001:years > 3", "boost", "1000:years < 9", "fields", "code"}
	w.answered(w.subject("written"), append(extreme, "sort", "years")...)
	require.Contains(w.t, fmt.Sprint(w.nextRemote().find(w.subject("written"), extreme...)["error"]), "milder boosts")
	w.answered(w.subject("tagged"), "q", "java OR go OR 数据", "boost", "1000:years > 3", "boost", "0.001:years < 9", "boost", "1.3:years > 1", "fields", "id")
	for _, member := range []string{"hits", "corrected_q", "understood", "highlights", "histogram", "suggestions", "tier"} {
		require.Positive(w.t, w.seen[member], "no reply has %s", member)
	}
}
