package read

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"bole/common/schema"
	"bole/common/sheet"
)

const (
	header = "uid,keywords,gender,degree,city\n"
	seven  = "7,Java|后端,女,本科,北京\n"
	eight  = "8,Go,男,硕士,乌鲁木齐\n"
	clean  = seven + eight
)

// outcome has the good rows as plain CSV, with ~ for a field that is kept, and the rest as messages.
type outcome struct {
	rows, rejected, notes string
	records               []schema.Record
	err                   error
}

func readFrom(t testing.TB, input io.Reader, encodingName string) outcome {
	t.Helper()
	return readFor(t, schema.Users(), input, encodingName)
}

func readFor(t testing.TB, coll *schema.Collection, input io.Reader, encodingName string) (got outcome) {
	t.Helper()
	reader, err := New(coll, encodingName)
	require.NoError(t, err)
	got.err = reader.Read("f", input, func(item Item) error {
		switch {
		case item.Note != "":
			got.notes += fmt.Sprintf("%s: %s\n", item.Location, item.Note)
		case item.Err != nil:
			got.rejected += fmt.Sprintf("%s: %s\n", item.Location, item.Err)
		default:
			for i, keep := range item.Change.Keep {
				if keep {
					item.Change.Values[i] += "~"
				}
			}
			got.records = append(got.records, item.Change.Record)
			got.rows += fmt.Sprintf("%d,%s\n", item.Change.Key.Number, strings.Join(item.Change.Values, ","))
		}
		return nil
	})
	return got
}

func readText(t testing.TB, text string) outcome {
	t.Helper()
	return readFrom(t, iotest.OneByteReader(strings.NewReader(text)), "utf-8")
}

func encoded(t *testing.T, to encoding.Encoding, text string) string {
	t.Helper()
	text, err := to.NewEncoder().String(text)
	require.NoError(t, err)
	return text
}

func TestFormsOfOneFile(t *testing.T) {
	replace := strings.ReplaceAll
	for name, text := range map[string]string{
		"clean":            clean,
		"BOM and CRLF":     "\ufeff" + strings.TrimSpace(replace(clean, "\n", "\r\n")),
		"CR":               replace(header+clean, "\n", "\r"),
		"UTF-16 with tabs": encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), replace(clean, ",", "\t")),
		"semicolons":       "sep=;\n" + replace(clean, ",", ";"),
		"title":            "\n2026,名单,,,\n导出时间,2026-03-01\n\"内部\" 资料\n\n" + header + replace(clean, "\n", "\n,,,,\n\n"),
		"pipes":            "uid|keywords|gender|degree|city\n7|\"Java|后端\"|女|本科|北京\n" + replace(eight, ",", "|"),
		"title, no header": "2026年人才库,,,,\n" + clean,
		"Chinese header":   "城市（必填）,学 历,性別,关键词*,用户_ＩＤ\n北京市,学士,F,Java | 后端,7\n乌鲁木齐市,研究生,男性,Go,8\n",
		"quotes, spaces":   ` "7" , "Java|后端",女 , 本科,"北京" ` + "\n" + eight,
		"margins":          "," + replace(clean, "\n", ",\n,"),
		"trailing commas":  header + replace(clean, "\n", ",\n"),
		"keys as text":     "'" + seven + `="8"` + eight[1:],
		"joined files":     header + seven + "\ufeff\"city\",uid,tags,sex,degree\n乌鲁木齐,8,Go,男,硕士\n",
		"JSON Lines": "\ufeff\n" + `{"uid":7,"keywords":["Java","后端"],"gender":"F","degree":"本科","city":"北京"}` + "\r\n\n" +
			`{"用户ID":"8","关键词":"Go","性别":"男","学历":"硕士","城市":"乌鲁木齐"}`,
	} {
		got := readText(t, text)
		require.NoError(t, got.err, name)
		require.Empty(t, got.rejected, name)
		require.Equal(t, clean, got.rows, name)
	}
	require.Equal(t, clean, readFrom(t, strings.NewReader(encoded(t, simplifiedchinese.GB18030, clean)), "GB18030").rows)
	require.Equal(t, clean, readFrom(t, strings.NewReader("\ufeff"+clean), "gb18030").rows)
}

func TestKeysInGroupsOfDigits(t *testing.T) {
	require.Equal(t, "1234567,,,,\n1000,,,,\n", readText(t, "\"1,234,567\",,,,\n1\u00a0000,,,,\n").rows)
}

func TestExtraAndAbsentColumnsAreNamed(t *testing.T) {
	for _, text := range []string{"id,uid,city,姓名\n1,7,北京,x\n", `{"id":1,"uid":7,"city":"北京","姓名":{}}`} {
		got := readText(t, text)
		require.Equal(t, "7,~,~,~,北京\n", got.rows)
		require.Contains(t, got.notes, `f:1: ignoring ["id" "姓名"]; no keywords, gender, degree given`)
	}
	require.Contains(t, readText(t, ","+header+"0,"+seven).notes, "ignoring column 1")
}

func TestABadRowCostsOnlyItself(t *testing.T) {
	for bad, cause := range map[string]string{
		"9.00123E+17,Go,男,硕士,西安":  `"9.00123E+17" is in scientific notation`,
		"x,Go,男,硕士,西安":            `"x" is not a whole number`,
		"9.000,Go,男,硕士,西安":        "thousands or a fraction",
		"9,Go,男,西安":               "expected 5 columns but found 4",
		"9,Go,Rust,男,硕士,西安":       "put quotes around",
		"9,Go,Rust,男,硕士,":         "put quotes around",
		"9":                       "found 1",
		`9,"Go,男,硕士,西安`:           `the quote before "Go,男,硕士,西安"`,
		`9,"Go" and C,男,硕士,西安`:    "is not closed",
		"9,Go\x00,男,硕士,西安":        "NUL",
		"4294967296,Go,男,硕士,乌鲁木齐": "0 to 4294967295",
	} {
		for line, text := range map[int]string{1: bad + "\n" + clean, 2: header + bad + "\n" + clean, 3: clean + bad} {
			got := readText(t, text)
			require.NoError(t, got.err, text)
			require.Equal(t, clean, got.rows, text)
			require.Contains(t, got.rejected, cause, text)
			require.Regexp(t, fmt.Sprintf(`^f:%d: .*\n$`, line), got.rejected, text)
		}
	}
}

func TestStrayQuotes(t *testing.T) {
	got := readText(t, "1,\"Go,,,\n"+clean+"2,\"C\",,,\n3,27\" 屏,,,\n")
	require.Equal(t, clean+"2,C,,,\n3,27\" 屏,,,\n", got.rows)
	require.Contains(t, got.rejected, "f:1: the quote")

	got = readText(t, "1,\"Go,,,\n2,C,,,\n3,27\",,,\n"+clean)
	require.Equal(t, clean, got.rows)
	require.Contains(t, got.rejected, "f:1: a quoted value runs to line 3")
}

func TestBadJSONLines(t *testing.T) {
	got := readText(t, "# title\n{\"uid\":1,\n{\"city\":\"x\"}\n{\"uid\":2,\"city\":true}\n{\"uid\":3,\"city\":null}\n")
	require.Equal(t, "3,~,~,~,\n", got.rows)
	require.Regexp(t, `f:1: .*not one JSON object\nf:2: .*\nf:3: .*has no uid\nf:4: city true is not a string\n$`, got.rejected)
}

func TestFilesThatStopTheRun(t *testing.T) {
	for text, cause := range map[string]string{
		"1,Go,,,\n" + encoded(t, simplifiedchinese.GB18030, clean):                 "f:2: the text is not UTF-8; name its encoding with -encoding",
		encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), header): "-encoding",
		"工号,关键词,学历,性别,城市\n" + clean:                                                "needs a column for uid",
		"uid,city,City\n":                   "name the same field",
		"7 Go 男\n":                          "neither a header nor a row",
		"\xd0\xcf\x11\xe0":                  ".xls",
		"PK\x03\x04":                        "not a readable XLSX",
		strings.Repeat("a", maxLineBytes+1): "limit of 16 MiB",
	} {
		require.ErrorContains(t, readFrom(t, strings.NewReader(text), "utf-8").err, cause)
	}
	require.ErrorContains(t, readFrom(t, strings.NewReader("7,\xff,,,\n"), "gb18030").err, "leave the flag out if the file is UTF-8")

	got := readFrom(t, io.MultiReader(strings.NewReader(clean+"9,Go,男,硕士,乌"), iotest.ErrReader(errors.New("cut"))), "utf-8")
	require.ErrorContains(t, got.err, "cut")
	require.NotContains(t, got.rows, "9,")
}

func TestGuardedCSVReadsBack(t *testing.T) {
	random, users := rand.New(rand.NewPCG(3, 4)), schema.Users()
	pieces := []string{"=", "'", "-", `"`, ",", ";", "\t", "\n", "\r\n", " ", "|", "a", "京", "🚀", "uid", "\ufffd"}
	file := bytes.NewBufferString("\ufeff" + header)
	writer := csv.NewWriter(file)
	var want []schema.Record
	for key := range 2000 {
		values := make([]string, 4)
		for i := range 4 * random.IntN(6) {
			values[i%4] += pieces[random.IntN(len(pieces))]
		}
		record, err := users.NewRecord(fmt.Sprint(key), values)
		require.NoError(t, err)
		cells := []string{fmt.Sprint(key)}
		for _, value := range record.Values {
			cells = append(cells, sheet.Guard(value))
		}
		require.NoError(t, writer.Write(cells))
		want = append(want, record)
	}
	writer.Flush()
	got := readFrom(t, file, "utf-8")
	require.Empty(t, got.rejected)
	require.Equal(t, want, got.records)
}

// FuzzNothingVanishes checks that a row after any text is either read or reported.
func FuzzNothingVanishes(f *testing.F) {
	for _, seed := range []string{clean, header, "1,\"a\n", "{}", ",\n;", "title\n,1,a,b,c,d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := readText(t, text+"\n"+eight)
		require.True(t, got.err != nil || got.rejected != "" || strings.Contains("\n"+got.rows, "\n8,"))
	})
}
