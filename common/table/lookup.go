package table

import (
	"context"
	"slices"
	"strconv"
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

// Lookup returns the rows that have those numbers and a usable key, in no order.
func (t *Table) Lookup(ctx context.Context, by By, numbers []uint64) ([]schema.Record, error) {
	var s Settled
	_, err := t.lookup(ctx, by, numbers, "", &s)
	return s.Records, t.wrap(err)
}

// lookup adds what it finds to s, and returns the numbers for which it got no row.
func (t *Table) lookup(ctx context.Context, by By, numbers []uint64, locking string, s *Settled) (absent []uint64, _ error) {
	column, arguments := t.key, make([]any, 0, len(numbers))
	for _, number := range numbers {
		switch argument, err := t.keyArgument(number); {
		case by == ByRow && t.row.unsigned:
			column, arguments = t.row, append(arguments, number)
		case by == ByRow:
			column, arguments = t.row, append(arguments, int64(number))
		case err == nil:
			arguments = append(arguments, argument)
			if t.key.untyped {
				arguments = append(arguments, strconv.FormatUint(number, 10))
			}
		}
	}
	if len(arguments) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	p, err := t.read(t.db.orm.WithContext(ctx), gorm.Expr("? IN ?"+locking, t.db.ident(column.name), arguments), len(numbers), 0)
	if err != nil {
		return nil, err
	}
	found := make(map[uint64]bool, len(p.rows))
	for _, row := range p.rows {
		if by == ByRow {
			found[uint64(row.Row)] = true
		}
		if row.fault == "" {
			s.Unreadable.add(&row)
			s.Records = append(s.Records, row.Record)
			if by == ByKey {
				found[row.Key] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(numbers), func(number uint64) bool { return found[number] }), nil
}

// Settled is what LookupSettled found. A row is settled when no commit to it is in progress.
type Settled struct {
	Records []schema.Record
	// Unsure has the numbers whose rows may be about to change.
	Unsure []uint64
	// Blind says that the server cannot tell, so that every number is unsure.
	Blind      bool
	Unreadable Unreadable
}

// LookupSettled is Lookup for rows that a binlog event has just named. An event
// can arrive before its commit is visible, but until then the commit's rows are
// locked. So a row that can be locked is settled, and any other is read as it is
// and reported as unsure. It never waits for a lock, so it stalls no other row and
// deadlocks no writer.
func (t *Table) LookupSettled(ctx context.Context, by By, numbers []uint64) (s Settled, err error) {
	if t.db.mysql == nil {
		_, err = t.lookup(ctx, by, numbers, "", &s)
		return s, t.wrap(err)
	}
	// MySQL takes the first form, and MariaDB the second.
	forms := []string{" FOR SHARE", " LOCK IN SHARE MODE"}
	for form := int(t.lockingForm.Load()); form < len(forms); form = int(t.lockingForm.Add(1)) {
		if t.nonUnique {
			// SKIP LOCKED may hide one of several rows with a key, so every key is unsure.
			// The query only tests whether the server accepts the form.
			s.Unsure = numbers
			err = t.db.orm.WithContext(ctx).Exec("SELECT 1 FROM ? LIMIT 0"+forms[form]+" SKIP LOCKED", t.db.ident(t.coll.Table)).Error
		} else {
			s.Unsure, err = t.lookup(ctx, by, numbers, forms[form]+" SKIP LOCKED", &s)
		}
		if mysqlError(err, errSyntax, errTableDenied) {
			continue
		}
		if err != nil || len(s.Unsure) == 0 {
			return s, t.wrap(err)
		}
		// The rest are deleted or locked.
		_, err = t.lookup(ctx, by, s.Unsure, forms[form]+" NOWAIT", &s)
		if mysqlError(err, errLockTimeout, errLockNoWait) {
			_, err = t.lookup(ctx, by, s.Unsure, "", &s)
		} else {
			s.Unsure = nil
		}
		return s, t.wrap(err)
	}
	s.Unsure, s.Blind = numbers, true
	_, err = t.lookup(ctx, by, numbers, "", &s)
	return s, t.wrap(err)
}
