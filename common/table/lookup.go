package table

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"bole/common/schema"
)

// By says which column a list of keys is looked up in.
type By int

// The columns that name a row. A row id is given as the Number of a key.
const (
	ByKey By = iota
	ByRow
)

const (
	// LookupSize is the most keys that one lookup should be given.
	LookupSize = 1000
	// textBatch replaces LookupSize where a row may have megabytes of text.
	textBatch = 128
	// queryTimeout ends a read on a server that has frozen. No read takes more
	// than one page, though it may wait for a lock on the whole table.
	queryTimeout = 30 * time.Second
)

// BatchSize is LookupSize, or less where that many rows might not fit in memory.
func (t *Table) BatchSize() int {
	if t.coll.Has(schema.Text) {
		return textBatch
	}
	return LookupSize
}

// Lookup returns the records that have those keys, in no order. One may be spelled otherwise
// than it was asked for, where the column's collation calls the two equal.
func (t *Table) Lookup(ctx context.Context, by By, keys []schema.Key) ([]schema.Record, error) {
	var s Settled
	_, err := t.lookup(ctx, by, keys, "", &s)
	return s.Records, t.wrap(err)
}

// StoredKeys returns the keys of the records that Lookup would find.
func (t *Table) StoredKeys(ctx context.Context, keys []schema.Key) (stored []schema.Key, _ error) {
	for some := range slices.Chunk(keys, LookupSize) {
		records, err := t.keysOnly().Lookup(ctx, ByKey, some)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			stored = append(stored, record.Key)
		}
	}
	return stored, nil
}

func (t *Table) among(by By, keys []schema.Key) clause.Expr {
	if by == ByKey {
		return t.key.among("", keys)
	}
	ids := make([]any, len(keys))
	for i, key := range keys {
		ids[i] = int64(key.Number)
		if t.row.unsigned {
			ids[i] = key.Number
		}
	}
	return gorm.Expr("? IN ?", t.db.ident(t.row.name), ids)
}

// lookup adds what it finds to s, and returns the keys for which it got no row. Only a table that is not composed can lock.
func (t *Table) lookup(ctx context.Context, by By, keys []schema.Key, locking string, s *Settled) (absent []schema.Key, _ error) {
	p, err := t.readWhole(ctx, gorm.Expr("?"+locking, t.among(by, keys)), len(keys))
	if err != nil {
		return nil, err
	}
	found := make(map[schema.Key]bool, len(p.rows))
	for _, row := range p.rows {
		if by == ByRow {
			found[schema.Key{Number: uint64(row.Row)}] = true
		}
		if row.fault == "" {
			s.Unreadable.add(&row)
			s.Records = append(s.Records, row.Record)
			if by == ByKey {
				found[row.Key] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(keys), func(key schema.Key) bool { return found[key] }), nil
}
