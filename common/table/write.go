package table

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"gorm.io/gorm"

	"bole/common/schema"
)

const (
	// statementArguments stays well below SQLite's 32,766 and MySQL's 65,535.
	statementArguments = 2500
	// statementBytes, doubled by escaping, stays below the smallest default max_allowed_packet, 4 MiB.
	statementBytes = 1 << 20
	// attempts bounds the tries of a transaction that loses a race with another writer.
	attempts = 5
)

// Change is a record to write, of which some fields may be left as they are.
type Change struct {
	schema.Record
	// Keep is nil, or marks the fields whose stored value stays. Their Values
	// are empty, which is what a new row gets.
	Keep []bool
}

func (c *Change) keeps(field int) bool { return c.Keep != nil && c.Keep[field] }

// Counts says what a list of changes did, as if they had been made one by one.
type Counts struct{ Added, Updated, Unchanged int }

// refusal is an error caused by a record's data.
type refusal struct{ error }

// Refused returns the cause when err, from Upsert or Apply, is about the data of
// some record, so that the others can be written without it. Otherwise it returns nil.
func Refused(err error) error {
	cause, _ := errors.AsType[refusal](err)
	return cause.error
}

// Upsert writes whole records by key, as Apply does.
func (t *Table) Upsert(ctx context.Context, records []schema.Record) error {
	changes := make([]Change, len(records))
	for i, record := range records {
		changes[i].Record = record
	}
	_, err := t.Apply(ctx, changes)
	return err
}

// Apply writes the changes by key in one transaction; the last for a key wins.
// A stored row keeps its row id, and is not written if it would not change. On
// an engine without transactions a failure can leave some of the rows written.
//
// It uses plain INSERT and UPDATE. The servers' own upserts spend a row id on
// every row, and MySQL's overwrites a row that collides on any other unique index.
func (t *Table) Apply(ctx context.Context, changes []Change) (counts Counts, err error) {
	if err := t.ReadOnly(); err != nil {
		return counts, err
	}
	writer, err := t.writerFor(ctx, changes)
	if err != nil {
		return counts, t.wrap(err)
	}
	with := func(apply func(*gorm.DB, []Change) (Counts, error)) error {
		return t.transaction(ctx, func(tx *gorm.DB) (err error) {
			counts, err = apply(tx, changes)
			return err
		})
	}
	// With no unique index, nothing would show that two of the keys are one.
	err = errRespelled
	if !t.collated() || !t.nonUnique {
		err = with(writer.apply)
	}
	if t.collated() && (errors.Is(err, errRespelled) || mysqlError(err, errDuplicate) || sqliteRefusesData(err)) {
		err = with(writer.applyEach)
	}
	switch {
	case err == nil:
		return counts, nil
	case mysqlRefusesData(err), sqliteRefusesData(err):
		err = refusal{fmt.Errorf("the database refuses the row: %w", err)}
	}
	return Counts{}, t.wrap(err)
}

// collated reports whether the database may call two spellings of a key equal.
func (t *Table) collated() bool { return slices.Contains(t.key.forms, schema.TextPart) }

// errRespelled means that a row was found under another spelling of one of several keys, which does not show of which.
var errRespelled = errors.New("a key is stored in another spelling")

// applyEach is apply for keys that may be spelled otherwise than their rows or each other. It leaves every comparison to the database.
func (t *Table) applyEach(tx *gorm.DB, changes []Change) (sum Counts, _ error) {
	for i := range changes {
		counts, err := t.apply(tx, changes[i:i+1])
		if err != nil {
			return sum, err
		}
		sum = Counts{sum.Added + counts.Added, sum.Updated + counts.Updated, sum.Unchanged + counts.Unchanged}
	}
	return sum, nil
}

// pending is the state of one key within a transaction.
type pending struct {
	key schema.Key
	// arguments are the key's.
	arguments []any
	// values is nil while the key has no row.
	values []string
	// given marks the fields that some change set.
	given         []bool
	stored, dirty bool
}

func keysOf(rows []*pending) []schema.Key {
	keys := make([]schema.Key, len(rows))
	for i, row := range rows {
		keys[i] = row.key
	}
	return keys
}

func (t *Table) apply(tx *gorm.DB, changes []Change) (Counts, error) {
	byKey := make(map[schema.Key]*pending, len(changes))
	var rows []*pending
	for _, change := range changes {
		if byKey[change.Key] == nil {
			arguments, err := t.key.arguments(change.Key)
			if err != nil {
				return Counts{}, refusal{err}
			}
			row := &pending{key: change.Key, arguments: arguments, given: make([]bool, len(t.values))}
			byKey[change.Key], rows = row, append(rows, row)
		}
	}
	if err := t.readStored(tx, keysOf(rows), byKey); err != nil {
		return Counts{}, err
	}
	var counts Counts
	for _, change := range changes {
		byKey[change.Key].take(t.inSetOrder(change), t.values, &counts)
	}
	var added, updated []*pending
	for _, row := range rows {
		if !row.stored {
			added = append(added, row)
		} else if row.dirty {
			updated = append(updated, row)
		}
	}
	err := t.update(tx, updated)
	if err == nil && t.own.where != "" {
		err = t.checkOutside(tx, added)
	}
	if err == nil {
		err = t.insert(tx, added)
	}
	if err == nil && t.own.where != "" {
		err = t.checkInside(tx, added)
	}
	if err != nil {
		return Counts{}, err
	}
	return counts, t.checkTimestamps(tx, append(added, updated...))
}

// readStored gives each key that has a record its stored values.
func (t *Table) readStored(tx *gorm.DB, keys []schema.Key, byKey map[schema.Key]*pending) error {
	// In order, each statement reads a few neighbouring pages of the key's index.
	slices.SortFunc(keys, schema.Key.Compare)
	for some := range slices.Chunk(keys, min(statementArguments/5, t.BatchSize())) {
		found, err := t.readForWrite(tx, some)
		if err != nil {
			return err
		}
		for _, stored := range found.rows {
			row := byKey[stored.Key]
			switch {
			case stored.fault != "" || row == nil && !t.collated():
				continue
			case row == nil && len(keys) > 1:
				return errRespelled
			case row == nil:
				row = byKey[keys[0]]
			case stored.textKey:
				row.arguments[0] = fmt.Sprint(stored.Key.Number)
			}
			row.values, row.stored = stored.Values, true
			for _, i := range stored.unreadable {
				row.values[i] = unreadableValue
			}
		}
	}
	return nil
}

// unreadableValue stands for an unreadable stored value, so that whatever is written replaces it.
const unreadableValue = "\x00"

// inSetOrder gives the tags of SET columns as they will be read back.
func (t *Table) inSetOrder(change Change) Change {
	for i := range change.Values {
		c, field := &t.values[i], &t.coll.Fields[i]
		if c.kind == setKind {
			if text, err := c.set(field, change.Values[i]); err == nil {
				change.Values = slices.Clone(change.Values)
				change.Values[i], _ = c.value(field, cell{text: text})
			}
		}
	}
	return change
}

// checkTimestamps reads written rows back. A TIMESTAMP passes through the session's
// time zone on its way in, and only the server knows that zone and the type's range.
func (t *Table) checkTimestamps(tx *gorm.DB, rows []*pending) error {
	if !slices.ContainsFunc(t.values, func(c column) bool { return c.kind == timestampKind }) {
		return nil
	}
	for some := range slices.Chunk(rows, t.BatchSize()) {
		written := make(map[schema.Key]*pending, len(some))
		for _, row := range some {
			written[row.key] = row
		}
		found, err := t.read(tx, t.key.among("", keysOf(some)), len(some), 0)
		if err != nil {
			return err
		}
		for _, stored := range found.rows {
			row := written[stored.Key]
			if len(some) == 1 {
				row = some[0]
			}
			for i, value := range stored.Values {
				// An unknown one may have been filled in by the column's default.
				if t.values[i].kind == timestampKind && row != nil && row.given[i] && row.values[i] != "" && row.values[i] != value {
					return refusal{t.values[i].doesNotFit(&t.coll.Fields[i], row.values[i], errTimestamp)}
				}
			}
		}
	}
	return nil
}

// take leaves out the columns of the key, which CheckChange has compared with it.
func (p *pending) take(change Change, columns []column, counts *Counts) {
	isNew, differs := p.values == nil, false
	if isNew {
		p.values = make([]string, len(change.Values))
	}
	for i, value := range change.Values {
		if !change.keeps(i) && columns[i].keyPart == 0 {
			differs = differs || p.values[i] != value
			p.values[i], p.given[i] = value, true
		}
	}
	switch {
	case isNew:
		counts.Added++
	case differs:
		counts.Updated++
		p.dirty = true
	default:
		counts.Unchanged++
	}
}

// update sets every given field, changed or not, so that two concurrent writes
// of a whole record never leave a mixture.
func (t *Table) update(tx *gorm.DB, rows []*pending) error {
	groups := map[string][]*pending{}
	var order []string
	for _, row := range rows {
		mask := fmt.Sprint(row.given)
		if groups[mask] == nil {
			order = append(order, mask)
		}
		groups[mask] = append(groups[mask], row)
	}
	for _, mask := range order {
		// CASE is searched from its start for each row, so its statements are kept short.
		for some := range statements(groups[mask], 8*len(t.values)*len(t.key.columns)) {
			if err := t.updateAlike(tx, some); err != nil {
				return err
			}
		}
	}
	return nil
}

// updateAlike writes rows that have the same fields given, in one statement.
func (t *Table) updateAlike(tx *gorm.DB, rows []*pending) error {
	var assignments []string
	arguments := []any{t.db.ident(t.coll.Table)}
	for i, given := range rows[0].given {
		if !given {
			continue
		}
		assignments = append(assignments, "? = CASE"+strings.Repeat(" WHEN ? THEN ?", len(rows))+" END")
		arguments = append(arguments, t.db.ident(t.values[i].name))
		for _, row := range rows {
			argument, err := t.values[i].argument(&t.coll.Fields[i], row.values[i])
			if err != nil {
				return refusal{err}
			}
			arguments = append(arguments, t.key.equal("", row.arguments), argument)
		}
	}
	return tx.Exec("UPDATE ? SET "+strings.Join(assignments, ", ")+" WHERE ? AND ?", append(arguments, t.own.condition(), t.key.among("", keysOf(rows)))...).Error
}

// statements cuts rows, each of which counts as weight arguments, into runs that fit one statement.
func statements(rows []*pending, weight int) iter.Seq[[]*pending] {
	return func(yield func([]*pending) bool) {
		start, size := 0, 0
		for n, row := range rows {
			for _, value := range row.values {
				size += len(value)
			}
			if n == len(rows)-1 || size >= statementBytes || (n+1-start)*weight >= statementArguments {
				if !yield(rows[start : n+1]) {
					return
				}
				start, size = n+1, 0
			}
		}
	}
}
