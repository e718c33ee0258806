package httpserver_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/config"
	"bole/common/schema"
	"bole/index/indextest"
)

func TestSynonymsOfTheStarterConfig(t *testing.T) {
	starter, err := config.Load("../data/bole.yaml")
	require.NoError(t, err)
	tags := []string{"Golang开发", "Go", "SpringBoot|Redis", "Spring Boot", "Spring|Boot", "Spring", "Node.js开发", "NodeJS"}
	s := withTags(t, starter, tags...)
	for q, want := range map[string][]uint64{
		"golang": {2, 1}, "go开发": {1}, `"golang"`: {1}, "go -golang": {2}, "springboot": {3, 4, 5}, "spring boot": {3, 5, 4},
		"Spring boot redis": {3}, "spring": {5, 6, 4}, "node.js": {8, 7}, "nodejs开发": {7},
	} {
		require.Equal(t, want, s.search(0, "q", q).ids(), q)
	}
	require.Equal(t, []uint64{1}, withTags(t, nil, tags...).search(0, "q", "golang").ids())
}

func TestCorrections(t *testing.T) {
	s := withTags(t, nil, "重庆|Python", "曾用名|Kubernetes", "律师|上海", "律师|Spring Boot", "历史|Java开发", "西安", "go")
	for q, want := range map[string]string{
		"chongqing": "重庆", "zhongqing": "重庆", "zengyongming": "曾用名", "cym": "曾用名", "lvshi": "律师", "ls": "律师", "xi'an": "西安",
		"javakaifa": "Java开发", "pyhton 重庆": "Python 重庆", "kuberntis": "Kubernetes", "springbot lvshi": `"Spring Boot" 律师`,
		"伤害": "", "python go": "", `"pyhton"`: "", "zzzzzz": "", "go OR pyhton": "",
	} {
		got := s.search(1, "q", q)
		require.Equal(t, want, got.CorrectedQ, q)
		require.True(t, want == "" || got.Total > 0, q)
	}
	require.Empty(t, s.search(0, "q", "go OR pyhton", "filter", "city = '西安'").CorrectedQ)
	require.Empty(t, s.short(0, "query", "pyhton", "city", "北京"))
	_, exported := s.do(0, "GET", "/v1/collections/users/export?q=pyhton&format=jsonl", "")
	require.Empty(t, exported)
}

func TestSuggestions(t *testing.T) {
	tags := []string{"机器学习|JAVA", "机器学习|Java", "机器人|Java|java", "深度学习|高级Java开发", "重庆|JavaScript"}
	// Enough other tags for every shard to index them.
	for i := range 900 {
		tags = append(tags, fmt.Sprint("零", i))
	}
	for _, s := range []*site{withTags(t, nil, tags[:5]...), withTags(t, nil, tags...)} {
		for q, want := range map[string][]count{
			"jiqi": {{"机器学习", 2}, {"机器人", 1}}, "jiq": {{"机器学习", 2}, {"机器人", 1}}, "jqx": {{"机器学习", 2}},
			"學習": {{"机器学习", 2}, {"深度学习", 1}}, "jav": {{"Java", 4}, {"JavaScript", 1}, {"高级Java开发", 1}},
			"kaif": {{"高级Java开发", 1}}, "chongq": {{"重庆", 1}}, "ava": {}, "？": {},
		} {
			require.Equal(t, want, s.suggestions(q, 10), q)
		}
	}
}

func TestAValueThatLeadsOnNoShardCanLeadOverall(t *testing.T) {
	var records []schema.Record
	add := func(shard, times int, value string) {
		for range times {
			records = append(records, schema.Record{Key: schema.Key{Number: uint64(3*len(records) + shard)}, Values: []string{value, "", "", value}})
		}
	}
	for shard := range 3 {
		add(shard, 2, "everywhere")
		for i := range 200 {
			add(shard, 3, fmt.Sprint("east", shard, "-", i))
		}
	}
	s := startSite(t, indextest.SQLite(t, records), nil, 3)
	want := []count{{"everywhere", 6}, {"east0-0", 3}}
	require.Equal(t, map[string][]count{"city": want, "keywords": want}, s.search(0, "facets", "city,keywords", "facet_limit", "2").Facets)
	require.Equal(t, want, s.suggestions("e", 2))
	require.Equal(t, 6, s.search(0, "filter", "city = 'everywhere'").Total)
}

func TestHighlightsArePiecesOfTheStoredText(t *testing.T) {
	s := withTags(t, nil, "高級ＪＡＶＡ工程師|JavaScript|𠮷田㈱|哈哈哈|Node.js|开发|<b>")
	for q, want := range map[string]string{
		"java 工程 程师":   `[[{"text":"高級"},{"text":"ＪＡＶＡ工程師","match":true}]]`,
		"𠮷 株":          `[[{"text":"𠮷","match":true},{"text":"田"},{"text":"㈱","match":true}]]`,
		"哈哈 node.js":   `[[{"text":"哈哈哈","match":true}],[{"text":"Node.js","match":true}]]`,
		"go开发 OR b -c": `[[{"text":"<"},{"text":"b","match":true},{"text":">"}]]`,
		"javas*":       `[[{"text":"JavaS","match":true},{"text":"cript"}]]`,
	} {
		require.JSONEq(t, `{"keywords":`+want+`}`, string(s.search(0, "q", q, "highlight", "true").Hits[0].Highlights), q)
	}
	require.JSONEq(t, `{}`, string(s.search(0, "highlight", "true").Hits[0].Highlights))
	require.Nil(t, s.search(0, "q", "java").Hits[0].Highlights)
}
