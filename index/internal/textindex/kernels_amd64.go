package textindex

import (
	"golang.org/x/sys/cpu"

	"bole/index/internal/segfile"
)

// Each vector form reports whether it did the work. It rounds n up to whole vectors.

// maxVectorWidth leaves room in a lane of 32 bits for a value that starts at a byte's last bit.
const maxVectorWidth = 25

func fitsVector(data []byte, n int, width uint) bool {
	return cpu.X86.HasAVX2 && width <= maxVectorWidth && n >= 1 && n <= BlockSize && len(data) >= packedBytes(n, width)+segfile.Padding
}

func unpackPlusOneVector(out *[BlockSize]uint32, data []byte, n int, width uint) bool {
	if !fitsVector(data, n, width) {
		return false
	}
	unpackPlusOneAVX2(&out[0], &data[0], n, width)
	return true
}

func prefixSumsVector(out *[BlockSize]uint32, data []byte, n int, width uint, base uint32) bool {
	if !fitsVector(data, n, width) {
		return false
	}
	prefixSumsAVX2(&out[0], &data[0], n, width, base)
	return true
}

func scoreVector(out *[BlockSize]uint64, freqs, lengths *[BlockSize]uint32, n int, s *Scorer) bool {
	if !cpu.X86.HasAVX2 || n < 1 || n > BlockSize {
		return false
	}
	scoreAVX2(&out[0], &freqs[0], &lengths[0], n, s.fixed, s.perToken, s.Weight, s.Reserve)
	return true
}

//go:noescape
func prefixSumsAVX2(out *uint32, data *byte, n int, width uint, base uint32)

//go:noescape
func unpackPlusOneAVX2(out *uint32, data *byte, n int, width uint)

//go:noescape
func scoreAVX2(out *uint64, freqs, lengths *uint32, n int, fixed, perToken, weight, reserve float32)

func markReachingVector(bitmap, sums []uint64, points uint32) bool {
	if !cpu.X86.HasAVX2 || len(bitmap) == 0 || len(sums) < 64*len(bitmap) {
		return false
	}
	markReachingAVX2(&bitmap[0], &sums[0], len(bitmap), points)
	return true
}

//go:noescape
func markReachingAVX2(bitmap, sums *uint64, words int, points uint32)
