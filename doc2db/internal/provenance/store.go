// Package provenance remembers which file gave which rows of a table, so that an
// import can tell the rows that are no longer in their file.
package provenance

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"bole/common/schema"
	"bole/common/table"
)

// chunkKeys, at ten bytes each and doubled by escaping, fit MySQL's smallest default packet.
const chunkKeys = 100000

const (
	mysqlTable = "CREATE TABLE IF NOT EXISTS " + table.ImportsTable + ` (id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
		target CHAR(32) NOT NULL, file BLOB NOT NULL, gone TINYINT NOT NULL, baseline BIGINT NOT NULL, row_keys MEDIUMBLOB NOT NULL,
		INDEX (target)) ENGINE=InnoDB DEFAULT CHARSET=ascii`
	sqliteTable = "CREATE TABLE IF NOT EXISTS " + table.ImportsTable + ` (id INTEGER PRIMARY KEY,
		target TEXT NOT NULL, file BLOB NOT NULL, gone INTEGER NOT NULL, baseline INTEGER NOT NULL, row_keys BLOB NOT NULL)`
)

// fileState is what is known of one file.
type fileState struct {
	// given has the keys that the file held when it was last read. gone has those
	// that it held earlier, and whose rows have not been removed.
	given, gone Keys
	// baseline is how many rows the file had before it lost over half, or else 0.
	// Without it, the rows that a refused run added would let the next run pass the prune guard.
	baseline int
}

// store keeps the fileState of each of a table's files, as chunks of keys.
type store struct {
	db *table.DB
	// target stands for the table and its key column, in a form that no collation confuses.
	target string
}

// openStore sends no DDL where the table exists, so it needs no right to create.
func openStore(ctx context.Context, db *table.DB, coll *schema.Collection) (*store, error) {
	name, create := coll.Table, mysqlTable
	if db.MySQL() == nil {
		name, create = strings.ToLower(name), sqliteTable
	}
	sum := sha256.Sum256([]byte(name + "\x00" + strings.ToLower(strings.Join(coll.KeyColumnNames(), "\x00"))))
	_, err := db.SQL().ExecContext(ctx, "SELECT 1 FROM "+table.ImportsTable+" LIMIT 0")
	if err != nil {
		_, err = db.SQL().ExecContext(ctx, create)
	}
	return &store{db, hex.EncodeToString(sum[:16])}, wrap(err)
}

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("table %s: %w", table.ImportsTable, err)
}

type chunk struct {
	file     string
	gone     bool
	baseline int
	data     []byte
}

// scan visits the chunks that meet a further condition.
func (s *store) scan(ctx context.Context, visit func(chunk) error, condition string, args ...any) error {
	rows, err := s.db.SQL().QueryContext(ctx, "SELECT file, gone, baseline, row_keys FROM "+table.ImportsTable+
		" WHERE target = ? AND "+condition, append([]any{s.target}, args...)...)
	if err != nil {
		return wrap(err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var c chunk
		if err := rows.Scan(&c.file, &c.gone, &c.baseline, &c.data); err != nil {
			return wrap(err)
		}
		if err := visit(c); err != nil {
			return wrap(err)
		}
	}
	return wrap(rows.Err())
}

func (s *store) load(ctx context.Context, file string) (fileState, error) {
	var m fileState
	err := s.scan(ctx, func(c chunk) (err error) {
		if c.gone {
			m.baseline = c.baseline
			m.gone, err = appendDecoded(m.gone, c.data)
		} else {
			m.given, err = appendDecoded(m.given, c.data)
		}
		return err
	}, "file = ?", []byte(file))
	m.given = NewKeys(m.given)
	m.gone = NewKeys(m.gone).Without(m.given)
	if len(m.gone) == 0 {
		m.baseline = 0
	}
	return m, err
}

// scanOthers visits the keys that other files give, a chunk at a time.
func (s *store) scanOthers(ctx context.Context, file string, visit func(other string, given Keys)) error {
	return s.scan(ctx, func(c chunk) error {
		keys, err := appendDecoded(nil, c.data)
		visit(c.file, keys)
		return err
	}, "gone = 0 AND file <> ?", []byte(file))
}

// add needs only the right to insert.
func (s *store) add(ctx context.Context, file string, given Keys) error {
	return s.write(ctx, file, fileState{given: given}, nil)
}

// replace forgets the file, and those that it supersedes, and stores m in the same transaction.
func (s *store) replace(ctx context.Context, file string, m fileState, superseded ...string) error {
	return s.write(ctx, file, m, append(superseded, file))
}

func (s *store) write(ctx context.Context, file string, m fileState, forgotten []string) error {
	tx, err := s.db.SQL().BeginTx(ctx, nil)
	if err != nil {
		return wrap(err)
	}
	defer func() { _ = tx.Rollback() }()
	for _, name := range forgotten {
		if _, err := tx.ExecContext(ctx, "DELETE FROM "+table.ImportsTable+" WHERE target = ? AND file = ?", s.target, []byte(name)); err != nil {
			return wrap(err)
		}
	}
	for gone, keys := range []Keys{m.given, m.gone} {
		for some := range slices.Chunk(keys, chunkKeys) {
			_, err := tx.ExecContext(ctx, "INSERT INTO "+table.ImportsTable+" (target, file, gone, baseline, row_keys) VALUES (?, ?, ?, ?, ?)",
				s.target, []byte(file), gone, m.baseline, some.encode())
			if err != nil {
				return wrap(err)
			}
		}
	}
	return wrap(tx.Commit())
}

// clear forgets every file of the table.
func (s *store) clear(ctx context.Context) error {
	found := false
	err := s.scan(ctx, func(chunk) error { found = true; return nil }, "1 = 1 LIMIT 1")
	if err != nil || !found {
		return err
	}
	_, err = s.db.SQL().ExecContext(ctx, "DELETE FROM "+table.ImportsTable+" WHERE target = ?", s.target)
	return wrap(err)
}
