package provenance

import (
	"context"
	"maps"
	"slices"

	"bole/common/schema"
	"bole/common/table"
	"bole/doc2db/internal/prune"
)

// probedKeys is how many of a file's keys are looked up to see that the table is still the one it filled.
const probedKeys = 200

// Ledger records which file gave which rows of one table.
type Ledger struct {
	store *store
	table *table.Table
}

// Open forgets all files if the table is empty, as after it was dropped.
func Open(ctx context.Context, db *table.DB, coll *schema.Collection, target *table.Table) (*Ledger, error) {
	s, err := openStore(ctx, db, coll)
	if err != nil {
		return nil, err
	}
	empty, err := target.Empty(ctx)
	if err == nil && empty {
		err = s.clear(ctx)
	}
	return &Ledger{s, target}, err
}

// File is one import of a file. Call Claim, Finish, Predecessor, Missing and Settle in that order.
type File struct {
	*Ledger
	name string
	fileState
	// before has every key that was remembered when the import began.
	before Keys
	// claimed counts the keys that Claim stored.
	claimed int
}

// Begin takes a name from Name. It forgets a file of whose rows the table has
// less than a tenth: the table was then made anew, and rows with those keys are another's.
func (l *Ledger) Begin(ctx context.Context, name string) (*File, error) {
	m, err := l.store.load(ctx, name)
	if err != nil {
		return nil, err
	}
	f := &File{Ledger: l, name: name, fileState: m, before: m.given.With(m.gone)}
	var probes Keys
	for at := 0; at < len(m.given) && name != Unnamed; at += 1 + len(m.given)/probedKeys {
		probes = append(probes, m.given[at])
	}
	found, err := l.stored(ctx, probes)
	if err != nil || 10*len(found) >= len(probes) {
		return f, err
	}
	return &File{Ledger: l, name: name}, l.store.replace(ctx, name, fileState{})
}

// Known reports whether the file was imported before.
func (f *File) Known() bool { return len(f.before) > 0 }

// Claim records keys before their rows are written, so that a killed run leaves no row whose file is unknown.
func (f *File) Claim(ctx context.Context, keys Keys) error {
	fresh := keys.Without(f.given)
	if len(fresh) == 0 {
		return nil
	}
	f.claimed += len(fresh)
	return f.store.add(ctx, f.name, fresh)
}

// Finish stores the keys that the file gave. Unless it was read whole, it is taken to hold its earlier keys too.
func (f *File) Finish(ctx context.Context, given Keys, whole bool) error {
	if !whole || f.name == Unnamed {
		given = given.With(f.given)
	}
	// If no key was lost, repeated or refused, Claim has already stored exactly the file's keys.
	exact := len(given) == len(f.given)+f.claimed && len(f.given.Without(given)) == 0
	f.given, f.gone = given, f.before.Without(given)
	if exact {
		return nil
	}
	if len(f.gone) > 0 && f.loss(f.gone).OverHalf() {
		f.baseline = f.loss(f.gone).Stored
	}
	return f.store.replace(ctx, f.name, f.fileState)
}

// Predecessor looks, for a new file, for one that is no longer at its path and gave
// mostly the same keys. With exactly the same keys it was renamed, and this file takes
// its place. Otherwise its name is returned, for the user to judge.
func (f *File) Predecessor(ctx context.Context) (string, error) {
	if f.Known() || f.name == Unnamed {
		return "", nil
	}
	others := map[string]bool{}
	if err := f.store.scanOthers(ctx, f.name, func(other string, _ Keys) { others[other] = true }); err != nil {
		return "", err
	}
	likely := ""
	for _, other := range slices.Sorted(maps.Keys(others)) {
		if !vanished(other) {
			continue
		}
		m, err := f.store.load(ctx, other)
		if err != nil {
			return "", err
		}
		if slices.Equal(m.given, f.given) {
			f.fileState, f.before = m, m.given.With(m.gone)
			return "", f.store.replace(ctx, f.name, m, other)
		}
		if 2*len(m.given.Without(f.given)) < len(m.given) {
			likely = other
		}
	}
	return likely, nil
}

func (f *File) loss(gone Keys) prune.Loss {
	stored := len(f.before)
	if f.baseline > 0 {
		stored = max(min(f.baseline, stored), len(gone))
	}
	return prune.Loss{Gone: len(gone), Stored: stored}
}

// Missing is the rows that are no longer in a file.
type Missing struct {
	// Keys are those that are still stored, and that no other file gives.
	Keys Keys
	Rows Rows
	Loss prune.Loss
	// Shared counts those that stay, since another file gives them.
	Shared int
}

// Missing is called once every file of the run is finished, since a row may have moved to a later one.
func (f *File) Missing(ctx context.Context) (Missing, error) {
	if len(f.gone) == 0 {
		return Missing{}, nil
	}
	own := f.gone
	err := f.store.scanOthers(ctx, f.name, func(_ string, given Keys) { own = own.Without(given) })
	if err != nil {
		return Missing{}, err
	}
	stored, err := f.stored(ctx, own)
	keys := stored.numbers()
	return Missing{Keys: keys, Rows: stored, Loss: f.loss(keys), Shared: len(f.gone) - len(own)}, err
}

// Settle forgets the missing rows other than those that remain to be removed.
func (f *File) Settle(ctx context.Context, remaining Keys) error {
	if len(remaining) == len(f.gone) {
		return nil
	}
	f.gone = remaining
	if !f.loss(remaining).OverHalf() {
		f.baseline = 0
	}
	return f.store.replace(ctx, f.name, f.fileState)
}
