package entry

import (
	"errors"
	"io"
	"time"
)

// Entry is a line with a time and the lines without one that follow it.
type Entry struct {
	// Text has its lines with their ends. The last of an input may lack one.
	Text []byte
	// Time is in Unix nanoseconds. Unless Timed, it is that of the entry's arrival.
	Time  int64
	Timed bool
	// Line is the number of its first line, and Cut says that it was too long, and goes on in the next.
	Line int
	Cut  bool
}

// Splitter cuts Lines into entries.
type Splitter struct {
	Lines *Lines
	Clock Clock
	// Inherited, unless it is 0, is the time of a first line that has none.
	Inherited int64

	// open is the entry that is being gathered, and spare the memory of the one before.
	open  Entry
	spare []byte
	// leading says that the last time began its line.
	leading bool
	arrival int64
}

// Next returns an entry that is valid until the next call, or io.EOF.
func (s *Splitter) Next() (Entry, error) {
	for {
		split := s.Lines.Split
		line, err := s.Lines.Next()
		if errors.Is(err, io.EOF) && len(s.open.Text) > 0 {
			return s.begin(Entry{}, nil), nil
		} else if err != nil {
			return Entry{}, err
		}
		next := Entry{Line: s.Lines.Number, Cut: s.Lines.Split > split, Timed: true}
		moment, place := s.Clock.find(line, s.leading)
		switch {
		case place != nowhere:
			next.Time, s.leading = moment, place == atStart
		case s.open.Timed && line[0] == '{' && s.open.Text[0] == '{':
			// Each line of JSON has fields of its own.
			next.Time = s.open.Time
		case s.open.Timed && len(s.open.Text)+len(line) <= MaxBytes:
			s.open.Text, s.open.Cut = append(s.open.Text, line...), s.open.Cut || next.Cut
			continue
		case s.open.Timed:
			next.Time, s.open.Cut = s.open.Time, true
		case s.Inherited != 0:
			next.Time = s.Inherited
		default:
			if s.arrival == 0 {
				s.arrival = time.Now().Truncate(time.Microsecond).UnixNano()
			}
			next.Time, next.Timed = s.arrival, false
		}
		if ended := s.begin(next, line); len(ended.Text) > 0 {
			return ended, nil
		}
	}
}

// begin returns the entry that was open.
func (s *Splitter) begin(next Entry, line []byte) Entry {
	ended := s.open
	next.Text = append(s.spare[:0], line...)
	s.open, s.spare = next, ended.Text
	return ended
}
