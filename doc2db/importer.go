package doc2db

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/golang/glog"

	"bole/common/table"
	"bole/doc2db/internal/provenance"
	"bole/doc2db/internal/read"
)

const stdinName = "-"

// A batch is one transaction: large enough to spread the cost of a commit, and small
// enough that other writers wait for about a second at most. A commit writes each page
// of the key's index that it touched, so batches grow with the rows that were read.
const (
	batchRows     = 20000
	mostBatchRows = 100000
	batchBytes    = 16 << 20
)

// batch is a run of one file's items.
type batch struct {
	input input
	items []read.Item
	// keys are those of its good rows.
	keys provenance.Keys
	// summary is set on the batch that closes a file, which has no items.
	summary *keySummary
	// err, on the last batch only, is why reading stopped early.
	err error
}

type importer struct {
	reader *read.Reader
	table  *table.Table
	report *report
	files  *tracker
}

// run reads in one goroutine and writes in the caller's, which keeps the rows in
// order. It does not wait for a reader that is blocked on its input.
func (im *importer) run(ctx context.Context, inputs []input, stdin io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	batches := make(chan batch, 1)
	go func() {
		defer close(batches)
		for _, in := range inputs {
			if im.readFile(ctx, in, stdin, batches) != nil {
				return
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case next, open := <-batches:
			if !open {
				return ctx.Err()
			}
			if err := im.take(ctx, next); err != nil {
				return err
			}
		}
	}
}

func (im *importer) take(ctx context.Context, next batch) error {
	if next.summary != nil {
		im.report.noteConflicts(next.input.location(), im.table.Collection(), next.summary)
		if next.err != nil {
			return next.err
		}
		return im.files.finish(ctx, next.summary.keys)
	}
	if err := im.files.claim(ctx, next.input, next.keys); err != nil {
		return err
	}
	return im.writeBatch(ctx, next.items)
}

func (im *importer) readFile(ctx context.Context, in input, stdin io.Reader, batches chan<- batch) error {
	var next batch
	size, sent, counted, rows := 0, 0, 0, newKeyLog()
	send := func() error {
		next.input, next.keys, counted = in, rows.keysFrom(counted), len(rows.rows)
		select {
		case batches <- next:
			next, size, sent = batch{items: make([]read.Item, 0, len(next.items)*5/4)}, 0, sent+len(next.items)
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	add := func(item read.Item) error {
		next.items = append(next.items, item)
		if item.Note == "" && item.Err == nil {
			rows.add(item)
		}
		for _, value := range item.Change.Values {
			size += len(value)
		}
		if len(next.items) < min(max(sent/4, batchRows), mostBatchRows) && size < batchBytes {
			return nil
		}
		return send()
	}
	err := im.open(in.path, stdin, add)
	if sendErr := send(); sendErr != nil {
		return sendErr
	}
	next.summary, next.err = rows.summarize(), err
	if sendErr := send(); sendErr != nil {
		return sendErr
	}
	return err
}

func (im *importer) open(name string, stdin io.Reader, emit func(read.Item) error) error {
	if name == stdinName {
		return im.reader.Read("standard input", stdin, emit)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return im.reader.Read(name, file, emit)
}

func (im *importer) writeBatch(ctx context.Context, items []read.Item) error {
	if len(items) == 0 {
		return nil
	}
	changes, locations := make([]table.Change, 0, len(items)), make([]read.Location, 0, len(items))
	for _, item := range items {
		if item.Note != "" {
			im.report.note(item.Location, item.Note)
			continue
		}
		if item.Err == nil {
			item.Err = im.table.CheckChange(item.Change)
			if item.Err != nil {
				im.files.refuse(item.Change.Key)
			}
		}
		if item.Err != nil {
			im.report.reject(item.Location, item.Err)
			continue
		}
		if item.MadeKey {
			im.report.madeKey(provenance.Number(item.Change.Key))
		}
		changes, locations = append(changes, item.Change), append(locations, item.Location)
	}
	start, last := time.Now(), items[len(items)-1]
	if err := im.write(ctx, changes, locations); err != nil {
		return err
	}
	if err := im.files.noteSpellings(ctx, changes); err != nil {
		return err
	}
	glog.V(1).Infof("wrote %d rows, up to %s, in %s", len(changes), last.Location, time.Since(start))
	im.report.progress(last.Location.Source, last.Done)
	return nil
}

// write halves a list that the database refuses until it has found each row at fault.
func (im *importer) write(ctx context.Context, changes []table.Change, locations []read.Location) error {
	if len(changes) == 0 {
		return nil
	}
	counts, err := im.table.Apply(ctx, changes)
	cause := table.Refused(err)
	switch {
	case cause == nil:
		im.report.count(counts)
		return err
	case len(changes) == 1:
		im.files.refuse(changes[0].Key)
		im.report.rejectRecord(locations[0], im.table.Collection(), changes[0].Record, cause)
		return nil
	}
	half := len(changes) / 2
	if err := im.write(ctx, changes[:half], locations[:half]); err != nil {
		return err
	}
	return im.write(ctx, changes[half:], locations[half:])
}
