package table

import (
	"context"
	"slices"
	"strings"

	"bole/common/schema"
)

// A binlog event can arrive before its commit is visible, but until then the commit's rows are locked. So a row
// that can be locked is settled: no commit to it is in progress. Nothing here waits for a lock, so it stalls no
// other row and deadlocks no writer.

// Settled is what LookupSettled found.
type Settled struct {
	Records []schema.Record
	// Unsure has the keys whose rows may be about to change.
	Unsure []schema.Key
	// Blind says that the server cannot tell, so that every key is unsure.
	Blind      bool
	Unreadable Unreadable
}

// locking runs a read with the first clause for a shared lock that the server takes. It reports false if it takes none.
func (t *Table) locking(read func(clause string) error) (locked bool, _ error) {
	// MySQL takes the first form, and MariaDB the second.
	forms := []string{" FOR SHARE", " LOCK IN SHARE MODE"}
	for form := int(t.lockingForm.Load()); form < len(forms); form = int(t.lockingForm.Add(1)) {
		if err := read(forms[form]); !mysqlError(err, errSyntax, errTableDenied) {
			return true, err
		}
	}
	return false, nil
}

func isLocked(err error) bool { return mysqlError(err, errLockTimeout, errLockNoWait) }

// LookupSettled is Lookup for rows that a binlog event has just named. A row that is
// not settled is read as it is, and reported as unsure.
func (t *Table) LookupSettled(ctx context.Context, by By, keys []schema.Key) (s Settled, err error) {
	if t.db.mysql == nil {
		_, err = t.lookup(ctx, by, keys, "", &s)
		return s, t.wrap(err)
	}
	// The locks of a composed record must be gone before the snapshot of its tables begins.
	if t.composed() && t.relations != nil && by == ByKey {
		s.Unsure, s.Blind, err = t.Settle(ctx, 0, keys)
		if err != nil {
			return s, err
		}
	} else {
		flat := t.ownRows()
		var locked bool
		locked, err = t.locking(func(clause string) error { return flat.lookupLocking(ctx, by, keys, clause, &s) })
		if !locked {
			s.Unsure, s.Blind = keys, true
		}
	}
	if err == nil && (s.Blind || t.composed()) {
		s.Records, s.Unreadable = nil, Unreadable{}
		_, err = t.lookup(ctx, by, keys, "", &s)
	}
	return s, t.wrap(err)
}

func (t *Table) lookupLocking(ctx context.Context, by By, keys []schema.Key, clause string, s *Settled) (err error) {
	if t.nonUnique {
		// SKIP LOCKED may hide one of several rows with a key, so every key is unsure.
		// The query only tests whether the server accepts the form.
		s.Unsure = keys
		err = t.db.orm.WithContext(ctx).Exec("SELECT 1 FROM ? LIMIT 0"+clause+" SKIP LOCKED", t.db.ident(t.coll.Table)).Error
	} else {
		s.Unsure, err = t.lookup(ctx, by, keys, clause+" SKIP LOCKED", s)
	}
	if err != nil || len(s.Unsure) == 0 {
		return err
	}
	// The rest are deleted or locked.
	_, err = t.lookup(ctx, by, s.Unsure, clause+" NOWAIT", s)
	if isLocked(err) {
		_, err = t.lookup(ctx, by, s.Unsure, "", s)
	} else {
		s.Unsure = nil
	}
	return err
}

// settleQueries bounds those that look for the locked rows of one batch. Any that are left count as locked.
const settleQueries = 16

// Settle returns those of some rows of a relation that are not settled. With blind the server cannot tell, and that is all.
func (t *Table) Settle(ctx context.Context, relation int, rows []schema.Key) (unsure []schema.Key, blind bool, _ error) {
	if t.db.mysql == nil {
		return nil, false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	r := t.relations[relation]
	// An index that lacks a changed column is not locked, so the query needs all that matter.
	lengths := make([]string, len(r.watched))
	for i, name := range r.watched {
		lengths[i] = "MAX(LENGTH(" + t.db.Quote(name) + "))"
	}
	batches := [][]schema.Key{rows}
	for queries := 0; len(batches) > 0 && queries < settleQueries; queries++ {
		batch := batches[0]
		batches = batches[1:]
		locked, err := t.locking(func(clause string) error {
			return t.db.orm.WithContext(ctx).Exec("SELECT ? FROM ? WHERE ?"+clause+" NOWAIT", raw(strings.Join(lengths, ", ")), raw(t.db.quoteName(r.Name)), r.key.among("", batch)).Error
		})
		switch {
		case !locked:
			return rows, true, nil
		case isLocked(err) && len(batch) == 1:
			unsure = append(unsure, batch[0])
		case isLocked(err):
			batches = append(batches, batch[:len(batch)/2], batch[len(batch)/2:])
		case err != nil:
			return nil, false, t.wrap(err)
		}
	}
	return append(unsure, slices.Concat(batches...)...), false, nil
}
