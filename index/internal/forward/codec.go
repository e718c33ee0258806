package forward

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// codec stores Chinese text in a little over half its UTF-8 size. A general compressor finds
// few repeats within one record, and a block of many would have to be inflated to read one.
//
// A value is plainValue and its bytes, or packedValue, its length as a uvarint, and codes. A
// code is a printable ASCII byte; one byte for a character of frequent; a byte for a page of 256
// characters and one for the character in it; or escape and any byte. All of that is part of the format.
type codec struct {
	// codes has, for a character of three bytes, its code with the first byte lowest, or 0 if it has none.
	codes [1 << 16]uint16
	// steps says what a code means, by its first byte.
	steps [256]step
}

type step struct {
	// text is the UTF-8, with the first byte lowest. mask has the bits of it that the code's second byte gives.
	text, mask    uint32
	read, written uint8
}

const (
	plainValue, packedValue = 0, 1
	// minPacked leaves a short record, such as a profile, as it is: it would save less than Badger's own bytes for it.
	minPacked = 256

	escape    = 0
	firstPage = 0x80
	frequent  = "，。、：；（）“”的一是不了在人有中大为和国地到以时要出会可也对生能而于年发后作用行成方多经学工业理及与等上个这他来之家分部主公司我们就说得其"
)

func newCodec() *codec {
	c := new(codec)
	utf8Of := func(r rune) uint32 { return binary.LittleEndian.Uint32(append(utf8.AppendRune(nil, r), 0)) }
	for code := ' '; code < utf8.RuneSelf; code++ {
		c.steps[code] = step{text: uint32(code), read: 1, written: 1}
	}
	// The pages are those of general and Chinese punctuation, of full-width forms, and of the unified ideographs.
	pages := []rune{0x20, 0x30, 0xff}
	for page := rune(0x4e); page <= 0x9f; page++ {
		pages = append(pages, page)
	}
	for i, page := range pages {
		c.steps[firstPage+i] = step{text: utf8Of(page << 8), mask: 0x3f0300, read: 2, written: 3}
		for low := range rune(256) {
			c.codes[page<<8|low] = uint16(firstPage+i) | uint16(low)<<8
		}
	}
	code := escape + 1
	for _, r := range frequent {
		for c.steps[code].read != 0 {
			code++
		}
		c.codes[r], c.steps[code] = uint16(code), step{text: utf8Of(r), read: 1, written: 3}
	}
	return c
}

// append appends the stored form of a value.
func (c *codec) append(out, value []byte) []byte {
	if len(value) >= minPacked {
		packed := c.appendCodes(binary.AppendUvarint(append(out, packedValue), uint64(len(value))), value)
		if len(packed)-len(out) < len(value) {
			return packed
		}
	}
	return append(append(out, plainValue), value...)
}

func (c *codec) appendCodes(out, value []byte) []byte {
	n := len(out)
	out = slices.Grow(out, 2*len(value))[:n+2*len(value)]
	for i := 0; i < len(value); {
		first := value[i]
		if first&0xf0 == 0xe0 && i+2 < len(value) && value[i+1]&0xc0 == 0x80 && value[i+2]&0xc0 == 0x80 {
			if code := c.codes[uint16(first)<<12|uint16(value[i+1]&0x3f)<<6|uint16(value[i+2]&0x3f)]; code != 0 {
				binary.LittleEndian.PutUint16(out[n:], code)
				n, i = n+int(c.steps[byte(code)].read), i+3
				continue
			}
		}
		if first < ' ' || first >= utf8.RuneSelf {
			out[n] = escape
			n++
		}
		out[n] = first
		n, i = n+1, i+1
	}
	return out[:n]
}

// decode returns a new copy of the value that was stored. It fails or panics on other bytes.
func (c *codec) decode(stored []byte) ([]byte, error) {
	if stored[0] == plainValue {
		return bytes.Clone(stored[1:]), nil
	}
	length, size := binary.Uvarint(stored[1:])
	if size <= 0 || length > 3*uint64(len(stored)) {
		return nil, ErrDamaged
	}
	codes, value, n := stored[1+size:], make([]byte, length+4), 0
	for i := 0; i < len(codes); {
		s, second := &c.steps[codes[i]], uint32(codes[min(i+1, len(codes)-1)])
		if s.read == 0 {
			value[n] = byte(second)
			n, i = n+1, i+2
			continue
		}
		binary.LittleEndian.PutUint32(value[n:], s.text|(second<<2|second<<16)&s.mask)
		n, i = n+int(s.written), i+int(s.read)
	}
	return value[:n], nil
}
