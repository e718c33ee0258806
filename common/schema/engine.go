package schema

// Engine names what holds a collection's index.
type Engine string

// The engines. The empty one is OpenSearch on a node that has been given one, and otherwise Bole's own.
const (
	OwnEngine        Engine = "bole"
	OpenSearchEngine Engine = "opensearch"
)

// Placement is where a config puts a collection's index.
type Placement struct {
	Engine Engine
	// Shards and Replicas are those of an index in OpenSearch. They are 0 and nil where the config gives none.
	Shards   int
	Replicas *int
}

// OpenSearchIndex has what, beside its collection, an index in OpenSearch is built by. Another needs a new index.
type OpenSearchIndex struct {
	Format int
	Shards int `json:",omitempty"`
}
