package opensearch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/golang/glog"

	"bole/common/redact"
	"bole/common/schema"
	"bole/index/internal/follow"
)

const (
	// bulkBytes is the size at which a request goes out, while the next is filled.
	bulkBytes = 4 << 20
	// updateBits is how many of a version's bits count the updates of a lease.
	updateBits = 30
	// More rejected rows in a shard than maxRejected are a fault of the index, and not of the rows.
	maxRejected = 1000
)

// action is one item of a bulk.
type action struct {
	key schema.Key
	// text has its lines.
	text   []byte
	delete bool
	// rejected says that it deletes a record's old form, since the new one cannot go in.
	rejected bool
}

// update is a follow.Update.
type update struct {
	*writer
	version int64
	text    []byte
	actions []action
	// sending has the outcome of the last request that went out before Commit, and is nil if none has.
	sending chan error
	err     error
}

// Update implements follow.Sink.
func (w *writer) Update() follow.Update {
	w.updates++
	if w.updates == 1<<updateBits {
		w.end(errors.New("the lease has used up its versions, and is taken anew"))
	}
	return &update{writer: w, version: w.epoch<<updateBits | w.updates}
}

// RewriteAll and Incomplete have nothing to do, since every Put is written.
func (u *update) RewriteAll() {}
func (u *update) Incomplete() {}

// appendAction takes a version that is the same as the document's, so a request may arrive twice.
func (u *update) appendAction(out []byte, verb string, key schema.Key) []byte {
	out = append(append(append(out, `{"`...), verb...), `":{"_id":"`...)
	out = append(append(out, documentID(u.Collection, key)...), `","version_type":"external_gte","version":`...)
	return append(strconv.AppendInt(out, u.version, 10), "}}\n"...)
}

func (u *update) Put(record schema.Record) error {
	start := len(u.text)
	u.text = append(u.documents.append(u.appendAction(u.text, "index", record.Key), record), '\n')
	return u.add(action{key: record.Key, text: u.text[start:]})
}

func (u *update) Delete(key schema.Key) error {
	start := len(u.text)
	u.text = u.appendAction(u.text, "delete", key)
	return u.add(action{key: key, text: u.text[start:], delete: true})
}

func (u *update) add(a action) error {
	u.actions = append(u.actions, a)
	if len(u.text) < bulkBytes {
		return nil
	}
	text, actions := u.text, u.actions
	u.text, u.actions = make([]byte, 0, bulkBytes+bulkBytes/16), make([]action, 0, len(actions))
	if err := u.await(); err != nil {
		return err
	}
	u.sending = make(chan error, 1)
	go func(done chan<- error) { done <- u.send(text, actions, false) }(u.sending)
	return nil
}

func (u *update) await() error {
	if u.sending != nil && u.err == nil {
		u.err = <-u.sending
	}
	return u.err
}

func (u *update) Commit() error {
	several := u.sending != nil
	err := u.await()
	if err == nil && len(u.actions) > 0 {
		err = u.send(u.text, u.actions, !several)
	}
	if err == nil && several {
		err = u.retry(u.refresh)
	}
	if err == nil && time.Now().After(u.recountAt) {
		ctx, cancel := context.WithTimeout(u.lease, stateTimeout)
		defer cancel()
		_ = u.recount(ctx)
	}
	return err
}

// send returns once OpenSearch has taken every action, or has rejected its row for good. text has those of all.
func (u *update) send(text []byte, actions []action, refresh bool) error {
	most := len(actions)
	for len(actions) > 0 {
		err := u.retry(func(ctx context.Context) error {
			some := actions[:min(most, len(actions))]
			if text == nil {
				for _, a := range some {
					text = append(text, a.text...)
				}
			}
			left, err := u.bulk(ctx, text, some, refresh)
			text = nil
			tooLarge := hasStatus(err, http.StatusRequestEntityTooLarge)
			if tooLarge && len(some) == 1 {
				left, err = u.reject(some[0], err)
			} else if tooLarge || hasType(err, "circuit_breaking_exception") {
				most = (len(some) + 1) / 2
			}
			actions = slices.Concat(left, actions[len(some):])
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// bulk sends actions once, and returns those that are left to do, with the cause if any has failed.
func (u *update) bulk(ctx context.Context, text lines, actions []action, refresh bool) (left []action, failure error) {
	type outcome struct {
		Status int
		Error  *cause
	}
	var done struct {
		Items []struct{ Index, Delete *outcome }
	}
	path := fmt.Sprintf("/%s/_bulk?require_alias=true&timeout=10s&refresh=%t&filter_path=items.*.status,items.*.error", u.alias, refresh)
	if err := u.Client.call(ctx, http.MethodPost, path, text, &done); err != nil || len(done.Items) != len(actions) {
		return actions, cmp.Or(err, errNotJSON)
	}
	for i, item := range done.Items {
		a, o := actions[i], cmp.Or(item.Index, item.Delete, new(outcome))
		switch {
		case o.Error == nil && (o.Status == http.StatusOK || o.Status == http.StatusCreated || o.Status == http.StatusNotFound && a.delete):
			u.taken(a, o.Status)
		case o.Status == http.StatusConflict:
			return actions, errFenced
		case o.Error != nil && o.Status == http.StatusBadRequest && o.Error.blamesDocument():
			next, err := u.reject(a, o.Error.asError(o.Status))
			left, failure = append(left, next...), cmp.Or(failure, err)
		default:
			left = append(left, a)
			if failure == nil {
				failure = cmp.Or(o.Error, &cause{Type: strconv.Itoa(o.Status)}).asError(o.Status)
			}
		}
	}
	return left, failure
}

func (w *writer) taken(a action, status int) {
	if status == http.StatusCreated {
		w.records.Add(1)
	} else if status == http.StatusOK && a.delete {
		w.records.Add(-1)
	}
	if !a.rejected {
		w.mu.Lock()
		delete(w.rejected, a.key)
		w.mu.Unlock()
	}
}

// reject names and counts a row that OpenSearch will not take, and returns what is to be done instead.
func (u *update) reject(a action, why error) ([]action, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if a.delete || !u.rejected[a.key] && len(u.rejected) >= maxRejected {
		return []action{a}, why
	}
	if !u.rejected[a.key] {
		u.rejected[a.key] = true
		glog.Warningf("%v: left out the record with %s, which is rejected: %v", u.share, redact.Values(u.Collection.ShowKey(a.key)), why)
	}
	return []action{{key: a.key, text: u.appendAction(nil, "delete", a.key), delete: true, rejected: true}}, nil
}

// checkTaken fails if OpenSearch has rejected any of some rows.
func (w *writer) checkTaken(keys []schema.Key) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if at := slices.IndexFunc(keys, func(key schema.Key) bool { return w.rejected[key] }); at >= 0 {
		return fmt.Errorf("OpenSearch rejects the record with %s until it changes, for a cause that the node's log has", w.Collection.ShowKey(keys[at]))
	}
	return nil
}
