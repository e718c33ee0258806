package documents

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Key is that of the document with this address. Stored rows depend on it, so it never changes.
func Key(address string) uint64 {
	sum := sha256.Sum256([]byte(address))
	return binary.BigEndian.Uint64(sum[:]) >> 1
}

// Part is one share of a source, as a flag. The zero value is all of it.
type Part struct{ index, of uint64 }

// Set reads 2/4.
func (p *Part) Set(text string) error {
	first, second, _ := strings.Cut(text, "/")
	number, err1 := strconv.ParseUint(first, 10, 32)
	of, err2 := strconv.ParseUint(second, 10, 32)
	if err1 != nil || err2 != nil || number < 1 || number > of {
		return errors.New("a share is written as 2/4, from 1/4 to 4/4")
	}
	*p = Part{number - 1, of}
	return nil
}

func (p *Part) String() string {
	if p.of == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", p.index+1, p.of)
}

func (p *Part) has(key uint64) bool { return p.of == 0 || key%p.of == p.index }
