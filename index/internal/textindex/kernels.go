package textindex

import "encoding/binary"

// unpacked returns the value of width bits that starts at a bit of data.
func unpacked(data []byte, bit, width uint) uint32 {
	return uint32(binary.LittleEndian.Uint64(data[bit>>3:]) >> (bit & 7) & (1<<(width&63) - 1))
}

// prefixSums unpacks n values and sets out[i] to base plus the first i+1 of them, each plus
// one. It may change the rest of out. data must go on for segfile.Padding past the values.
func prefixSums(out *[BlockSize]uint32, data []byte, n int, width uint, base uint32) {
	if !prefixSumsVector(out, data, n, width, base) {
		prefixSumsPlain(out, data, n, width, base)
	}
}

func prefixSumsPlain(out *[BlockSize]uint32, data []byte, n int, width uint, base uint32) {
	for i := range out[:n] {
		base += unpacked(data, uint(i)*width, width) + 1
		out[i] = base
	}
}

// unpackPlusOne is prefixSums without the summing: it sets out[i] to value i plus one.
func unpackPlusOne(out *[BlockSize]uint32, data []byte, n int, width uint) {
	if !unpackPlusOneVector(out, data, n, width) {
		unpackPlusOnePlain(out, data, n, width)
	}
}

func unpackPlusOnePlain(out *[BlockSize]uint32, data []byte, n int, width uint) {
	for i := range out[:n] {
		out[i] = unpacked(data, uint(i)*width, width) + 1
	}
}

// score sets the first n of out to what Scorer.Score says, and may change the rest.
func score(out *[BlockSize]uint64, freqs, lengths *[BlockSize]uint32, n int, s *Scorer) {
	if !scoreVector(out, freqs, lengths, n, s) {
		scorePlain(out, freqs, lengths, n, s)
	}
}

func scorePlain(out *[BlockSize]uint64, freqs, lengths *[BlockSize]uint32, n int, s *Scorer) {
	for i := range out[:n] {
		freq := float32(int32(freqs[i]))
		// The conversion forbids a fused multiply and add, which only some processors have.
		share := freq / (freq + s.fixed + float32(s.perToken*float32(int32(lengths[i]))))
		out[i] = uint64(int32(s.Weight*share)) | uint64(int32(s.Reserve*share)+1)<<32
	}
}

// MarkReaching sets each bit of a bitmap to whether the two halves of its sum of Scores add up
// to some points or more. They must add up to less than 2^31.
func MarkReaching(bitmap, sums []uint64, points uint32) {
	if !markReachingVector(bitmap, sums, points) {
		markReachingPlain(bitmap, sums, points)
	}
}

func markReachingPlain(bitmap, sums []uint64, points uint32) {
	for i := range bitmap {
		var word uint64
		for bit, sum := range sums[64*i:][:64] {
			if uint32(sum)+uint32(sum>>32) >= points {
				word |= 1 << bit
			}
		}
		bitmap[i] = word
	}
}
