package httpserver_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/config"
	"bole/common/schema"
	"bole/common/table"
	"bole/common/testkit/opensearchtest"
	"bole/common/testkit/sqltest"
	"bole/index/indextest"
)

// defaultRounds is how many random searches each collection gets before the writes, and again after them.
const defaultRounds = 4

func numberFromEnv(t *testing.T, name string, fallback int) int {
	number, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(fallback)))
	require.NoError(t, err, "$%s must be a whole number", name)
	return number
}

// TestEnginesAgree holds OpenSearch to the answers of Bole's own engine. $BOLE_TEST_SEED picks other records and
// searches, and $BOLE_TEST_ROUNDS makes it longer, which also adds the slowest cases. A subtest draws the same
// searches when it is run alone.
func TestEnginesAgree(t *testing.T) {
	seed, rounds := numberFromEnv(t, "BOLE_TEST_SEED", 1), numberFromEnv(t, "BOLE_TEST_ROUNDS", defaultRounds)
	thorough := rounds > defaultRounds
	diceFor := func(name string) dice {
		hash := fnv.New64a()
		hash.Write([]byte(name))
		return dice{rand.New(rand.NewPCG(uint64(seed), hash.Sum64()))}
	}
	server := opensearchtest.New(t, opensearchtest.Options{HeapMB: 1024})

	// SQLite has no key past 2^63.
	db, err := table.Open(sqltest.MariaDB(t).DSN, true)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	for _, from := range append(sources(), crowdSource(), largeSource()) {
		_, err := db.SQL().Exec(from.create())
		require.NoError(t, err)
		d, rows := diceFor(from.table), make([][]string, from.rows)
		for serial := range rows {
			rows[serial] = from.row(d, serial)
		}
		replaceRows(t, db, from, rows)
	}
	replaceRows(t, db, largeSource(), largeRows())
	settings, err := config.Parse([]byte(enginesConfig))
	require.NoError(t, err)
	own := startSite(t, db, settings, 1)
	w := newTwins(t, own, own.onOpenSearch(server.URL, "agree", 2))

	compare := func(w *twins) {
		for _, s := range w.randomSubjects() {
			w.run(s.Name, func(sub *twins) {
				sub.compareAtRandom(asker{diceFor(sub.t.Name()), s}, rounds)
				for name, times := range sub.seen {
					w.seen[name] += times
				}
			})
		}
		require.Less(w.t, 5*w.seen["status 400"], w.seen["status 200"], "too many of the random searches are refused")
	}
	w.run("as loaded", compare)
	w.run("more than 10,000 matches", (*twins).compareCrowd)
	w.run("spellings of common values", func(w *twins) { w.compareSpellings(server) })
	w.run("large values", (*twins).compareLargeValues)
	w.run("long queries", func(w *twins) { w.compareLongQueries(thorough) })
	w.run("each trap", (*twins).compareTraps)
	w.run("foreign cursors", (*twins).refuseForeignCursors)
	w.run("after writes", func(w *twins) {
		w.writeOverHTTP(diceFor("HTTP"))
		w.writeInSQL(diceFor("SQL"))
		compare(w)
	})
	w.run("scores under a token", (*twins).keepScoresInScope)
	t.Run("ranking", func(t *testing.T) {
		s := startPeople(t, peopleConfig).onOpenSearch(server.URL, "ranking", 3)
		checkOneScaleOfRanking(t, s)
		if thorough {
			checkWhatARecruiterTypes(t, s)
		}
	})
}

func replaceRows(t *testing.T, db *table.DB, into source, rows [][]string) {
	names := append(into.keyNames(), into.columns...)
	for chunk := range slices.Chunk(rows, 1000) {
		var values []any
		for _, value := range slices.Concat(chunk...) {
			values = append(values, value)
		}
		tuples := slices.Repeat([]string{"(?" + strings.Repeat(", ?", len(names)-1) + ")"}, len(chunk))
		_, err := db.SQL().Exec(fmt.Sprintf("REPLACE INTO %s (%s) VALUES %s", into.table, strings.Join(names, ", "), strings.Join(tuples, ", ")), values...)
		require.NoError(t, err, into.table)
	}
}

// spareKeys is how many keys past a table's first rows the writes may add.
const spareKeys = 30

func sourceOf(s subject) source {
	return sources()[slices.IndexFunc(sources(), func(from source) bool { return from.table == s.Table })]
}

func (w *twins) randomSubjects() (subjects []subject) {
	for _, name := range []string{"users", "tagged", "written", "listed", "careers"} {
		s := w.subject(name)
		from := sourceOf(s)
		for serial := range from.rows + spareKeys {
			var parts []string
			for _, column := range s.KeyColumnNames() {
				parts = append(parts, from.key(serial)[slices.Index(from.keyNames(), column)])
			}
			key, err := s.ParseKey(parts[0])
			if s.KeyForms != nil {
				key, err = s.ParseKeyParts(parts)
			}
			require.NoError(w.t, err)
			s.keys = append(s.keys, key)
		}
		subjects = append(subjects, s)
	}
	return subjects
}

func (s subject) recordPath(key schema.Key) string {
	return s.path("records/" + url.PathEscape(s.KeyText(key)))
}

// compareAtRandom makes every third round under a new token.
func (w *twins) compareAtRandom(whole asker, rounds int) {
	for round := range rounds {
		a := whole
		if round%3 == 2 {
			var hidden []int
			for i := range whole.Fields[1:] {
				if a.IntN(3) == 0 {
					hidden = append(hidden, i+a.IntN(2))
				}
			}
			a.subject = a.within(w.t, a.condition()+" or "+a.condition(), slices.Compact(hidden)...)
			w.same(a.subject, http.MethodGet, "/v1/collections", "")
			w.same(a.subject, http.MethodGet, a.recordPath(a.keys[a.IntN(len(a.keys))]), "")
		}
		w.compareRound(a, round)
	}
	require.GreaterOrEqual(w.t, w.seen["hits"], rounds/2, "too few of the random searches find anything")
}

func (w *twins) compareRound(a asker, round int) {
	s, selected := a.subject, a.selection()
	sorted := append([]string{"sort", a.order()}, selected...)
	first := w.samePages(s, 2, slices.Concat(sorted, a.display(), []string{"limit", a.pick("1", "3", "12")})...)
	// A search that finds nothing, or is corrected, looks for near terms each time. That is slow in OpenSearch.
	if first["corrected_q"] != nil || first["total"] == json.Number("0") {
		selected = []string{"filter", a.condition()}
		sorted = append([]string{"sort", a.order()}, selected...)
	}
	if s.scoresText() {
		w.sameTiers(s, selected...)
	}
	switch round % 4 {
	case 0:
		w.same(s, http.MethodGet, s.path("export")+encode(append(sorted, "format", a.pick("csv", "jsonl"), "fields", a.pick("", a.anyField().Name))...), "")
	case 1:
		pairs := append(sorted, "offset", a.pick("0", "1", "5"), "limit", a.pick("4", "40"), "fields", a.Key.Name)
		if f := a.field(schema.Enum); f != nil && !f.List() {
			pairs = append(pairs, "distinct", f.Name)
		}
		w.sameSearch(s, pairs...)
	case 2:
		var searches []string
		for range 2 {
			searches = append(searches, searchBody(slices.Concat(a.selection(), a.display(), []string{"collection", s.Name, "sort", a.order(), "limit", "2", "offset", a.pick("0", "7")})...))
		}
		w.same(s, http.MethodPost, "/v1/search", `{"searches": [`+strings.Join(searches, ",")+`]}`)
	case 3:
		w.same(s, http.MethodGet, s.path("suggest")+encode("q", a.typing(), "filter", a.pick("", "", a.condition()), "match", a.pick("all", "all", "any"), "limit", a.pick("1", "3", "10")), "")
	}
	if s.Name == "users" {
		w.same(s, http.MethodGet, "/search"+encode("query", a.word(), "city", a.skewed(cities), "gender", a.pick("", "", "女")), "")
	}
}

// export returns every record, by key.
func (d door) export(s subject) object {
	return d.fetch(s, http.MethodGet, s.path("export")+encode("format", "jsonl", "sort", s.Key.Name), "")
}

// refreshed returns the reference's records once it has those of the table.
func (w *twins) refreshed(s subject) object {
	require.Nil(w.t, w.own.Nodes[0].Refresh(w.t.Context(), s.Collection, s.keys))
	return w.reference.export(s)
}

func (w *twins) write(method, path, body string, statuses ...int) {
	response, text := w.nextRemote().ask(writeKey, method, path, body)
	require.Contains(w.t, append(statuses, http.StatusOK), response.StatusCode, "%s %s", path, text)
}

// writeOverHTTP waits for nothing, since an answered write is searchable.
func (w *twins) writeOverHTTP(d dice) {
	for _, s := range w.randomSubjects() {
		if s.Joins != nil {
			continue
		}
		record := func(key schema.Key) string {
			values := map[string]string{s.Key.Name: s.KeyText(key)}
			for _, f := range s.Fields {
				// The routes refuse a NUL, which only SQL can write.
				values[f.Name] = strings.ReplaceAll(d.cell(f.Name), "\x00", "")
			}
			body, _ := json.Marshal(values)
			return string(body) + "\n"
		}
		order, batch := d.Perm(len(s.keys)), ""
		for _, i := range order[2:30] {
			batch += record(s.keys[i])
		}
		w.write(http.MethodPost, s.path("records"), batch)
		w.write(http.MethodPut, s.recordPath(s.keys[order[0]]), record(s.keys[order[0]]))
		w.write(http.MethodDelete, s.recordPath(s.keys[order[1]]), "", http.StatusNotFound)
		got := w.nextRemote().export(s)
		w.agree(s, "an export after writes", w.refreshed(s), got)
	}
}

// writeInSQL changes every table, joined ones too, and waits until OpenSearch has followed.
func (w *twins) writeInSQL(d dice) {
	db := w.own.Options[0].DB
	for _, from := range sources() {
		var rows [][]string
		for range from.rows / 4 {
			rows = append(rows, from.row(d, d.IntN(from.rows+spareKeys)))
		}
		replaceRows(w.t, db, from, rows)
		for range 15 {
			_, err := db.SQL().Exec(fmt.Sprintf("DELETE FROM %s WHERE %s = ?", from.table, from.keyNames()[0]), from.key(d.IntN(from.rows))[0])
			require.NoError(w.t, err)
		}
	}
	for _, s := range w.randomSubjects() {
		want, deadline := w.refreshed(s), time.Now().Add(indextest.Patience)
		for found := "unknown"; found != ""; time.Sleep(100 * time.Millisecond) {
			require.True(w.t, time.Now().Before(deadline), "OpenSearch has not followed the writes to %s: export%s", s.Name, found)
			found = difference(want, w.nextRemote().export(s))
		}
	}
}

func (w *twins) refuseForeignCursors() {
	s, searched := w.subject("tagged"), []string{"q", "java", "sort", "amount", "limit", "1"}
	cursor := w.nextRemote().find(s, searched...)["next_cursor"].(string)
	require.Equal(w.t, http.StatusOK, w.nextRemote().find(s, append(searched, "cursor", cursor)...)["status"])
	refused := func(cursor string, pairs ...string) {
		reply := w.nextRemote().find(s, append(pairs, "cursor", cursor)...)
		require.Equal(w.t, http.StatusBadRequest, reply["status"], "cursor %s with %v: %.300s", cursor, pairs, fmt.Sprint(reply))
		require.Equal(w.t, "bad_cursor", reply["error"].(object)["code"])
	}
	refused(cursor, "q", "go", "sort", "amount")
	refused(cursor, "q", "java", "sort", "amount:desc")
	refused(cursor, "q", "java")
	refused(cursor, append(searched, "filter", "years > 0")...)
	refused(cursor, append(searched, "match", "any")...)
	for _, forged := range []string{"x", "e30", "W10", "bnVsbA", "京", cursor[:len(cursor)/2], cursor[1:], cursor + ".!"} {
		refused(forged, searched...)
	}

	// One wrong character may leave a cursor for another place, but never one that OpenSearch fails on.
	// The steps are short near both ends, where the structure is.
	for i := 0; i < len(cursor); i += 1 + min(i, len(cursor)-i)/3 {
		forged := cursor[:i] + string("AZm9-"[i%5]) + cursor[i+1:]
		reply := w.nextRemote().find(s, append(searched, "cursor", forged)...)
		require.Contains(w.t, []int{http.StatusOK, http.StatusBadRequest}, reply["status"], "cursor %s: %.300s", forged, fmt.Sprint(reply))
	}
}

// keepScoresInScope checks that a score tells a token's holder nothing about other records.
func (w *twins) keepScoresInScope() {
	whole := w.subject("written")
	s := whole.within(w.t, "batch != 'outside'")
	scores := func() (hits []any) {
		for _, pairs := range [][]string{{"q", "java"}, {"q", "java 开发"}, {"q", `"数据" OR py*`}, {"q", "java 工程师 前端", "match", "any"}, {"q", "招聘：Java开发\n要求：Go 数据", "match", "any"}} {
			reply := w.nextRemote().find(s, append(pairs, "fields", "code", "limit", "1000")...)
			require.NotEmpty(w.t, reply["hits"], "%v: %v", pairs, reply)
			hits = append(hits, object{"hits": reply["hits"], "ranked_by": reply["ranked_by"]})
		}
		return hits
	}
	before, batch := scores(), ""
	for i := range 100 {
		batch += fmt.Sprintf(`{"code": "outside%d", "batch": "outside", "title": "Java", "skills": ["Java"], "body": %q}`+"\n", i, strings.Repeat("java开发 python 数据 ", 20))
	}
	w.write(http.MethodPost, whole.path("records"), batch)
	require.Equal(w.t, json.Number("100"), w.nextRemote().find(whole, "filter", "batch = 'outside'", "limit", "0")["total"])
	require.Empty(w.t, difference(before, scores()))
}
