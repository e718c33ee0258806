package part

import "encoding/binary"

// The frame after a block's text is varints: the unit of its times in nanoseconds, and then for each entry its time less
// the one before, or First, in units and doubled. If that is odd, the number of the entry's lines follows.

func appendTimes(out []byte, first int64, times []int64, lines []int) []byte {
	unit := int64(1e9)
	for _, t := range times {
		for (t-first)%unit != 0 {
			unit /= 1000
		}
	}
	out = binary.AppendVarint(out, unit)
	for i, t := range times {
		step := (t - first) / unit * 2
		first = t
		if lines[i] == 1 {
			out = binary.AppendVarint(out, step)
		} else {
			out = binary.AppendVarint(binary.AppendVarint(out, step+1), int64(lines[i]))
		}
	}
	return out
}

func (c *Contents) readTimes(b *Block) (ok bool) {
	rest, at := c.packed, b.First
	ok = true
	next := func() int64 {
		n, size := binary.Varint(rest)
		rest, ok = rest[max(size, 0):], ok && size > 0
		return n
	}
	unit := next()
	c.Times, c.Lines = c.Times[:0], c.Lines[:0]
	for len(rest) > 0 && ok {
		step, lines := next(), int64(1)
		if step&1 == 1 {
			lines = next()
		}
		at += step >> 1 * unit
		c.Times, c.Lines, ok = append(c.Times, at), append(c.Lines, int(lines)), ok && 0 < lines && lines <= b.Bytes
	}
	return ok && len(c.Times) == b.Entries
}
