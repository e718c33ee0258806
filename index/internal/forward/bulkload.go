package forward

import (
	"bufio"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"bole/common/schema"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/pb"
	"github.com/dgraph-io/ristretto/v2/z"
)

// bulkLoad is the first batch of an empty store. Records arrive in the order of the
// table, not of their keys, and Badger would rewrite each in several compactions. So
// they wait in an unlinked temporary file, and are then written once, sorted, as finished tables.
type bulkLoad struct {
	store   *Store
	version uint64
	spaceBudget
	file    *os.File
	out     *bufio.Writer
	size    int64
	entries []spilled
	// texts has the Text of each key that has one, after the empty one.
	texts  []string
	buffer []byte
}

// spilled says where a record is in the temporary file. A length of -1 is a deletion. It has no
// pointer for the garbage collector to follow: text is an index of the load's texts.
type spilled struct {
	number uint64
	offset int64
	length int32
	text   uint32
}

func (f *bulkLoad) spill(key schema.Key, length int) {
	e := spilled{number: key.Number, offset: f.size, length: int32(length)}
	if key.Text != "" {
		e.text, f.texts = uint32(len(f.texts)), append(f.texts, key.Text)
	}
	f.entries = append(f.entries, e)
}

func (f *bulkLoad) key(e spilled) schema.Key {
	return schema.Key{Number: e.number, Text: f.texts[e.text]}
}

// BulkLoad is Write for a store that nothing else uses until Flush. It is several times
// quicker while the store is empty.
func (s *Store) BulkLoad(version uint64) Batch {
	if s.db.MaxVersion() != 0 {
		return s.Write(version)
	}
	return &bulkLoad{store: s, texts: []string{""}, version: version, spaceBudget: spaceBudget{dir: s.dir, reserve: s.reserve}}
}

func (f *bulkLoad) Put(key schema.Key, value []byte) (err error) {
	f.buffer = f.store.codec.append(f.buffer[:0], value)
	value = f.buffer
	// The tables will need as much space again, while the file is still there.
	f.reserve += int64(entryBytes + len(key.Text) + len(value))
	if err := f.spend(2*len(value) + entryBytes); err != nil {
		return err
	}
	if f.file == nil {
		f.file, err = os.CreateTemp(filepath.Dir(f.dir), "filling")
		if err != nil {
			return err
		}
		f.out = bufio.NewWriterSize(f.file, 256<<10)
		if err := os.Remove(f.file.Name()); err != nil {
			return err
		}
	}
	if _, err := f.out.Write(value); err != nil {
		return err
	}
	f.spill(key, len(value))
	f.size += int64(len(value))
	return nil
}

func (f *bulkLoad) Delete(key schema.Key) error {
	f.spill(key, -1)
	return nil
}

func (f *bulkLoad) Flush() (err error) {
	if f.file == nil {
		return nil
	}
	defer func() { err = errors.Join(err, f.file.Close()) }()
	if err := errors.Join(f.out.Flush(), checkDiskSpace(f.dir, 0)); err != nil {
		return err
	}
	// A mapping cannot be empty, and nothing reads past size.
	values, err := syscall.Mmap(int(f.file.Fd()), 0, int(f.size)+1, syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, syscall.Munmap(values)) }()
	writer := f.store.db.NewStreamWriter()
	err = writer.Prepare()
	if err == nil {
		err = f.stream(writer, values)
	}
	if err != nil {
		writer.Cancel()
		return err
	}
	return writer.Flush()
}

// stream writes the last entry of each key. Badger panics unless the keys strictly ascend.
func (f *bulkLoad) stream(writer *badger.StreamWriter, values []byte) error {
	slices.SortFunc(f.entries, func(a, b spilled) int {
		if a.number != b.number {
			return cmp.Compare(a.number, b.number)
		}
		return cmp.Or(f.key(a).Compare(f.key(b)), cmp.Compare(a.offset, b.offset), cmp.Compare(a.length, b.length))
	})
	const chunkBytes = 1 << 20
	chunk := z.NewBuffer(2*chunkBytes, "filling")
	defer chunk.Release() //nolint:errcheck // Only a buffer in a file can fail to.
	entry := &pb.KV{Version: f.version}
	for i, e := range f.entries {
		if e.length < 0 || i+1 < len(f.entries) && f.key(f.entries[i+1]) == f.key(e) {
			continue
		}
		entry.Key = appendKey(entry.Key[:0], f.key(e))
		entry.Value = values[e.offset:][:e.length]
		badger.KVToBuffer(entry, chunk)
		if chunk.LenNoPadding() >= chunkBytes {
			if err := writer.Write(chunk); err != nil {
				return err
			}
			chunk.Reset()
		}
	}
	return writer.Write(chunk)
}
