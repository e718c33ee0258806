package documents

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"golang.org/x/sync/errgroup"

	"bole/common/bucket"
	"bole/doc2db/internal/extract"
	"bole/doc2db/internal/isolate"
	"bole/doc2db/internal/listing"
)

// inventory is a finished listing. It waits on disk, so that the bar has a total and memory does not grow with it.
type inventory struct {
	spool *os.File
	// keys has one for each entry in the spool.
	keys []uint64
	// mounts has the addresses of the folders on which a disk is mounted.
	mounts []string
	// partial says that some folder could not be listed, and visible that some file of any part is not hidden.
	partial, visible bool
}

// Files imports a folder or a bucket.
func (im *Importer) Files(ctx context.Context, name string, source listing.Source) (err error) {
	spool, err := os.CreateTemp("", "doc2db-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, spool.Close()) }()
	if err := os.Remove(spool.Name()); err != nil {
		return err
	}
	before, err := im.storedKeys(ctx)
	if err != nil {
		return err
	}
	found := &inventory{spool: spool}
	if err := im.list(ctx, source, found); err != nil {
		return fmt.Errorf("listing %s: %w", name, err)
	}
	if len(found.keys) == 0 {
		im.tell(nil, name, "note", "no files were found")
	}
	for _, mount := range found.mounts {
		if err := im.store.note(ctx, ledgerRow{address: mount, origin: mountOrigin}); err != nil {
			return err
		}
	}
	if err := im.readAll(ctx, source, found); err != nil || !im.opts.Prune.Enabled() {
		return err
	}
	return im.pruneFiles(ctx, name, source, found, before)
}

func (im *Importer) list(ctx context.Context, source listing.Source, found *inventory) error {
	buffer := bufio.NewWriter(found.spool)
	encoder := gob.NewEncoder(buffer)
	err := source.List(ctx, func(entry listing.Entry) error {
		if entry.Mount {
			found.mounts = append(found.mounts, entry.Address)
			return nil
		}
		found.visible = found.visible || !entry.Hidden
		key := Key(entry.Address)
		if entry.Unlisted {
			found.partial = true
			im.skip(entry.Address, entry.Fault, false)
		}
		if entry.Unlisted || !im.opts.Part.has(key) {
			return nil
		}
		found.keys = append(found.keys, key)
		im.out.Progress(len(found.keys), 0)
		return encoder.Encode(entry)
	})
	if err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	_, err = found.spool.Seek(0, io.SeekStart)
	return err
}

func (im *Importer) readAll(ctx context.Context, source listing.Source, found *inventory) error {
	group, ctx := errgroup.WithContext(ctx)
	entries, done := make(chan listing.Entry), 0
	group.Go(func() error {
		defer close(entries)
		decoder := gob.NewDecoder(found.spool)
		for range found.keys {
			var entry listing.Entry
			if err := decoder.Decode(&entry); err != nil {
				return err
			}
			select {
			case entries <- entry:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	for range im.opts.Workers {
		group.Go(func() error {
			reader := &isolate.Reader{Limits: im.opts.Limits}
			defer reader.Close()
			for entry := range entries {
				if err := im.file(ctx, reader, source, entry); err != nil {
					return err
				}
				im.mutex.Lock()
				done++
				im.out.Progress(done, len(found.keys))
				im.mutex.Unlock()
			}
			return nil
		})
	}
	return group.Wait()
}

func (im *Importer) file(ctx context.Context, reader *isolate.Reader, source listing.Source, entry listing.Entry) error {
	if entry.Hidden {
		im.tell(&im.counts.Ignored, "", "", "")
		return nil
	}
	known, stored, err := im.store.lookup(ctx, entry.Address)
	switch {
	case err != nil:
		return err
	case entry.Fault != "":
		im.skip(entry.Address, entry.Fault, stored)
		return nil
	case stored && known.origin != "" && known.origin != source.Origin() && known.stamp != entry.Stamp && !im.opts.Reread:
		// An s3:// address omits the endpoint. If the stamp is equal too, two endpoints are taken to be the same store.
		im.skip(entry.Address, "another store, "+strings.TrimPrefix(known.origin, bucket.Scheme)+
			", gave a different file with this address; -reread replaces it", stored)
		return nil
	case entry.Size > im.opts.MaxBytes:
		im.skip(entry.Address, im.tooLarge().Error(), stored)
		return nil
	case im.trusted(known, stored) && known.stamp == entry.Stamp && known.origin == source.Origin():
		im.repeat(known, stored)
		return nil
	}
	bounded, cancel := context.WithTimeout(ctx, im.opts.Limits.Time)
	defer cancel()
	// A failed read is not the file's fault, so the ledger does not record it and the next run retries.
	data, err := source.Read(bounded, entry, im.opts.MaxBytes+1)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		im.skip(entry.Address, fmt.Sprintf("fetching it takes more than the limit of %v; -timeout raises it", im.opts.Limits.Time), stored)
		return nil
	case err != nil:
		im.skip(entry.Address, "it cannot be read: "+err.Error(), stored)
		return nil
	}
	r := reading{ledgerRow: ledgerRow{address: entry.Address, origin: source.Origin(), stamp: entry.Stamp}, stored: stored, modified: entry.Modified}
	if err := im.read(ctx, reader, &r, extract.File{Name: path.Base(entry.Address), Data: data}); err != nil {
		return err
	}
	return im.keep(ctx, r)
}
