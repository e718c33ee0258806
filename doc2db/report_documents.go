package doc2db

import (
	"fmt"
	"time"

	"bole/doc2db/internal/documents"
	"bole/doc2db/internal/read"
)

const redrawEvery = 100 * time.Millisecond

// documentReport shows an import of documents.
type documentReport struct {
	*report
	drawn time.Time
}

func (r *documentReport) Tell(address, verdict, cause string) {
	if cause != "" {
		verdict += ": " + cause
	}
	r.say("%s: %s", address, verdict)
}

func (r *documentReport) Progress(done, total int) {
	if r.bar != nil && time.Since(r.drawn) < redrawEvery {
		return
	}
	r.drawn = time.Now()
	if total == 0 {
		r.drawBar(fmt.Sprintf("listing, %d files", done), read.Unknown)
	} else {
		r.drawBar(fmt.Sprintf("%d of %d files", done, total), float64(done)/float64(total))
	}
}

func documentSummary(c documents.Counts) (amount, details string) {
	stored := c.Added + c.Updated + c.Unchanged
	details = fmt.Sprintf("%d added, %d updated, %d unchanged, %d removed, %d skipped", c.Added, c.Updated, c.Unchanged, c.Removed, c.Skipped)
	if c.Partial > 0 {
		details += fmt.Sprintf("; %d read in part", c.Partial)
	}
	if c.Ignored > 0 {
		details += fmt.Sprintf("; %d hidden files or addresses without a document ignored", c.Ignored)
	}
	return fmt.Sprintf("%d of %d documents", stored, stored+c.Skipped), details
}
