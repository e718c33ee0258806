package opensearch

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"bole/common/schema"
)

// An index has a companion with one document for each share. It is written twice a second, which in the index
// itself would spoil OpenSearch's caches.
const stateSuffix = ".state"

// shareState is what a share's writer tells the other nodes.
type shareState struct {
	// Holder is random for each process, and Node its number. Epoch grows with each lease.
	Holder   string `json:"holder"`
	Node     int    `json:"node"`
	Epoch    int64  `json:"epoch"`
	Released bool   `json:"released,omitempty"`

	// Loaded says that the first load has ended, and Ready that a follower has caught up since its node started.
	Loaded bool `json:"loaded"`
	Ready  bool `json:"ready"`
	// Behind says why recent writes may be lacking, or is empty. The others are those of a status.Shard.
	Behind    string `json:"behind,omitempty"`
	Following string `json:"following,omitempty"`
	Records   int    `json:"records"`
	Skipped   int    `json:"skipped,omitempty"`
	LagMS     int64  `json:"lag_ms,omitempty"`

	// Saved is only read by the next writer.
	Saved *saved `json:"saved,omitempty"`
}

// saved is what a writer goes on from.
type saved struct {
	Checkpoint json.RawMessage `json:"checkpoint,omitempty"`
	// Rejected has the keys of the rows that OpenSearch will not take.
	Rejected []schema.Key `json:"rejected,omitempty"`
}

// docVersion changes with each write of a document.
type docVersion struct {
	Sequence int64 `json:"_seq_no"`
	Term     int64 `json:"_primary_term"`
}

// stateDocument is the answer to a get.
type stateDocument struct {
	docVersion
	Found  bool
	Source shareState `json:"_source"`
	Error  *cause
}

// stateID has the index's UUID, so that no position is taken for that of a restored or rebuilt index.
func stateID(uuid string, shard int) string { return fmt.Sprint(uuid, ".", shard) }

// stateAlias is what the companion is written through, so that no write makes it.
func (x *Index) stateAlias() string { return x.name + ".shares" }

// readShares makes the companion if that is absent.
func (x *Index) readShares(ctx context.Context, uuid string) ([]observed, error) {
	shares, ids := make([]observed, x.Shards), make([]string, x.Shards)
	for shard := range ids {
		ids[shard] = stateID(uuid, shard)
	}
	var found struct{ Docs []stateDocument }
	if err := x.Client.call(ctx, http.MethodPost, "/"+x.stateAlias()+"/_mget?preference=_primary&_source_excludes=saved", object{"ids": ids}, &found); err != nil {
		return nil, err
	} else if len(found.Docs) != len(shares) {
		return nil, errNotJSON
	}
	for shard, doc := range found.Docs {
		switch {
		case doc.Error == nil:
			shares[shard] = observed{shareState: doc.Source, found: doc.Found, version: doc.docVersion}
		case doc.Error.Type == indexNotFound && x.wanted.Load():
			_, err := x.Client.create(ctx, x.name+stateSuffix, object{
				"settings": object{
					"number_of_shards": 1, "auto_expand_replicas": "0-2", "refresh_interval": "30s",
					"translog.durability": "request", "default_pipeline": "_none", "final_pipeline": "_none",
				},
				"mappings": object{"enabled": false}, "aliases": object{x.stateAlias(): object{}},
			})
			return shares, err
		default:
			return nil, doc.Error.asError(http.StatusServiceUnavailable)
		}
	}
	return shares, nil
}

// readState returns one share's, with what is saved.
func (x *Index) readState(ctx context.Context, id string) (doc stateDocument, err error) {
	var found struct{ Docs []stateDocument }
	err = x.Client.call(ctx, http.MethodPost, "/"+x.stateAlias()+"/_mget?preference=_primary", object{"ids": []string{id}}, &found)
	switch {
	case err != nil:
		return doc, err
	case len(found.Docs) != 1:
		return doc, errNotJSON
	case found.Docs[0].Error != nil:
		return doc, found.Docs[0].Error.asError(http.StatusServiceUnavailable)
	}
	return found.Docs[0], nil
}

// writeState fails with a conflict unless the document has a version or, if that is zero, is absent.
func (x *Index) writeState(ctx context.Context, id string, state *shareState, over docVersion) (written docVersion, _ error) {
	condition := "op_type=create"
	if over != (docVersion{}) {
		condition = fmt.Sprintf("if_seq_no=%d&if_primary_term=%d", over.Sequence, over.Term)
	}
	err := x.Client.call(ctx, http.MethodPut, fmt.Sprintf("/%s/_doc/%s?require_alias=true&%s", x.stateAlias(), id, condition), state, &written)
	return written, err
}
