package forward

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"bole/common/schema"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/ristretto/v2/z"
)

// ErrDamaged is in the chain of an error whose cause is a damaged file.
var ErrDamaged = errors.New("the record store is damaged")

// recovering runs work, which reads Badger's files. They are mapped, and Badger panics on some damage.
func recovering(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = ErrDamaged
		}
	}()
	return work()
}

// Reopen opens a store that an earlier process left, and brings it back to how it was at the
// version saved, by writing at the version next. With check it verifies every checksum
// and calls check with each record. Without, it reads only the tables' indexes, and Scrub should follow.
func Reopen(dir string, blocks BlockSize, saved, next uint64, check func(key schema.Key, value []byte)) (s *Store, _ error) {
	err := recovering(func() (err error) {
		if err := checkTables(dir, check != nil); err != nil {
			return err
		}
		s, err = Open(dir, blocks)
		if err != nil {
			return err
		}
		if s.db.MaxVersion() >= next {
			return errors.New("the clock is behind the record store")
		}
		if check != nil {
			err = s.each(saved, badger.IteratorOptions{}, func(item *badger.Item) error {
				value, err := s.valueOf(item)
				check(keyOf(item), value)
				return err
			})
		}
		if err != nil {
			return err
		}
		return s.rollBack(saved, next)
	})
	switch {
	case err == nil || s == nil:
	case errors.Is(err, ErrFull):
		_ = s.Close()
	default:
		s.Abandon()
	}
	return s, err
}

// checkTables opens each table on this goroutine, where a panic can be recovered.
// Badger opens them on its own.
func checkTables(dir string, whole bool) error {
	file, err := os.Open(filepath.Join(dir, badger.ManifestFilename))
	if err != nil {
		return err
	}
	defer file.Close()
	manifest, _, err := badger.ReplayManifestFile(file, 0, settings(dir, SmallBlocks))
	if err != nil {
		return err
	}
	for id := range manifest.Tables {
		if err := checkTable(dir, id, whole); err != nil {
			return fmt.Errorf("table %d of the record store is missing or damaged", id)
		}
	}
	return nil
}

// checkTable verifies a table's index and, if whole, its blocks.
func checkTable(dir string, id uint64, whole bool) error {
	// A compaction that deletes a table truncates it first, which the mapping then shows as a fault.
	return recovering(func() error {
		mapped, err := z.OpenMmapFile(table.NewFilename(id, dir), os.O_RDONLY, 0)
		if err != nil {
			return err
		}
		how := table.Options{BlockSize: int(SmallBlocks)}
		if whole {
			how.ChkMode = options.OnTableRead
		}
		if _, err := table.OpenTable(mapped, how); err != nil {
			return err
		}
		// The table's own way to close would delete the file.
		return mapped.Close(-1)
	})
}

// Scrub verifies the checksums of the store's tables, beside its other work. It calls pause
// after each, and ends with its error.
func (s *Store) Scrub(pause func() error) error {
	for _, info := range s.db.Tables() {
		err := checkTable(s.dir, info.ID, true)
		if err != nil && slices.ContainsFunc(s.db.Tables(), func(now badger.TableInfo) bool { return now.ID == info.ID }) {
			return fmt.Errorf("%w in table %d", ErrDamaged, info.ID)
		}
		if err := pause(); err != nil {
			return err
		}
	}
	return nil
}

// Abandon closes a store that is damaged, whose files are then only fit to be removed.
func (s *Store) Abandon() {
	// Emptying it first spares the compaction on closing, which would read the damage.
	if !s.db.IsClosed() && checkDiskSpace(s.dir, 0) == nil {
		_ = recovering(s.db.DropAll)
		_ = recovering(s.db.Close)
	}
}

// Clear makes an empty store of a damaged one. Nothing else may use it meanwhile.
func (s *Store) Clear() error {
	s.Abandon()
	if err := os.RemoveAll(s.dir); err != nil {
		return err
	}
	empty, err := Open(s.dir, BlockSize(s.db.Opts().BlockSize))
	if err == nil {
		s.db = empty.db
	}
	return err
}

func (s *Store) each(version uint64, how badger.IteratorOptions, use func(*badger.Item) error) error {
	txn := s.db.NewTransactionAt(version, false)
	defer txn.Discard()
	items := txn.NewIterator(how)
	defer items.Close()
	for items.Rewind(); items.Valid(); items.Next() {
		if err := use(items.Item()); err != nil {
			return err
		}
	}
	return nil
}

// rollBack undoes the writes after the version saved, which the saved postings lack.
func (s *Store) rollBack(saved, next uint64) error {
	later := map[schema.Key]bool{}
	err := s.each(next, badger.IteratorOptions{AllVersions: true, SinceTs: saved}, func(item *badger.Item) error {
		later[keyOf(item)] = true
		return nil
	})
	batch := s.Write(next)
	for key := range later {
		if err != nil {
			break
		}
		err = s.Read(saved, []schema.Key{key}, func(_ int, value []byte) error { return batch.Put(key, value) })
		if errors.Is(err, ErrNotFound) {
			err = batch.Delete(key)
		}
	}
	return errors.Join(err, batch.Flush())
}
