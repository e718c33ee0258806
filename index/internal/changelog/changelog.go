// Package changelog reports which rows of a collection's tables have changed, from MySQL's
// binlog or from a table that SQLite's triggers fill. It never reports what the
// rows hold. They are read again by key, so that one decoder serves the first
// load and every change, whatever the log's row image.
package changelog

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"bole/common/table"
)

// Heartbeat is how often an idle log returns an empty commit.
const Heartbeat = time.Second

// Position is a point in a log, just after a commit. The zero Position is none.
type Position struct {
	// File is the binlog's name.
	File   string `json:"file,omitempty"`
	Offset uint64 `json:"offset,omitempty"`
	// Origin tells this log from another that has the same name and offsets.
	Origin string `json:"origin,omitempty"`
}

// Before reports whether p is earlier in the same log. A file's number may gain a digit.
func (p Position) Before(other Position) bool {
	return cmp.Or(len(p.File)-len(other.File), cmp.Compare(p.File, other.File), cmp.Compare(p.Offset, other.Offset)) < 0
}

// Commit is what one or more transactions did to a collection's tables.
type Commit struct {
	table.Changes
	// Opaque says that a write was logged as a statement on another table. It may have
	// reached these through a trigger, a view or a function.
	Opaque   bool
	Position Position
	// Current says that every commit made before Open has been returned.
	Current bool
}

// Add merges a later commit into c.
func (c *Commit) Add(next Commit) {
	c.Changes.Add(next.Changes)
	c.Opaque, c.Position, c.Current = c.Opaque || next.Opaque, next.Position, c.Current || next.Current
}

// Log is an open change log.
type Log interface {
	// Kind names the way of following.
	Kind() string
	// Advice is a setting that would make following quicker, or empty.
	Advice() string
	// Next waits for a commit or a Heartbeat. It fails within seconds if the database falls silent.
	// If Open could not start where it was asked to, the first commit has Compare set.
	Next(ctx context.Context) (Commit, error)
	// End returns where the log ends now. It may be called during Next.
	End(ctx context.Context) (Position, error)
	// Passed says that the follower will never again ask for what lies before a
	// position. It may be called during Next.
	Passed(ctx context.Context, position Position) error
	Close()
}

// ErrLost is in the chain of an error after which the log cannot be read from the
// same position.
var ErrLost = errors.New("the log cannot be read from where the index left off")

// UnavailableError says that the database answers but gives no log, and which
// setting or grant would change that.
type UnavailableError struct{ Fix string }

func (e *UnavailableError) Error() string { return e.Fix }

// Logs opens those of one database. Its readers of a binlog share one connection once they have caught up.
type Logs struct {
	db *table.DB
	// opening has a token while a reader looks for a stream or starts one.
	opening chan struct{}
	// mu guards streams, and the fields of each stream and reader that say so.
	mu      sync.Mutex
	streams []*stream
}

// NewLogs connects to nothing.
func NewLogs(db *table.DB) *Logs { return &Logs{db: db, opening: make(chan struct{}, 1)} }

// Open starts to read the changes to a table's Relations at from, or at the log's end if from is zero or
// gone. name is the follower's, and stays the same over restarts.
func (l *Logs) Open(ctx context.Context, followed *table.Table, name string, from Position) (Log, error) {
	if l.db.MySQL() != nil {
		return l.openBinlog(ctx, followed, from)
	}
	return openChangeTable(ctx, l.db, followed, name, from)
}

const noPosition = "the index has no position in the log"
