package documents

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bole/doc2db/internal/listing"
	"bole/doc2db/internal/prune"
)

// mountOrigin marks a ledger row that describes no file: it records that a disk was mounted on the folder at its address.
const mountOrigin = "mount"

var errPartial = errors.New("part of it could not be listed")

// storedKeys returns what pruning compares a source with. It is called before the source is read.
func (im *Importer) storedKeys(ctx context.Context) ([]uint64, error) {
	if !im.opts.Prune.Enabled() {
		return nil, nil
	}
	return im.store.keys(ctx)
}

func has(sorted []uint64, key uint64) bool {
	_, found := slices.BinarySearch(sorted, key)
	return found
}

// removal is what pruning would do to this part of one source.
type removal struct {
	// Loss counts documents.
	prune.Loss
	// goneKeys are those of the documents that are gone.
	goneKeys []uint64
	// lost has the ledger rows of all gone addresses, with or without a document.
	lost []lostRow
}

// lostRow carries its key, which cannot be recomputed: the ledger trims the spaces around an address.
type lostRow struct {
	key     uint64
	address string
}

// plan goes through the ledger. judge says whether a ledger row is of the source and, if so, whether it is gone from it.
func (im *Importer) plan(ctx context.Context, before []uint64, judge func(key uint64, m ledgerRow) (ours, gone bool)) (removal, error) {
	var r removal
	err := im.store.scan(ctx, func(key uint64, m ledgerRow) {
		if !im.opts.Part.has(key) {
			return
		}
		ours, gone := judge(key, m)
		if !ours {
			return
		}
		if gone {
			r.lost = append(r.lost, lostRow{key, m.address})
		}
		if has(before, key) {
			r.Stored++
			if gone {
				r.Gone++
				r.goneKeys = append(r.goneKeys, key)
			}
		}
	})
	slices.SortFunc(r.lost, func(a, b lostRow) int { return strings.Compare(a.address, b.address) })
	return r, err
}

// refuse says why a source is not pruned, which fails the run but does not end it.
func (im *Importer) refuse(source string, cause error) {
	im.tell(&im.counts.Unpruned, source, "nothing is pruned", cause.Error())
}

func (im *Importer) remove(ctx context.Context, lost []lostRow) error {
	for _, m := range lost {
		existed, err := im.store.remove(ctx, m.key)
		if err != nil {
			return err
		}
		if existed {
			im.tell(&im.counts.Removed, m.address, "removed", "")
		}
	}
	return nil
}

func (im *Importer) pruneFiles(ctx context.Context, name string, source listing.Source, found *inventory, before []uint64) error {
	if found.partial {
		im.refuse(name, errPartial)
		return nil
	}
	slices.Sort(found.keys)
	planBelow := func(folder string) (removal, error) {
		return im.plan(ctx, before, func(key uint64, m ledgerRow) (ours, gone bool) {
			if m.origin != source.Origin() || !strings.HasPrefix(m.address, folder) {
				return false, false
			}
			seen := has(found.keys, key)
			gone = !seen && source.Lost(m.address)
			return seen || gone, gone
		})
	}
	all, err := planBelow("")
	if err != nil {
		return err
	}
	loss, err := im.guardedLoss(ctx, source.Origin()+" "+source.Root(), all)
	if err != nil {
		return err
	}
	refusal := im.opts.Prune.Check(loss, "documents")
	if all.Gone > 0 && source.Origin() == listing.FolderOrigin {
		if !found.visible {
			im.refuse(name, fmt.Errorf("it has no files, as when its disk is not mounted; if all are gone for good, put a file in it and use %s", prune.ForceFlag))
			return nil
		}
		absent, err := im.absentMounts(ctx)
		if err != nil {
			return err
		}
		for _, mount := range absent {
			below, err := planBelow(mount)
			if err != nil {
				return err
			}
			if below.Stored == 0 {
				continue
			}
			loss, err := im.guardedLoss(ctx, mountOrigin+" "+mount, below)
			if err != nil {
				return err
			}
			if cause := im.checkAbsentMount(ctx, mount, loss); cause != nil {
				refusal = cause
			}
		}
	}
	if refusal != nil {
		im.refuse(name, refusal)
		return nil
	}
	return im.remove(ctx, all.lost)
}

// absentMounts returns the folders that once had a disk mounted on them, except those that still have.
func (im *Importer) absentMounts(ctx context.Context) (absent []string, _ error) {
	err := im.store.scan(ctx, func(_ uint64, m ledgerRow) {
		if m.origin == mountOrigin && !listing.IsMountPoint(m.address) {
			absent = append(absent, m.address)
		}
	})
	return absent, err
}

// checkAbsentMount applies the prune guard to a former mount point alone, however few of the source's files it held.
func (im *Importer) checkAbsentMount(ctx context.Context, mount string, loss prune.Loss) error {
	if loss.Gone > 0 && listing.IsEmptyFolder(ctx, mount) {
		return fmt.Errorf("the disk of %s is not mounted; if it is gone for good, delete that folder and use %s", mount, prune.ForceFlag)
	}
	if err := im.opts.Prune.Check(loss, "documents"); err != nil {
		return fmt.Errorf("the disk of %s is not mounted: %w", mount, err)
	}
	return nil
}
