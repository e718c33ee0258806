// Package forward keeps a shard's records in Badger, by key and version.
package forward

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"bole/common/schema"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/golang/glog"
)

// Store holds every version of a record that some snapshot may read. It runs
// Badger in managed mode, where a snapshot's version is the transaction's
// timestamp: a read then sees the record that the postings describe.
type Store struct {
	db    *badger.DB
	dir   string
	codec *codec
	// reserve is the free space that batches leave.
	reserve int64
}

// BlockSize is that of the blocks that Badger writes. A read goes through a block's keys, and each block has an index entry.
type BlockSize int

const (
	// SmallBlocks are the quickest to read for short records, such as profiles.
	SmallBlocks BlockSize = 1 << 10
	// LargeBlocks take less room for records of prose, each of which would fill a small one.
	LargeBlocks BlockSize = 4 << 10
)

func settings(dir string, blocks BlockSize) badger.Options {
	base := badger.DefaultOptions(dir)
	// A table is built in memory, and those of a BulkLoad would otherwise have 512 MB each.
	base.TableSizeMultiplier = 1
	return base.
		WithLogger(logger{}).WithMetricsEnabled(false).WithDetectConflicts(false).
		// Reads are of single small records, straight from the mapped file.
		WithCompression(options.None).WithBlockCacheSize(0).WithBlockSize(int(blocks)).
		WithMemTableSize(16 << 20).WithNumMemtables(2).WithNumCompactors(2).
		WithNumLevelZeroTables(2).WithCompactL0OnClose(true).WithBaseLevelSize(64 << 20).WithBaseTableSize(16 << 20).
		// Only a record above 1 MB goes to the value log.
		WithValueLogFileSize(64 << 20)
}

// Open opens the store in dir, or makes an empty one.
func Open(dir string, blocks BlockSize) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := checkDiskSpace(dir, 0); err != nil {
		return nil, err
	}
	db, err := badger.OpenManaged(settings(dir, blocks))
	if err != nil {
		return nil, fmt.Errorf("open the record store: %w", err)
	}
	return &Store{db: db, dir: dir, codec: newCodec()}, nil
}

// Settle moves what was written from Badger's memory table to its files, where a
// read is several times quicker. Nothing else may use the store meanwhile.
func (s *Store) Settle() error {
	if err := checkDiskSpace(s.dir, 0); err != nil {
		return err
	}
	// Badger has no call for this, but does it when it closes.
	if err := s.db.Close(); err != nil {
		return err
	}
	db, err := badger.OpenManaged(s.db.Opts())
	if err == nil {
		s.db = db
	}
	return err
}

// Sync returns when what was flushed is on disk.
func (s *Store) Sync() error { return s.db.Sync() }

// Collect frees a file of the value log, if one is mostly replaced records.
func (s *Store) Collect() error {
	if checkDiskSpace(s.dir, 0) != nil {
		return nil //nolint:nilerr // Collecting writes before it frees, so it waits until there is space.
	}
	if err := s.db.RunValueLogGC(0.5); !errors.Is(err, badger.ErrNoRewrite) {
		return err
	}
	return nil
}

// Close writes everything to disk. Without the space for that it leaves Badger open and
// its log synced, from which the next process recovers as after a crash.
func (s *Store) Close() error {
	if err := checkDiskSpace(s.dir, 0); errors.Is(err, ErrFull) && !s.db.IsClosed() {
		glog.Warningf("left a record store unflushed, which loses nothing: %v", err)
		return s.db.Sync()
	}
	return s.db.Close()
}

// Forget allows the store to drop what no read at version or later can see.
func (s *Store) Forget(version uint64) { s.db.SetDiscardTs(version) }

// appendKey appends a key as Badger has it: its Number in eight bytes, and then its Text. That keeps their order.
func appendKey(out []byte, key schema.Key) []byte {
	return append(binary.BigEndian.AppendUint64(out, key.Number), key.Text...)
}

func keyOf(item *badger.Item) schema.Key {
	return schema.Key{Number: binary.BigEndian.Uint64(item.Key()), Text: string(item.Key()[8:])}
}

// ErrNotFound means that a key had no record at the version that was read.
var ErrNotFound = badger.ErrKeyNotFound

// Read calls use with the record of each key as of a version. use may keep the value.
func (s *Store) Read(version uint64, keys []schema.Key, use func(i int, value []byte) error) error {
	return recovering(func() error { return s.read(version, keys, use) })
}

func (s *Store) read(version uint64, keys []schema.Key, use func(i int, value []byte) error) error {
	txn := s.db.NewTransactionAt(version, false)
	defer txn.Discard()
	var name []byte
	for i, key := range keys {
		name = appendKey(name[:0], key)
		item, err := txn.Get(name)
		var value []byte
		if err == nil {
			value, err = s.valueOf(item)
		}
		if err == nil {
			err = use(i, value)
		}
		if err != nil {
			return fmt.Errorf("read a record: %w", err)
		}
	}
	return nil
}

// ReadFrom calls use with the records from a key on, as of a version, until it has had so many bytes. It returns the next key, if there is one.
func (s *Store) ReadFrom(version uint64, from schema.Key, bytes int, use func(value []byte)) (next *schema.Key, _ error) {
	err := recovering(func() error {
		txn := s.db.NewTransactionAt(version, false)
		defer txn.Discard()
		records := txn.NewIterator(badger.IteratorOptions{})
		defer records.Close()
		for records.Seek(appendKey(nil, from)); records.Valid(); records.Next() {
			if bytes <= 0 {
				next = new(keyOf(records.Item()))
				return nil
			}
			value, err := s.valueOf(records.Item())
			if err != nil {
				return err
			}
			use(value)
			bytes -= len(value)
		}
		return nil
	})
	return next, err
}

func (s *Store) valueOf(item *badger.Item) (value []byte, _ error) {
	err := item.Value(func(stored []byte) (err error) {
		value, err = s.codec.decode(stored)
		return err
	})
	return value, err
}

// Batch writes records at one version. It is not atomic, so nothing may read at
// that version before Flush.
type Batch interface {
	// Put copies value. After ErrFull the batch is as it was, and can be flushed.
	Put(key schema.Key, value []byte) error
	Delete(key schema.Key) error
	// Flush ends the batch, and waits until reads see it.
	Flush() error
}

type writeBatch struct {
	batch  *badger.WriteBatch
	codec  *codec
	buffer []byte
	spaceBudget
}

// Write starts a batch at a version above every one before.
func (s *Store) Write(version uint64) Batch {
	return &writeBatch{batch: s.db.NewWriteBatchAt(version), codec: s.codec, spaceBudget: spaceBudget{dir: s.dir, reserve: s.reserve}}
}

// entryBytes is more than Badger writes for an entry beside its value.
const entryBytes = 64

func (b *writeBatch) Put(key schema.Key, value []byte) error {
	if err := b.spend(entryBytes + len(key.Text) + len(value)); err != nil {
		return err
	}
	b.buffer = b.codec.append(b.buffer[:0], value)
	return b.batch.Set(appendKey(nil, key), bytes.Clone(b.buffer))
}

func (b *writeBatch) Delete(key schema.Key) error {
	if err := b.spend(entryBytes); err != nil {
		return err
	}
	return b.batch.Delete(appendKey(nil, key))
}

func (b *writeBatch) Flush() error { return b.batch.Flush() }

// logger passes Badger's errors and warnings to glog, and drops the rest.
type logger struct{}

func (logger) Errorf(format string, args ...any)   { glog.Errorf("badger: "+format, args...) }
func (logger) Warningf(format string, args ...any) { glog.Warningf("badger: "+format, args...) }
func (logger) Infof(string, ...any)                {}
func (logger) Debugf(string, ...any)               {}
