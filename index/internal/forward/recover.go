package forward

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/ristretto/v2/z"
)

// Reopen opens a store that an earlier process left, and brings it back to how it
// was at the version saved, by writing at the version next. It calls check with
// each record, and fails if the store is damaged.
func Reopen(dir string, saved, next uint64, check func(key uint64, value []byte)) (s *Store, err error) {
	// Badger panics on some damage, and reads its files through mapped memory.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.New("the record store is damaged")
		}
		if err != nil && s != nil {
			_ = s.Close()
		}
	}()
	if err := checkTables(dir); err != nil {
		return nil, err
	}
	s, err = Open(dir)
	if err != nil {
		return nil, err
	}
	if s.db.MaxVersion() >= next {
		return s, errors.New("the clock is behind the record store")
	}
	err = s.each(saved, badger.IteratorOptions{}, func(item *badger.Item) error {
		return item.Value(func(value []byte) error {
			check(binary.BigEndian.Uint64(item.Key()), value)
			return nil
		})
	})
	if err != nil {
		return s, err
	}
	return s, s.rollBack(saved, next)
}

// checkTables verifies each table on this goroutine, where a panic can be recovered.
// Badger opens them on its own.
func checkTables(dir string) error {
	file, err := os.Open(filepath.Join(dir, badger.ManifestFilename))
	if err != nil {
		return err
	}
	defer file.Close()
	manifest, _, err := badger.ReplayManifestFile(file, 0, settings(dir))
	if err != nil {
		return err
	}
	for id := range manifest.Tables {
		mapped, err := z.OpenMmapFile(table.NewFilename(id, dir), os.O_RDONLY, 0)
		if err == nil {
			_, err = table.OpenTable(mapped, table.Options{BlockSize: blockSize, ChkMode: options.OnTableRead})
		}
		if err != nil {
			return fmt.Errorf("table %d of the record store is missing or damaged", id)
		}
		// The table's own way to close would delete the file.
		if err := mapped.Close(-1); err != nil {
			return err
		}
	}
	return nil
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
	later := map[uint64]bool{}
	err := s.each(next, badger.IteratorOptions{AllVersions: true, SinceTs: saved}, func(item *badger.Item) error {
		later[binary.BigEndian.Uint64(item.Key())] = true
		return nil
	})
	batch := s.Write(next)
	for key := range later {
		if err != nil {
			break
		}
		err = s.Read(saved, []uint64{key}, func(_ int, value []byte) error { return batch.Put(key, value) })
		if errors.Is(err, ErrNotFound) {
			err = batch.Delete(key)
		}
	}
	return errors.Join(err, batch.Flush())
}
