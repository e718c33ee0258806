package entry

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
)

func clock(layout string) Clock {
	zone := time.FixedZone("", 8*3600)
	return Clock{Zone: zone, Layout: layout, Now: time.Date(2026, 3, 5, 12, 0, 0, 0, zone)}
}

func split(t *testing.T, text string, from encoding.Encoding, c Clock) (entries []Entry, texts []string) {
	t.Helper()
	for s := (&Splitter{Lines: NewLines(strings.NewReader(text), from), Clock: c}); ; {
		e, err := s.Next()
		if errors.Is(err, io.EOF) {
			return entries, texts
		}
		require.NoError(t, err)
		entries, texts = append(entries, e), append(texts, string(e.Text))
	}
}

func timeOf(t *testing.T, line string, c Clock) string {
	t.Helper()
	entries, _ := split(t, line+"\n", nil, c)
	if !entries[0].Timed {
		return "none"
	}
	return time.Unix(0, entries[0].Time).In(c.Zone).Format("2006-01-02 15:04:05.999999999")
}

func TestTimesThatNeedNoSetting(t *testing.T) {
	for want, lines := range map[string][]string{
		"2026-03-01 09:30:00": {
			"2026-03-01T09:30:00 a", "2026-03-01T01:30:00Z a", "2026-03-01T09:30:00+08:00 a", "2026-02-28 20:30:00 -0500 a", "2026-03-01 01:30:00 UTC a",
			"2026/03/01 09:30:00 [error] 7#7: a", "2026年3月1日 09:30:00 登录", "[2026-03-01 09:30:00] a", "INFO 2026-03-01 09:30:00 a",
			"\x1b[32m2026-03-01 09:30:00\x1b[0m a", "2026-03-01 09:30:00\r", "2026-03-01 09:30:00 -1 rows", `time="2026-03-01T01:30:00Z" level=info`,
			"[GIN] 2026/03/01 - 09:30:00 | 200", "20260301T093000+0800 a", "20260301 09:30:00 a",
			`192.0.2.7 - - [01/Mar/2026:09:30:00 +0800] "GET / HTTP/1.1" 200 5`, `2001:db8:1:2:3:4:5:6 - user [01/Mar/2026:01:30:00 +0000] "GET / HTTP/1.1" 200 5`,
			"[Sun Mar 01 09:30:00 2026] [error] a", "Mar  1 09:30:00 web1 sshd[1]: a", "<34>Mar  1 09:30:00 web1 a", "<34>1 2026-03-01T01:30:00Z web1 a",
			"Mar 01, 2026 9:30:00 AM org.example.Main start",
			`{"time":"2026-03-01T01:30:00Z"}`, `{"a":{"time":1},"@timestamp":"2026-03-01 09:30:00"}`, `{"timestamp":1772328600}`, `{"ts":"1772328600"}`,
			`{"time":0.25,"ts":1772328600}`,
		},
		"2026-03-01 09:30:00.123": {
			"2026-03-01 09:30:00,123 INFO a", "2026-03-01 09:30:00.123 a", "I0301 09:30:00.123000 7 main.go:1] a", "E20260301 09:30:00.123000 7 a",
			"01-Mar-2026 09:30:00.123 INFO a", "[Sun Mar 01 09:30:00.123000 2026] [core:error] a", "1:M 01 Mar 2026 09:30:00.123 * Ready",
			`{"ts":1772328600123}`, `{"ts":1772328600.123}`,
		},
		"2026-03-07 11:00:00": {"Mar  7 11:00:00 a"},
		"2025-03-07 13:00:00": {"Mar  7 13:00:00 a"},
		"2025-12-31 23:59:59": {"Dec 31 23:59:59 a", "W1231 23:59:59.000000 7 a"},
		"2024-02-29 00:00:00": {"Feb 29 00:00:00 a"},
		"none": {
			"", "\x1b", "<", "{", "\tat a.b(C.java:1)", "2026-02-30 09:30:00 a", "2026-03-01 25:00:00 a", "9999-03-01 09:30:00 a", "2026-03-01",
			`{"time":null}`, `{"time":""}`, `{"ts":12}`, `{"time":"2026-03-01T`, "20260301093000123 is an order",
		},
	} {
		for _, line := range lines {
			assert.Equal(t, want, timeOf(t, line, clock("")), "%q", line)
		}
	}
}

func TestTimeLayout(t *testing.T) {
	require.Equal(t, "2026-03-01 09:30:00", timeOf(t, "01.03.2026 09:30:00 INFO 登录", clock("02.01.2006 15:04:05")))
	require.Equal(t, "2025-12-31 09:30:00.5", timeOf(t, "[12-31 09:30:00.5] a", clock("01-02 15:04:05")))
	require.Equal(t, "none", timeOf(t, "41.03.2026 09:30:00 a", clock("02.01.2006 15:04:05")))
}

func TestLinesWithoutATimeJoinTheEntryBefore(t *testing.T) {
	want := []string{
		"banner\n", "\n",
		"2026-03-01 09:30:00 ERROR a\r\n\tat b\r\n\r\ncreated=2019-01-01 00:00:00\n  2019-01-01 00:00:00 row\n",
		"2026-03-01 09:30:01 \xff\x00 half",
	}
	entries, texts := split(t, strings.Join(want, ""), nil, clock(""))
	require.Equal(t, want, texts)
	require.Equal(t, []bool{false, false, true, true}, []bool{entries[0].Timed, entries[1].Timed, entries[2].Timed, entries[3].Timed})
	require.Equal(t, 8, entries[3].Line)
}

func TestEncodings(t *testing.T) {
	for _, c := range []struct {
		from       encoding.Encoding
		text, want string
	}{
		{nil, "\ufeff中\n", "中\n"},
		{nil, "\xd6\xd0\n\xe4\xb8", "\xd6\xd0\n\xe4\xb8"},
		{nil, "\xff\xfe bad\n", "\xff\xfe bad\n"},
		{nil, "\xff\xfe\x2d\x4e\n\x00\x2d", "中\n"},
		{nil, "\xfe\xff\x4e\x2d\x00\n", "中\n"},
		{simplifiedchinese.GB18030, "\xd6\xd0\n\x81\x30", "中\n"},
		{simplifiedchinese.GB18030, "a", "a"},
		{simplifiedchinese.GB18030, "\ufeff中\n", "中\n"},
	} {
		_, texts := split(t, c.text, c.from, clock(""))
		assert.Equal(t, c.want, strings.Join(texts, ""), "%q", c.text)
	}
}

func TestAnErrorOfTheFirstReadIsNotLost(t *testing.T) {
	_, err := NewLines(iotest.TimeoutReader(strings.NewReader("a")), nil).Next()
	require.ErrorIs(t, err, iotest.ErrTimeout)
}

func TestALongLineIsSplitWithNoByteLost(t *testing.T) {
	for _, word := range []string{"中", "word ", "\x80"} {
		line := "2026-03-01 09:30:00 " + strings.Repeat(word, (MaxBytes+5000)/len(word))
		entries, texts := split(t, line+"\n", nil, clock(""))
		require.Len(t, texts, 2)
		require.True(t, strings.HasSuffix(texts[0], word+"\n"))
		require.True(t, line == strings.ReplaceAll(texts[0]+texts[1], "\n", ""))
		require.True(t, entries[0].Cut && entries[1].Timed && entries[1].Time == entries[0].Time)
	}
}

func TestFields(t *testing.T) {
	f := Fields{Pattern: regexp.MustCompile(`^\S+ \S+ (?P<level>[A-Z]+) `)}
	for text, want := range map[string]map[string]string{
		"2026-03-01 09:30:00 WARN a\n":                 {"level": "WARN", "status": ""},
		`{"n":1.5,"s":"登\u5f55","null":null}` + "\r\n": {"n": "1.5", "s": "登录", "null": "", "level": ""},
		`192.0.2.7 - - [01/Mar/2026:09:30:00 +0800] "GET /a?b HTTP/1.1" 502 5 "-" "curl \"8\""` + "\n": {
			"client": "192.0.2.7", "method": "GET", "path": "/a?b", "status": "502", "bytes": "5", "referer": "-", "agent": `curl \"8\"`, "n": "",
		},
	} {
		f.Read(text)
		for name, value := range want {
			assert.Equal(t, value, f.Get(name), "%s of %s", name, text)
		}
	}
}
