package query

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
)

// pairs cuts a run into words of two characters.
type pairs struct{}

func (pairs) Cut(run string) (words []string) {
	for characters := []rune(run); len(characters) > 0; characters = characters[min(2, len(characters)):] {
		words = append(words, string(characters[:min(2, len(characters))]))
	}
	return words
}

func (p pairs) Words(run string) []string { return p.Cut(run) }

func TestParse(t *testing.T) {
	for q, want := range map[string]string{
		"":                  "(and)",
		"，？":                "(or)",
		"Ｃ++開發":             "(and contains:c++ contains:开发)",
		"机器学习岗":             "(and contains:机器 contains:学习 contains:学习岗)",
		`甲 乙 OR 丙 -丁`:       "(and contains:甲 (or contains:乙 contains:丙) (not contains:丁))",
		`-“a b” py*`:        "(and (not (or contains:a b contains:ab)) prefix:py)",
		`"a, b`:             "contains:a, b",
		"OR 甲 or 乙 - * NOT": "(and contains:or contains:甲 contains:or contains:乙 contains:not)",
		"甲 AND NOT 乙":       "(and contains:甲 (not contains:乙))",
		"(甲 乙) OR （丙 -丁)":   "(or (and contains:甲 contains:乙) (and contains:丙 (not contains:丁)))",
		"-(甲 OR 乙) (丙":      "(and (not (or contains:甲 contains:乙)) contains:丙)",
		"甲(乙) OR 丙":         "(or (and contains:甲 contains:乙) contains:丙)",
		"power bi":          "(and (or contains:power word:powerbi) (or contains:bi word:powerbi))",
		"3.5":               "(and contains:3 contains:5)",
	} {
		parsed, err := NewParser(pairs{}, nil).Parse(q, MatchAll)
		require.NoError(t, err)
		require.Equal(t, want, parsed.Match.String(), q)
	}
}

func TestPhones(t *testing.T) {
	for text, want := range map[string][]string{
		"手机138-0000-5678,+86 139 0000 2222":                      {"13800005678", "13900002222"},
		"008613800005678 8613900002222":                          {"13800005678", "13900002222"},
		"(010) 6275 1234 或 +86 755 8888 6666":                    {"01062751234", "075588886666"},
		"400-800-1234 +1 (415) 555-0132":                         {"4008001234", "14155550132"},
		"2019-2023 a13800005678 138000056789 110101199001011234": nil,
	} {
		var got []string
		for phone := range Phones(text) {
			got = append(got, phone.Number)
		}
		require.Equal(t, want, got, text)
	}
}

func TestWhatTheClausesOfAVacancyWeigh(t *testing.T) {
	for ad, want := range map[string]string{
		"诚聘会计 8-10k 双休\n一、岗位职责\n做账\n二、任职要求:cpa,懂税务者优先\n【福利待遇】\n社保,培训": "会计 3|做账 1|cpa 2|懂税务者优先 1",
		"某某是一家猎头公司,深耕金融。\n职位:厨师\n薪资:面议\n会做川菜\n有社保,有宿舍":                "厨师 3|会做川菜 1",
		"招聘专员\n任职资格\n-薪酬福利\n-熟悉社保\n五险一金,员工培训":                         "招聘专员 3|-薪酬福利 2|-熟悉社保 2",
		"招电工,持有电工证,包吃住,有培训":                                           "电工 3|持有电工证 1",
		"welder\nrequirements\ntig\nbenefits\ngym":                    "welder 3|tig 2",
	} {
		var got []string
		for clause, weight := range weighedClauses(ad) {
			got = append(got, fmt.Sprint(clause, " ", weight))
		}
		require.Equal(t, want, strings.Join(got, "|"))
	}
}

func FuzzParse(f *testing.F) {
	for _, q := range []string{"java开发", `-"a b" OR c* “云原生`, "‘a’* \xff -", "ＯＲ OR OR", "c++11 .net ①", "city:(a NOT \"b)\") 本科以上", "招聘:a\n【福利】+86 138 0000 5678"} {
		f.Add(q)
	}
	f.Fuzz(func(t *testing.T, q string) {
		typed := Split(q)
		for _, mode := range []Mode{MatchAll, MatchAny} {
			parsed, err := NewParser(pairs{}, nil).Parse(q, mode)
			require.Equal(t, CheckLength(q, mode) != nil || mode == MatchAll && (typed.count > MaxTerms || typed.depth > MaxDepth), err != nil)
			_, _ = NewParser(pairs{}, nil).For(schema.Users(), NewClock()).Parse(q, mode)
			require.True(t, utf8.ValidString(parsed.Match.String()))
		}
		// No letter or digit falls between the terms, but for the operators.
		end, operators := 0, strings.NewReplacer("OR", "", "AND", "")
		if typed.depth > MaxDepth {
			return
		}
		for _, term := range append(typed.Terms, Term{Start: len(typed.Text), End: len(typed.Text)}) {
			require.False(t, searchable(operators.Replace(typed.Text[end:term.Start])))
			end = term.End
			// A tag equal to a term holds every one of its words.
			for run := range Runs(term.Text) {
				require.GreaterOrEqual(t, Find(term.Text, term.Text[run.Start:run.End], false, 0), 0)
			}
		}
	})
}
