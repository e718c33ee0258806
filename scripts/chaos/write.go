package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"time"
)

// beginWrites returns one deletion, one record or a few, or else nothing.
func (c *clients) beginWrites(random *rand.Rand) (writes []*write) {
	count, deletion := 1, false
	switch random.IntN(5) {
	case 0:
		deletion = true
	case 1:
		count = 4
	}
	for range count {
		if w := c.history.begin(random.IntN(keys), deletion, time.Now()); w != nil {
			writes = append(writes, w)
		}
	}
	return writes
}

func (c *clients) endWrites(writes []*write, known fate) {
	for _, w := range writes {
		c.history.end(w, known, time.Now())
		c.writes.add(string(known))
	}
}

func (c *clients) writeHTTP(ctx context.Context, node int, random *rand.Rand) error {
	writes := c.beginWrites(random)
	if writes == nil {
		return nil
	}
	method, path := http.MethodPut, fmt.Sprint(users, "/records/", writes[0].key)
	var body []byte
	for _, w := range writes {
		line, _ := json.Marshal(w.record)
		body = append(append(body, line...), '\n')
	}
	if len(writes) > 1 {
		method, path = http.MethodPost, users+"/records"
	} else if writes[0].record == nil {
		method, body = http.MethodDelete, nil
	}
	reply, err := c.send(ctx, node, method, path, body)
	e, known := c.allowed.Load(), unknown
	switch failed, _ := errors.AsType[*net.OpError](err); {
	case err != nil:
		if failed != nil && failed.Op == "dial" {
			known = unsent
		}
		err = c.tolerate(e.covers(e.dropped, node), "a write got no reply", err)
	case reply.Status == http.StatusOK:
		known = searchable
	default:
		if reply.Status == http.StatusAccepted {
			known = stored
		}
		honest := known == stored || reply.Status == http.StatusServiceUnavailable
		err = c.tolerate(honest && e.covers(e.writes, node) || known == stored && e.handover, fmt.Sprint("a write got ", reply.Status), string(reply.Body))
	}
	c.endWrites(writes, known)
	if err != nil {
		return fmt.Errorf("node %d, asked at %s to %s %s: %w", node, writes[0].began.Format(clock), method, path, err)
	}
	return nil
}

// writeSQL stands for an application that knows nothing of Bole.
func (c *clients) writeSQL(ctx context.Context, random *rand.Rand) error {
	writes := c.beginWrites(random)
	if writes == nil {
		return nil
	}
	statement, args := "DELETE FROM user WHERE uid = ?", []any{writes[0].key}
	if writes[0].record != nil {
		statement = "INSERT INTO user (uid, keywords, gender, degree, city) VALUES (?, ?, ?, ?, ?)" + strings.Repeat(", (?, ?, ?, ?, ?)", len(writes)-1) +
			" ON DUPLICATE KEY UPDATE keywords = VALUES(keywords), gender = VALUES(gender), degree = VALUES(degree), city = VALUES(city)"
		args = nil
		for _, w := range writes {
			args = append(args, w.key, strings.Join(w.record.Keywords, "|"), w.record.Gender, w.record.Degree, w.record.City)
		}
	}
	known := stored
	if _, err := c.testbed.database.DB.ExecContext(ctx, statement, args...); err != nil {
		known = unknown
	}
	c.endWrites(writes, known)
	return nil
}

// row reads the table, once no open transaction has the key.
func (c *clients) row(ctx context.Context, key int) (*record, error) {
	r, tags := &record{UID: key}, ""
	err := c.testbed.database.DB.QueryRowContext(ctx, "SELECT keywords, gender, degree, city FROM user WHERE uid = ? LOCK IN SHARE MODE", key).
		Scan(&tags, &r.Gender, &r.Degree, &r.City)
	r.Keywords = strings.Split(tags, "|")
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return r, err
}

// resolve learns from the table the fate of the writes that failed before a time.
func (c *clients) resolve(ctx context.Context, before time.Time) error {
	for _, w := range c.history.doubtful(before) {
		r, err := c.row(ctx, w.key)
		if err != nil {
			return err
		}
		known := unsent
		if r.equal(w.record) {
			known = stored
		}
		c.history.end(w, known, time.Now())
	}
	return nil
}

// audit must be called after stop. It fails unless the table has each key's last write.
func (c *clients) audit(ctx context.Context) error {
	if err := c.resolve(ctx, time.Now()); err != nil {
		return err
	}
	for key := range keys {
		if r, err := c.row(ctx, key); err != nil {
			return err
		} else if last := c.history.last(key); !r.equal(last.record) {
			return fmt.Errorf("for uid %d the table has %v, and has lost this write:%s", key, r, describe([]*write{last}))
		}
	}
	return nil
}
