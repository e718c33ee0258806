package httpserver_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/config"
	"bole/common/fold"
	"bole/common/schema"
	"bole/common/table"
)

const (
	jobsPath   = "/v1/collections/jobs/"
	jobsConfig = `
time_zone: America/New_York
collections:
  jobs:
    fields:
      title:  {type: text, weight: 3}
      body:   {type: text}
      skills: {type: tags}
      firm:   {type: enum}
      pay:    {type: number}
      posted: {type: time}
`
)

// startJobs starts nodes on a database that has only the config's first collection.
func startJobs(t testing.TB, text string, nodes int, rows ...[]string) *site {
	settings, err := config.Parse([]byte(text))
	require.NoError(t, err)
	collection := settings.Collections[0]
	db, err := table.Open("sqlite:"+filepath.Join(t.TempDir(), "bole.db"), true)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	require.NoError(t, db.Create(t.Context(), collection))
	records := make([]schema.Record, len(rows))
	for i, row := range rows {
		values := make([]string, len(collection.Fields))
		copy(values, row[1:])
		records[i], err = collection.NewRecord(row[0], values)
		require.NoError(t, err)
	}
	jobs, err := db.Table(t.Context(), collection)
	require.NoError(t, err)
	require.NoError(t, jobs.Upsert(t.Context(), records))
	return startSite(t, db, settings, nodes)
}

type jobsReply struct {
	reply
	Facets map[string]json.RawMessage
}

func (s *site) jobs(node int, pairs ...string) (r jobsReply) {
	s.get(node, jobsPath+"search"+encode(pairs...), &r)
	return r
}

// job is a profile whose folded tags are followed by its texts, which a word is
// looked for in alike. pay and posted are nil where they are unknown.
type job struct {
	profile
	row         []string
	pay, posted *big.Rat
}

func (d dice) job(key uint64) job {
	prose := func(most int) (text string) {
		for range d.IntN(most) {
			text += d.skewed(tagParts) + d.pick("", "", "", "的", "，", " ", "\n  ")
		}
		return strings.TrimSpace(text)
	}
	j := job{profile: d.profile(key)}
	j.row = []string{fmt.Sprint(key), prose(4), prose(25), j.Values[0], fmt.Sprint("firm", d.IntN(200)), "", ""}
	j.city, j.gender, j.degree = j.row[4], "", ""
	for _, text := range j.row[1:3] {
		j.folded = append(j.folded, strings.Join(strings.Fields(fold.String(text)), " "))
	}
	if d.IntN(8) > 0 {
		j.row[5], j.pay = d.pay()
	}
	if d.IntN(8) > 0 {
		j.row[6], j.posted = d.moment()
	}
	return j
}

func (d dice) pay() (string, *big.Rat) {
	pay := big.NewRat((d.Int64N(4000)-500)>>d.IntN(8), 4)
	return pay.FloatString(2), pay
}

func (d dice) moment() (string, *big.Rat) {
	at := 1_772_950_000 + (d.Int64N(1<<28)-1<<27)>>(4*d.IntN(7))
	return time.Unix(at, 0).UTC().Format(time.RFC3339), big.NewRat(at, 1)
}

func (d dice) jobFilter() (string, func(*job) bool) {
	field, of := "pay", func(j *job) *big.Rat { return j.pay }
	text, bound := d.pay()
	if d.IntN(2) == 0 {
		field, of = "posted", func(j *job) *big.Rat { return j.posted }
		text, bound = d.moment()
	}
	switch op := d.pick("", "null", "text", "not", "<", "<=", "=", ">=", ">", "<", ">"); op {
	case "":
		return "id >= 0", func(*job) bool { return true }
	case "null":
		return field + " is null", func(j *job) bool { return of(j) == nil }
	case "text":
		return "title is not null", func(j *job) bool { return j.row[1] != "" }
	case "not":
		return "id > 4294967295 and " + field + " != " + quoted(text), func(j *job) bool { return j.Key.Number>>32 > 0 && (of(j) == nil || of(j).Cmp(bound) != 0) }
	default:
		return field + op + quoted(text), func(j *job) bool {
			return of(j) != nil && strings.Contains(op, []string{"<", "=", ">"}[of(j).Cmp(bound)+1])
		}
	}
}

func TestAnyCollectionAgreesWithAPlainScanAndWithOtherShardCounts(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(5, 5))}
	var all []job
	var rows [][]string
	for i := range uint64(900) {
		all = append(all, d.job([]uint64{i, 1<<53 + i, 1<<63 - i}[i%3]))
		rows = append(rows, all[i].row)
	}
	// All but the first reach their rows by writes, and so have several segments and dead records.
	sites := []*site{startJobs(t, jobsConfig, 1, rows...)}
	for _, shards := range []int{2, 3, 5} {
		first := append(slices.Clone(rows), d.job(77777).row)
		for i := range 45 {
			first[i] = d.job(all[i].Key.Number).row
		}
		s := startJobs(t, jobsConfig, shards, first...)
		for _, some := range [][][]string{rows[:40], rows[40:45]} {
			var body strings.Builder
			for _, row := range some {
				require.NoError(t, json.NewEncoder(&body).Encode(map[string]string{
					"id": row[0], "title": row[1], "body": row[2], "skills": row[3], "firm": row[4], "pay": row[5], "posted": row[6]}))
			}
			response, text := s.do(1, http.MethodPost, jobsPath+"records", body.String())
			require.Equal(t, http.StatusOK, response.StatusCode, text)
		}
		response, text := s.do(0, http.MethodDelete, jobsPath+"records/77777", "")
		require.Equal(t, http.StatusOK, response.StatusCode, text)
		sites = append(sites, s)
	}
	answered := 0
	for range 50 {
		q, score := d.query(false)
		filter, keep := d.jobFilter()
		want := slices.DeleteFunc(slices.Clone(all), func(j job) bool {
			_, matches := score(&j.profile)
			return !matches || !keep(&j)
		})
		params := []string{"q", q, "filter", filter}
		asked := append(params, "limit", "1000", "fields", "id", "facets", "pay,posted,firm", "facet_limit", d.pick("0", "7", "20", "300"))
		got := sites[0].jobs(0, asked...)
		if got.CorrectedQ != "" {
			continue
		}
		require.Equal(t, jobKeys(want, func(a, b job) int { return 0 }), append([]uint64{}, slices.Sorted(slices.Values(got.ids()))...), params)
		for _, s := range sites[1:] {
			require.Equal(t, got, s.jobs(d.IntN(len(s.urls)), asked...), params)
		}
		checkHistogram(t, got.Facets["pay"], want, func(j job) *big.Rat { return j.pay })
		checkHistogram(t, got.Facets["posted"], want, func(j job) *big.Rat { return j.posted })
		sites[1+d.IntN(3)].compareJobOrders(d, want, got.ids(), params...)
		answered += min(len(want), 1)
	}
	require.Greater(t, answered, 20)
}

func jobKeys(jobs []job, order func(a, b job) int) []uint64 {
	keys := []uint64{}
	for _, j := range slices.SortedFunc(slices.Values(jobs), func(a, b job) int { return cmp.Or(order(a, b), cmp.Compare(a.Key.Number, b.Key.Number)) }) {
		keys = append(keys, j.Key.Number)
	}
	return keys
}

func (s *site) compareJobOrders(d dice, want []job, ranked []uint64, params ...string) {
	unknownLast := func(a, b *big.Rat, direction int) int {
		if a == nil || b == nil {
			return strings.Compare(fmt.Sprint(a == nil), fmt.Sprint(b == nil))
		}
		return direction * a.Cmp(b)
	}
	sort := d.pick("", "pay:desc", "posted,pay", "firm:desc,id:desc")
	if order := map[string]func(a, b job) int{
		"pay:desc":   func(a, b job) int { return unknownLast(a.pay, b.pay, -1) },
		"posted,pay": func(a, b job) int { return cmp.Or(unknownLast(a.posted, b.posted, 1), unknownLast(a.pay, b.pay, 1)) },
		"firm:desc,id:desc": func(a, b job) int {
			return cmp.Or(cmp.Compare(b.city, a.city), cmp.Compare(b.Key.Number, a.Key.Number))
		},
	}[sort]; order != nil {
		ranked = jobKeys(want, order)
	}
	got := []uint64{}
	for cursor, more := "", true; more; more = cursor != "" {
		page := s.jobs(d.IntN(len(s.urls)), append(params, "sort", sort, "limit", strconv.Itoa(1+len(want)/5), "cursor", cursor, "fields", "id")...)
		got, cursor = append(got, page.ids()...), page.NextCursor
	}
	require.Equal(s.t, ranked, got, "%v sort=%s", params, sort)
}

// point is a number or a time of a reply.
type point struct{ *big.Rat }

func (p *point) UnmarshalJSON(text []byte) error {
	if at, err := time.Parse(`"`+time.RFC3339+`"`, string(text)); err == nil {
		p.Rat = big.NewRat(at.Unix(), 1)
	} else {
		p.Rat, _ = new(big.Rat).SetString(string(text))
	}
	return nil
}

func checkHistogram(t *testing.T, facet json.RawMessage, jobs []job, of func(job) *big.Rat) {
	var got struct {
		Min, Max  point
		Count     int
		Histogram []struct {
			From, To point
			Count    int
		}
	}
	require.NoError(t, json.Unmarshal(facet, &got))
	var values []*big.Rat
	for _, j := range jobs {
		if of(j) != nil {
			values = append(values, of(j))
		}
	}
	require.Len(t, values, got.Count)
	if values == nil {
		require.JSONEq(t, `{"min":null,"max":null,"count":0,"histogram":[]}`, string(facet))
		return
	}
	slices.SortFunc(values, (*big.Rat).Cmp)
	require.Zero(t, values[0].Cmp(got.Min.Rat))
	require.Zero(t, values[len(values)-1].Cmp(got.Max.Rat))
	for _, bar := range got.Histogram {
		from, _ := slices.BinarySearchFunc(values, bar.From.Rat, (*big.Rat).Cmp)
		to, _ := slices.BinarySearchFunc(values, bar.To.Rat, (*big.Rat).Cmp)
		require.Equal(t, to-from, bar.Count, "%s", facet)
	}
}

func TestAScoreIsWeightedBM25AndATagCountsLikeATitle(t *testing.T) {
	s := startJobs(t, jobsConfig, 3,
		[]string{"1", "go", "a b c"}, []string{"2", "a b c", "go go a"}, []string{"3", "", "", "Go"}, []string{"4", "", "a b c d e f"})
	// One of four records has it in either text. Titles have two tokens on average, and bodies four.
	bm25 := func(count, length, mean float64) float64 {
		return 2 * math.Log(1+(4-1+0.5)/(1+0.5)) * count * 2.2 / (count + 1.2*(0.25+0.75*length/mean))
	}
	got := s.jobs(0, "q", "go")
	require.Equal(t, []uint64{1, 3, 2}, got.ids())
	for i, want := range []float64{3 * bm25(1, 1, 2), 3 * bm25(1, 2, 2), bm25(2, 3, 4)} {
		require.InDelta(t, want, got.Hits[i].Score, 1e-3)
	}
}

func TestAWriteMovesNoTextAcrossACursor(t *testing.T) {
	s := startJobs(t, jobsConfig, 2, []string{"1", "", "算法"}, []string{"2", "", "算法工程"}, []string{"3", "", "算法工程师若干"})
	first := s.jobs(0, "q", "算法", "limit", "1")
	response, _ := s.do(0, http.MethodPost, jobsPath+"records", `{"id":4,"body":"销售"}`+"\n"+`{"id":5,"body":"会计"}`)
	require.Equal(t, http.StatusOK, response.StatusCode)
	require.Equal(t, []uint64{1, 2, 3}, append(first.ids(), s.jobs(1, "q", "算法", "cursor", first.NextCursor).ids()...))
}

func TestSnippetsAreTheBestPassagesAsStored(t *testing.T) {
	filler := strings.Repeat("这一句与查询无关。", 30)
	body := "推荐有奖。" + filler + "负责推薦算法，用 Spring\n  Boot 上线。" + filler + "熟悉ＪＡＶＡ"
	s := startJobs(t, jobsConfig, 1, []string{"1", "算法岗", body})
	var got map[string][][]struct {
		Text  string
		Match bool
	}
	require.NoError(t, json.Unmarshal(s.jobs(0, "q", `推荐 算法 "spring boot" java`, "highlight", "true").Hits[0].Highlights, &got))
	var marked [][]string
	for _, fragment := range append(got["title"], got["body"]...) {
		var text string
		var matches []string
		for _, piece := range fragment {
			text += piece.Text
			if piece.Match {
				matches = append(matches, piece.Text)
			}
		}
		require.Contains(t, "算法岗"+body, text)
		require.LessOrEqual(t, len(text), 300)
		marked = append(marked, matches)
	}
	require.Equal(t, [][]string{{"算法"}, {"推薦算法", "Spring\n  Boot"}, {"ＪＡＶＡ"}}, marked)
}

func TestAnyCollectionExportsSuggestsAndRefuses(t *testing.T) {
	s := startJobs(t, jobsConfig, 2,
		[]string{"9007199254740993", "=1+1", "两\n行", "机器学习", "", "-3.50", "2026/3/1"}, []string{"2", "", "", "", "", "", "2026-11-01T01:30:00-05:00"})
	_, text := s.do(0, http.MethodGet, jobsPath+"export", "")
	require.Equal(t, "\ufeffid,title,body,skills,firm,pay,posted\n2,,,,,,2026-11-01T01:30:00-05:00\n"+
		"9007199254740993,'=1+1,\"两\n行\",机器学习,,-3.5,2026-03-01 00:00:00\n", text)
	_, text = s.do(1, http.MethodGet, jobsPath+"suggest?q=jiqi", "")
	require.Contains(t, text, `{"value":"机器学习","count":1}`)
	for params, cause := range map[string]string{
		encode("filter", "pay > 'high'"): "is not a number", encode("filter", "posted < '3/1/2026'"): "ambiguous",
		encode("filter", "title = 'x'"): "search it with q", encode("filter", "pay like '1%'"): "like does not apply",
		encode("sort", "body"): "has no order", encode("facets", "body"): "nothing to count",
	} {
		s.refuses(http.StatusBadRequest, cause, http.MethodGet, jobsPath+"search"+params, "")
	}
}

func TestUsersAreLeftOutUntilTheirTableAppears(t *testing.T) {
	s := startJobs(t, jobsConfig, 2, []string{"1", "算法"})
	s.refuses(http.StatusNotFound, "the collections are jobs", http.MethodGet, searchPath, "")
	require.NoError(t, s.Options[0].DB.Create(t.Context(), schema.Users()))
	_, err := s.Options[0].DB.SQL().ExecContext(t.Context(), "INSERT INTO user (uid, keywords) VALUES (7, 'go')")
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		_, text := s.do(1, http.MethodGet, searchPath+"?q=go", "")
		return strings.Contains(text, `"total":1`)
	}, time.Minute, 20*time.Millisecond)
}

func TestFiftyAttributesAndAnEnumOfManyValues(t *testing.T) {
	text := "collections:\n  jobs:\n    fields:\n"
	for i := range 50 {
		text += fmt.Sprintf("      a%d: {type: enum}\n", i)
	}
	var rows [][]string
	for key := range 2000 {
		rows = append(rows, []string{strconv.Itoa(key)})
		for i := range 50 {
			rows[key] = append(rows[key], fmt.Sprint("v", key%(2+i*40)))
		}
	}
	s := startJobs(t, text, 2, rows...)
	got := s.jobs(0, "filter", "a0 = 'v1' and a49 in ('v7', 'v8') and a25 != 'v0'", "facets", "a48", "sort", "a47:desc")
	require.Equal(t, []uint64{1969, 7}, got.ids())
	require.JSONEq(t, `[{"value":"v47","count":1},{"value":"v7","count":1}]`, string(got.Facets["a48"]))
}

func TestAChangedSchemaRebuildsTheCollection(t *testing.T) {
	s := startJobs(t, strings.Replace(jobsConfig, "pay:    {type: number}", "pay: {type: enum}", 1), 1,
		[]string{"1", "", "", "", "", "9"}, []string{"2", "", "", "", "", "10"})
	require.Equal(t, []uint64{2, 1}, s.jobs(0, "sort", "pay").ids())
	var err error
	s.Options[0].Config, err = config.Parse([]byte(jobsConfig))
	require.NoError(t, err)
	s.Restart(0)
	s.serve()
	require.Equal(t, []uint64{1, 2}, s.jobs(0, "sort", "pay").ids())
}
