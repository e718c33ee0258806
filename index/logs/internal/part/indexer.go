package part

import (
	"hash/crc32"
	"maps"
	"math/bits"
	"slices"

	"bole/index/logs/internal/match"
)

// An index keeps only the top bits of each key, its fingerprint. Their top bits choose a bucket, which is read whole.
// A bucket has the number of its fingerprints plus one, and for each the gap to the one before, the number of its
// blocks, and the gaps between those. Most words are ids that one block has, and take about two bytes.
const (
	// With spareBits beyond those that would number the postings, about one look-up in eight reads a block in vain.
	spareBits     = 2
	keysPerBucket = 256
	// A posting is a key whose lowest blockBits are replaced by the number of a block.
	blockBits = 20
)

// directory says where an index's sections lie.
type directory struct {
	// KeyBits is the width of a fingerprint, and GapBits that of the Rice code of the gaps between them.
	KeyBits uint `json:"key_bits"`
	GapBits uint `json:"gap_bits"`
	// Sizes and Sums have the bytes and the CRC-32 of each bucket. Their number is a power of two.
	Sizes []uint32 `json:"sizes"`
	Sums  []uint32 `json:"sums"`
	// Runs is the size of the frame after the buckets.
	Runs uint32 `json:"runs"`
}

func (d *directory) bucketBits() uint { return uint(bits.Len(uint(len(d.Sizes))) - 1) }

func (d *directory) valid() bool {
	return bits.OnesCount(uint(len(d.Sizes))) == 1 && len(d.Sums) == len(d.Sizes) && d.KeyBits <= 32 && d.bucketBits() <= d.KeyBits &&
		d.GapBits <= 32 && max(slices.Max(d.Sizes), d.Runs) <= maxFrame
}

// indexer gathers the words of one block after another.
type indexer struct {
	postings []uint64
	runs     map[string]bool
	blocks   int

	folder match.Folder
	words  match.Words
	// seen has some of the postings that were made lately.
	seen [1 << 11]uint64
}

// add takes the next block's text, and reports whether that is steady.
func (x *indexer) add(text []byte) (steady bool) {
	x.words.Read(x.folder.Fold(text))
	if room := len(x.words.Keys); cap(x.postings)-len(x.postings) < room {
		x.postings = slices.Grow(x.postings, max(room, len(x.postings)/2))
	}
	n, postings := len(x.postings), x.postings[:cap(x.postings)]
	for _, key := range x.words.Keys {
		posting, slot := key>>blockBits<<blockBits|uint64(x.blocks), &x.seen[key>>blockBits%uint64(len(x.seen))]
		postings[n] = posting
		if *slot != posting {
			n++
		}
		*slot = posting
	}
	x.postings = postings[:n]
	if x.runs == nil {
		x.runs = map[string]bool{}
	}
	for _, run := range x.words.Runs {
		if !x.runs[string(run)] {
			x.runs[string(run)] = true
		}
	}
	x.blocks++
	return x.folder.Steady
}

// sort cuts the keys to fingerprints, and sorts by radix, which keeps each one's blocks in order.
func (x *indexer) sort(keyBits uint) []uint64 {
	const digitBits = 11
	from, to := x.postings, make([]uint64, len(x.postings))
	for i, posting := range from {
		from[i] = posting>>(64-keyBits)<<blockBits | posting&(1<<blockBits-1)
	}
	for shift := uint(blockBits); shift < blockBits+keyBits; shift += digitBits {
		var starts [1<<digitBits + 1]int
		for _, posting := range from {
			starts[posting>>shift%(1<<digitBits)+1]++
		}
		for i := range starts[1:] {
			starts[i+1] += starts[i]
		}
		for _, posting := range from {
			digit := posting >> shift % (1 << digitBits)
			to[starts[digit]] = posting
			starts[digit]++
		}
		from, to = to, from
	}
	return slices.Compact(from)
}

// nextKey returns how many postings have the fingerprint of the first.
func nextKey(postings []uint64) (count int) {
	for count < len(postings) && postings[count]>>blockBits == postings[0]>>blockBits {
		count++
	}
	return count
}

func countKeys(postings []uint64) (keys int) {
	for ; len(postings) > 0; keys++ {
		postings = postings[nextKey(postings):]
	}
	return keys
}

// blockGapBits is the width of the Rice code of the gaps between count blocks out of some.
func blockGapBits(count, of uint64) uint { return uint(max(bits.Len64(of/count), 1) - 1) }

// finish returns the index's file. The indexer must not be used again.
func (x *indexer) finish(codec *Codec, meta *Meta) []byte {
	d := &directory{KeyBits: uint(min(bits.Len(uint(len(x.postings)))+spareBits, 32))}
	postings := x.sort(d.KeyBits)
	keys := countKeys(postings)
	bucketBits := uint(bits.Len(uint(keys / (2 * keysPerBucket))))
	d.GapBits = d.KeyBits - uint(bits.Len(uint(keys)))
	var w bitWriter
	for bucket := range uint64(1) << bucketBits {
		count, _ := slices.BinarySearch(postings, (bucket+1)<<(d.KeyBits-bucketBits+blockBits))
		start := len(w.out)
		x.writeBucket(&w, postings[:count], bucket<<(d.KeyBits-bucketBits), d.GapBits)
		postings, d.Sizes, d.Sums = postings[count:], append(d.Sizes, uint32(len(w.out)-start)), append(d.Sums, crc32.ChecksumIEEE(w.out[start:]))
	}
	var runs []byte
	for _, run := range slices.Sorted(maps.Keys(x.runs)) {
		runs = append(append(runs, run...), '\n')
	}
	out := codec.encoder.EncodeAll(runs, w.out)
	d.Runs = uint32(len(out) - len(w.out))
	return codec.appendTrailer(out, meta.trailer(d))
}

func (x *indexer) writeBucket(w *bitWriter, postings []uint64, nextPrint uint64, gapBits uint) {
	w.gamma(uint64(countKeys(postings)) + 1)
	for len(postings) > 0 {
		count, fingerprint := nextKey(postings), postings[0]>>blockBits
		w.rice(fingerprint-nextPrint, gapBits)
		w.gamma(uint64(count))
		width, nextBlock := blockGapBits(uint64(count), uint64(x.blocks)), uint64(0)
		for _, posting := range postings[:count] {
			block := posting & (1<<blockBits - 1)
			if count == 1 {
				w.fixed(block, uint(bits.Len(uint(x.blocks-1))))
			} else {
				w.rice(block-nextBlock, width)
			}
			nextBlock = block + 1
		}
		postings, nextPrint = postings[count:], fingerprint+1
	}
	w.align()
}
