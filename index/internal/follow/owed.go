package follow

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"bole/common/schema"
	"bole/common/table"
	"bole/index/internal/shard"
)

// blindReads is how often a row is read where the server cannot tell whether it
// is settled. With the pauses between, that spans a few seconds.
const blindReads = 9

// rereadPause grows from 10 ms to 640 ms, so that a slow commit shows within a second of becoming visible.
func rereadPause(reads int) time.Duration { return 10 * time.Millisecond << min(2*(reads-1), 6) }

// debt is a row that must be read.
type debt struct {
	// logged says that the log named the row, so its commit may not be visible yet.
	logged bool
	reads  int
	due    time.Time
}

// owed has the debts by key and by row id, indexed by table.By.
type owed [2]map[uint64]debt

func newOwed() owed { return owed{{}, {}} }

func (o owed) add(by table.By, numbers []uint64, logged bool) {
	for _, number := range numbers {
		o[by][number] = debt{logged: logged || o[by][number].logged}
	}
}

func (o owed) numbers(by table.By) []uint64 { return slices.Sorted(maps.Keys(o[by])) }

// wait returns the time until the next debt is due, or at most a minute.
func (o owed) wait() time.Duration {
	wait, now := time.Minute, time.Now()
	for _, debts := range o {
		for _, d := range debts {
			wait = min(wait, d.due.Sub(now))
		}
	}
	return wait
}

// readOwed reads the rows that are due, and installs them in one snapshot.
func (s *session) readOwed(ctx context.Context) error {
	// A row id leads to the key that the row has, and to the key that it had.
	err := s.read(ctx, table.ByRow, func(rows []uint64, records []schema.Record) error {
		var keys []uint64
		for _, row := range rows {
			keys = s.Shard.KeysOfRow(keys, int64(row))
		}
		for _, record := range records {
			if s.holds(record.Key) {
				keys = append(keys, record.Key)
			}
		}
		s.owed.add(table.ByKey, keys, false)
		return nil
	})
	if err != nil || len(s.owed[table.ByKey]) == 0 {
		return err
	}
	update := s.Shard.Update()
	err = s.read(ctx, table.ByKey, func(keys []uint64, records []schema.Record) error { return apply(update, keys, records) })
	return errors.Join(err, update.Commit())
}

// apply deletes those of keys that have no record.
func apply(update *shard.Update, keys []uint64, records []schema.Record) error {
	byKey := make(map[uint64]*schema.Record, len(records))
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

// read passes the rows that are due to use, a batch at a time. Those that may be
// about to change stay owed.
func (s *session) read(ctx context.Context, by table.By, use func(numbers []uint64, records []schema.Record) error) error {
	debts, now := s.owed[by], time.Now()
	due := map[bool][]uint64{}
	for number, d := range debts {
		if !d.due.After(now) {
			due[d.logged] = append(due[d.logged], number)
		}
	}
	// A new map, since one that has been large never shrinks.
	left := map[uint64]debt{}
	for logged, numbers := range due {
		slices.Sort(numbers)
		for batch := range slices.Chunk(numbers, s.table.BatchSize()) {
			var found table.Settled
			var err error
			if logged {
				found, err = s.table.LookupSettled(ctx, by, batch)
			} else {
				found.Records, err = s.table.Lookup(ctx, by, batch)
			}
			if err == nil && by == table.ByKey && s.tracing() {
				found.Records, err = s.trace(ctx, found.Records)
			}
			if err == nil {
				err = use(batch, found.Records)
			}
			if err != nil {
				return err
			}
			s.noteChanged(found.Unreadable)
			for _, number := range found.Unsure {
				if reads := debts[number].reads + 1; reads < blindReads || !found.Blind {
					left[number] = debt{logged: true, reads: reads, due: now.Add(rereadPause(reads))}
				}
			}
		}
	}
	for number, d := range debts {
		if d.due.After(now) {
			left[number] = d
		}
	}
	s.owed[by] = left
	return nil
}
