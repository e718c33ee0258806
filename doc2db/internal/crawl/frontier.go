package crawl

import (
	"context"
	"database/sql"
	"errors"

	"github.com/bits-and-blooms/bloom/v3"
	// The driver of the frontier's database.
	_ "github.com/mattn/go-sqlite3"
)

// The filter takes 1.2 MB. Past this many addresses it errs more often, which costs time and loses no page.
const filterAddresses, filterErrors = 1_000_000, 0.01

// frontier is every address met so far, on disk, and the queue of those not fetched yet.
type frontier struct {
	db     *sql.DB
	filter *bloom.BloomFilter
	// met and taken count addresses.
	met, taken int
}

func newFrontier(ctx context.Context, filter *bloom.BloomFilter) (*frontier, error) {
	// Without a name, SQLite makes a temporary file that vanishes with its one connection, even on a kill.
	db, err := sql.Open("sqlite3", "")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	_, err = db.ExecContext(ctx, `CREATE TABLE met (address TEXT PRIMARY KEY, spelling TEXT, alias TEXT, depth INTEGER, hops INTEGER, taken INTEGER);
		CREATE INDEX queue ON met (depth) WHERE NOT taken`)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &frontier{db: db, filter: filter}, nil
}

// has asks the disk only when the filter says that the address may have been met.
func (f *frontier) has(ctx context.Context, address string) (met bool, err error) {
	if f.filter.TestString(address) {
		err = f.db.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM met WHERE address = ?)", address).Scan(&met)
	}
	return met, err
}

// add queues an address, which must be new.
func (f *frontier) add(ctx context.Context, link Link) error {
	f.filter.AddString(link.Address)
	f.met++
	_, err := f.db.ExecContext(ctx, "INSERT INTO met VALUES (?, ?, ?, ?, ?, 0)", link.Address, link.spelling, link.Alias, link.depth, link.hops)
	return err
}

// setAlias sets the alias of a known address, whose first link may have given none.
func (f *frontier) setAlias(ctx context.Context, link Link) error {
	_, err := f.db.ExecContext(ctx, "UPDATE met SET alias = ? WHERE address = ?", link.Alias, link.Address)
	return err
}

// take returns the earliest of the shallowest links. There must be one.
func (f *frontier) take(ctx context.Context) (link Link, err error) {
	f.taken++
	err = f.db.QueryRowContext(ctx, `UPDATE met SET taken = 1 WHERE rowid = (SELECT rowid FROM met WHERE NOT taken ORDER BY depth, rowid LIMIT 1)
		RETURNING address, spelling, alias, depth, hops`).Scan(&link.Address, &link.spelling, &link.Alias, &link.depth, &link.hops)
	return link, err
}
