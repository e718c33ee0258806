package table

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"bole/common/schema"
)

// By says which column a list of numbers is looked up in.
type By int

// The columns that name a row.
const (
	ByKey By = iota
	ByRow
)

const (
	// LookupSize is the most numbers that one lookup should be given.
	LookupSize = 1000
	// queryTimeout ends a read on a server that has frozen. No read takes more
	// than one page, though it may wait for a lock on the whole table.
	queryTimeout = 30 * time.Second
)

// Lookup returns the rows that have those numbers and a usable key, in no order.
func (t *Table) Lookup(ctx context.Context, by By, numbers []uint64) ([]schema.Record, error) {
	records, _, err := t.lookup(ctx, by, numbers, "")
	return records, t.wrap(err)
}

// lookup also returns the numbers for which it got no row.
func (t *Table) lookup(ctx context.Context, by By, numbers []uint64, locking string) (records []schema.Record, absent []uint64, _ error) {
	column, arguments := t.key, make([]any, 0, len(numbers))
	for _, number := range numbers {
		if by == ByRow {
			column, arguments = t.row, append(arguments, int64(number))
		} else if argument, err := t.keyArgument(number); err == nil {
			arguments = append(arguments, argument)
		}
	}
	if len(arguments) == 0 {
		return nil, nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	rows, _, err := t.read(t.db.orm.WithContext(ctx), gorm.Expr("? IN ?"+locking, t.db.ident(column.name), arguments), len(arguments))
	if err != nil {
		return nil, nil, err
	}
	found := make(map[uint64]bool, len(rows))
	for _, row := range rows {
		if by == ByRow {
			found[uint64(row.Row)] = true
		}
		if row.fault == "" {
			if records = append(records, row.Record); by == ByKey {
				found[row.Key] = true
			}
		}
	}
	return records, slices.DeleteFunc(slices.Clone(numbers), func(number uint64) bool { return found[number] }), nil
}

// Settled is what LookupSettled found.
type Settled struct {
	Records []schema.Record
	// Unsure has the numbers whose rows may be about to change.
	Unsure []uint64
	// Blind says that the server cannot tell, so that every number is unsure.
	Blind bool
}

// LookupSettled is Lookup for rows that a binlog event has just named. An event
// can arrive before its commit is visible, but until then the commit's rows are
// locked. So a row that can be locked is settled, and any other is read as it is
// and reported as unsure. It never waits for a lock, so it stalls no other row and
// deadlocks no writer.
func (t *Table) LookupSettled(ctx context.Context, by By, numbers []uint64) (s Settled, err error) {
	if t.db.mysql == nil {
		s.Records, err = t.Lookup(ctx, by, numbers)
		return s, err
	}
	// MySQL takes the first form, and MariaDB the second.
	forms := []string{" FOR SHARE", " LOCK IN SHARE MODE"}
	for form := int(t.lockingForm.Load()); form < len(forms); form = int(t.lockingForm.Add(1)) {
		s.Records, s.Unsure, err = t.lookup(ctx, by, numbers, forms[form]+" SKIP LOCKED")
		if mysqlError(err, errSyntax, errTableDenied) {
			continue
		}
		if err != nil || len(s.Unsure) == 0 {
			return s, t.wrap(err)
		}
		// The rest are deleted or locked.
		rest, _, err := t.lookup(ctx, by, s.Unsure, forms[form]+" NOWAIT")
		if mysqlError(err, errLockTimeout, errLockNoWait) {
			rest, _, err = t.lookup(ctx, by, s.Unsure, "")
		} else {
			s.Unsure = nil
		}
		s.Records = append(s.Records, rest...)
		return s, t.wrap(err)
	}
	records, err := t.Lookup(ctx, by, numbers)
	return Settled{Records: records, Unsure: numbers, Blind: true}, err
}
