package config

import (
	"strconv"

	"go.yaml.in/yaml/v3"

	"bole/common/schema"
)

const (
	// maxShards is OpenSearch's own limit for one index.
	maxShards = 1024
	// maxReplicas is far above any use, and catches a number meant for shards.
	maxReplicas = 100
)

// placement reads a collection's engine and opensearch.
func (r *reader) placement(set map[string]*yaml.Node) (p schema.Placement) {
	if !absent(set["engine"]) {
		p.Engine = schema.Engine(r.choice(set["engine"], "engine", string(schema.OwnEngine), string(schema.OpenSearchEngine)))
	}
	if p.Engine == schema.OwnEngine && !absent(set["opensearch"]) {
		r.refuse(set["opensearch"], "opensearch has no effect with engine: bole, on line %d; remove one of the two", set["engine"].Line)
	}
	index := r.settings(set["opensearch"], "{shards: 12, replicas: 1}", "shards", "replicas")
	if !absent(index["shards"]) {
		p.Shards = r.count(index["shards"], "shards", 1, maxShards)
	}
	if !absent(index["replicas"]) {
		p.Replicas = new(r.count(index["replicas"], "replicas", 0, maxReplicas))
	}
	return p
}

func (r *reader) count(node *yaml.Node, setting string, minimum, maximum int) int {
	text := r.text(node, "")
	count, err := strconv.Atoi(text)
	if err != nil || count < minimum || count > maximum {
		r.refuse(node, "%s is %q; it must be a whole number from %d to %d", setting, text, minimum, maximum)
	}
	return count
}

// onlyPlacement reports whether a collection's settings say where its index lives, and nothing else.
func onlyPlacement(set map[string]*yaml.Node) bool {
	for name := range set {
		if name != "engine" && name != "opensearch" {
			return false
		}
	}
	return len(set) > 0
}
