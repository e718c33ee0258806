package shard

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// Format is the version of a shard's folder. A folder of any other is rebuilt from SQL.
const Format = 1

// A file is magic, Format, its content, and the CRC-32C of all that. The two
// numbers take four big-endian bytes each.
const magic = "bole"

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// writeFile replaces the file at path all at once, and returns when it is on disk.
func writeFile(path string, write func(io.Writer) error) error {
	buffer := bytes.NewBuffer(binary.BigEndian.AppendUint32([]byte(magic), Format))
	if err := write(buffer); err != nil {
		return err
	}
	temporary := path + ".new"
	if err := os.WriteFile(temporary, binary.BigEndian.AppendUint32(buffer.Bytes(), checksum(buffer.Bytes())), 0o600); err != nil {
		return err
	}
	if err := flush(temporary); err != nil {
		return err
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
func readFile(path string) (io.Reader, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	start, end := len(magic)+4, len(data)-4
	if end < start || string(data[:len(magic)]) != magic || checksum(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil, fmt.Errorf("the file %s is damaged", filepath.Base(path))
	}
	if format := binary.BigEndian.Uint32(data[len(magic):]); format != Format {
		return nil, fmt.Errorf("its format is %d and this release's is %d", format, Format)
	}
	return bytes.NewReader(data[start:end]), nil
}
