package index

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"bole/common/schema"
	"bole/index/internal/shardapi"
)

// generation is one definition of a collection: all that decides what its index holds. A change of
// fields makes another, whose shards are built beside those of the first.
type generation struct {
	id         string
	collection *schema.Collection
}

// idLength is that of a digest as folders and /v1/cluster show it.
const idLength = 12

func newGeneration(collection *schema.Collection) generation {
	return generation{digest(collection)[:idLength], collection}
}

// digest hashes the JSON form of data.
func digest(data any) string {
	text, _ := json.Marshal(data)
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// definition is a generation as it is saved, and sent to peers.
type definition struct {
	Collection *schema.Collection
	BuiltIn    bool `json:",omitempty"`
	// Replicas is that of the collection's Placement, for whichever node makes its index in OpenSearch.
	Replicas *int `json:",omitempty"`
}

func (g generation) encode() string {
	text, _ := json.Marshal(definition{g.collection, g.collection.BuiltIn, g.collection.Placement.Replicas})
	return string(text)
}

func decodeGeneration(text string) (generation, error) {
	var d definition
	if err := json.Unmarshal([]byte(text), &d); err != nil {
		return generation{}, err
	}
	if d.Collection == nil || !schema.IsCollectionName(d.Collection.Name) {
		return generation{}, errors.New("a definition names no collection")
	}
	d.Collection.BuiltIn, d.Collection.Placement.Replicas = d.BuiltIn, d.Replicas
	return newGeneration(d.Collection), nil
}

func (g generation) name(shard, of int) shardapi.Name {
	return shardapi.Name{Collection: g.collection.Name, Generation: g.id, Shard: shard, Of: of}
}

const definitionSuffix = ".json"

func (n *Node) definitionPath(g generation) string {
	return filepath.Join(n.options.Dir, g.collection.Name, g.id+definitionSuffix)
}

// saveDefinition lets a later start serve the generation under another config, or without the database.
func (n *Node) saveDefinition(g generation) error {
	path := n.definitionPath(g)
	if saved, _ := os.ReadFile(path); string(saved) == g.encode() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(g.encode()), 0o600)
}

// savedGenerations returns those of a collection that have a saved shard in the node's folder.
func (n *Node) savedGenerations(collection string, shards []shardapi.Name) (saved []generation) {
	dir := filepath.Join(n.options.Dir, collection)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != definitionSuffix {
			continue
		}
		text, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		g, err := decodeGeneration(string(text))
		if err == nil && slices.ContainsFunc(shards, func(name shardapi.Name) bool { return n.isSaved(g, name) }) {
			saved = append(saved, g)
		}
	}
	return saved
}
