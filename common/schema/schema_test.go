package schema

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUsualSpellingsAreOneValue(t *testing.T) {
	for _, c := range [][3]string{
		{"city", " 北京市 ", "北京"}, {"city", "芒市", "芒市"}, {"city", "津市市", "津市"},
		{"gender", "Ｆ", "女"}, {"gender", "Male", "男"}, {"gender", "", ""},
		{"degree", "碩士研究生", "硕士"}, {"degree", "学历不限", "学历不限"},
		{"keywords", " Java | |后端｜Go", "Java|后端|Go"},
	} {
		field, _, err := Users().Find(c[0])
		require.NoError(t, err)
		require.Equal(t, c[2], field.Normalize(c[1]))
		require.Equal(t, c[2], field.Normalize(c[2]))
	}
}

func TestParseKey(t *testing.T) {
	for text, want := range map[string]uint64{"0": 0, " ７ ": 7, "7.00": 7, "4294967295": 4294967295} {
		key, err := Users().ParseKey(text)
		require.NoError(t, err)
		require.Equal(t, Key{Number: want}, key)
	}
	for text, cause := range map[string]string{
		"": "empty", "9.00123E+17": "scientific", "1e3": "scientific", "-1": "whole number", "7.5": "whole number", "4294967296": "4294967295",
	} {
		_, err := Users().ParseKey(text)
		require.ErrorContains(t, err, cause)
	}
}

func TestValuesPastALimitAreRefused(t *testing.T) {
	_, err := Users().NewRecord("1", []string{strings.Repeat("a", MaxTagsBytes+1), "", "", ""})
	require.ErrorContains(t, err, "the limit is 65535")
	_, err = Users().NewRecord("1", []string{"", "", "", strings.Repeat("京", MaxEnumChars+1)})
	require.ErrorContains(t, err, "the limit is 191")
}

func TestJSONRoundTrip(t *testing.T) {
	users := Users()
	record := Record{Key: Key{Number: 7}, Values: []string{"a\"b\\|🚀\n好", "女", "", "北京"}}
	data := users.AppendJSON(nil, record, nil)
	require.JSONEq(t, `{"uid":7,"keywords":["a\"b\\","🚀\n好"],"gender":"女","degree":"","city":"北京"}`, string(data))
	back, err := users.DecodeJSON(data)
	require.NoError(t, err)
	require.Equal(t, record, back)
	require.JSONEq(t, `{"uid":7,"city":"北京"}`, string(users.AppendJSON(nil, record, []int{3})))

	for data, cause := range map[string]string{
		`[1]`: "not a JSON object", `{"town":"x"}`: "unknown field", `{"city":["x"]}`: "not a string", `{"keywords":["a|b"]}`: "separator",
	} {
		_, _, err := users.SplitJSON([]byte(data))
		require.ErrorContains(t, err, cause)
	}
}
