package httpserver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"bole/common/schema"
	"bole/common/table"
)

const (
	// maxRecordBody holds the longest text, even with every character escaped.
	maxRecordBody = 8 << 20
	// A batch is one transaction, and is held in memory whole.
	maxBatchBody    = 32 << 20
	maxBatchRecords = 100_000
	// writeTimeout outlasts the wait for a row lock, which is 50 s in MySQL.
	writeTimeout = time.Minute
)

// Table is what the routes for records need of a collection's SQL table.
type Table interface {
	// Lookup returns the records that exist.
	Lookup(ctx context.Context, by table.By, keys []schema.Key) ([]schema.Record, error)
	// StoredKeys returns their keys, as their rows spell them.
	StoredKeys(ctx context.Context, keys []schema.Key) ([]schema.Key, error)
	// ReadOnly says why the table takes no writes, if it takes none.
	ReadOnly() error
	// Put stores all of the records or none.
	Put(ctx context.Context, records []schema.Record) (table.Counts, error)
	// Delete reports whether there was a record with the key.
	Delete(ctx context.Context, key schema.Key) (bool, error)
}

// Database opens a collection's Table for one request.
type Database func(context.Context, *schema.Collection) (Table, error)

// Tables makes a Database of a function that returns some concrete type of Table.
func Tables[T Table](open func(context.Context, *schema.Collection) (T, error)) Database {
	return func(ctx context.Context, collection *schema.Collection) (Table, error) {
		opened, err := open(ctx, collection)
		if err != nil {
			return nil, err
		}
		return opened, nil
	}
}

type writeReply struct {
	Added     int `json:"added"`
	Updated   int `json:"updated"`
	Unchanged int `json:"unchanged"`
	Deleted   int `json:"deleted"`
	// Searchable says that a search on any node now sees the write.
	Searchable    bool   `json:"searchable"`
	MissingShards []int  `json:"missing_shards"`
	Message       string `json:"message,omitempty"`
}

// tableAccess is the table that a request reads or writes, and the key in its path.
type tableAccess struct {
	collection
	Table
	key schema.Key
}

// onTable makes a route of a handler that goes to SQL.
func (s *server) onTable(handle func(*gin.Context, tableAccess) error) gin.HandlerFunc {
	return s.on(func(c *gin.Context, collection collection) (err error) {
		p := urlParams(c)
		p.refuseUnknown()
		if p.err != nil {
			return p.err
		}
		if tokenOf(c) == nil {
			collection.Collection = collection.configured
		}
		t := tableAccess{collection: collection}
		if _, named := c.Params.Get("id"); named {
			t.key, err = keyInPath(collection.Collection, c.Request)
			if err != nil {
				return badRequest("bad_record", "%v", err)
			}
		}
		if tokenOf(c) != nil {
			return s.getIndexed(c, t)
		}
		// The table's shape is read each time, as it may be altered at any moment.
		t.Table, err = s.DB(c.Request.Context(), collection.Collection)
		if err == nil && isWrite(c.Request.Method, c.FullPath()) {
			err = t.ReadOnly()
		}
		if err != nil {
			return databaseError(err)
		}
		return databaseError(handle(c, t))
	})
}

func databaseError(err error) error {
	switch _, refused := errors.AsType[*table.RefusedRecord](err); {
	case refused, errors.Is(err, table.ErrNoTransactions):
		return badRequest("bad_record", "%v", err)
	case errors.Is(err, table.ErrView), errors.Is(err, table.ErrJoined):
		return &apiError{http.StatusForbidden, "forbidden", err.Error()}
	case table.Denied(err):
		return &apiError{http.StatusForbidden, "forbidden", fmt.Sprintf("%v; to write through Bole, its user needs INSERT, UPDATE and DELETE on a database that is not read-only", err)}
	case table.Full(err):
		return &apiError{http.StatusInsufficientStorage, "disk_full", fmt.Sprintf("%v; make room on the database's disk, and send the request again", err)}
	case table.Unreachable(err), errors.Is(err, table.ErrNoTable), errors.Is(err, table.ErrReshaped):
		return &apiError{http.StatusServiceUnavailable, "database_unavailable", fmt.Sprintf("%v; send the request again later, which is safe even if it was stored", err)}
	}
	return err
}

func (t tableAccess) notFound() error {
	return &apiError{http.StatusNotFound, "unknown_record", "no record has the " + t.ShowKey(t.key)}
}

func (s *server) getRecord(c *gin.Context, t tableAccess) error {
	records, err := t.Lookup(c.Request.Context(), table.ByKey, []schema.Key{t.key})
	if err != nil || len(records) == 0 {
		return cmp.Or(err, t.notFound())
	}
	return sendEncoded(c, t.AppendJSON(nil, records[0], nil))
}

func (s *server) putRecord(c *gin.Context, t tableAccess) error {
	key, values, err := t.SplitJSON(stateOf(c).body)
	var record schema.Record
	if err == nil {
		record, err = t.NewRecord(cmp.Or(key, t.KeyText(t.key)), values)
	}
	if err != nil {
		return badRequest("bad_record", "%v", err)
	}
	if record.Key != t.key && !t.sameRow(c.Request.Context(), record.Key, t.key) {
		return badRequest("bad_record", "the record's %s is %s and the path's is %s; make them the same, or leave it out of the record", t.Key.Name, t.AppendKey(nil, record.Key), t.AppendKey(nil, t.key))
	}
	return s.put(c, t, []schema.Record{record})
}

// sameRow reports whether two keys are spellings of one that is stored.
func (t tableAccess) sameRow(ctx context.Context, a, b schema.Key) bool {
	first, _ := t.StoredKeys(ctx, []schema.Key{a})
	second, _ := t.StoredKeys(ctx, []schema.Key{b})
	return first != nil && slices.Equal(first, second)
}

// spellings returns some keys, and also those that their rows have if the database may spell them otherwise.
func (t tableAccess) spellings(ctx context.Context, keys []schema.Key) ([]schema.Key, error) {
	if !slices.Contains(t.KeyForms, schema.TextPart) {
		return keys, nil
	}
	stored, err := t.StoredKeys(ctx, keys)
	all := slices.Concat(keys, stored)
	slices.SortFunc(all, schema.Key.Compare)
	return slices.Compact(all), err
}

func (s *server) postRecords(c *gin.Context, t tableAccess) error {
	badLine := func(line int, cause error) error {
		return badRequest("bad_record", "line %d: %v; nothing was stored", line, cause)
	}
	var records []schema.Record
	var lines []int
	number := 0
	for line := range bytes.Lines(stateOf(c).body) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if len(records) == maxBatchRecords {
			return &apiError{http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("the batch has more than the limit of %d records; send fewer at a time", maxBatchRecords)}
		}
		key, values, err := t.SplitJSON(line)
		if err != nil {
			return badLine(number, err)
		}
		record, err := t.NewRecord(key, values)
		if err != nil {
			return badLine(number, err)
		}
		records, lines = append(records, record), append(lines, number)
	}
	if records == nil {
		return badRequest("bad_body", "the body has no record; send one JSON object on each line")
	}
	err := s.put(c, t, records)
	if refused, ok := errors.AsType[*table.RefusedRecord](err); ok {
		return badLine(lines[refused.Index], refused)
	}
	return err
}

func (s *server) put(c *gin.Context, t tableAccess, records []schema.Record) error {
	ctx, cancel := context.WithTimeout(c.Request.Context(), writeTimeout)
	defer cancel()
	counts, err := t.Put(ctx, records)
	if err != nil {
		return err
	}
	keys := make([]schema.Key, len(records))
	for i, record := range records {
		keys[i] = record.Key
	}
	keys, err = t.spellings(ctx, keys)
	if err != nil {
		return err
	}
	return s.written(c, t, keys, writeReply{Added: counts.Added, Updated: counts.Updated, Unchanged: counts.Unchanged})
}

func (s *server) deleteRecord(c *gin.Context, t tableAccess) error {
	ctx, cancel := context.WithTimeout(c.Request.Context(), writeTimeout)
	defer cancel()
	keys, err := t.spellings(ctx, []schema.Key{t.key})
	if err != nil {
		return err
	}
	found, err := t.Delete(ctx, t.key)
	if err != nil {
		return err
	}
	if !found {
		// Another client may have just deleted it, and no search should find it after this reply.
		_ = s.Node.Refresh(ctx, t.Collection, keys)
		return t.notFound()
	}
	return s.written(c, t, keys, writeReply{Deleted: 1})
}

// written answers a write that is committed, once its shards have read it.
func (s *server) written(c *gin.Context, t tableAccess, keys []schema.Key, reply writeReply) error {
	status := http.StatusOK
	reply.Searchable, reply.MissingShards = true, []int{}
	missing := s.Node.Refresh(c.Request.Context(), t.Collection, keys)
	if missing != nil {
		status, reply.Searchable, reply.MissingShards = http.StatusAccepted, false, missing.Shards
		reply.Message = fmt.Sprintf("stored, but not yet searchable: %v; it will be, without another write", missing)
	}
	c.JSON(status, reply)
	return nil
}
