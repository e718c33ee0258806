package textindex

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// occurrence is a docID in the upper half and a position in the lower.
type occurrence = uint64

// encoder codes the lists of one index. It keeps its memory from one to the next.
type encoder struct {
	// lengths is the index's.
	lengths []uint32
	// docs, freqs and positions are the list to be coded. It may lack positions.
	docs, freqs, positions []uint32

	gaps            [BlockSize]uint32
	packedPositions []byte
}

// take makes the list of some occurrences, which are in order.
func (e *encoder) take(occurrences []occurrence) {
	e.docs, e.freqs, e.positions = e.docs[:0], e.freqs[:0], slices.Grow(e.positions[:0], len(occurrences))[:len(occurrences)]
	for start, end := 0, 0; start < len(occurrences); start = end {
		doc := occurrences[start] >> 32
		for ; end < len(occurrences) && occurrences[end]>>32 == doc; end++ {
			e.positions[end] = uint32(occurrences[end])
		}
		e.docs, e.freqs = append(e.docs, uint32(doc)), append(e.freqs, uint32(end-start))
	}
}

// appendList appends the list, which is not empty. offset is where out starts in its section.
func (e *encoder) appendList(out []byte, offset int) []byte {
	if len(e.docs) <= BlockSize {
		return e.appendShort(out)
	}
	out = binary.AppendUvarint(out, uint64(len(e.docs)))
	start, count := len(out), blocks(len(e.docs))
	lasts := start + boundBytes
	entries := lasts + count*lastBytes
	out = append(out, make([]byte, boundBytes+count*(lastBytes+skipBytes))...)
	e.packedPositions = e.packedPositions[:0]
	rest, before, whole := e.positions, uint32(math.MaxUint32), newBound(0, math.MaxUint32)
	for block := range count {
		end := min((block+1)*BlockSize, len(e.docs))
		docs, freqs := e.docs[block*BlockSize:end], e.freqs[block*BlockSize:end]
		bound, occurrences := e.bound(docs, freqs)
		positions := rest[:min(occurrences, len(rest))]
		entry := out[entries+block*skipBytes:]
		binary.LittleEndian.PutUint32(entry, uint32(len(out)-start))
		binary.LittleEndian.PutUint32(entry[4:], uint32(len(e.packedPositions)))
		binary.LittleEndian.PutUint32(entry[8:], uint32(bound))
		binary.LittleEndian.PutUint32(out[lasts+block*lastBytes:], docs[len(docs)-1])

		var width uint
		out, width = e.appendBlock(out, docs, freqs, positions, before)
		e.packedPositions = pack(e.packedPositions, positions, width)
		rest, before, whole = rest[len(positions):], docs[len(docs)-1], whole.union(bound)
	}
	binary.LittleEndian.PutUint32(out[start:], uint32(whole))
	for block := range count {
		at := out[entries+block*skipBytes+4:]
		binary.LittleEndian.PutUint32(at, binary.LittleEndian.Uint32(at)+uint32(len(out)-start))
	}
	out = append(out, e.packedPositions...)
	if dense(len(e.docs), len(e.lengths)) {
		out = e.appendBitmap(append(out, make([]byte, -(offset+len(out))&7)...))
	}
	return out
}

// appendShort appends a list of one block.
func (e *encoder) appendShort(out []byte) []byte {
	if len(e.docs) == 1 && e.freqs[0] == 1 {
		position, width := uint32(0), singletonPositionWidth(len(e.lengths))
		if len(e.positions) > 0 {
			position = e.positions[0]
		}
		if position>>width == 0 {
			return binary.LittleEndian.AppendUint32(out, e.docs[0]<<width|position)
		}
	}
	start := len(out)
	out, width := e.appendBlock(binary.AppendUvarint(out, uint64(len(e.docs))), e.docs, e.freqs, e.positions, math.MaxUint32)
	out = pack(out, e.positions, width)
	if len(out)-start == singletonBytes {
		out = append(out, 0)
	}
	return out
}

// bound returns that of a block, and the sum of its frequencies.
func (e *encoder) bound(docs, freqs []uint32) (_ Bound, occurrences int) {
	maxFreq, minSpacing := uint32(0), uint32(math.MaxUint32)
	for i, freq := range freqs {
		if length := e.lengths[docs[i]]; uint64(length) < uint64(minSpacing)*uint64(freq) {
			minSpacing = length / freq
		}
		maxFreq, occurrences = max(maxFreq, freq), occurrences+int(freq)
	}
	return newBound(maxFreq, minSpacing), occurrences
}

// appendBlock also returns the width of the positions, which it does not append. before is the docID before the first.
func (e *encoder) appendBlock(out []byte, docs, freqs, positions []uint32, before uint32) (_ []byte, positionWidth uint) {
	gaps, header := e.gaps[:len(docs)], len(out)
	var docWidth uint
	if !dense(len(e.docs), len(e.lengths)) {
		for i, doc := range docs {
			gaps[i], before = doc-before-1, doc
		}
		docWidth = widthOf(gaps)
	}
	out = pack(append(out, 0, 0), gaps, docWidth)
	for i, freq := range freqs {
		gaps[i] = freq - 1
	}
	freqWidth, positionWidth := widthOf(gaps), widthOf(positions)
	binary.LittleEndian.PutUint16(out[header:], uint16(docWidth|freqWidth<<widthBits|positionWidth<<(2*widthBits)))
	return pack(out, gaps, freqWidth), positionWidth
}

func (e *encoder) appendBitmap(out []byte) []byte {
	docs := e.docs
	for i := range bitmapWords(len(e.lengths)) {
		var word uint64
		for ; len(docs) > 0 && int(docs[0]>>6) == i; docs = docs[1:] {
			word |= 1 << (docs[0] & 63)
		}
		out = binary.NativeEndian.AppendUint64(out, word)
	}
	return out
}

func widthOf(values []uint32) uint {
	var all uint32
	for _, value := range values {
		all |= value
	}
	return uint(bits.Len32(all))
}

// pack appends values of width bits each, the first in the lowest bits.
func pack(out []byte, values []uint32, width uint) []byte {
	if width == 0 {
		return out
	}
	end := len(out) + packedBytes(len(values), width)
	var pending uint64
	var filled uint
	for _, value := range values {
		pending |= uint64(value) << (filled & 63)
		filled += width
		if filled >= 32 {
			out = binary.LittleEndian.AppendUint32(out, uint32(pending))
			pending, filled = pending>>32, filled-32
		}
	}
	return binary.LittleEndian.AppendUint32(out, uint32(pending))[:end]
}
