package doc2db

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"bole/common/schema"
	"bole/common/table"
	"bole/doc2db/internal/documents"
	"bole/doc2db/internal/provenance"
	"bole/doc2db/internal/read"
)

const barSteps = 1000

// report prints an import's notes, progress and summary. One goroutine uses it.
type report struct {
	stdout, stderr io.Writer
	terminal       bool
	start          time.Time
	// target names the table, once it is open.
	target   string
	counts   table.Counts
	rejected int
	// madeKeys has the keys made from content, and repeated counts the rows that gave one again.
	madeKeys map[uint64]struct{}
	repeated int
	// conflicts counts the rows that replaced another of their file.
	conflicts int
	// missing counts the stored rows that are no longer in their file, and unpruned the refusals to remove some.
	missing, removed, unpruned int
	// documents is set by an import of documents, in place of the counts of rows.
	documents *documents.Counts
	bar       *progressbar.ProgressBar
}

func newReport(stdout, stderr io.Writer) *report {
	file, ok := stderr.(*os.File)
	return &report{stdout: stdout, stderr: stderr, madeKeys: map[uint64]struct{}{}, start: time.Now(), terminal: ok && term.IsTerminal(int(file.Fd()))}
}

// say prints one line. A file's text must not reach the terminal as control codes.
func (r *report) say(format string, args ...any) {
	r.clearBar()
	_, _ = fmt.Fprintln(r.stderr, strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, fmt.Sprintf(format, args...)))
}

func (r *report) note(location read.Location, text string) { r.say("%s: note: %s", location, text) }

func (r *report) reject(location read.Location, cause error) {
	r.rejected++
	r.say("%s: rejected: %v", location, cause)
}

// rejectRecord reports a rejected row together with its record, since the cause may not show which value is at fault.
func (r *report) rejectRecord(location read.Location, coll *schema.Collection, record schema.Record, cause error) {
	r.reject(location, fmt.Errorf("%s %.40q: %w", coll.AppendKey(nil, record.Key), record.Values, cause))
}

func (r *report) madeKey(key uint64) {
	if _, seen := r.madeKeys[key]; seen {
		r.repeated++
	}
	r.madeKeys[key] = struct{}{}
}

func (r *report) noteConflicts(file read.Location, coll *schema.Collection, t *keySummary) {
	r.conflicts += t.conflicts
	for _, c := range t.named {
		key := fmt.Sprint("key ", c.key)
		if coll.KeyForms != nil {
			key = "its key"
		}
		r.note(c.later, fmt.Sprintf("%s is also that of %s, whose values this row replaces", key, c.earlier))
	}
	if more := t.conflicts - len(t.named); more > 0 {
		r.note(file, fmt.Sprintf("%d more rows have the key of an earlier one, and other values", more))
	}
}

func rowsAre(count int) string {
	if count == 1 {
		return "1 row is"
	}
	return fmt.Sprintf("%d rows are", count)
}

func someKeys(coll *schema.Collection, missing provenance.Missing) string {
	const shown = 5
	var texts []string
	keys := missing.Keys
	for _, key := range missing.Rows.Of(keys[:min(len(keys), shown)]) {
		texts = append(texts, string(coll.AppendKey(nil, key)))
	}
	list := strings.Join(texts, ", ")
	switch {
	case len(keys) == 1:
		return "key " + list
	case len(keys) > shown:
		list += ", …"
	}
	return "keys " + list
}

func (r *report) count(more table.Counts) {
	r.counts.Added += more.Added
	r.counts.Updated += more.Updated
	r.counts.Unchanged += more.Unchanged
}

func (r *report) imported() int { return r.counts.Added + r.counts.Updated + r.counts.Unchanged }

// whole reports whether nothing was left out.
func (r *report) whole() bool {
	return r.rejected+r.unpruned == 0 && (r.documents == nil || r.documents.Skipped+r.documents.Partial+r.documents.Unpruned == 0)
}

func (r *report) progress(source string, done float64) {
	r.drawBar(fmt.Sprintf("%.30q, %d rows", source, r.imported()), done)
}

// drawBar shows the share that is done, or a spinner if that is unknown.
func (r *report) drawBar(description string, done float64) {
	if !r.terminal {
		return
	}
	steps, at := barSteps, min(int(done*barSteps), barSteps-1)
	if done == read.Unknown {
		steps, at = -1, 0
	}
	r.clearBar()
	r.bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(r.stderr), progressbar.OptionSetWidth(20),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionSetDescription(description))
	_ = r.bar.Set(max(at, 1))
}

func (r *report) clearBar() {
	if r.bar != nil {
		_ = r.bar.Clear()
		r.bar = nil
	}
}

// close prints why the run stopped, if it did, and the counts, if it reached the table.
func (r *report) close(err error) {
	r.clearBar()
	verb := "Imported"
	if err != nil {
		r.say("doc2db: %v", err)
		verb = "Stopped after importing"
	}
	amount, details := r.rowSummary()
	if r.documents != nil {
		amount, details = documentSummary(*r.documents)
	}
	if r.target != "" {
		_, _ = fmt.Fprintf(r.stdout, "%s %s into %s in %.1f s: %s\n", verb, amount, r.target, time.Since(r.start).Seconds(), details)
	}
}

func (r *report) rowSummary() (amount, details string) {
	details = fmt.Sprintf("%d added, %d updated, %d unchanged, %d rejected", r.counts.Added, r.counts.Updated, r.counts.Unchanged, r.rejected)
	if r.removed > 0 {
		details += fmt.Sprintf(", %d removed", r.removed)
	}
	if left := r.missing - r.removed; left > 0 {
		details += fmt.Sprintf("; %s stored but no longer in the file", rowsAre(left))
	}
	if r.conflicts == 1 {
		details += "; 1 row has the key of an earlier one, and replaces its values"
	} else if r.conflicts > 1 {
		details += fmt.Sprintf("; %d rows have the key of an earlier one, and replace its values", r.conflicts)
	}
	if r.repeated > 0 {
		details += fmt.Sprintf("; %d rows are identical to an earlier one in every field, and are one record with it", r.repeated)
	}
	return fmt.Sprintf("%d of %d rows", r.imported(), r.imported()+r.rejected), details
}
