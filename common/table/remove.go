package table

import (
	"context"
	"fmt"
	"slices"

	"gorm.io/gorm"
)

// ImportsTable is where doc2db remembers which file gave which rows.
const ImportsTable = "bole_imports"

// Empty reports whether the table has no row.
func (t *Table) Empty(ctx context.Context) (empty bool, err error) {
	err = t.db.orm.WithContext(ctx).Raw("SELECT NOT EXISTS (SELECT 1 FROM ?)", t.db.ident(t.coll.Table)).Scan(&empty).Error
	return empty, t.wrap(err)
}

// Stored returns those of the keys that have a row, in ascending order.
func (t *Table) Stored(ctx context.Context, keys []uint64) ([]uint64, error) {
	var stored []uint64
	for some := range slices.Chunk(keys, t.BatchSize()) {
		records, err := t.Lookup(ctx, ByKey, some)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			stored = append(stored, record.Key)
		}
	}
	slices.Sort(stored)
	return slices.Compact(stored), nil
}

// DeleteAll removes the rows with those keys in one transaction, and counts them.
// Refused tells an error that is about one of the rows, as for a foreign key.
func (t *Table) DeleteAll(ctx context.Context, keys []uint64) (removed int, err error) {
	if t.view {
		return 0, t.wrap(ErrView)
	}
	var arguments []any
	for _, key := range keys {
		if argument, tooLarge := t.keyArgument(key); tooLarge == nil {
			arguments = append(arguments, argument)
		}
	}
	err = t.transaction(ctx, func(tx *gorm.DB) error {
		removed = 0
		for some := range slices.Chunk(arguments, statementArguments/5) {
			if t.nonUnique {
				if _, err := t.readForWrite(tx, some); err != nil {
					return err
				}
			}
			result := tx.Exec("DELETE FROM ? WHERE ? IN ?", t.db.ident(t.coll.Table), t.db.ident(t.key.name), t.spellings(some))
			if result.Error != nil {
				return result.Error
			}
			removed += int(result.RowsAffected)
		}
		return nil
	})
	if mysqlRefusesData(err) || sqliteRefusesData(err) {
		err = refusal{fmt.Errorf("the database refuses to delete the row: %w", err)}
	}
	if err != nil {
		return 0, t.wrap(err)
	}
	return removed, nil
}
