// Package documents keeps the table of documents equal to a folder, a bucket or a site.
package documents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"bole/common/schema"
	"bole/common/table"
	"bole/doc2db/internal/extract"
	"bole/doc2db/internal/isolate"
	"bole/doc2db/internal/prune"
)

// Options are those of one run.
type Options struct {
	Limits   isolate.Limits
	MaxBytes int64
	Workers  int
	Part     Part
	Prune    prune.Policy
	// Reread ignores what the ledger says is unchanged.
	Reread bool
}

// Counts says what a run did.
type Counts struct {
	table.Counts
	// Partial documents are stored with a gap, and are among those above. Ignored ones are hidden files, pictures and so on.
	Partial, Skipped, Ignored, Removed int
	// Unpruned counts the sources that were to be pruned and were not.
	Unpruned int
}

// Reporter is told what a person should see. Its calls do not overlap.
type Reporter interface {
	// Tell has a verdict of a word or two, and perhaps its cause.
	Tell(address, verdict, cause string)
	// Progress has a total of 0 while the source is being listed.
	Progress(done, total int)
}

// Importer reads one source at a time.
type Importer struct {
	opts  Options
	store *store
	// mutex guards out and counts.
	mutex  sync.Mutex
	out    Reporter
	counts Counts
}

// New creates the tables if there are none.
func New(ctx context.Context, db *table.DB, coll *schema.Collection, opts Options, out Reporter) (*Importer, error) {
	store, err := openStore(ctx, db, coll)
	return &Importer{opts: opts, store: store, out: out}, err
}

// Counts covers all sources so far.
func (im *Importer) Counts() Counts { return im.counts }

// tell adds one to a count, if it is given one, and prints a line, if it is given a verdict.
func (im *Importer) tell(count *int, address, verdict, cause string) {
	im.mutex.Lock()
	defer im.mutex.Unlock()
	if count != nil {
		*count++
	}
	if verdict != "" {
		im.out.Tell(address, verdict, cause)
	}
}

func (im *Importer) skip(address, cause string, stored bool) {
	if stored {
		cause += "; its earlier text stays searchable"
	}
	im.tell(&im.counts.Skipped, address, "skipped", cause)
}

func (im *Importer) tellGaps(m ledgerRow) {
	count := &im.counts.Partial
	for _, gap := range m.gaps {
		im.tell(count, m.address, "read in part", gap)
		count = nil
	}
}

func (im *Importer) readSettings() string {
	l := im.opts.Limits
	return fmt.Sprint(l.Encoding, " ", im.opts.MaxBytes, l.Memory, l.Time, readerVersion())
}

// readerVersion is the last part of readSettings.
func readerVersion() string { return fmt.Sprint(" reader ", extract.Version) }

// trusted reports whether a ledger row still holds if its file has not changed. Under other
// settings a file that failed may succeed, and a newer reader may read any file better.
func (im *Importer) trusted(known ledgerRow, stored bool) bool {
	if im.opts.Reread || known.stamp == "" || !strings.HasSuffix(known.readSettings, readerVersion()) {
		return false
	}
	if known.fault != "" || len(known.gaps) > 0 {
		return known.readSettings == im.readSettings() && (stored || known.fault != "")
	}
	return stored
}

// repeat reports the stored fault or gaps of an unchanged file.
func (im *Importer) repeat(known ledgerRow, stored bool) {
	if known.fault != "" {
		im.skip(known.address, known.fault, stored)
		return
	}
	im.tell(&im.counts.Unchanged, "", "", "")
	im.tellGaps(known)
}

func (im *Importer) tooLarge() isolate.Fault {
	return isolate.Fault(fmt.Sprintf("it is larger than the limit of %d MB; -max_mb raises it", im.opts.MaxBytes>>20))
}

// reading is a file that has been through its reader.
type reading struct {
	ledgerRow
	// shown is the address to show, if the ledger row is under an alias.
	shown string
	// stored says that an earlier version has a document.
	stored   bool
	document extract.Document
	size     int
	modified time.Time
}

// read sets the document or the fault. Its error ends the run.
func (im *Importer) read(ctx context.Context, reader *isolate.Reader, r *reading, file extract.File) (err error) {
	r.size, r.readSettings = len(file.Data), im.readSettings()
	if int64(r.size) > im.opts.MaxBytes {
		err = im.tooLarge()
	} else {
		r.document, err = reader.Read(ctx, file)
	}
	if fault, ok := errors.AsType[isolate.Fault](err); ok {
		r.fault, err = string(fault), nil
	}
	r.gaps = r.document.Gaps
	return err
}

// keep stores a reading and counts it.
func (im *Importer) keep(ctx context.Context, r reading) error {
	var counts table.Counts
	var err error
	if r.fault != "" {
		im.skip(r.address, r.fault, r.stored)
		err = im.store.note(ctx, r.ledgerRow)
	} else {
		modified := ""
		if year := r.modified.Year(); year > 1970 && year < 9999 {
			modified = schema.TimeValue(r.modified.Truncate(time.Second))
		}
		counts, err = im.store.save(ctx, r.ledgerRow, []string{cmp.Or(r.shown, r.address), r.document.Title, r.document.Text, r.document.Type, strconv.Itoa(r.size), modified})
	}
	if errors.As(err, &refusal{}) {
		if r.fault == "" {
			im.skip(r.address, "the table cannot hold it: "+err.Error(), r.stored)
		}
		return nil
	} else if err != nil {
		return err
	}
	im.tellGaps(r.ledgerRow)
	im.mutex.Lock()
	defer im.mutex.Unlock()
	im.counts.Added += counts.Added
	im.counts.Updated += counts.Updated
	im.counts.Unchanged += counts.Unchanged
	return nil
}
