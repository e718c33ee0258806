package documents

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"bole/common/schema"
	"bole/common/table"
)

// ledgerRow records what the last reading of an address found.
type ledgerRow struct {
	address string
	// origin is that of the source, and stamp the version of the file. With no stamp the file is read again.
	origin, stamp string
	// readSettings are the limits, the encoding and the version of the reader under which it was read.
	readSettings string
	// fault says why the file gave no document, and gaps what its document lacks.
	fault string
	gaps  []string
	// links are a page's, so that a crawl can pass through it without downloading it.
	links []string
}

func ledgerSchema() *schema.Collection {
	ledger := &schema.Collection{
		Name: schema.DocumentsLedger, Table: schema.DocumentsLedger, RowColumn: "id", MaxKey: math.MaxInt64,
		Key: schema.Field{Name: "id", Type: schema.KeyType, Column: "id"},
	}
	for _, name := range []string{"address", "origin", "stamp", "terms", "fault", "gaps", "links"} {
		ledger.Fields = append(ledger.Fields, schema.Field{Name: name, Type: schema.Text, Column: name})
	}
	return ledger
}

func (m ledgerRow) values() []string {
	links := strings.Join(m.links, "\n")
	if len(links) > schema.MaxTextBytes {
		m.stamp, links = "", ""
	}
	// A library's message may quote the bytes of a damaged file.
	fault := fmt.Sprintf("%.1000s", strings.ToValidUTF8(strings.ReplaceAll(m.fault, "\x00", ""), ""))
	return []string{m.address, m.origin, m.stamp, m.readSettings, fault, strings.Join(m.gaps, "\n"), links}
}

func ledgerRowOf(row schema.Record) ledgerRow {
	lines := func(text string) []string { return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' }) }
	v := row.Values
	return ledgerRow{v[0], v[1], v[2], v[3], v[4], lines(v[5]), lines(v[6])}
}

// store is the table of documents and their ledger. It is safe for concurrent use.
type store struct {
	db                *table.DB
	coll, ledgerColl  *schema.Collection
	documents, ledger *table.Table
	// writing serialises the workers' writes, which would otherwise wait on SQLite's busy timeout.
	writing sync.Mutex
}

func openStore(ctx context.Context, db *table.DB, coll *schema.Collection) (*store, error) {
	open := func(coll *schema.Collection) (*table.Table, error) {
		if err := db.Create(ctx, coll); err != nil {
			return nil, err
		}
		return db.Table(ctx, coll)
	}
	s := &store{db: db, coll: coll, ledgerColl: ledgerSchema()}
	var err error
	s.ledger, err = open(s.ledgerColl)
	if err != nil {
		return nil, err
	}
	s.documents, err = open(coll)
	return s, err
}

// lookup returns the address's ledger row, which may be empty, and whether it has a document.
func (s *store) lookup(ctx context.Context, address string) (known ledgerRow, stored bool, _ error) {
	key := Key(address)
	rows, err := s.ledger.Lookup(ctx, table.ByKey, []schema.Key{{Number: key}})
	if err != nil {
		return ledgerRow{}, false, err
	}
	if len(rows) > 0 {
		// A stored text has no spaces at its ends.
		known = ledgerRowOf(rows[0])
		if known.address != strings.TrimSpace(address) {
			return ledgerRow{}, false, fmt.Errorf("%s has the same key as %s; rename one of them", address, known.address)
		}
	}
	exists := fmt.Sprintf("SELECT EXISTS (SELECT 1 FROM %s WHERE %s = ?)", s.db.Quote(s.coll.Table), s.db.Quote(s.coll.Key.Column))
	err = s.db.SQL().QueryRowContext(ctx, exists, int64(key)).Scan(&stored)
	return known, stored, err
}

// refusal is an error for which one document is to blame.
type refusal struct{ error }

func (s *store) write(ctx context.Context, target *table.Table, coll *schema.Collection, address string, values []string) (table.Counts, error) {
	record, err := coll.NewRecord(strconv.FormatUint(Key(address), 10), values)
	if err == nil {
		err = target.Check(record)
	}
	if err != nil {
		return table.Counts{}, refusal{err}
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	counts, err := target.Apply(ctx, []table.Change{{Record: record}})
	if cause := table.Refused(err); cause != nil {
		err = refusal{cause}
	}
	return counts, err
}

func (s *store) note(ctx context.Context, m ledgerRow) error {
	_, err := s.write(ctx, s.ledger, s.ledgerColl, m.address, m.values())
	return err
}

// save writes in an order that any interruption leaves consistent: every document is in
// the ledger, where -prune finds it, and has a stamp only while it is of that version.
func (s *store) save(ctx context.Context, m ledgerRow, values []string) (table.Counts, error) {
	if err := s.note(ctx, ledgerRow{address: m.address, origin: m.origin, links: m.links}); err != nil {
		return table.Counts{}, err
	}
	counts, err := s.write(ctx, s.documents, s.coll, m.address, values)
	if err != nil {
		return counts, err
	}
	return counts, s.note(ctx, m)
}

// keys returns those of all documents, sorted.
func (s *store) keys(ctx context.Context) (keys []uint64, err error) {
	rows, err := s.db.SQL().QueryContext(ctx, fmt.Sprintf("SELECT %s FROM %s", s.db.Quote(s.coll.Key.Column), s.db.Quote(s.coll.Table)))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var key int64
		if err := rows.Scan(&key); err != nil {
			return nil, err
		}
		keys = append(keys, uint64(key))
	}
	slices.Sort(keys)
	return keys, rows.Err()
}

// scan visits the whole ledger.
func (s *store) scan(ctx context.Context, visit func(key uint64, m ledgerRow)) error {
	_, err := s.ledger.Scan(ctx, table.Slice{Of: 1}, func(row schema.Record) error {
		visit(row.Key.Number, ledgerRowOf(row))
		return nil
	})
	return err
}

// remove deletes a document and then its ledger row, and reports whether there was a document.
func (s *store) remove(ctx context.Context, key uint64) (existed bool, err error) {
	existed, err = s.documents.Delete(ctx, schema.Key{Number: key})
	if err == nil {
		_, err = s.ledger.Delete(ctx, schema.Key{Number: key})
	}
	return existed, err
}
