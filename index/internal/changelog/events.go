package changelog

import (
	"context"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/replication"

	"bole/common/table"
)

// events gathers what binlog events say of a collection's relations into commits.
type events struct {
	followed *table.Table
	// tables has one for each relation.
	tables []*followedTable

	open          Commit
	inTransaction bool
	// prepared has what each XA transaction will change when it commits, by its id.
	prepared map[string]Commit
}

// maxPrepared bounds the ids of XA transactions that end without an XA statement,
// as those of one phase do. To forget one costs a comparison at most.
const maxPrepared = 10_000

func newEvents(followed *table.Table) *events {
	e := &events{followed: followed}
	for i, relation := range followed.Relations() {
		e.tables = append(e.tables, newFollowedTable(i, relation.Name))
	}
	return e
}

// follows reports whether the rows of a table are of any interest.
func (e *events) follows(mapped *replication.TableMapEvent) bool {
	return slices.ContainsFunc(e.tables, func(t *followedTable) bool { return t.is(mapped) })
}

// take returns a commit if the events so far leave no transaction open.
func (e *events) take() *Commit {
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
		for _, t := range e.tables {
			if t.is(body.Table) {
				e.readRows(ctx, t, body)
			}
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
	case slices.ContainsFunc(e.tables, func(t *followedTable) bool { return t.namedIn(database, statement) }):
		// The statement itself may hold a profile, so it stays out of the message.
		e.open.Compare = "the log has a statement on the table, or on one that is joined or cascades to it, such as DDL or TRUNCATE, without its rows"
	case e.inTransaction && !strings.HasPrefix(start, "SAVEPOINT") && !strings.HasPrefix(start, "ROLLBACK"):
		e.open.Opaque = true
	}
}

// readXA reports an XA transaction's rows again when it commits, since the log has
// them at its PREPARE, before they are visible.
func (e *events) readXA(statement string) {
	switch verb, id, _ := strings.Cut(statement[len("XA "):], " "); verb {
	case "END":
		if e.prepared == nil || len(e.prepared) == maxPrepared {
			e.prepared = map[string]Commit{}
		}
		var copied Commit
		copied.Add(e.open)
		e.prepared[id] = copied
	case "COMMIT":
		var known bool
		e.open, known = e.prepared[id]
		if !known {
			e.open.Compare = "an XA transaction has committed that was prepared before the log was opened"
		}
		fallthrough
	case "ROLLBACK":
		delete(e.prepared, id)
	}
}
