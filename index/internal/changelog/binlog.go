package changelog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"bole/common/table"
)

// binlog is one follower's reader of a stream.
type binlog struct {
	logs   *Logs
	server server
	// events belongs to the goroutine of the stream.
	events *events
	// logs.mu guards these two. The reader gets no event that ends at from, or before.
	stream *stream
	from   Position

	// first is the commit that Next returns before any event.
	first *Commit
	// mu guards queued, which merges the commits that Next has yet to return, and err. arrived is signalled for either.
	mu      sync.Mutex
	queued  *Commit
	err     error
	arrived chan struct{}
}

func (l *Logs) openBinlog(ctx context.Context, followed *table.Table, from Position) (Log, error) {
	server, err := inspect(ctx, l.db)
	if err != nil {
		return nil, err
	}
	r := &binlog{logs: l, server: server, events: newEvents(followed), first: new(Commit), arrived: make(chan struct{}, 1)}
	r.first.Compare = noPosition
	if from.File != "" {
		r.first.Compare = ""
		err = r.start(ctx, from)
		if errors.Is(err, ErrLost) {
			r.first.Compare = err.Error()
		}
	}
	if r.first.Compare != "" {
		err = r.start(ctx, server.head)
	}
	if err == nil {
		return r, nil
	}
	// A proxy, or a way of logging in that only the SQL driver knows, must not keep the index empty.
	if _, unavailable := errors.AsType[*UnavailableError](err); !unavailable {
		if _, gone := inspect(ctx, l.db); gone == nil {
			err = &UnavailableError{fmt.Sprint("the server answers SQL but does not send its binlog: ", err)}
		}
	}
	return nil, err
}

// start joins a stream that stands at a position, or else starts one there.
func (r *binlog) start(ctx context.Context, from Position) error {
	l := r.logs
	select {
	case l.opening <- struct{}{}:
		defer func() { <-l.opening }()
	case <-ctx.Done():
		return ctx.Err()
	}
	join := func(b *stream) {
		r.from, r.first.Position, r.first.Current = b.position, b.position, !b.position.Before(r.server.head)
		b.add(r)
	}
	l.mu.Lock()
	at := slices.IndexFunc(l.streams, func(b *stream) bool {
		return b.position.File == from.File && b.position.Offset == from.Offset && b.position.Origin != "" && (from.Origin == "" || from.Origin == b.position.Origin)
	})
	if at >= 0 {
		join(l.streams[at])
	}
	l.mu.Unlock()
	if at >= 0 {
		return nil
	}
	b := l.newStream(r.server)
	if err := b.start(ctx, from); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	join(b)
	b.current, l.streams = r.first.Current, append(l.streams, b)
	go b.run()
	return nil
}

func (r *binlog) deliver(commit Commit) {
	r.put(func() {
		if r.queued == nil {
			r.queued = &commit
		} else {
			r.queued.Add(commit)
		}
	})
}

func (r *binlog) fail(err error) { r.put(func() { r.err = err }) }

func (r *binlog) put(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	select {
	case r.arrived <- struct{}{}:
	default:
	}
}

func (r *binlog) Next(ctx context.Context) (Commit, error) {
	commit := r.first
	for r.first = nil; commit == nil; {
		r.mu.Lock()
		err := r.err
		commit, r.queued = r.queued, nil
		r.mu.Unlock()
		if commit != nil {
			break
		} else if err != nil {
			return Commit{}, err
		}
		select {
		case <-r.arrived:
		case <-ctx.Done():
			return Commit{}, ctx.Err()
		}
	}
	return *commit, nil
}

func (r *binlog) End(ctx context.Context) (Position, error) {
	return r.server.end(ctx, r.logs.db.SQL())
}

func (r *binlog) Kind() string   { return "binlog" }
func (r *binlog) Advice() string { return r.server.advice }

// Passed does nothing: the server purges its log by its own rules.
func (r *binlog) Passed(context.Context, Position) error { return nil }

// Close ends the stream too, if no other reader has it.
func (r *binlog) Close() {
	l := r.logs
	l.mu.Lock()
	b := r.stream
	b.readers = slices.DeleteFunc(b.readers, func(other *binlog) bool { return other == r })
	last := len(b.readers) == 0
	if last {
		l.streams = slices.DeleteFunc(l.streams, func(other *stream) bool { return other == b })
	}
	l.mu.Unlock()
	if last {
		b.hangUp()
		<-b.ended
	}
}
