package follow

import (
	"context"
	"maps"
	"slices"
	"time"

	"bole/common/schema"
	"bole/common/table"
)

const (
	// A round reads a quota of the records that related rows lead to, so that a row which many share holds
	// up no other change. The quota aims at rounds of backlogRound: a change waits for two at most, and a
	// shorter one would spend most of its time on the segment's dictionaries.
	backlogRound       = 150 * time.Millisecond
	minQuota, maxQuota = 500, 5000
	// The records of a row that has only fewUsers do not count.
	fewUsers = 4
	// Each round sorts the backlog, so it may have only so many rows.
	maxBacklogRows = 20_000
)

// related is the changed rows of joins and ancestors, on their way to the records that they bear on.
type related struct {
	// pending has the rows whose records have yet to be looked for, or looked for again once their commit is visible.
	pending map[table.Row]relatedRow
	// backlog has the rows whose records are known, and not all read.
	backlog map[table.Row]*backlogEntry
	quota   int
}

type relatedRow struct {
	pendingRow
	admitted bool
	since    time.Time
}

type backlogEntry struct {
	keys     []schema.Key
	admitted bool
	// since is when the row's change arrived.
	since time.Time
}

func newRelated() related {
	return related{map[table.Row]relatedRow{}, map[table.Row]*backlogEntry{}, 2 * minQuota}
}

// pace takes the length of a round that used up its quota.
func (r *related) pace(round time.Duration) {
	fitting := int(time.Duration(r.quota) * backlogRound / max(round, backlogRound/2))
	r.quota = min(max((r.quota+fitting)/2, minQuota), maxQuota)
}

func (r *related) add(linked, admitted []table.Row, since time.Time) {
	for _, row := range linked {
		r.pending[row] = relatedRow{admitted: r.pending[row].admitted, since: since}
	}
	for _, row := range admitted {
		r.pending[row] = relatedRow{admitted: true, since: since}
	}
}

// rows returns what add must be given after a restart.
func (r *related) rows() (linked, admitted []table.Row) {
	note := func(row table.Row, isAdmitted bool) {
		if isAdmitted {
			admitted = append(admitted, row)
		} else {
			linked = append(linked, row)
		}
	}
	for row, p := range r.pending {
		note(row, p.admitted)
	}
	for row, entry := range r.backlog {
		note(row, entry.admitted)
	}
	return linked, admitted
}

// wait returns the time until the next row is due, or at most a minute.
func (r *related) wait() time.Duration {
	wait := time.Minute
	for _, p := range r.pending {
		wait = min(wait, time.Until(p.due))
	}
	return wait
}

// behindSince returns when the oldest change in the backlog arrived, or zero if that is empty.
func (r *related) behindSince() (oldest time.Time) {
	for _, entry := range r.backlog {
		if oldest.IsZero() || entry.since.Before(oldest) {
			oldest = entry.since
		}
	}
	return oldest
}

// findUsers moves the rows that are due to the backlog, each with the records that had it or have it now.
func (s *session) findUsers(ctx context.Context) error {
	r, now := &s.related, time.Now()
	due, left := map[int][]schema.Key{}, map[table.Row]relatedRow{}
	for row, p := range r.pending {
		if p.due.After(now) {
			left[row] = p
		} else {
			due[row.Relation] = append(due[row.Relation], row.Key)
		}
	}
	for relation, keys := range due {
		slices.SortFunc(keys, schema.Key.Compare)
		for batch := range slices.Chunk(keys, table.LookupSize) {
			unsure, blind, err := s.reader.Settle(ctx, relation, batch)
			if err != nil {
				return err
			}
			for _, key := range unsure {
				row := table.Row{Relation: relation, Key: key}
				if p := r.pending[row]; p.reads+1 < maxBlindReads || !blind {
					p.reads++
					p.due, p.since = now.Add(rereadPause(p.reads)), now
					left[row] = p
				}
			}
			// A row may stay locked by a later transaction, so it is followed meanwhile, but ever more seldom: it may have many records.
			batch = slices.DeleteFunc(slices.Clone(batch), func(key schema.Key) bool {
				reads := left[table.Row{Relation: relation, Key: key}].reads
				return reads&(reads-1) != 0
			})
			if err := s.queueUsers(ctx, relation, batch); err != nil {
				return err
			}
		}
	}
	r.pending = left
	return nil
}

func (s *session) queueUsers(ctx context.Context, relation int, keys []schema.Key) (err error) {
	r := &s.related
	admitted := slices.DeleteFunc(slices.Clone(keys), func(key schema.Key) bool { return !r.pending[table.Row{Relation: relation, Key: key}].admitted })
	var users map[schema.Key][]schema.Key
	if len(admitted) > 0 {
		users, err = s.reader.Users(ctx, relation, admitted, s.Slice)
		if err != nil {
			return err
		}
	}
	links := make([]schema.Link, len(keys))
	for i, key := range keys {
		links[i] = s.reader.Link(table.Row{Relation: relation, Key: key})
	}
	linked, err := s.Sink.Linked(ctx, links)
	if err != nil {
		return err
	}
	for i, key := range keys {
		r.queue(table.Row{Relation: relation, Key: key}, slices.Concat(linked[links[i]], users[key]))
	}
	return nil
}

// queue puts a pending row in the backlog. If it is there already, the records that it has not reached stay first.
func (r *related) queue(row table.Row, keys []schema.Key) {
	slices.SortFunc(keys, schema.Key.Compare)
	entry := &backlogEntry{slices.Compact(keys), r.pending[row].admitted, r.pending[row].since}
	if earlier := r.backlog[row]; earlier != nil {
		unread := map[schema.Key]bool{}
		for _, key := range earlier.keys {
			unread[key] = true
		}
		entry.keys = append(earlier.keys, slices.DeleteFunc(entry.keys, func(key schema.Key) bool { return unread[key] })...)
		entry.admitted, entry.since = entry.admitted || earlier.admitted, earlier.since
	}
	r.backlog[row] = entry
}

// take returns the next keys to read, of the rows that have the fewest first.
func (r *related) take() (keys []schema.Key) {
	quota, left := r.quota, map[table.Row]*backlogEntry{}
	for _, row := range slices.SortedFunc(maps.Keys(r.backlog), func(a, b table.Row) int { return len(r.backlog[a].keys) - len(r.backlog[b].keys) }) {
		entry := r.backlog[row]
		count := len(entry.keys)
		if count > fewUsers {
			count = min(count, quota)
			quota -= count
		}
		keys, entry.keys = append(keys, entry.keys[:count]...), entry.keys[count:]
		if len(entry.keys) > 0 {
			left[row] = entry
		}
	}
	r.backlog = left
	return keys
}

// overgrown reports whether comparing a shard of so many records costs less than working off the backlog.
func (r *related) overgrown(records int) bool {
	queued := 0
	for _, entry := range r.backlog {
		queued += len(entry.keys)
	}
	return len(r.backlog) > maxBacklogRows || queued > max(2*records, maxBacklogRows)
}
