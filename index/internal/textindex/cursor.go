package textindex

import (
	"encoding/binary"
	"math/bits"
)

// cursor reads a list forwards, a block at a time. It decodes only what is asked for.
type cursor struct {
	List
	bitmap []uint64
	// block is the current one, or -1. It has count records, from the docID first at the least up to last.
	block, blocks, count int
	first, last          uint32

	// packedGaps, packedFreqs and packedPositions are where the block's lie in data.
	packedGaps, packedFreqs, packedPositions int
	gapWidth, freqWidth, positionWidth       uint
	// In a dense list, rank is how many of the block's records lie before the bitmap's word rankWord.
	rank, rankWord int

	hasDocs, hasEnds bool
	docs             [BlockSize]uint32
	// ends has, after a first 0, how many of the block's positions end with each record.
	ends [1 + BlockSize]uint32
}

func (c *cursor) reset(list *List) {
	c.List, c.bitmap, c.block, c.blocks, c.count = *list, list.Bitmap(), -1, blocks(list.docFreq), 0
}

// enter turns to a block.
func (c *cursor) enter(block int) {
	c.block, c.count, c.first, c.hasDocs, c.hasEnds = block, min(c.docFreq-block*BlockSize, BlockSize), 0, false, false
	if c.singleton {
		c.packedFreqs, c.packedPositions, c.freqWidth, c.positionWidth = 0, 0, 0, singletonPositionWidth(c.List.docs)
		c.last = c.uint32At(0) >> c.positionWidth
		c.docs[0], c.hasDocs = c.last, true
		return
	}
	start := 0
	if c.blocks > 1 {
		entry := c.skipEntry(block)
		start, c.packedPositions, c.last = int(c.uint32At(entry)), int(c.uint32At(entry+4)), c.lastDoc(block)
		if block > 0 {
			c.first = c.lastDoc(block-1) + 1
		}
	}
	widths := uint(binary.LittleEndian.Uint16(c.data[start:]))
	c.gapWidth, c.freqWidth, c.positionWidth = widths&widthMask, widths>>widthBits&widthMask, widths>>(2*widthBits)&widthMask
	c.packedGaps, c.packedFreqs = start+2, start+2+packedBytes(c.count, c.gapWidth)
	if c.blocks == 1 {
		c.packedPositions = c.packedFreqs + packedBytes(c.count, c.freqWidth)
		c.last = c.decode()[c.count-1]
	} else if c.bitmap != nil {
		c.rankWord = int(c.first >> 6)
		c.rank = -bits.OnesCount64(c.bitmap[c.rankWord] & (1<<(c.first&63) - 1))
	}
}

// decode returns the block's docIDs.
func (c *cursor) decode() []uint32 {
	docs := c.docs[:c.count]
	switch {
	case c.hasDocs:
	case c.bitmap == nil:
		prefixSums(&c.docs, c.data[c.packedGaps:], c.count, c.gapWidth, c.first-1)
	default:
		at := c.first >> 6
		word := c.bitmap[at] &^ (1<<(c.first&63) - 1)
		for i := range docs {
			for word == 0 {
				at++
				word = c.bitmap[at]
			}
			docs[i], word = at<<6|uint32(bits.TrailingZeros64(word)), word&(word-1)
		}
	}
	c.hasDocs = true
	return docs
}

// blockOf returns the first block after the current one that may have doc or a later record. That may be past the last.
func (c *cursor) blockOf(doc uint32) int {
	low, step := c.block+1, 1
	if c.blocks <= 1 {
		return low
	}
	// Gallop, since the block is usually near.
	for low+step <= c.blocks && c.lastDoc(low+step-1) < doc {
		low, step = low+step, 2*step
	}
	for step /= 2; step > 0; step /= 2 {
		if low+step <= c.blocks && c.lastDoc(low+step-1) < doc {
			low += step
		}
	}
	return low
}

// reach enters the first block, from the current one on, that ends at doc or later. It reports false if there is none.
func (c *cursor) reach(doc uint32) bool {
	if c.block >= 0 && doc <= c.last {
		return true
	}
	block := c.blockOf(doc)
	if block >= c.blocks {
		return false
	}
	c.enter(block)
	return doc <= c.last
}

// lacks reports whether the list is dense and does not have doc.
func (c *cursor) lacks(doc uint32) bool { return c.bitmap != nil && c.bitmap[doc>>6]>>(doc&63)&1 == 0 }

// find returns the index of doc in the block that reach entered for it, and whether it is there.
// The docIDs that are sought in one block must not descend.
func (c *cursor) find(doc uint32) (index int, found bool) {
	if c.bitmap == nil {
		docs := c.decode()
		index = lowerBound(docs, doc)
		return index, docs[index] == doc
	}
	for ; c.rankWord < int(doc>>6); c.rankWord++ {
		c.rank += bits.OnesCount64(c.bitmap[c.rankWord])
	}
	word := c.bitmap[doc>>6]
	return c.rank + bits.OnesCount64(word&(1<<(doc&63)-1)), word>>(doc&63)&1 != 0
}

// lowerBound returns the index of the first of some sorted values that is not less than
// wanted, or else of the last. It has no branch that could be mispredicted.
func lowerBound[T uint16 | uint32](values []T, wanted T) (index int) {
	for n := len(values); n > 1; {
		half := n / 2
		index += half & int((int64(values[index+half-1])-int64(wanted))>>63)
		n -= half
	}
	return index
}

func (c *cursor) freq(index int) uint32 {
	return unpacked(c.data, uint(c.packedFreqs)*8+uint(index)*c.freqWidth, c.freqWidth) + 1
}

func (c *cursor) loadEnds() {
	if !c.hasEnds {
		prefixSums((*[BlockSize]uint32)(c.ends[1:]), c.data[c.packedFreqs:], c.count, c.freqWidth, 0)
		c.hasEnds = true
	}
}

// positions returns those of the block's record at index.
func (c *cursor) positions(index int) positions {
	c.loadEnds()
	first := c.ends[index]
	return positions{c.data, uint(c.packedPositions)*8 + uint(first)*c.positionWidth, c.positionWidth, c.ends[index+1] - first}
}

// positions reads those of one term in one record, in order.
type positions struct {
	data       []byte
	bit, width uint
	left       uint32
}

func (p *positions) next() uint32 {
	position := unpacked(p.data, p.bit, p.width)
	p.bit, p.left = p.bit+p.width, p.left-1
	return position
}

// appendOccurrences appends all of a list's. docIDs gives each record a new docID plus one, or 0
// to leave it out. If it is nil they keep theirs.
func (c *cursor) appendOccurrences(out []occurrence, list *List, docIDs []uint32) []occurrence {
	c.reset(list)
	for block := range c.blocks {
		c.enter(block)
		c.loadEnds()
		start := uint(c.packedPositions) * 8
		for i, doc := range c.decode() {
			if docIDs != nil {
				if docIDs[doc] == 0 {
					continue
				}
				doc = docIDs[doc] - 1
			}
			for at := c.ends[i]; at < c.ends[i+1]; at++ {
				out = append(out, occurrence(doc)<<32|occurrence(unpacked(c.data, start+uint(at)*c.positionWidth, c.positionWidth)))
			}
		}
	}
	return out
}
