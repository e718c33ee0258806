// Package status is what nodes report about their shards.
package status

// State says whether a shard's answers can be relied on.
type State string

const (
	// Ready is as current as its source of changes allows.
	Ready State = "ready"
	// Behind answers, but may lack recent changes.
	Behind State = "behind"
	// Loading does not answer yet.
	Loading State = "loading"
	// Down is on a node that does not answer.
	Down State = "down"
)

// ByComparison is the Following of a shard that has no log.
const ByComparison = "comparison"

// Shard is one node's copy of one shard.
type Shard struct {
	Collection string `json:"collection"`
	// Generation is a digest of the collection's definition. There are two while a new config's index is built.
	Generation string `json:"generation"`
	Shard      int    `json:"shard"`
	Of         int    `json:"of"`
	Node       int    `json:"node"`
	State      State  `json:"state"`
	Records    int    `json:"records"`
	// Skipped counts the table's rows that have no usable key. Only shard 0 reports them.
	Skipped int `json:"skipped_rows"`
	// Following is binlog, change_table or comparison, or empty while that is not known.
	Following string `json:"following,omitempty"`
	// LagMS is the time since the shard last had every change that it knew of.
	LagMS int64 `json:"lag_ms"`
	// Detail is the cause of a state other than Ready, or a setting that would help.
	Detail string `json:"detail,omitempty"`
}

// Node is one of the peers.
type Node struct {
	Node    int    `json:"node"`
	Address string `json:"address"`
	Up      bool   `json:"up"`
	// Config is a digest of its config, and ConfigError why it has not taken the one that it last read.
	Config      string `json:"config,omitempty"`
	ConfigError string `json:"config_error,omitempty"`
}

// Cluster is every node and shard, as one node sees them.
type Cluster struct {
	// Node is the one that answers.
	Node int `json:"node"`
	// Replicas is how many nodes hold each shard.
	Replicas int     `json:"replicas"`
	Nodes    []Node  `json:"nodes"`
	Shards   []Shard `json:"shards"`
}
