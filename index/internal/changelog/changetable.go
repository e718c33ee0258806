package changelog

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"
	"unicode"

	"bole/common/schema"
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

// changeTable reads the keys that triggers write to a table beside an SQLite table.
// Its sequence has no gaps, since SQLite has one writer and takes back a
// rolled-back number; so a gap shows that changes were trimmed.
type changeTable struct {
	db         *table.DB
	collection *schema.Collection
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

func openChangeTable(ctx context.Context, db *table.DB, collection *schema.Collection, name string, from Position) (Log, error) {
	prefix := "bole_" + collection.Table + "_"
	if !collection.BuiltIn {
		// Collections with one table and key share a log, in which each has its own followers.
		// The digest keeps any other two apart, however their names run together.
		spelled := *collection
		spelled.Table, spelled.RowColumn, spelled.Key.Column = lowerASCII(spelled.Table), lowerASCII(spelled.RowColumn), lowerASCII(spelled.Key.Column)
		digest := crc32.ChecksumIEEE([]byte(spelled.Table + "\x00" + spelled.RowColumn + "\x00" + spelled.Key.Column))
		collection, name, prefix = &spelled, collection.Name+"/"+name, fmt.Sprintf("bole_%s_%08x_", spelled.Table, digest)
	}
	c := &changeTable{
		db: db, collection: collection, name: name, prefix: prefix,
		changes: db.Quote(prefix + "changes"), followers: db.Quote(prefix + "followers"), position: from,
	}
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

// lowerASCII gives one spelling to the names that SQLite takes for the same.
func lowerASCII(name string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, name)
}

// planObjects sets the objects that suit the table as it is now.
func (c *changeTable) planObjects(ctx context.Context, q querier) error {
	collisions, err := c.collisions(ctx, q)
	if err != nil {
		return err
	}
	c.objects = [][2]string{
		{c.prefix + "changes", "CREATE TABLE " + c.changes + " (seq INTEGER PRIMARY KEY AUTOINCREMENT, changed_key)"},
		{c.prefix + "followers", "CREATE TABLE " + c.followers + " (name TEXT PRIMARY KEY, seq, seen INTEGER)"},
		{c.prefix + "bound", fmt.Sprintf("CREATE TRIGGER %s AFTER INSERT ON %s WHEN NEW.seq %% 1000 = 0 BEGIN DELETE FROM %[2]s WHERE seq <= NEW.seq - %d; END",
			c.db.Quote(c.prefix+"bound"), c.changes, maxChanges)},
	}
	of, key, id := c.db.Quote(c.collection.Table), c.db.Quote(c.collection.Key.Column), c.db.Quote(c.collection.RowColumn)
	keysWhere := "SELECT " + key + " FROM " + of + " WHERE "
	// OR REPLACE deletes the row that has the same id without a DELETE trigger.
	replaced := keysWhere + id + " = NEW." + id
	var insertedOver, updatedOver []string
	for _, collision := range collisions {
		insertedOver = append(insertedOver, keysWhere+collision)
		updatedOver = append(updatedOver, keysWhere+collision+" AND "+key+" IS NOT OLD."+key)
	}
	for _, trigger := range [][3]string{
		{"insert", "AFTER INSERT", "VALUES (NEW." + key + ")"},
		{"update", "AFTER UPDATE", "SELECT OLD." + key + " UNION SELECT NEW." + key},
		{"delete", "AFTER DELETE", "VALUES (OLD." + key + ")"},
		{"insert_over", "BEFORE INSERT", replaced},
		{"update_over", "BEFORE UPDATE OF " + id, replaced},
		{"insert_unique", "BEFORE INSERT", strings.Join(insertedOver, " UNION ALL ")},
		{"update_unique", "BEFORE UPDATE", strings.Join(updatedOver, " UNION ALL ")},
	} {
		name, statement := c.prefix+trigger[0], ""
		if trigger[2] != "" {
			statement = fmt.Sprintf("CREATE TRIGGER %s %s ON %s BEGIN INSERT INTO %s (changed_key) %s; END", c.db.Quote(name), trigger[1], of, c.changes, trigger[2])
		}
		c.objects = append(c.objects, [2]string{name, statement})
	}
	return nil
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
		commit := Commit{Position: head, Current: true, Compare: c.compare}
		switch {
		case commit.Compare != "":
		case head.Origin != c.position.Origin || head.Offset < c.position.Offset:
			commit.Compare = "the table or the database was replaced"
		default:
			commit.Keys, err = c.keys(ctx, head)
			if err != nil {
				return Commit{}, err
			}
			if uint64(len(commit.Keys)) != head.Offset-c.position.Offset {
				commit.Keys, commit.Compare = nil, "the changes since the index's position have been trimmed"
			}
		}
		c.position, c.compare, c.started = head, "", true
		return commit, nil
	}
}

// keys returns one number for each change up to head. A number that is no row's key costs only a read.
func (c *changeTable) keys(ctx context.Context, head Position) (keys []uint64, _ error) {
	rows, err := c.db.SQL().QueryContext(ctx, "SELECT coalesce(CAST(changed_key AS TEXT), '') FROM "+c.changes+" WHERE seq > ? AND seq <= ?", c.position.Offset, head.Offset)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		// A text column can hold keys that SQLite's integers cannot, and a REAL one gives 7.0.
		key, _ := strconv.ParseUint(strings.TrimSuffix(text, ".0"), 10, 64)
		keys = append(keys, key)
	}
	return keys, rows.Err()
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
