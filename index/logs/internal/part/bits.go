package part

import (
	"encoding/binary"
	"math/bits"
)

// bitWriter fills each byte from its lowest bit.
type bitWriter struct {
	out     []byte
	pending uint64
	count   uint
}

// fixed writes the lowest bits of a number, at most 32.
func (w *bitWriter) fixed(n uint64, width uint) {
	w.pending |= n & (1<<width - 1) << w.count
	w.count += width
	if w.count >= 32 {
		w.out, w.pending, w.count = binary.LittleEndian.AppendUint32(w.out, uint32(w.pending)), w.pending>>32, w.count-32
	}
}

// unary writes n zeros and a one.
func (w *bitWriter) unary(n uint64) {
	for ; n >= 32; n -= 32 {
		w.fixed(0, 32)
	}
	w.fixed(1<<n, uint(n)+1)
}

// rice suits numbers that are about 1<<width.
func (w *bitWriter) rice(n uint64, width uint) {
	w.unary(n >> width)
	w.fixed(n, width)
}

// gamma suits numbers from 1 that are mostly small.
func (w *bitWriter) gamma(n uint64) {
	width := uint(bits.Len64(n) - 1)
	w.unary(uint64(width))
	w.fixed(n, width)
}

// align ends the present byte.
func (w *bitWriter) align() {
	for ; w.count > 0; w.count -= min(w.count, 8) {
		w.out, w.pending = append(w.out, byte(w.pending)), w.pending>>8
	}
}

// bitReader reads ones past its end, so that every code ends.
type bitReader struct {
	data []byte
	at   uint
}

func (r *bitReader) overrun() bool { return r.at > 8*uint(len(r.data)) }

// peek returns at least 57 bits.
func (r *bitReader) peek() uint64 {
	rest := r.data[min(r.at/8, uint(len(r.data))):]
	if len(rest) < 8 {
		padded := [8]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff}
		copy(padded[:], rest)
		return binary.LittleEndian.Uint64(padded[:]) >> (r.at % 8)
	}
	return binary.LittleEndian.Uint64(rest) >> (r.at % 8)
}

func (r *bitReader) fixed(width uint) uint64 {
	n := r.peek() & (1<<width - 1)
	r.at += width
	return n
}

func (r *bitReader) unary() (n uint64) {
	for {
		zeros := uint(bits.TrailingZeros32(uint32(r.peek())))
		n, r.at = n+uint64(zeros), r.at+zeros
		if zeros < 32 {
			r.at++
			return n
		}
	}
}

func (r *bitReader) rice(width uint) uint64 { return r.unary()<<width | r.fixed(width) }

func (r *bitReader) gamma() uint64 {
	width := uint(min(r.unary(), 32))
	return 1<<width | r.fixed(width)
}
