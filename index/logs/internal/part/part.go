package part

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"bole/index/logs/internal/blob"
)

// Files names a part, and has the sizes of its two files, or Absent.
type Files struct {
	// Path lacks the files' endings.
	Path        string
	Text, Index int64
}

// Absent is the size of a file that is not there.
const Absent = -1

// Part is safe for concurrent use.
type Part struct {
	Files
	*Meta
	// IndexDamage is set if the index's file is there and cannot be used.
	IndexDamage error

	codec       *Codec
	text, index file
	directory   *directory
}

// Open reads a part's Meta: from its index, or else from its text, which can then only be scanned.
func (c *Codec) Open(ctx context.Context, store blob.Store, files Files) (p *Part, err error) {
	p = &Part{Files: files, codec: c, text: file{store, files.Path + TextSuffix, files.Text}, index: file{store, files.Path + IndexSuffix, files.Index}}
	if files.Index != Absent {
		p.Meta, p.directory, err = c.readTrailer(ctx, &p.index)
		if files.Text == Absent || !errors.Is(err, ErrDamaged) {
			return p, err
		}
		p.IndexDamage = err
	}
	p.Meta, _, err = c.readTrailer(ctx, &p.text)
	return p, err
}

// CheckLength fails if the text's file is too short for the blocks.
func (p *Part) CheckLength() error {
	if p.Text < p.storedBytes() {
		return p.text.damaged("it is cut short")
	}
	return nil
}

// Contents is what a block holds.
type Contents struct {
	Text []byte
	// Times and Lines have those of each entry.
	Times []int64
	Lines []int

	packed []byte
}

// Stretch is the stored bytes of some neighbouring blocks.
type Stretch struct {
	part   *Part
	offset int64
	stored []byte
}

// Read reads the blocks from first to last, both included, into a Stretch whose memory it uses again.
func (p *Part) Read(ctx context.Context, into *Stretch, first, last int) error {
	offset := p.Blocks[first].Offset
	size := int(p.Blocks[last].Offset + p.Blocks[last].Stored - offset)
	*into = Stretch{p, offset, slices.Grow(into.stored[:0], size)[:size]}
	return p.text.read(ctx, into.stored, offset)
}

// Decode unpacks one of the blocks, into memory that it uses again.
func (s *Stretch) Decode(number int, into *Contents) (err error) {
	p, b := s.part, &s.part.Blocks[number]
	stored := s.stored[b.Offset-s.offset:][:b.Stored]
	into.Text, err = p.codec.unpack(slices.Grow(into.Text[:0], int(b.Bytes)+64), stored[:b.textStored])
	if err == nil {
		into.packed, err = p.codec.unpack(into.packed, stored[b.textStored+skippableHeader:])
	}
	if err != nil {
		return fmt.Errorf("%s: %w", p.text.name, err)
	} else if int64(len(into.Text)) != b.Bytes || !into.readTimes(b) {
		return p.text.damaged("a block is not the one that was written")
	}
	return nil
}

// Release lets go of the part.
func (s *Stretch) Release() { s.part = nil }

// StretchBytes is the most that is read at once, unless one block has more.
const StretchBytes = 1 << 20

// Each calls visit with every block, in turn.
func (p *Part) Each(ctx context.Context, visit func(*Block, *Contents)) error {
	var stretch Stretch
	var contents Contents
	for first := 0; first < len(p.Blocks); {
		last := first
		for last+1 < len(p.Blocks) && p.Blocks[last+1].Offset-p.Blocks[first].Offset < StretchBytes {
			last++
		}
		if err := p.Read(ctx, &stretch, first, last); err != nil {
			return err
		}
		for number := first; number <= last; number++ {
			if err := stretch.Decode(number, &contents); err != nil {
				return err
			}
			visit(&p.Blocks[number], &contents)
		}
		first = last + 1
	}
	return nil
}

// MakeIndex returns the index's file, made anew from the text.
func (p *Part) MakeIndex(ctx context.Context) ([]byte, error) {
	x := new(indexer)
	if err := p.Each(ctx, func(_ *Block, c *Contents) { x.add(c.Text) }); err != nil {
		return nil, err
	}
	return x.finish(p.codec, p.Meta), nil
}
