package doc2db

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"bole/common/schema"
	"bole/common/table"
	"bole/doc2db/internal/provenance"
	"bole/doc2db/internal/prune"
	"bole/doc2db/internal/read"
)

// input is a file of the command line.
type input struct {
	path string
	// name identifies the file in the ledger.
	name string
}

func (in input) location() read.Location {
	if in.path == stdinName {
		return read.Location{Source: "standard input"}
	}
	return read.Location{Source: in.path}
}

// inputs pairs each file with its name in the ledger.
func (o *options) inputs() ([]input, error) {
	if o.source != "" && len(o.files) > 1 {
		return nil, errors.New("-source names one file, and several are given")
	}
	var inputs []input
	for _, path := range o.files {
		in := input{path, provenance.NameOfInput(path)}
		if o.source != "" {
			in.name = provenance.Name(o.source)
		}
		if in.name == provenance.Unnamed && o.documents.Prune.Enabled() {
			return nil, fmt.Errorf("-prune needs to know which file %s is; name it with -source, the same on every import", in.location())
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

// tracker records which file gave which rows during one run, and prunes the rows that their file no longer has.
type tracker struct {
	// ledger is nil once it has failed in a run that can do without it.
	ledger *provenance.Ledger
	table  *table.Table
	policy prune.Policy
	report *report
	// current is the file that is being written, or nil between files.
	current  *trackedFile
	finished []*trackedFile
}

type trackedFile struct {
	input
	*provenance.File
	// refused has the keys of the rows that the table did not take.
	refused []uint64
	// respelled has those of rows that it gave under another spelling.
	respelled []uint64
	// rejected is the run's count of rejected rows before this file.
	rejected int
}

func newTracker(ctx context.Context, db *table.DB, coll *schema.Collection, target *table.Table, policy prune.Policy, out *report) (*tracker, error) {
	t := &tracker{table: target, policy: policy, report: out}
	if target.View() {
		return t, nil
	}
	var err error
	t.ledger, err = provenance.Open(ctx, db, coll, target)
	return t, t.tolerate(ctx, err)
}

// tolerate turns a failure of bole_imports into a note where the run can do without it, as when the user lacks the grants.
func (t *tracker) tolerate(ctx context.Context, err error) error {
	switch {
	case err == nil, ctx.Err() != nil:
		return err
	case t.policy.Enabled():
		return fmt.Errorf("-prune needs the memory of which file gave which rows: %w", err)
	}
	t.ledger, t.current, t.finished = nil, nil, nil
	t.report.note(read.Location{Source: "doc2db"}, fmt.Sprintf("the import goes on, but cannot tell which rows are no longer in a file: %v", err))
	return nil
}

func (t *tracker) claim(ctx context.Context, in input, keys provenance.Keys) error {
	if t.ledger == nil {
		return nil
	}
	if t.current == nil {
		file, err := t.ledger.Begin(ctx, in.name)
		if err != nil {
			return t.tolerate(ctx, err)
		}
		t.current = &trackedFile{input: in, File: file, rejected: t.report.rejected}
	}
	return t.tolerate(ctx, t.current.Claim(ctx, keys))
}

func (t *tracker) refuse(key schema.Key) {
	if t.current != nil {
		t.current.refused = append(t.current.refused, provenance.Number(key))
	}
}

// noteSpellings gives the file the rows that it has written under another spelling of their keys, or they would seem to be missing from it.
func (t *tracker) noteSpellings(ctx context.Context, changes []table.Change) error {
	if t.current == nil || !slices.Contains(t.table.Collection().KeyForms, schema.TextPart) {
		return nil
	}
	keys, given := make([]schema.Key, len(changes)), map[schema.Key]bool{}
	for i, change := range changes {
		keys[i], given[change.Key] = change.Key, true
	}
	stored, err := t.table.StoredKeys(ctx, keys)
	for _, key := range stored {
		if !given[key] {
			t.current.respelled = append(t.current.respelled, provenance.Number(key))
		}
	}
	return err
}

// finish stores the keys of a file that was read to its end.
func (t *tracker) finish(ctx context.Context, keys provenance.Keys) error {
	file := t.current
	if file == nil {
		return nil
	}
	t.current = nil
	whole := t.report.rejected == file.rejected
	if len(file.refused) > 0 {
		keys = keys.Without(provenance.NewKeys(file.refused))
	}
	if err := file.Finish(ctx, keys.With(provenance.NewKeys(file.respelled)), whole); err != nil {
		return t.tolerate(ctx, err)
	}
	earlier, err := file.Predecessor(ctx)
	switch {
	case earlier != "":
		t.report.note(file.location(), fmt.Sprintf("it has most of the rows of %s, which is no longer there; if it is that file under a new name, import it with -source %[1]q", earlier))
	case t.policy.Enabled() && !file.Known():
		t.report.note(file.location(), "no earlier import of this file is remembered, so it has nothing to prune")
	}
	// A file that is given twice counts as it was last read.
	t.finished = slices.DeleteFunc(t.finished, func(other *trackedFile) bool { return other.name == file.name })
	if whole && file.name != provenance.Unnamed {
		t.finished = append(t.finished, file)
	}
	return t.tolerate(ctx, err)
}

// conclude reports or prunes the missing rows, once every file was read to its end.
func (t *tracker) conclude(ctx context.Context) error {
	pruning := t.policy.Enabled() && t.report.rejected == 0
	if t.policy.Enabled() && !pruning {
		t.report.say("doc2db: nothing is pruned: a rejected row may be one that seems to be gone; mend it and import again")
	}
	for _, file := range t.finished {
		missing, err := file.Missing(ctx)
		if err != nil {
			return t.tolerate(ctx, err)
		}
		if missing.Shared > 0 {
			t.report.note(file.location(), fmt.Sprintf("%s no longer in it, and kept for the sake of another file", rowsAre(missing.Shared)))
		}
		remaining, err := t.handle(ctx, file, missing, pruning)
		if err != nil {
			return err
		}
		if err := file.Settle(ctx, remaining); err != nil {
			return t.tolerate(ctx, err)
		}
	}
	return nil
}

// handle removes or names the missing rows, and returns those that stay.
func (t *tracker) handle(ctx context.Context, file *trackedFile, missing provenance.Missing, pruning bool) (remaining provenance.Keys, _ error) {
	if len(missing.Keys) == 0 {
		return nil, nil
	}
	t.report.missing += len(missing.Keys)
	switch refusal := t.policy.Check(missing.Loss, "rows"); {
	case !pruning:
		flag := "-prune"
		if missing.Loss.OverHalf() {
			flag = prune.ForceFlag
		}
		t.report.note(file.location(), fmt.Sprintf("%s no longer in it, and still stored (%s); to remove, import with %s", rowsAre(len(missing.Keys)), someKeys(t.table.Collection(), missing), flag))
		return missing.Keys, nil
	case refusal != nil:
		t.report.unpruned++
		t.report.say("%s: nothing is pruned: %v", file.location(), refusal)
		return missing.Keys, nil
	}
	for some := range slices.Chunk(missing.Keys, batchRows) {
		kept, err := t.remove(ctx, file, missing.Rows, some)
		if err != nil {
			return nil, err
		}
		remaining = append(remaining, kept...)
	}
	return remaining, nil
}

// remove halves a list that the database refuses until it has found each row at fault, and returns those.
func (t *tracker) remove(ctx context.Context, file *trackedFile, rows provenance.Rows, keys provenance.Keys) (provenance.Keys, error) {
	removed, err := t.table.DeleteAll(ctx, rows.Of(keys))
	cause := table.Refused(err)
	switch {
	case cause == nil:
		t.report.removed += removed
		return nil, err
	case len(keys) == 1:
		t.report.unpruned++
		t.report.say("%s: not removed: key %s: %v", file.location(), t.table.Collection().AppendKey(nil, rows[keys[0]]), cause)
		return keys, nil
	}
	first, err := t.remove(ctx, file, rows, keys[:len(keys)/2])
	if err != nil {
		return nil, err
	}
	second, err := t.remove(ctx, file, rows, keys[len(keys)/2:])
	return slices.Concat(first, second), err
}
