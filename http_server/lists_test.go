package httpserver_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	httpserver "bole/http_server"
	"bole/index/indextest"
)

const (
	peoplePath = "/v1/collections/people/"
	people     = `
  people:
    table: person
    joins:
      home: {on: home.id = person.id}
      job: {on: job.who = person.id}
    fields:
      town: {type: enum, column: home.town}
      firm: {type: enum, column: job.firm}
      grade: {type: enum, column: job.grade, order: [low, mid, high]}
      role: {type: text, column: job.role}
      tools: {type: tags, column: job.tools}
      years: {type: number, column: job.years}`
)

func peopleTables() []string {
	return []string{
		"CREATE TABLE person (id TEXT PRIMARY KEY)", "CREATE TABLE home (id TEXT PRIMARY KEY, town TEXT)",
		"CREATE TABLE job (id INTEGER PRIMARY KEY, who TEXT, firm TEXT, grade TEXT, role TEXT, tools TEXT, years INT)", "CREATE INDEX by_who ON job (who)",
	}
}

// stint is one row of job. A years of 0 is unknown.
type stint struct {
	firm, grade, role, tools string
	years                    int
}

// career makes random stints, and conditions on them with what they mean.
type career struct{ *rand.Rand }

func (c career) one(values string) string {
	all := strings.Split(values, ",")
	return all[c.IntN(len(all))]
}

func (c career) stint() stint {
	return stint{c.one(",a,b,c,d"), c.one(",low,mid,high"), c.one(",前端开发,后端开发,开发前端,测试,端开"), c.one(",go,sql,go|sql,c"), c.IntN(7)}
}

// test returns a condition that some member must pass.
func (c career) test() (string, func(stint) bool) {
	firm, role, tool, low := c.one("a,b,c"), c.one("前端,开发前端,端开,发后,测"), c.one("go,sql"), 1+c.IntN(5)
	switch c.IntN(7) {
	case 0:
		return "firm = '" + firm + "'", func(s stint) bool { return s.firm == firm }
	case 1:
		return "role contains '" + role + "'", func(s stint) bool { return strings.Contains(s.role, role) }
	case 2:
		return "tools = '" + tool + "'", func(s stint) bool { return strings.Contains(s.tools, tool) }
	case 3:
		return fmt.Sprint("years >= ", low), func(s stint) bool { return s.years >= low }
	case 4:
		return fmt.Sprintf("years between %d and %d", low, low+1), func(s stint) bool { return s.years == low || s.years == low+1 }
	case 5:
		return "grade between 'mid' and 'mid'", func(s stint) bool { return s.grade == "mid" }
	}
	field := c.one("firm,role,tools,years")
	return field + " is not null", func(s stint) bool {
		return map[string]bool{"firm": s.firm != "", "role": s.role != "", "tools": s.tools != "", "years": s.years != 0}[field]
	}
}

// combined returns a condition of leaves under and, or and not.
func combined[T any](c career, depth int, leaf func() (string, func(T) bool)) (string, func(T) bool) {
	if depth == 0 {
		return leaf()
	}
	a, first := combined(c, c.IntN(depth), leaf)
	b, second := combined(c, c.IntN(depth), leaf)
	switch c.IntN(3) {
	case 0:
		return "(" + a + " and " + b + ")", func(of T) bool { return first(of) && second(of) }
	case 1:
		return "(" + a + " or " + b + ")", func(of T) bool { return first(of) || second(of) }
	}
	return "not " + a, func(of T) bool { return !first(of) }
}

func (c career) filter() (string, func([]stint) bool) {
	return combined(c, c.IntN(3), func() (string, func([]stint) bool) {
		text, holds := c.test()
		if c.IntN(2) == 0 {
			text, holds = combined(c, c.IntN(3), c.test)
			text = "job has (" + text + ")"
		}
		return text, func(stints []stint) bool { return slices.ContainsFunc(stints, holds) }
	})
}

type peopleReply struct {
	Total  int
	Hits   []struct{ ID string }
	Facets struct {
		Firm  []count
		Years struct{ Count int }
	}
	NextCursor string `json:"next_cursor"`
}

func TestListsAgreeWithAPlainScan(t *testing.T) {
	db, c := indextest.SQLite(t, nil), career{rand.New(rand.NewPCG(1, 8))}
	s, careers := startOn(t, db, people, peopleTables()...), map[string][]stint{}
	// Each round replaces fewer people, which leaves several segments, some merged and some partly dead.
	for round, changed := range []int{400, 300, 40, 30, 3, 2} {
		statements := "BEGIN;"
		for range changed {
			id := fmt.Sprint("p", c.IntN(400))
			statements, careers[id] = statements+fmt.Sprintf("REPLACE INTO person VALUES ('%s'); DELETE FROM job WHERE who = '%[1]s';", id), nil
			for range c.IntN(4) {
				one := c.stint()
				careers[id] = append(careers[id], one)
				statements += fmt.Sprintf("INSERT INTO job VALUES (NULL, '%s', '%s', '%s', '%s', '%s', nullif(%d, 0));", id, one.firm, one.grade, one.role, one.tools, one.years)
			}
		}
		_, err := db.SQL().Exec(statements + fmt.Sprintf("REPLACE INTO home SELECT id, '%d' FROM person WHERE rowid > (SELECT max(rowid) - %d FROM person); COMMIT", round, changed))
		require.NoError(t, err)
		var marked int
		require.NoError(t, db.SQL().QueryRow("SELECT count(*) FROM home WHERE town = ?", fmt.Sprint(round)).Scan(&marked))
		require.Eventually(t, func() bool {
			var r peopleReply
			s.get(0, peoplePath+"search"+encode("filter", fmt.Sprintf("town = '%d'", round)), &r)
			return r.Total == marked
		}, indextest.Patience, 10*time.Millisecond)
	}
	for range 300 {
		filter, holds := c.filter()
		descending := c.IntN(2) == 0
		var want []string
		firms, years, places := map[string]int{}, 0, map[string]int{}
		for id, stints := range careers {
			if !holds(stints) {
				continue
			}
			want, places[id] = append(want, id), 100
			for i, one := range stints {
				if one.firm != "" && !slices.ContainsFunc(stints[:i], func(earlier stint) bool { return earlier.firm == one.firm }) {
					firms[one.firm]++
				}
				if one.years != 0 && !slices.ContainsFunc(stints[:i], func(earlier stint) bool { return earlier.years == one.years }) {
					years, places[id] = years+1, min(places[id], map[bool]int{false: one.years, true: -one.years}[descending])
				}
			}
		}
		slices.SortFunc(want, func(a, b string) int { return cmp.Or(places[a]-places[b], cmp.Compare(a, b)) })
		var got []string
		var r peopleReply
		for more := true; more; more = r.NextCursor != "" {
			path := peoplePath + "search" + encode("filter", filter, "facets", "firm,years", "sort", map[bool]string{false: "years", true: "years:desc"}[descending], "limit", "90", "cursor", r.NextCursor)
			r = peopleReply{}
			s.get(c.IntN(3), path, &r)
			for _, hit := range r.Hits {
				got = append(got, hit.ID)
			}
		}
		require.Equal(t, want, got, filter)
		counted := map[string]int{}
		for _, firm := range r.Facets.Firm {
			counted[firm.Value] = firm.Count
		}
		require.Equal(t, []any{len(want), firms, years}, []any{r.Total, counted, r.Facets.Years.Count}, filter)
	}
}

func TestListsInReplies(t *testing.T) {
	s := startOn(t, indextest.SQLite(t, nil), people, append(peopleTables(), "INSERT INTO person VALUES ('a'), ('b')", "INSERT INTO home VALUES ('a', '北京')",
		"INSERT INTO job VALUES (2, 'a', NULL, 'low', 'boot 前端开发', 'go|SQL', 3), (1, 'a', 'x', NULL, '后端开发 spring', 'Go', NULL)")...)
	require.Equal(t, `{"id":"a","town":"北京","firm":["x",""],"grade":["","low"],"role":["后端开发 spring","boot 前端开发"],"tools":["Go","SQL"],"years":[null,3]} `+
		`{"id":"b","town":"","firm":[],"grade":[],"role":[],"tools":[],"years":[]}`, s.exported("people"))
	require.Contains(t, s.write(0, http.MethodGet, peoplePath+"export?fields=tools,years", ""), "a,Go|SQL,\"[null,3]\"\nb,,[]")
	for _, q := range []string{`"spring boot"`, `"springboot"`} {
		require.Empty(t, s.exported("people", "q", q))
	}
	require.Equal(t, `{"id":"a"}`, s.exported("people", "filter", "home has (town != 'x')", "fields", "id"))
	var r struct {
		Hits []struct{ Record, Highlights json.RawMessage }
	}
	s.get(0, peoplePath+"search"+encode("q", "前端", "highlight", "true", "crop", "2", "fields", "role"), &r)
	require.JSONEq(t, `{"id":"a","role":["后端","bo"]}`, string(r.Hits[0].Record))
	require.JSONEq(t, `{"role":[[{"text":"boot "},{"text":"前端","match":true},{"text":"开发"}]]}`, string(r.Hits[0].Highlights))

	for filter, cause := range map[string]string{
		"work has (years > 1)": "has takes one of home, job", "job has (town = 'x')": "town is no field of the rows of job",
		"job has years > 1": "a condition in brackets", "job has (job has (years > 1))": "inside another",
	} {
		s.refuses(http.StatusBadRequest, cause, http.MethodGet, peoplePath+"search"+encode("filter", filter), "")
	}
	s.refuses(http.StatusBadRequest, "is a list", http.MethodGet, peoplePath+"search?distinct=firm", "")
	s.refuses(http.StatusForbidden, "several tables", http.MethodPut, peoplePath+"records/a", `{"firm":["y"]}`)

	// A token's own filter reaches the fields that it hides, and a search's does not.
	d := s.door(httpserver.Options{Keys: nodeKeys(t, readKey, "")})
	token := sign(t, jwt.MapClaims{"collection": "people", "filter": "job has (years = 3 and grade = 'low')", "fields": []string{"firm"}})
	_, body := d.ask(token, http.MethodGet, peoplePath+"export?format=jsonl", "")
	require.JSONEq(t, `{"id":"a","firm":["x",""]}`, body)
	require.Equal(t, http.StatusBadRequest, d.status(token, http.MethodGet, peoplePath+"search"+encode("filter", "job has (years = 3)")))
}
