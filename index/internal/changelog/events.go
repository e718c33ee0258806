package changelog

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/replication"

	"bole/common/schema"
	"bole/common/table"
)

// events gathers what binlog events say of one table into commits.
type events struct {
	db         *table.DB
	collection *schema.Collection
	database   string
	// These find a name in a statement.
	namesTable, namesDatabase *regexp.Regexp

	// key and row are the columns' places in the events that have tableID.
	key, row column
	tableID  uint64

	open          Commit
	inTransaction bool
	// prepared has what each XA transaction will change when it commits, by its id.
	prepared map[string]Commit
}

// maxPrepared bounds the ids of XA transactions that end without an XA statement,
// as those of one phase do. To forget one costs a comparison at most.
const maxPrepared = 10_000

// column is an integer column as events have it.
type column struct {
	// place is -1 if the table has no such column.
	place int
	// mask undoes the sign that events give an unsigned value.
	mask uint64
}

func newEvents(db *table.DB, collection *schema.Collection) *events {
	names := func(name string) *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|[^\w$])` + regexp.QuoteMeta(name) + `($|[^\w$])`)
	}
	database := db.MySQL().DBName
	return &events{db: db, collection: collection, database: database, namesTable: names(collection.Table), namesDatabase: names(database)}
}

// ours ignores letter case, as some servers do. To take another table for ours
// costs only some reads.
func (e *events) ours(t *replication.TableMapEvent) bool {
	return strings.EqualFold(string(t.Table), e.collection.Table) && strings.EqualFold(string(t.Schema), e.database)
}

// decodeRows runs on the library's goroutine, and skips the rows of other tables.
func (e *events) decodeRows(event *replication.RowsEvent, data []byte) error {
	start, err := event.DecodeHeader(data)
	if err == nil && e.ours(event.Table) && event.DecodeData(start, data) != nil {
		event.Rows = nil
	}
	return err
}

// take returns a commit if the event leaves no transaction open.
func (e *events) take(ctx context.Context, event *replication.BinlogEvent) *Commit {
	e.read(ctx, event)
	if e.inTransaction {
		return nil
	}
	commit := e.open
	e.open = Commit{}
	return &commit
}

func (e *events) read(ctx context.Context, event *replication.BinlogEvent) {
	switch body := event.Event.(type) {
	case *replication.MariadbGTIDEvent:
		e.inTransaction = !body.IsStandalone()
	case *replication.XIDEvent:
		e.inTransaction = false
	case *replication.QueryEvent:
		e.readStatement(string(body.Schema), string(body.Query))
	case *replication.RowsEvent:
		if e.ours(body.Table) {
			e.readRows(ctx, body)
		}
	case *replication.TransactionPayloadEvent:
		for _, inner := range body.Events {
			e.read(ctx, inner)
		}
	case *replication.ExecuteLoadQueryEvent:
		e.open.Compare = "LOAD DATA was logged as a statement"
	default:
		switch event.Header.EventType {
		case replication.XA_PREPARE_LOG_EVENT:
			e.inTransaction = false
		case replication.INCIDENT_EVENT:
			e.open.Compare = "the server says that its log lacks some changes"
		}
	}
}

func (e *events) readStatement(database, statement string) {
	start := strings.ToUpper(statement[:min(len(statement), 16)])
	switch {
	case start == "BEGIN", strings.HasPrefix(start, "XA START"):
		e.inTransaction = true
	case start == "COMMIT", start == "ROLLBACK":
		e.inTransaction = false
	case strings.HasPrefix(start, "XA "):
		e.readXA(statement)
	case e.namesTable.MatchString(statement) && (strings.EqualFold(database, e.database) || e.namesDatabase.MatchString(statement)),
		strings.HasPrefix(start, "DROP") && e.namesDatabase.MatchString(statement):
		// The statement itself may hold a profile, so it stays out of the message.
		e.open.Compare = "the log has a statement on the table, such as DDL or TRUNCATE, without its rows"
	}
}

// readXA tells a transaction's rows again when it commits: the log has them where it was prepared.
func (e *events) readXA(statement string) {
	switch verb, id, _ := strings.Cut(statement[len("XA "):], " "); verb {
	case "END":
		if e.prepared == nil || len(e.prepared) == maxPrepared {
			e.prepared = map[string]Commit{}
		}
		e.prepared[id] = Commit{Keys: slices.Clone(e.open.Keys), Rows: slices.Clone(e.open.Rows), Compare: e.open.Compare}
	case "COMMIT":
		var known bool
		if e.open, known = e.prepared[id]; !known {
			e.open.Compare = "an XA transaction has committed that was prepared before the log was opened"
		}
		fallthrough
	case "ROLLBACK":
		delete(e.prepared, id)
	}
}

func (e *events) readRows(ctx context.Context, event *replication.RowsEvent) {
	// The server numbers a table anew after any DDL, logged or not. Events from
	// before a DDL may be misread by today's columns, but that DDL brings a comparison.
	if event.TableID != e.tableID && e.findColumns(ctx) == nil {
		e.tableID = event.TableID
	}
	if event.TableID != e.tableID || len(event.Rows) == 0 {
		e.open.Compare = "a row event could not be read"
		return
	}
	isUpdate := event.ColumnBitmap2 != nil
	for i, row := range event.Rows {
		skipped := event.SkippedColumns[i]
		if key, ok := e.key.read(row, skipped); ok {
			e.open.Keys = append(e.open.Keys, key)
		} else if id, ok := e.row.read(row, skipped); ok {
			e.open.Rows = append(e.open.Rows, id)
		} else if isAfter := isUpdate && i%2 == 1; !isAfter {
			// An update's second image may have only the columns that changed.
			e.open.Compare = "a row event has neither the key nor the row id"
		}
	}
}

func (c column) read(row []any, skipped []int) (uint64, bool) {
	if c.place < 0 || c.place >= len(row) || slices.Contains(skipped, c.place) {
		return 0, false
	}
	switch value := reflect.ValueOf(row[c.place]); {
	case value.CanInt():
		return uint64(value.Int()) & c.mask, true
	case value.CanUint():
		return value.Uint(), true
	case value.Kind() == reflect.String:
		number, err := strconv.ParseUint(value.String(), 10, 64)
		return number, err == nil
	}
	return 0, false
}

func (e *events) findColumns(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	rows, err := e.db.SQL().QueryContext(ctx, `SELECT column_name, ordinal_position, data_type, column_type
		FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ?`, e.collection.Table)
	if err != nil {
		return err
	}
	defer rows.Close()
	e.key.place, e.row.place = -1, -1
	for rows.Next() {
		var name, base, declared string
		found := column{mask: ^uint64(0)}
		if err := rows.Scan(&name, &found.place, &base, &declared); err != nil {
			return err
		}
		found.place--
		if bits, narrow := map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32}[base]; narrow && strings.Contains(declared, "unsigned") {
			found.mask = 1<<bits - 1
		}
		if strings.EqualFold(name, e.collection.Key.Column) {
			e.key = found
		}
		if strings.EqualFold(name, e.collection.RowColumn) {
			e.row = found
		}
	}
	return rows.Err()
}
