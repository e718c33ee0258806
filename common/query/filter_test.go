package query

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
)

func TestParseFilter(t *testing.T) {
	for text, want := range map[string]string{
		" ": "(and)",
		`City = '北京市' AND keywords = "ＧＯ" or not not gender <> 'M'`: "(or (and city:is:北京 keywords:equal:go) (not gender:is:男))",
		"city = 'and' and not (city in ('it''s', ''))":              "(and city:is:and (not (or city:is:it's city:null)))",
		"degree between '学士' and '硕士' and degree > '博士'":            "(and (or degree:is:本科 degree:is:硕士 degree:is:博士) (or degree:is:初中 degree:is:中专 degree:is:高中 degree:is:大专 degree:is:本科 degree:is:硕士) (or))",
		"uid < 0 or uid in (7, '8') or uid >= -5":                   "(or keys:7-7 keys:8-8 keys:0-18446744073709551615)",
		"keywords not like 'a%' and degree is not null":             "(and (not keywords:like:a%) (not degree:null))",
	} {
		node, err := ParseFilter(schema.Users(), text, NewClock())
		require.NoError(t, err, text)
		require.Equal(t, want, node.String())
	}
}

func TestAFilterErrorGivesPositionCauseAndFix(t *testing.T) {
	for text, want := range map[string]string{
		"city = '北京' and town = 'x'": `at character 17: unknown field "town"; the fields are uid, keywords, gender, degree, city`,
		"city = ":                    "at character 8: the filter ends too early; expected a value",
		"city = 北京":                  "at character 8: unexpected 北京; expected a value, with quotes",
		"city = null":                "write is null",
		"city == 'x'":                "at character 6: unexpected ==; expected one of =",
		"city = '北京":                 "at character 8: this string has no closing '",
		"city = ‘北京’":                "half-width",
		"(uid = 1":                   "as many )",
		"uid = 1 uid = 2":            "at character 9: unexpected uid; expected and, or",
		"uid = 1 and":                "ends too early; expected a condition",
		"city in '北京'":               "a list in brackets",
		"city > '北京'":                "city has no order",
		"degree > '小学'":              "初中 < 中专 < 高中 < 大专 < 本科 < 硕士 < 博士",
		"uid = 1.5":                  "whole number",
		strings.Repeat("(", 2000):    "at character 65: brackets are nested deeper than the limit of 64",
		strings.Repeat(" ", 70000):   "the limit is 65536",
		strings.Repeat("uid = 1 or ", 600) + "uid = 2": "limit of 512 conditions",
	} {
		_, err := ParseFilter(schema.Users(), text, NewClock())
		require.ErrorContains(t, err, want)
	}
}

func FuzzParseFilter(f *testing.F) {
	f.Add("city in ('北京', \"上海\") and not (degree >= '本科' or uid between 1 and 2)")
	f.Add("keywords not like 'a\\%' or gender is not null")
	f.Add("((uid != -")
	f.Fuzz(func(t *testing.T, text string) {
		node, err := ParseFilter(schema.Users(), text, NewClock())
		if err != nil {
			require.Regexp(t, `^(at character \d+: |the filter )`, err.Error())
			return
		}
		if strings.TrimSpace(text) == "" {
			return
		}
		if again, err := ParseFilter(schema.Users(), "not not ("+text+")", NewClock()); err != nil {
			require.ErrorContains(t, err, "limit")
		} else {
			require.Equal(t, node.String(), again.String())
		}
	})
}
