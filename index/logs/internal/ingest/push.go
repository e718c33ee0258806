package ingest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"time"

	"bole/common/logsearch"
	"bole/index/logs/internal/entry"
	"bole/index/logs/internal/part"
	"bole/index/logs/internal/store"
)

// A request may have maxPushBytes once it is unpacked, and entries of maxPushDays. It is held in memory, and each day is a part.
const maxPushBytes, maxPushDays = 32 << 20, 400

// Push adds the lines of a request, and returns the days that got them. If it has a key, they are
// the same origin each time that they are sent, and so count once.
func (t *Target) Push(ctx context.Context, push *logsearch.Push) (_ logsearch.Added, days []string, _ error) {
	body, err := unpack(push.Body)
	if err != nil {
		return logsearch.Added{}, nil, err
	}
	now := time.Now()
	origin := &part.Origin{ID: rand.Uint64(), Began: now.UnixNano(), Source: push.Source}
	if push.Key != "" {
		content := sha256.Sum256(body)
		both := sha256.Sum256(append(content[:], push.Key...))
		origin.ID = binary.LittleEndian.Uint64(both[:])
	}
	var counts Counts
	b, entries := t.newBatch(origin, 0), t.splitter(entry.NewLines(bytes.NewReader(body), nil), now)
	for {
		e, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return logsearch.Added{}, nil, err
		}
		b.add(&e)
		counts.count(&e)
		if len(b.days) > maxPushDays {
			return logsearch.Added{}, nil, logsearch.Refuse(logsearch.TooLarge, "too_large", "the lines are of more than the limit of %d days; send fewer at a time", maxPushDays)
		}
	}
	days = b.dayNames()
	if push.Key != "" {
		if err := b.leaveOutStored(ctx, counts.Untimed > 0, now); err != nil {
			return logsearch.Added{}, nil, err
		}
	}
	if len(b.days) == 0 {
		return logsearch.Added{}, nil, nil
	}
	if err := t.Store.Create(ctx, t.Zone); err != nil {
		return logsearch.Added{}, nil, err
	}
	return counts.Added, days, b.write(ctx)
}

func unpack(body []byte) ([]byte, error) {
	content, compressed, err := entry.Decompress(bytes.NewReader(body))
	if err == nil && compressed {
		defer content.Close()
		body, err = io.ReadAll(io.LimitReader(content, maxPushBytes+1))
	}
	if err != nil {
		return nil, logsearch.Refuse(logsearch.Invalid, "bad_body", "the body cannot be unpacked: %v", err)
	} else if len(body) > maxPushBytes {
		return nil, logsearch.Refuse(logsearch.TooLarge, "too_large", "the body unpacks to more than the limit of %d MB; send less at a time", maxPushBytes>>20)
	} else if rest, list := bytes.CutPrefix(bytes.TrimSpace(body), []byte("[")); list && bytes.HasPrefix(bytes.TrimSpace(rest), []byte("{")) && json.Valid(body) {
		return nil, logsearch.Refuse(logsearch.Invalid, "bad_body", "the body is a JSON array; send JSON Lines, with one object on each line")
	}
	return body, nil
}

// leaveOutStored drops the days that have the origin already. Lines without a time went to the day on which they first came.
func (b *batch) leaveOutStored(ctx context.Context, untimed bool, now time.Time) error {
	today, yesterday := store.DayOf(now.UnixNano(), b.Zone), store.DayOf(now.In(b.Zone).AddDate(0, 0, -1).UnixNano(), b.Zone)
	places := map[string]string{}
	for day := range b.days {
		places[day] = day
	}
	if untimed && places[yesterday] == "" {
		places[yesterday] = today
	}
	for looked, day := range places {
		err := b.Store.WithDay(ctx, b.Stream, looked, func(d *store.Day) error {
			if d.Has(b.origin.ID) {
				delete(b.days, day)
			}
			return nil
		})
		// A damaged day still takes entries, and a second copy of them would be hidden.
		if err != nil && !errors.Is(err, part.ErrDamaged) {
			return err
		}
	}
	return nil
}
