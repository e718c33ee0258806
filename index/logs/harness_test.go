package logs_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/config"
	"bole/common/logsearch"
	"bole/index"
	"bole/index/indextest"
	"bole/index/logs"
)

const settings = `{time_zone: Asia/Shanghai, logs: {app: {pattern: '^\S+ \S+ (?P<level>\w+)'}}}`

func parse(t testing.TB, text string) *config.Config {
	parsed, err := config.Parse([]byte(text))
	require.NoError(t, err)
	return parsed
}

func open(t testing.TB, address, endpoint string) *logs.Logs {
	l, err := logs.Open(logs.Options{Address: address, Endpoint: endpoint, Settings: parse(t, settings).Logs})
	require.NoError(t, err)
	t.Cleanup(l.Close)
	return l
}

// startNodes runs one, with no table, on each folder.
func startNodes(t *testing.T, folders ...string) (*indextest.Cluster, []*logs.Logs) {
	var nodes []*logs.Logs
	for _, folder := range folders {
		nodes = append(nodes, open(t, folder, ""))
	}
	return indextest.Start(t, indextest.Empty(t), parse(t, settings), len(nodes), func(o *index.Options) { o.Logs = nodes[o.Number] }), nodes
}

// written is an entry as a test made it.
type written struct{ time, level, text string }

func (w written) day() string { return w.time[:len(time.DateOnly)] }

func vocabulary() []string {
	return strings.Fields("登录 登錄失败 连接超时 超时 验签失败 乌鲁木齐 上海 海上 订单 用户 a 7 42 java JavaScript Ｊａｖａ café NullPointerException IOException " +
		"HikariPool.java:181 198.18.7.3 198.18.7.31 10.198.18.7.3 uid=1001 uid=10012 AP20260301x9 AP20260402 /api/v1/pay took_ms=81 \x1b[32mgreen\x1b[0m ， (x) order-77")
}

// makeEntries returns some in the order of their times, many of which are equal.
func makeEntries(random *rand.Rand, count, days int) []written {
	words, entries := vocabulary(), make([]written, count)
	for i := range entries {
		e := &entries[i]
		e.time = time.Date(2026, 3, 1, 0, random.IntN(days*24*6)*10, 0, 0, time.UTC).Format(time.DateTime)
		e.level = []string{"INFO", "INFO", "WARN", "ERROR"}[random.IntN(4)]
		e.text = fmt.Sprintf("%s %s [%012x]", e.time, e.level, random.Int64N(1<<48))
		for range 1 + random.IntN(6) {
			// Most words are rare, or the index would narrow nothing.
			word := words[random.IntN(4)]
			if random.IntN(40) == 0 {
				word = words[random.IntN(len(words))]
			}
			e.text += []string{" ", " ", " ", "", "\t", "\n\tat "}[random.IntN(6)] + word
		}
	}
	slices.SortStableFunc(entries, func(a, b written) int { return strings.Compare(a.time, b.time) })
	return entries
}

func joined(entries []written) string {
	var all strings.Builder
	for _, e := range entries {
		all.WriteString(e.text + "\n")
	}
	return all.String()
}

func push(t testing.TB, l *logs.Logs, entries []written) {
	added, err := l.Push(t.Context(), &logsearch.Push{Stream: "app", Source: "web1", Body: []byte(joined(entries))})
	require.NoError(t, err)
	require.Len(t, entries, added.Entries)
}

func request(q string) *logsearch.Request {
	return &logsearch.Request{Selection: logsearch.Selection{Stream: "app", Q: q}, Limit: 10, Count: true, FacetLimit: 10}
}

func total(t testing.TB, l *logs.Logs, q string) int {
	result, err := l.Search(t.Context(), request(q))
	require.NoError(t, err)
	return *result.Total
}

func exported(t testing.TB, l *logs.Logs, selection logsearch.Selection) string {
	var out bytes.Buffer
	_, err := l.Export(t.Context(), selection, &out)
	require.NoError(t, err)
	return out.String()
}

func refused(t testing.TB, err error, code string) {
	t.Helper()
	var refusal *logsearch.Refusal
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, code, refusal.Code, refusal.Message)
}

func texts(entries []logsearch.Entry) (all []string) {
	for _, e := range entries {
		all = append(all, e.Text)
	}
	return all
}

func textsOf(entries []written) (all []string) {
	for _, e := range entries {
		all = append(all, e.text)
	}
	return all
}
