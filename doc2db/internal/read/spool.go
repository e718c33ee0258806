package read

import (
	"bufio"
	"encoding/gob"
	"io"
	"os"
)

// spool is a queue of records in a temporary file. The zero value is empty, and has no file.
type spool struct {
	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
	count   int
}

func (s *spool) used() bool { return s.file != nil }

func (s *spool) add(raw *rawRecord) error {
	if s.file == nil {
		file, err := os.CreateTemp("", "doc2db-*.rows")
		if err != nil {
			return err
		}
		// Where an open file can be unlinked, a killed run then leaves no rows behind.
		_ = os.Remove(file.Name())
		s.file, s.buffer = file, bufio.NewWriter(file)
		s.encoder = gob.NewEncoder(s.buffer)
	}
	s.count++
	return s.encoder.Encode(raw)
}

// drain passes on the records in order, and removes the file.
func (s *spool) drain(visit func(*rawRecord) error) error {
	if s.file == nil {
		return nil
	}
	defer func() {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}()
	if err := s.buffer.Flush(); err != nil {
		return err
	}
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	decoder := gob.NewDecoder(s.file)
	for range s.count {
		raw := new(rawRecord)
		if err := decoder.Decode(raw); err != nil {
			return err
		}
		if err := visit(raw); err != nil {
			return err
		}
	}
	return nil
}
