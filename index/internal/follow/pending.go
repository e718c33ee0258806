package follow

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"bole/common/schema"
	"bole/common/table"
)

// maxBlindReads is how often a row is read when the server cannot say whether its
// commit is visible. With the pauses between, that spans a few seconds.
const maxBlindReads = 9

// rereadPause grows from 10 ms to 640 ms, so that a slow commit shows within a second of becoming visible.
func rereadPause(reads int) time.Duration { return 10 * time.Millisecond << min(2*(reads-1), 6) }

// pendingRow is a row that must be read.
type pendingRow struct {
	// logged says that the log named the row, so its commit may not be visible yet.
	logged bool
	reads  int
	due    time.Time
}

// pendingRows has the rows to read, by key and by row id, indexed by table.By.
type pendingRows [2]map[schema.Key]pendingRow

func newPendingRows() pendingRows { return pendingRows{{}, {}} }

func (p pendingRows) add(by table.By, keys []schema.Key, logged bool) {
	for _, key := range keys {
		p[by][key] = pendingRow{logged: logged || p[by][key].logged}
	}
}

func (p pendingRows) keys(by table.By) []schema.Key {
	return slices.SortedFunc(maps.Keys(p[by]), schema.Key.Compare)
}

// wait returns the time until the next row is due, or at most a minute.
func (p pendingRows) wait() time.Duration {
	wait, now := time.Minute, time.Now()
	for _, rows := range p {
		for _, row := range rows {
			wait = min(wait, row.due.Sub(now))
		}
	}
	return wait
}

// readPending reads the rows that are due, and installs them in one snapshot.
func (s *session) readPending(ctx context.Context) error {
	// A row id leads to the key that the row has, and to the key that it had.
	err := s.read(ctx, table.ByRow, func(rows []schema.Key, records []schema.Record) error {
		ids := make([]int64, len(rows))
		for i, row := range rows {
			ids[i] = int64(row.Number)
		}
		keys, err := s.Sink.KeysOfRows(ctx, ids)
		for _, record := range records {
			if s.Slice.Contains(s.Collection, record.Key) {
				keys = append(keys, record.Key)
			}
		}
		s.pending.add(table.ByKey, keys, false)
		return err
	})
	if err != nil || len(s.pending[table.ByKey]) == 0 {
		return err
	}
	update := s.Sink.Update()
	err = s.read(ctx, table.ByKey, func(keys []schema.Key, records []schema.Record) error { return apply(update, keys, records) })
	return errors.Join(err, update.Commit())
}

// apply deletes those of keys that have no record. One that is spelled otherwise than its key is another's.
func apply(update Update, keys []schema.Key, records []schema.Record) error {
	byKey := make(map[schema.Key]*schema.Record, len(records))
	for i := range records {
		byKey[records[i].Key] = &records[i]
	}
	for _, key := range keys {
		var err error
		if record := byKey[key]; record != nil {
			err = update.Put(*record)
		} else {
			err = update.Delete(key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// read passes the rows that are due to use, a batch at a time. Rows whose commit
// may not be visible yet stay pending.
func (s *session) read(ctx context.Context, by table.By, use func(keys []schema.Key, records []schema.Record) error) error {
	rows, now := s.pending[by], time.Now()
	due := map[bool][]schema.Key{}
	for key, row := range rows {
		if !row.due.After(now) {
			due[row.logged] = append(due[row.logged], key)
		}
	}
	// A new map, since one that has been large never shrinks.
	left := map[schema.Key]pendingRow{}
	for logged, keys := range due {
		slices.SortFunc(keys, schema.Key.Compare)
		for batch := range slices.Chunk(keys, s.reader.BatchSize()) {
			var found table.Settled
			var err error
			if logged {
				found, err = s.reader.LookupSettled(ctx, by, batch)
			} else {
				found.Records, err = s.reader.Lookup(ctx, by, batch)
			}
			if err == nil {
				err = use(batch, found.Records)
			}
			if err != nil {
				return err
			}
			s.noteChanged(found.Unreadable)
			for _, key := range found.Unsure {
				if reads := rows[key].reads + 1; reads < maxBlindReads || !found.Blind {
					left[key] = pendingRow{logged: true, reads: reads, due: now.Add(rereadPause(reads))}
				}
			}
		}
	}
	for key, row := range rows {
		if row.due.After(now) {
			left[key] = row
		}
	}
	s.pending[by] = left
	return nil
}
