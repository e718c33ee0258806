package shard

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// Format is the version of a shard's folder. A folder of any other is rebuilt from SQL.
const Format = 2

// A file is magic, Format, its content, and the CRC-32C of all that. The two
// numbers take four big-endian bytes each.
const magic = "bole"

func newChecksum() hash.Hash32 { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) }

// writeFile replaces the file at path all at once, and returns when it is on disk.
func writeFile(path string, write func(io.Writer) error) error {
	temporary := path + ".new"
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	// The writer keeps its first error for Flush.
	sum, buffered := newChecksum(), bufio.NewWriter(file)
	both := io.MultiWriter(buffered, sum)
	_, _ = both.Write(binary.BigEndian.AppendUint32([]byte(magic), Format))
	err = write(both)
	_, _ = buffered.Write(sum.Sum(nil))
	if err := cmp.Or(err, buffered.Flush(), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	if err := os.Rename(temporary, path); err != nil {
		return err
	}
	return flush(filepath.Dir(path))
}

func flush(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// readFile returns the content that writeFile was given.
func readFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	start, end := len(magic)+4, len(data)-4
	sum := newChecksum()
	_, _ = sum.Write(data[:max(end, 0)])
	if end < start || string(data[:len(magic)]) != magic || sum.Sum32() != binary.BigEndian.Uint32(data[end:]) {
		return nil, fmt.Errorf("the file %s is damaged", filepath.Base(path))
	}
	if format := binary.BigEndian.Uint32(data[len(magic):]); format != Format {
		return nil, fmt.Errorf("its format is %d and this release's is %d", format, Format)
	}
	return data[start:end], nil
}
