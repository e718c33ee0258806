package config

import (
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
)

const jobs = "collections:\n  jobs:\n    fields: {title: {type: text}}\n"

func TestPlacement(t *testing.T) {
	digests := map[string]bool{}
	for text, want := range map[string]schema.Placement{
		"":                              {},
		"    engine: bole":              {Engine: schema.OwnEngine},
		"    engine: OpenSearch":        {Engine: schema.OpenSearchEngine},
		"    opensearch: {shards: 12}":  {Shards: 12},
		"    opensearch: {replicas: 0}": {Replicas: new(0)},
		"    engine: opensearch\n    opensearch: {shards: 3, replicas: 2}": {Engine: schema.OpenSearchEngine, Shards: 3, Replicas: new(2)},
	} {
		config, err := Parse([]byte(jobs + text))
		require.NoError(t, err, text)
		require.Equal(t, want, config.Collections[0].Placement, text)
		require.False(t, digests[config.Digest], text)
		digests[config.Digest] = true
	}
}

func TestPlacementAloneKeepsABuiltInCollection(t *testing.T) {
	config, err := Parse([]byte("collections:\n  documents: {engine: bole}\n  users: {opensearch: {shards: 4}}"))
	require.NoError(t, err)
	users := schema.Users()
	users.Placement.Shards = 4
	require.Len(t, config.Collections, 2)
	require.Equal(t, users, config.Collections[0])
	require.True(t, config.Collections[1].BuiltIn)
	require.Equal(t, schema.OwnEngine, config.Collections[1].Placement.Engine)
}

func TestAMistakeInAPlacementIsNamedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"    engine: elastic":                           `line 4: engine is "elastic"; it must be bole or opensearch`,
		"    engine: [bole]":                            "line 4: expected one value",
		"    engine: bole\n    opensearch: {shards: 2}": "line 5: opensearch has no effect with engine: bole, on line 4",
		"    opensearch: true":                          "line 4: expected names with values, such as {shards: 12, replicas: 1}",
		"    opensearch: {shard: 2}":                    "line 4: unknown setting shard; the settings here are shards, replicas",
		"    opensearch:\n      shards: 0":              `line 5: shards is "0"; it must be a whole number from 1 to 1024`,
		"    opensearch: {shards: 1025}":                "line 4: shards is",
		"    opensearch: {shards: 1.5}":                 "line 4: shards is",
		"    opensearch: {replicas: -1}":                "line 4: replicas is",
		"  other: {engine: bole}":                       "line 4: the collection other has no fields",
		"  users: {engine: bole, table: people}":        "line 4: the collection users has no fields",
	} {
		_, err := Parse([]byte(jobs + text))
		require.ErrorContains(t, err, want)
	}
}
