package table

import (
	"context"
	"fmt"
	"slices"

	"bole/common/schema"

	"gorm.io/gorm"
)

// ImportsTable is where doc2db remembers which file gave which rows.
const ImportsTable = "bole_imports"

// Empty reports whether the table has no row.
func (t *Table) Empty(ctx context.Context) (empty bool, err error) {
	err = t.db.orm.WithContext(ctx).Raw("SELECT NOT EXISTS (SELECT 1 FROM ?)", t.db.ident(t.coll.Table)).Scan(&empty).Error
	return empty, t.wrap(err)
}

// DeleteAll removes the records with those keys in one transaction, and counts them.
// Refused tells an error that is about one of the rows, as for a foreign key.
func (t *Table) DeleteAll(ctx context.Context, keys []schema.Key) (removed int, err error) {
	if err := t.ReadOnly(); err != nil {
		return 0, err
	}
	err = t.transaction(ctx, func(tx *gorm.DB) error {
		removed = 0
		for some := range slices.Chunk(keys, statementArguments/5) {
			if t.nonUnique {
				if _, err := t.readForWrite(tx, some); err != nil {
					return err
				}
			}
			result := tx.Exec("DELETE FROM ? WHERE ? AND ?", t.db.ident(t.coll.Table), t.own.condition(), t.key.among("", some))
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
