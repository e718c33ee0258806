package follow

import (
	"context"

	"bole/common/schema"
	"bole/index/internal/shard"
)

// Sink is the index that a Follower keeps equal to its Source. The follower has at
// most one Update open and one Save running. Any other call may come beside them.
type Sink interface {
	// Update begins a set of changes.
	Update() Update
	// Difference begins a comparison with the records that the sink has now.
	Difference() Difference
	// KeysOfRows returns those of the records that came from some SQL rows.
	KeysOfRows(ctx context.Context, rows []int64) ([]schema.Key, error)
	// Linked returns the keys of the records that were put with each of some links.
	Linked(ctx context.Context, links []schema.Link) (map[schema.Link][]schema.Key, error)
	// Len returns the number of records.
	Len() int

	// Loaded reports whether the first load has ended, which MarkLoaded records.
	Loaded() bool
	MarkLoaded() error
	// Stale says why every record must be written again, or is empty. Damage is one cause.
	Stale() string
	// DropDamaged empties a sink that has found itself damaged, which is then not Loaded.
	// No Update may be open.
	DropDamaged() error
	// CheckDiskSpace fails if the sink has too little space for an Update.
	CheckDiskSpace() error

	// Save makes every committed Update durable, together with the follower's checkpoint.
	Save(checkpoint []byte) error
	// Checkpoint returns the checkpoint of the last Save, by this process or an earlier one.
	Checkpoint() []byte
}

// Update is a set of changes, in which no key is both put and deleted. It must end
// in Commit, even after an error.
type Update interface {
	Put(record schema.Record) error
	Delete(key schema.Key) error
	// RewriteAll makes Put write unchanged records too, and Commit clear Sink.Stale.
	// Incomplete takes that back, if the update did not reach every record.
	RewriteAll()
	Incomplete()
	// Commit returns once searches see the changes.
	Commit() error
}

// Difference compares a scan of the Source with a Sink.
type Difference interface {
	// See takes one record of the scan.
	See(record schema.Record)
	// Keys returns the keys whose records differ, and those that only one side has.
	Keys(ctx context.Context) ([]schema.Key, error)
}

// ShardSink returns a shard as a Sink.
func ShardSink(s *shard.Shard) Sink { return shardSink{s} }

type shardSink struct{ *shard.Shard }

func (s shardSink) Update() Update         { return s.Shard.Update() }
func (s shardSink) Difference() Difference { return shardDifference{s.Shard.Difference()} }

func (s shardSink) KeysOfRows(_ context.Context, rows []int64) (keys []schema.Key, _ error) {
	for _, row := range rows {
		keys = append(keys, s.KeysOfRow(row)...)
	}
	return keys, nil
}

func (s shardSink) Linked(_ context.Context, links []schema.Link) (map[schema.Link][]schema.Key, error) {
	linked := make(map[schema.Link][]schema.Key, len(links))
	for _, link := range links {
		linked[link] = s.Shard.Linked(link)
	}
	return linked, nil
}

type shardDifference struct{ *shard.Difference }

func (d shardDifference) Keys(context.Context) ([]schema.Key, error) { return d.Difference.Keys(), nil }
