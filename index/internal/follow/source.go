package follow

import (
	"context"

	"bole/common/schema"
	"bole/common/table"
	"bole/index/internal/changelog"
)

// Source is where a collection's records come from. It must be safe for concurrent use.
type Source interface {
	// String names the source in logs and errors, without any password.
	String() string
	// Open returns a reader for the source's present schema.
	Open(ctx context.Context) (Reader, error)
}

// Reader reads a Source's records by key, scans them, and finds those that a related row bears on. Its
// methods have the contracts of those of table.Table.
type Reader interface {
	Lookup(ctx context.Context, by table.By, keys []schema.Key) ([]schema.Record, error)
	LookupSettled(ctx context.Context, by table.By, keys []schema.Key) (table.Settled, error)
	// BatchSize is the most keys that one lookup is given.
	BatchSize() int
	Scan(ctx context.Context, slice table.Slice, visit func(schema.Record) error) (table.Flaws, error)
	// View reports whether some rows are those of a view, which has no log.
	View() bool
	Advice() (advice string, untraced bool)

	Fingerprint() string
	Link(row table.Row) schema.Link
	Settle(ctx context.Context, relation int, rows []schema.Key) (unsure []schema.Key, blind bool, _ error)
	Users(ctx context.Context, relation int, rows []schema.Key, slice table.Slice) (map[schema.Key][]schema.Key, error)

	// OpenLog has the contract of changelog.Logs.Open.
	OpenLog(ctx context.Context, follower string, from changelog.Position) (changelog.Log, error)
}

// TableSource returns the Source of a collection in SQL. logs are those of db.
func TableSource(db *table.DB, logs *changelog.Logs, collection *schema.Collection) Source {
	return tableSource{db, logs, collection}
}

type tableSource struct {
	db         *table.DB
	logs       *changelog.Logs
	collection *schema.Collection
}

func (s tableSource) String() string { return s.db.String() }

func (s tableSource) Open(ctx context.Context) (Reader, error) {
	t, err := s.db.Followed(ctx, s.collection)
	if err != nil {
		return nil, err
	}
	return tableReader{t, s.logs}, nil
}

type tableReader struct {
	*table.Table
	logs *changelog.Logs
}

func (r tableReader) OpenLog(ctx context.Context, follower string, from changelog.Position) (changelog.Log, error) {
	return r.logs.Open(ctx, r.Table, follower, from)
}
