package changelog

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"bole/common/table"
)

const (
	pollInterval = 20 * time.Millisecond
	// A follower that is silent for forgetAfter no longer keeps changes from being
	// trimmed. If it comes back, it compares.
	forgetAfter = time.Hour
	// maxChanges bounds the log while no node trims it. Past it, a comparison costs less than reading the rows by key.
	maxChanges = 2_000_000
	// sequenceEnd is the number that SQLite goes on from in an empty table, given its name.
	sequenceEnd = "coalesce((SELECT seq FROM sqlite_sequence WHERE name = ?), 0)"
)

// changeTable reads the keys that triggers write to a table beside those of a collection in SQLite.
// Its sequence has no gaps, since SQLite has one writer and takes back a
// rolled-back number; so a gap shows that changes were trimmed.
type changeTable struct {
	db        *table.DB
	relations []*table.Relation
	// triggered has one for each of the relations.
	triggered []triggered
	textKeys  bool
	// name is the follower's, and prefix begins the name of each table and trigger.
	name, prefix string
	// changes and followers are the quoted names of the two tables. The follower
	// with no name has the log's Origin.
	changes, followers string
	// objects has the statement that makes each table and trigger, in order. A trigger with none must be absent.
	objects [][2]string

	position Position
	// schemaVersion is what it was when the objects were last seen in place.
	schemaVersion int64
	compare       string
	started       bool

	passed   Position
	passedAt time.Time
}

func openChangeTable(ctx context.Context, db *table.DB, followed *table.Table, name string, from Position) (Log, error) {
	c := &changeTable{db: db, relations: followed.Relations(), triggered: triggeredOf(followed), name: name, position: from}
	c.textKeys = followed.Collection().KeyForms != nil
	c.prefix = "bole_" + c.triggered[0].table + "_"
	if collection := followed.Collection(); !collection.BuiltIn {
		// Collections with the same tables and keys share a log, in which each has its own followers.
		// The digest keeps any other two apart, however their names run together.
		var names []string
		for _, t := range c.triggered {
			names = append(append(names, t.table, t.row), t.key...)
		}
		c.name, c.prefix = collection.Name+"/"+name, fmt.Sprintf("%s%08x_", c.prefix, crc32.ChecksumIEEE([]byte(strings.Join(names, "\x00"))))
	}
	c.changes, c.followers = db.Quote(c.prefix+"changes"), db.Quote(c.prefix+"followers")
	if err := c.install(ctx); table.Denied(err) {
		return nil, &UnavailableError{"the SQLite file is read-only, so no triggers can be added; make the file and its folder writable"}
	} else if err != nil {
		return nil, err
	}
	if from.Origin == "" {
		c.compare = noPosition
	}
	return c, nil
}

// intact reports whether every object is as it was made. A table that is dropped
// or renamed takes its triggers along.
func (c *changeTable) intact(ctx context.Context, q querier) (bool, error) {
	if err := q.QueryRowContext(ctx, "PRAGMA schema_version").Scan(&c.schemaVersion); err != nil {
		return false, err
	}
	if err := c.planObjects(ctx, q); err != nil {
		return false, err
	}
	for _, object := range c.objects {
		var found bool
		err := q.QueryRowContext(ctx, "SELECT coalesce(max(sql), '') = ?2 FROM sqlite_master WHERE name = ?1", object[0], object[1]).Scan(&found)
		if err != nil || !found {
			return false, err
		}
	}
	var hasOrigin bool
	err := q.QueryRowContext(ctx, "SELECT count(*) FROM "+c.followers+" WHERE name = ''").Scan(&hasOrigin)
	return hasOrigin, err
}

// install makes a new log, with a new Origin, unless the old one is intact.
func (c *changeTable) install(ctx context.Context) error {
	if intact, err := c.intact(ctx, c.db.SQL()); intact || err != nil {
		return err
	}
	tx, err := c.db.SQL().BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // After Commit it does nothing.
	// Another node may have installed the log meanwhile.
	if intact, err := c.intact(ctx, tx); intact || err != nil {
		return err
	}
	for _, object := range c.objects {
		kind := "TRIGGER"
		if strings.HasPrefix(object[1], "CREATE TABLE") {
			kind = "TABLE"
		}
		if _, err := tx.ExecContext(ctx, "DROP "+kind+" IF EXISTS "+c.db.Quote(object[0])+"; "+object[1]); err != nil {
			return err
		}
	}
	if _, err := tx.ExecContext(ctx, "INSERT INTO "+c.followers+" (name, seq) VALUES ('', ?)", rand.Text()); err != nil {
		return err
	}
	return tx.Commit()
}

// head returns the log's end, and mends the log if the database's schema has changed.
func (c *changeTable) head(ctx context.Context) (head Position, err error) {
	var version int64
	if err := c.db.SQL().QueryRowContext(ctx, "PRAGMA schema_version").Scan(&version); err != nil {
		return head, err
	}
	if version != c.schemaVersion {
		if err := c.install(ctx); err != nil {
			return head, err
		}
	}
	return c.End(ctx)
}

func (c *changeTable) End(ctx context.Context) (head Position, err error) {
	// A statement that ends by OR FAIL keeps its rows, but leaves sqlite_sequence as it was.
	err = c.db.SQL().QueryRowContext(ctx, "SELECT seq, max("+sequenceEnd+", (SELECT coalesce(max(seq), 0) FROM "+c.changes+")) FROM "+c.followers+" WHERE name = ''",
		c.prefix+"changes").Scan(&head.Origin, &head.Offset)
	return head, err
}

func (c *changeTable) Next(ctx context.Context) (Commit, error) {
	for began := time.Now(); ; {
		if c.started {
			select {
			case <-ctx.Done():
				return Commit{}, ctx.Err()
			case <-time.After(pollInterval):
			}
		}
		head, err := c.head(ctx)
		if err != nil {
			return Commit{}, err
		}
		if c.started && head == c.position && time.Since(began) < Heartbeat {
			continue
		}
		commit := Commit{Position: head, Current: true, Changes: table.Changes{Compare: c.compare}}
		switch {
		case commit.Compare != "":
		case head.Origin != c.position.Origin || head.Offset < c.position.Offset:
			commit.Compare = "the table or the database was replaced"
		default:
			commit.Changes, err = c.read(ctx, head)
			if err != nil {
				return Commit{}, err
			}
		}
		c.position, c.compare, c.started = head, "", true
		return commit, nil
	}
}

// read returns the changes up to head.
func (c *changeTable) read(ctx context.Context, head Position) (changes table.Changes, _ error) {
	columns := c.columns()
	rows, err := c.db.SQL().QueryContext(ctx, "SELECT "+strings.Join(columns, ", ")+" FROM "+c.changes+" WHERE seq > ? AND seq <= ?", c.position.Offset, head.Offset)
	if err != nil {
		return changes, err
	}
	defer rows.Close()
	values, targets, count := make([]any, len(columns)), make([]any, len(columns)), uint64(0)
	for i := range values {
		targets[i] = &values[i]
	}
	for ; rows.Next(); count++ {
		if err := rows.Scan(targets...); err != nil {
			return changes, err
		}
		relation := 0
		if index, noted := values[len(values)-1].(int64); noted && len(c.relations) > 1 {
			relation = min(max(int(index), 0), len(c.relations)-1)
		}
		switch key, usable := c.relations[relation].KeyOf(values); {
		case usable && relation == 0:
			changes.Keys = append(changes.Keys, key)
		case usable:
			// A trigger does not tell which columns have changed.
			changes.Admitted = append(changes.Admitted, table.Row{Relation: relation, Key: key})
		}
	}
	if count != head.Offset-c.position.Offset {
		changes = table.Changes{Compare: "the changes since the index's position have been trimmed"}
	}
	return changes, rows.Err()
}

// Passed trims the changes that every recent follower has passed.
func (c *changeTable) Passed(ctx context.Context, position Position) error {
	now := time.Now()
	if position == c.passed && now.Sub(c.passedAt) < forgetAfter/4 {
		return nil
	}
	_, registerErr := c.db.SQL().ExecContext(ctx, "REPLACE INTO "+c.followers+" SELECT ?, ?, ? FROM "+c.followers+" WHERE name = '' AND seq = ?",
		c.name, position.Offset, now.Unix(), position.Origin)
	_, trimErr := c.db.SQL().ExecContext(ctx, "DELETE FROM "+c.changes+" WHERE seq <= (SELECT min(seq) FROM "+c.followers+" WHERE seen > ?) AND seq <= "+sequenceEnd,
		now.Add(-forgetAfter).Unix(), c.prefix+"changes")
	if table.Denied(registerErr) {
		// The triggers are another node's, which does the trimming.
		registerErr, trimErr = nil, nil
	}
	if registerErr == nil && trimErr == nil {
		c.passed, c.passedAt = position, now
	}
	return errors.Join(registerErr, trimErr)
}

func (c *changeTable) Kind() string   { return "change_table" }
func (c *changeTable) Advice() string { return "" }
func (c *changeTable) Close()         {}
