package part

import (
	"context"
	"fmt"
	"hash/crc32"
	"math/bits"

	"github.com/bits-and-blooms/bitset"
)

// Index is a part's, for one search. It is a match.Index.
type Index struct {
	ctx  context.Context
	part *Part
	runs []byte
}

// Index returns nil if the part has none that can be used.
func (p *Part) Index(ctx context.Context) *Index {
	if p.directory == nil {
		return nil
	}
	return &Index{ctx: ctx, part: p}
}

// start returns where a bucket begins. The runs begin where one more would.
func (d *directory) start(bucket int) (offset int64) {
	for _, size := range d.Sizes[:bucket] {
		offset += int64(size)
	}
	return offset
}

// Blocks implements match.Index.
func (x *Index) Blocks(key uint64) (*bitset.BitSet, error) {
	d, f := x.part.directory, &x.part.index
	bucket := int(key >> (64 - d.bucketBits()))
	data := make([]byte, d.Sizes[bucket])
	if err := f.read(x.ctx, data, d.start(bucket)); err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(data) == d.Sums[bucket] {
		if blocks, ok := d.find(data, key, uint64(len(x.part.Blocks))); ok {
			return blocks, nil
		}
	}
	return nil, f.damaged("a bucket is not as it was written")
}

// find looks for a key in its bucket, in the index of so many blocks.
func (d *directory) find(bucket []byte, key, blocks uint64) (_ *bitset.BitSet, ok bool) {
	wanted, below := key>>(64-d.KeyBits), d.KeyBits-d.bucketBits()
	r, found, nextPrint := bitReader{data: bucket}, bitset.New(uint(blocks)), wanted>>below<<below
	for keys := r.gamma() - 1; keys > 0 && nextPrint <= wanted && !r.overrun(); keys-- {
		fingerprint := nextPrint + r.rice(d.GapBits)
		count := r.gamma()
		if count > blocks {
			return nil, false
		}
		width, nextBlock := blockGapBits(count, blocks), uint64(0)
		for range count {
			var block uint64
			if count == 1 {
				block = r.fixed(uint(bits.Len64(blocks - 1)))
			} else {
				block = nextBlock + r.rice(width)
			}
			if block >= blocks {
				return nil, false
			} else if fingerprint == wanted {
				found.Set(uint(block))
			}
			nextBlock = block + 1
		}
		nextPrint = fingerprint + 1
	}
	return found, !r.overrun()
}

// Runs implements match.Index.
func (x *Index) Runs() (_ []byte, err error) {
	d, f := x.part.directory, &x.part.index
	if x.runs != nil {
		return x.runs, nil
	}
	frame := make([]byte, d.Runs)
	if err := f.read(x.ctx, frame, d.start(len(d.Sizes))); err != nil {
		return nil, err
	}
	x.runs, err = x.part.codec.unpack(nil, frame)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return x.runs, nil
}

// Check reads all of the index.
func (x *Index) Check() error {
	d, f := x.part.directory, &x.part.index
	data := make([]byte, min(d.start(len(d.Sizes)), f.size+1))
	if err := f.read(x.ctx, data, 0); err != nil {
		return err
	}
	for bucket, size := range d.Sizes {
		if crc32.ChecksumIEEE(data[:size]) != d.Sums[bucket] {
			return f.damaged("a bucket is not as it was written")
		}
		data = data[size:]
	}
	_, err := x.Runs()
	return err
}
