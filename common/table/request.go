package table

import (
	"context"
	"errors"
	"sort"

	"gorm.io/gorm"

	"bole/common/schema"
)

// RefusedRecord says which record of a Put the table cannot take.
type RefusedRecord struct {
	Index int
	Cause error
}

func (r *RefusedRecord) Error() string { return r.Cause.Error() }

// ErrNoTransactions means that the table's engine cannot take several records all or none.
var ErrNoTransactions = errors.New("the table's engine has no transactions, so a batch could be stored in part; write one record at a time, or convert the table to InnoDB")

// Put writes whole records, all or none. If one is to blame, the error is a *RefusedRecord.
func (t *Table) Put(ctx context.Context, records []schema.Record) (Counts, error) {
	if err := t.ReadOnly(); err != nil {
		return Counts{}, err
	}
	changes := make([]Change, len(records))
	for i, record := range records {
		if err := t.Check(record); err != nil {
			return Counts{}, &RefusedRecord{i, err}
		}
		changes[i].Record = record
	}
	orm, table, key := t.db.orm.WithContext(ctx), t.db.ident(t.coll.Table), t.db.ident(t.key.columns[0].name)
	if t.db.mysql != nil && len(records) > 1 {
		var atomic bool
		err := orm.Raw(`SELECT COUNT(*) = 0 FROM information_schema.tables JOIN information_schema.engines USING (engine)
			WHERE table_schema = DATABASE() AND table_name = ? AND transactions = 'NO'`, t.coll.Table).Scan(&atomic).Error
		if err != nil {
			return Counts{}, t.wrap(err)
		} else if !atomic {
			return Counts{}, ErrNoTransactions
		}
	}
	counts, err := t.Apply(ctx, changes)
	if cause := Refused(err); cause != nil {
		return Counts{}, &RefusedRecord{t.writer().firstRefused(orm, changes), cause}
	}
	if err == nil && t.db.mysql != nil && counts.Unchanged == len(records) {
		// Nothing was written, but a user who may not write must still get that error.
		err = t.wrap(orm.Exec("EXPLAIN UPDATE ? SET ? = ? WHERE 1 = 0", table, key, key).Error)
	}
	return counts, err
}

// firstRefused finds the first change that the database refuses, by trying prefixes
// of changes in transactions that it rolls back.
func (t *Table) firstRefused(orm *gorm.DB, changes []Change) int {
	tried, apply := errors.New("only tried"), t.apply
	if t.collated() {
		apply = t.applyEach
	}
	return sort.Search(len(changes)-1, func(last int) bool {
		return !errors.Is(orm.Transaction(func(tx *gorm.DB) error {
			if _, err := apply(tx, changes[:last+1]); err != nil {
				return err
			}
			return tried
		}), tried)
	})
}

// Delete removes the record with that key, and reports whether there was one. If the
// database refuses, as for a foreign key, the error is a *RefusedRecord.
func (t *Table) Delete(ctx context.Context, key schema.Key) (bool, error) {
	removed, err := t.DeleteAll(ctx, []schema.Key{key})
	if cause := Refused(err); cause != nil {
		return false, &RefusedRecord{0, cause}
	}
	return removed > 0, err
}
