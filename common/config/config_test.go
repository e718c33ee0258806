package config

import (
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/query"
)

func TestParse(t *testing.T) {
	config, err := Parse([]byte("\ufeffsynonyms:\r\n  - [k8s, kubernetes]\r\n  - [360, 奇虎]\r\n  - {java: [j2ee, ssm]}\r\nwords: [雲原生]\r\n"))
	require.NoError(t, err)
	require.Equal(t, []query.SynonymGroup{
		{Terms: []string{"k8s", "kubernetes"}}, {Terms: []string{"360", "奇虎"}}, {Terms: []string{"java", "j2ee", "ssm"}, OneWay: true},
	}, config.Synonyms)
	require.Equal(t, []string{"云原生"}, config.Words)
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nsynonym: []":                                                        "line 2: unknown setting synonym",
		"synonyms: [go, golang]":                                               "line 1: a group of synonyms is a list",
		"synonyms:\n- [go，golang]":                                             "line 2: \"go，golang\" holds a full-width comma",
		"synonyms:\n- [go, '...']":                                             "line 2: the synonym",
		"words:\n- 云原生\n- java":                                                "line 3: \"java\" is not a word",
		"synonyms:\n- {java: []}":                                              "line 2: the synonym",
		"collections: {a: {fields: {b: {type: text, unit: 年}}}}":               "unit is for number fields",
		"collections: {a: {fields: {b: {type: text, search: never}}}}":         "must be true or false",
		"collections: {a: {fields: {b: {type: text}},\n boosts: ['2:c = 1']}}": `line 2: boosts: in the filter of "2:c = 1", at character 1: unknown field`,
		"words: 云原生":                                                           "line 1: cannot unmarshal",
		"words: []\n---\nwords: []":                                            "second document",
		"words: [\xd4\xc6\xd4\xad]":                                            "not UTF-8",
	} {
		_, err := Parse([]byte(text))
		require.ErrorContains(t, err, want)
	}
}

func TestCollections(t *testing.T) {
	config, err := Parse([]byte(`
time_zone: Europe/Berlin
collections:
  jobs:
    table: job
    key: job id
    key_from: content
    fields:
      title: &prose {type: text, weight: 3, header: [职位, 岗位]}
      body: *prose
      技能: {type: tags, separator: " "}
      degree: {type: enum, order: [学士, 硕士], aliases: {本科: [学士, BA]}}
      pay: {type: number, column: pay_k}
      posted: {type: time}
`))
	require.NoError(t, err)
	require.Len(t, config.Collections, 3)
	jobs := config.Collections[0]
	require.Equal(t, []string{"id", "title", "body", "技能", "degree", "pay", "posted"}, jobs.Names())
	require.Equal(t, []string{"job", "job id", "pay_k"}, []string{jobs.Table, jobs.Key.Column, jobs.Fields[4].Column})
	require.True(t, jobs.ContentKeys)
	require.Equal(t, []string{"本科", "硕士"}, jobs.Fields[3].Order)
	record, err := jobs.NewRecord("18446744073709551615", []string{" 后端 ", "", "Go\u3000SQL", "ba", "1,200.50", "2026/3/1"})
	require.NoError(t, err)
	require.Equal(t, `{"id":18446744073709551615,"title":"后端","body":"","技能":["Go","SQL"],"degree":"本科","pay":1200.5,"posted":"2026-03-01T00:00:00+01:00"}`,
		string(jobs.AppendJSON(nil, record, nil)))
}

func TestAMistakeInACollectionIsNamedWithItsLine(t *testing.T) {
	const start = "collections:\n  jobs:\n    fields:\n      a: {type: text}\n"
	for text, want := range map[string]string{
		"      b: {type: string}":                          `line 5: the type of b is "string"`,
		"      b: {}":                                      `line 5: the type of b is ""`,
		"      b: text":                                    "line 5: expected names with values",
		"      b: {type:text}":                             "line 5: \"type:text\" needs a plain colon",
		"      A: {type: enum}":                            "line 5: A stands on line 4 already",
		"      id: {type: number}":                         "line 5: id is the key",
		"      in: {type: enum}":                           "line 5: \"in\" cannot stand in a filter",
		"      b: {type: text, weigth: 2}":                 "line 5: unknown setting weigth",
		"      b: {type: text, weight: .nan}":              "line 5: weight must be",
		"      b: {type: time, weight: 2}":                 "line 5: weight is for text, tags and enum fields",
		"      b: {type: enum, order: [低，高]}":              "line 5: \"低，高\" holds a full-width comma",
		"      b: {type: enum, aliases: [[x, y], [z, Y]]}": "line 5: Y is an alias of x already",
		"    key_from: hash":                               "line 5: key_from is",
		"  ../up: {}":                                      "line 5: \"../up\" cannot name a collection",
		"  bare: {table: t}":                               "line 5: the collection bare has no fields",
		"time_zone: Beijing":                               "line 5: unknown time_zone",
	} {
		_, err := Parse([]byte(start + text))
		require.ErrorContains(t, err, want)
	}
}

func TestUnseenSpacesAreNamed(t *testing.T) {
	for _, text := range []string{"collections:\n\tjobs: {}\n", "collections:\n  table:\u00a0job\n  key: id\n"} {
		_, err := Parse([]byte(text))
		require.ErrorContains(t, err, "line 2 has a tab, or a no-break")
	}
}

func TestLogs(t *testing.T) {
	config, err := Parse([]byte("time_zone: UTC\nlogs:\n  web:\n  app: {pattern: '(?P<level>\\w+)', time_layout: '02.01.2006 15:04:05', keep_days: 180}"))
	require.NoError(t, err)
	app := config.Logs.Streams["app"]
	require.Equal(t, []any{"UTC", 2, 1, "02.01.2006 15:04:05", 180}, []any{config.Logs.Zone.String(), len(config.Logs.Streams), app.Pattern.NumSubexp(), app.TimeLayout, app.KeepDays})
	for setting, want := range map[string]string{
		"pattern: '('": "missing closing", "pattern: a": "name a group", "pattern: '(?P<time>a)'": "another name",
		"time_layout: dd.MM.yyyy HH:mm": "2 January 2006", "keep_days: 0": "whole number", "keep_days: 30d": "whole number", "keep: 3": "keep_days",
	} {
		_, err := Parse([]byte("logs:\n  app:\n    " + setting))
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "line 3")
	}
}
