package ingest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/bits"
	"path"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"bole/index/logs/internal/blob"
	"bole/index/logs/internal/store"
)

// mark stands for the first bytes of an origin.
type mark struct {
	Length int64  `json:"length"`
	Sum    uint64 `json:"sum"`
}

// record is what a stream's ledger knows of one file. It goes by the file's content alone, which outlasts any renaming, copying or packing.
type record struct {
	Origin uint64 `json:"origin"`
	Began  int64  `json:"began"`
	// Done is stored. Claimed is written down before the parts that reach it are, and so may be stored in part.
	Done    mark `json:"done"`
	Claimed mark `json:"claimed"`
	// Prefixes has the sums of the first firstPrefix bytes, of twice as many, and so on. They tell files apart that begin alike.
	Prefixes []uint64 `json:"prefixes"`
	// Days has each that may have entries of the file.
	Days []string `json:"days"`
	// Pending has the days of what is claimed and not done. The next batch gives each a part, to hide an
	// entry that now goes to another day, as one does that had no time or was half written.
	Pending []string `json:"pending,omitempty"`
	// Tail is the last entry of Done, which may not have been written to its end.
	Tail tail `json:"tail"`

	// name is where the record was read from or last written.
	name string
}

type tail struct {
	Offset int64  `json:"offset"`
	Day    string `json:"day"`
	// Time is 0 for an entry that has none.
	Time int64 `json:"time"`
}

const firstPrefix = 64

func (r *record) marks() []mark {
	marks := []mark{r.Done, r.Claimed}
	for i, sum := range r.Prefixes {
		marks = append(marks, mark{firstPrefix << i, sum})
	}
	return marks
}

// withdrawClaim forgets what lies past Done.
func (r *record) withdrawClaim() {
	r.Claimed = r.Done
	r.Prefixes = r.Prefixes[:min(len(r.Prefixes), bits.Len64(uint64(r.Done.Length/firstPrefix)))]
}

// openHead is the head of a file whose first line has no end yet. That of any other is the line's sum.
const openHead = 0

// ledgerFolder has the records of some heads.
func (t *Target) ledgerFolder(head uint64) string {
	return fmt.Sprintf("%s/.ledger/%02x", t.Stream, head>>56)
}

func (t *Target) recordName(head, origin uint64) string {
	return fmt.Sprintf("%s/%016x-%016x", t.ledgerFolder(head), head, origin)
}

// records returns those of the files that have a head.
func (t *Target) records(ctx context.Context, head uint64) (records []*record, _ error) {
	items, err := t.Store.Files.List(ctx, t.ledgerFolder(head))
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		if !strings.HasPrefix(item.Name, fmt.Sprintf("%016x-", head)) {
			continue
		}
		r := &record{name: t.ledgerFolder(head) + "/" + item.Name}
		if err := t.load(ctx, r); err == nil {
			records = append(records, r)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return records, nil
}

// save writes a record under a head, and removes it from any other.
func (t *Target) save(ctx context.Context, r *record, head uint64) error {
	old, name := r.name, t.recordName(head, r.Origin)
	moves := old != "" && old != name
	// A crash may leave the old one behind, which must then not pass for the start of another file.
	if moves {
		if err := blob.WriteJSON(ctx, t.Store.Files, old, r); err != nil {
			return err
		}
	}
	if err := blob.WriteJSON(ctx, t.Store.Files, name, r); err != nil {
		return err
	}
	r.name = name
	if !moves {
		return nil
	}
	return t.Store.Files.Delete(ctx, old)
}

// hasher sums an input as it is read. It may be copied.
type hasher struct {
	digest xxhash.Digest
	length int64
}

func newHasher() hasher { return hasher{digest: *xxhash.New()} }

func (h *hasher) mark() mark { return mark{h.length, h.digest.Sum64()} }

// write calls reached at each length that stop gives, which must be greater than the present one.
func (h *hasher) write(text []byte, stop func() int64, reached func(mark)) {
	for len(text) > 0 {
		next := stop()
		size := min(int64(len(text)), next-h.length)
		_, _ = h.digest.Write(text[:size])
		h.length, text = h.length+size, text[size:]
		if h.length == next {
			reached(h.mark())
		}
	}
}

// nextPrefix returns the first length of a prefix that is greater than one.
func nextPrefix(length int64) int64 { return max(firstPrefix, int64(1)<<bits.Len64(uint64(length))) }

// load reads a record by its name. One that is damaged is an error of its file alone.
func (t *Target) load(ctx context.Context, r *record) error {
	file, err := t.Store.Files.Open(ctx, r.name)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	if err == nil && json.Unmarshal(text, r) != nil {
		return readError{fmt.Errorf("the store's record of it, %s, is damaged; restore that, or delete it, after which the file is added as a new one and may show twice", r.name)}
	}
	return err
}

// VerifyLedger reports each record that is damaged.
func (t *Target) VerifyLedger(ctx context.Context, report func(store.Verdict)) error {
	root := path.Dir(t.ledgerFolder(0))
	folders, err := t.Store.Files.List(ctx, root)
	if err != nil {
		return err
	}
	for _, folder := range slices.DeleteFunc(folders, func(item blob.Item) bool { return !item.Folder }) {
		items, err := t.Store.Files.List(ctx, path.Join(root, folder.Name))
		if err != nil {
			return err
		}
		for _, item := range items {
			name := path.Join(root, folder.Name, item.Name)
			err := t.load(ctx, &record{name: name})
			if _, damaged := errors.AsType[readError](err); damaged {
				report(store.Verdict{Path: name, Ledger: true, Damage: err})
			} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}
