package textindex

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"bole/index/internal/segfile"
)

// A list is coded as its document frequency, a uvarint, and then:
//
//	up to BlockSize records: one block, and its positions
//	more: the bound of all blocks; each block's last docID; each block's skip entry;
//	      the blocks; their positions; and a bitmap if the list is dense
//
// A block is two bytes with three widths in bits, then the gaps between its docIDs less one,
// then its frequencies less one, each packed at their width. Positions are packed as they are
// at the third width, so those of one record are found without reading any others. A skip
// entry has where the block and its positions start, and the block's bound. The blocks of a
// dense list have no gaps, since its bitmap has the docIDs.
//
// Half of all terms occur just once. Such a list is singletonBytes long, as no other is, and
// has the docID in its upper bits and the position in the rest.
const (
	// BlockSize is the most records that are decoded at a time.
	BlockSize = 128
	// A list of one record in denseShare is dense: a bitmap is then at most half again as large as its gaps.
	denseShare     = 8
	singletonBytes = 4

	widthBits  = 5
	widthMask  = 1<<widthBits - 1
	boundBytes = 4
	lastBytes  = 4
	skipBytes  = 8 + boundBytes
)

// List is the postings of one term, deleted records included. The zero List is empty.
type List struct {
	// data is what follows the document frequency, with segfile.Padding after it.
	data    []byte
	docFreq int
	// docs is the number of records in the index.
	docs      int
	singleton bool
}

// readList takes a coded list whose capacity includes segfile.Padding.
func readList(coded []byte, docs int) List {
	if len(coded) == singletonBytes {
		return List{data: coded[:singletonBytes+segfile.Padding], docFreq: 1, docs: docs, singleton: true}
	}
	docFreq, size := binary.Uvarint(coded)
	return List{data: coded[size : len(coded)+segfile.Padding], docFreq: int(docFreq), docs: docs}
}

// DocFreq returns the number of records in the list.
func (l *List) DocFreq() int { return l.docFreq }

// Bytes returns the list's size.
func (l *List) Bytes() int { return len(l.data) }

// ID is the same for two Lists only if they are one and the same.
func (l *List) ID() *byte { return unsafe.SliceData(l.data) }

func blocks(docFreq int) int { return (docFreq + BlockSize - 1) / BlockSize }

func dense(docFreq, docs int) bool { return docFreq > BlockSize && docFreq*denseShare >= docs }

// singletonPositionWidth is what a docID leaves of a singleton.
func singletonPositionWidth(docs int) uint { return 8*singletonBytes - uint(bits.Len(uint(docs))) }

func bitmapWords(docs int) int { return (docs + 63) / 64 }

func packedBytes(values int, width uint) int { return (values*int(width) + 7) / 8 }

// Bitmap returns the records of a dense list, or else nil.
func (l *List) Bitmap() []uint64 {
	if !dense(l.docFreq, l.docs) {
		return nil
	}
	words := bitmapWords(l.docs)
	return unsafe.Slice((*uint64)(unsafe.Pointer(&l.data[len(l.data)-segfile.Padding-8*words])), words)
}

func (l *List) uint32At(offset int) uint32 { return binary.LittleEndian.Uint32(l.data[offset:]) }

// lastDoc returns the last docID of a block, in a list of several.
func (l *List) lastDoc(block int) uint32 { return l.uint32At(boundBytes + block*lastBytes) }

// skipEntry returns where that of a block lies, in a list of several.
func (l *List) skipEntry(block int) int {
	return boundBytes + blocks(l.docFreq)*lastBytes + block*skipBytes
}

// Bound returns what limits the scores of all the list's records.
func (l *List) Bound() Bound {
	if l.docFreq > BlockSize {
		return Bound(l.uint32At(0))
	}
	if l.singleton {
		return newBound(1, 1)
	}
	// A frequency fits its width, and a term may stand at every position of a text.
	freqWidth := binary.LittleEndian.Uint16(l.data) >> widthBits & widthMask
	return newBound(1<<freqWidth, 1)
}

func (l *List) blockBound(block int) Bound {
	if l.docFreq <= BlockSize {
		return l.Bound()
	}
	return Bound(l.uint32At(l.skipEntry(block) + 8))
}
