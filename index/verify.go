package index

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
	"bole/common/table"
	"bole/index/internal/cluster"
	"bole/index/internal/rpc"
	"bole/index/opensearch"
)

// Mismatch is a key on which the index and the table disagree. If it is in both, its records differ.
type Mismatch struct {
	Key              schema.Key
	InIndex, InTable bool
}

// Verdict is the outcome of Verify.
type Verdict struct {
	// Collection is the one that was compared, resolved.
	Collection *schema.Collection
	// Rows counts the table's rows that have a usable key, and Skipped has the others.
	Rows       int
	Skipped    []table.Skipped
	Mismatches []Mismatch
}

// A key that differs is looked at again, since a change may be on its way to the index.
const (
	rechecks     = 4
	recheckPause = 400 * time.Millisecond
	// maxRechecked is more than are on their way at once, short of a bulk change.
	maxRechecked = 200_000
)

// digests has a digest of each record of one side.
type digests map[schema.Key]uint64

func digestOf(row int64, json []byte) uint64 { return xxhash.Sum64(json) + uint64(row) }

// Verify compares each copy on the running nodes, or the index in OpenSearch, with the table. It repairs nothing.
func Verify(ctx context.Context, db *table.DB, collection *schema.Collection, network Network) (v Verdict, err error) {
	source, err := db.Table(ctx, collection)
	if err != nil {
		return v, err
	}
	collection, err = network.place(source.Collection(), collection.Placement)
	if err != nil {
		return v, err
	}
	layout, err := network.presentLayout(ctx)
	if err := errors.Join(err, rpc.Prepare()); err != nil {
		return v, err
	}
	if g := newGeneration(collection); g.isRemote() {
		server, err := db.Server(ctx)
		if err := cmp.Or(err, network.OpenSearch.Check(ctx)); err != nil {
			return v, err
		}
		database := &opensearch.Database{Address: db.Identity()}
		database.Saw(server)
		v, err = verify(ctx, source, collection, network.OpenSearch.Open(g.definition(len(layout.Peers), database)).Within(nil))
		v.Collection = collection
		return v, err
	}
	var peers []*rpc.Peer
	for node, address := range layout.Peers {
		peers = append(peers, rpc.NewPeer(node, address, network.self(rpc.Client)))
		defer peers[node].Close()
	}
	var found []Mismatch
	for rank := range layout.Replicas {
		v, err = verify(ctx, source, collection, cluster.NewFanout(collection, newGeneration(collection).id, layout, peers, nil).Only(rank))
		if err != nil {
			return v, err
		}
		found = append(found, v.Mismatches...)
	}
	slices.SortStableFunc(found, func(a, b Mismatch) int { return a.Key.Compare(b.Key) })
	v.Collection, v.Mismatches = collection, slices.Compact(found)
	return v, nil
}

func verify(ctx context.Context, source *table.Table, collection *schema.Collection, index search.Backend) (v Verdict, err error) {
	indexed, stored := digests{}, digests{}
	note := func(record schema.Record) error {
		stored[record.Key] = digestOf(record.Row, collection.AppendJSON(nil, record, nil))
		return nil
	}
	if err := indexed.read(ctx, index, query.And()); err != nil {
		return v, err
	}
	flaws, err := source.Scan(ctx, table.Slice{Of: 1}, note)
	v.Skipped = flaws.Skipped
	if err != nil {
		return v, err
	}
	v.Rows, v.Mismatches = len(stored), mismatches(indexed, stored)
	for i := 0; i < rechecks && len(v.Mismatches) > 0 && len(v.Mismatches) <= maxRechecked; i++ {
		time.Sleep(recheckPause)
		indexed, stored = digests{}, digests{}
		for some := range slices.Chunk(v.Mismatches, source.BatchSize()) {
			keys, conditions := make([]schema.Key, len(some)), make([]query.Node, len(some))
			for j, mismatch := range some {
				keys[j], conditions[j] = mismatch.Key, query.KeyIs(collection, mismatch.Key)
			}
			records, err := source.Lookup(ctx, table.ByKey, keys)
			for _, record := range records {
				_ = note(record)
			}
			if err := errors.Join(err, indexed.read(ctx, index, query.Or(conditions...))); err != nil {
				return v, err
			}
		}
		v.Mismatches = mismatches(indexed, stored)
	}
	return v, nil
}

// read adds the records that match. A shard checks each against its postings as it reads it.
func (d digests) read(ctx context.Context, index search.Backend, match query.Node) error {
	pages := index.Scan(&search.ScanRequest{Query: query.Query{Match: match}})
	defer pages.Close()
	for {
		page, err := pages.Next(ctx)
		if err != nil {
			return err
		}
		for _, hit := range page.Hits {
			d[hit.Key] = digestOf(hit.Record.Row, hit.Record.JSON)
		}
		if !page.More {
			return nil
		}
	}
}

// mismatches returns them in order of key.
func mismatches(indexed, stored digests) (found []Mismatch) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(indexed)), maps.Keys(stored))
	slices.SortFunc(keys, schema.Key.Compare)
	for _, key := range slices.Compact(keys) {
		a, inIndex := indexed[key]
		if b, inTable := stored[key]; a != b || inIndex != inTable {
			found = append(found, Mismatch{key, inIndex, inTable})
		}
	}
	return found
}
