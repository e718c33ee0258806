package follow

import (
	"context"

	"bole/common/schema"
	"bole/common/table"
	"bole/index/internal/cascade"
	"bole/index/internal/changelog"
)

// Source is where a collection's records come from. It must be safe for concurrent use.
type Source interface {
	// String names the source in logs and errors, without any password.
	String() string
	// Open returns a reader for the source's present schema.
	Open(ctx context.Context) (Reader, error)
	// Cascades returns the foreign keys through which a record can change without a log event.
	Cascades(ctx context.Context) (*cascade.Graph, error)
	// OpenLog has the contract of changelog.Open.
	OpenLog(ctx context.Context, graph *cascade.Graph, follower string, from changelog.Position) (changelog.Log, error)
}

// Reader reads a Source's rows by key, and scans them. Its methods have the
// contracts of those of table.Table.
type Reader interface {
	Lookup(ctx context.Context, by table.By, numbers []uint64) ([]schema.Record, error)
	LookupSettled(ctx context.Context, by table.By, numbers []uint64) (table.Settled, error)
	// BatchSize is the most numbers that one lookup is given.
	BatchSize() int
	Scan(ctx context.Context, slice table.Slice, visit func(schema.Record) error) (table.Flaws, error)
	// View reports whether the rows are those of a view, which has no log.
	View() bool
}

// TableSource returns the Source of a collection that is one table or view.
func TableSource(db *table.DB, collection *schema.Collection) Source {
	return tableSource{db, collection}
}

type tableSource struct {
	db         *table.DB
	collection *schema.Collection
}

func (s tableSource) String() string { return s.db.String() }

func (s tableSource) Open(ctx context.Context) (Reader, error) {
	t, err := s.db.Table(ctx, s.collection)
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (s tableSource) Cascades(ctx context.Context) (*cascade.Graph, error) {
	return cascade.Load(ctx, s.db, s.collection)
}

func (s tableSource) OpenLog(ctx context.Context, graph *cascade.Graph, follower string, from changelog.Position) (changelog.Log, error) {
	return changelog.Open(ctx, s.db, s.collection, graph, follower, from)
}
