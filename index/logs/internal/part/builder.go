package part

import (
	"bytes"
	"cmp"
	"slices"
)

// blockBytes is the size at which a block ends. Larger ones pack a little better, and a search reads more beside each match.
const blockBytes = 24 << 10

// Builder makes a part in memory.
type Builder struct {
	codec *Codec
	meta  Meta
	out   []byte
	index indexer
	// open is the block that is being filled.
	open Contents
	runs []Run
	// Bytes is the size of the text so far, and Runs the number of runs.
	Bytes int64
	Runs  int
}

// NewBuilder returns an empty one.
func (c *Codec) NewBuilder() *Builder { return &Builder{codec: c} }

// Memory returns about how many bytes the builder needs to Finish.
func (b *Builder) Memory() int {
	return cap(b.out) + 2*8*len(b.index.postings) + 64*len(b.index.runs) + 128*b.Runs + 8*blockBytes
}

// Add adds an entry, with a line end if it lacks one. Its origin may be filled in until Finish.
func (b *Builder) Add(origin *Origin, offset, time int64, text []byte) {
	start := len(b.open.Text)
	b.open.Text = append(b.open.Text, text...)
	if text[len(text)-1] != '\n' {
		b.open.Text = append(b.open.Text, '\n')
	}
	size := int64(len(b.open.Text) - start)
	b.open.Times, b.open.Lines, b.Bytes = append(b.open.Times, time), append(b.open.Lines, bytes.Count(b.open.Text[start:], []byte("\n"))), b.Bytes+size
	if last := len(b.runs) - 1; last < 0 || *b.runs[last].Origin != *origin || b.runs[last].Offset+b.runs[last].Bytes != offset {
		b.runs = append(b.runs, Run{Origin: origin, Offset: offset})
		b.Runs++
	}
	run := &b.runs[len(b.runs)-1]
	run.Bytes, run.Entries = run.Bytes+size, run.Entries+1
	if len(b.open.Text) >= blockBytes {
		b.endBlock()
	}
}

func (b *Builder) endBlock() {
	c := &b.open
	if len(c.Text) == 0 {
		return
	}
	block := Block{
		Offset: int64(len(b.out)), First: slices.Min(c.Times), Last: slices.Max(c.Times),
		Steady: b.index.add(c.Text), Runs: b.runs, Entries: len(c.Times), Bytes: int64(len(c.Text)),
	}
	if cap(b.out)-len(b.out) < len(c.Text) {
		b.out = slices.Grow(b.out, max(len(c.Text), len(b.out)/2))
	}
	b.out = b.codec.encoder.EncodeAll(c.Text, b.out)
	block.textStored = int64(len(b.out)) - block.Offset
	c.packed = appendTimes(c.packed[:0], block.First, c.Times, c.Lines)
	b.out = b.codec.appendSkippable(b.out, c.packed, false)
	block.Stored = int64(len(b.out)) - block.Offset
	b.meta.Blocks, b.runs = append(b.meta.Blocks, block), nil
	c.Text, c.Times, c.Lines = c.Text[:0], c.Times[:0], c.Lines[:0]
}

// Finish returns the two files of a part that has some ranges. The builder must not be used again.
func (b *Builder) Finish(ranges []Range) (text, index []byte) {
	b.endBlock()
	slices.SortFunc(ranges, func(x, y Range) int { return cmp.Or(cmp.Compare(x.Origin, y.Origin), cmp.Compare(x.From, y.From)) })
	for _, r := range ranges {
		if last := len(b.meta.Ranges) - 1; last >= 0 && b.meta.Ranges[last].Origin == r.Origin && r.From <= b.meta.Ranges[last].To {
			b.meta.Ranges[last].To = max(b.meta.Ranges[last].To, r.To)
		} else {
			b.meta.Ranges = append(b.meta.Ranges, r)
		}
	}
	return b.codec.appendTrailer(b.out, b.meta.trailer(nil)), b.index.finish(b.codec, &b.meta)
}
