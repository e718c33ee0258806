package read

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bole/common/schema"
)

var (
	groupedDigits = regexp.MustCompile(`^[1-9]\d{0,2}([, \x{a0}\x{202f}]\d{3})+(\.0+)?$`)
	pointedDigits = regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+$`)
)

// keyText undoes what a spreadsheet does to a key without loss: the marks that
// keep digits as text, '7 and ="7", and digits in groups, 1,000.
func (r *Reader) keyText(cell string) (string, error) {
	if !strings.ContainsFunc(cell, func(c rune) bool { return c < '0' || c > '9' }) {
		return cell, nil
	}
	text := strings.TrimPrefix(schema.Trim(cell), "'")
	if inner, ok := strings.CutPrefix(text, `="`); ok && strings.HasSuffix(inner, `"`) {
		text = inner[:len(inner)-1]
	}
	switch {
	case pointedDigits.MatchString(text):
		return "", fmt.Errorf("%s %q has a point that may mark thousands or a fraction; write plain digits", r.coll.Key.Name, text)
	case groupedDigits.MatchString(text):
		return strings.ReplaceAll(strings.Join(strings.Fields(text), ""), ",", ""), nil
	}
	return text, nil
}

// contentKey is the first 63 bits of the SHA-256 of the known values, each with
// its column's name, in sorted order. So the order of fields, and a field that
// a file lacks, change nothing. Tables hold these keys: the recipe must never change.
func contentKey(coll *schema.Collection, values []string) uint64 {
	var parts []string
	for i, value := range values {
		if value != "" {
			parts = append(parts, strings.ToLower(coll.Fields[i].Column)+"\x00"+value+"\x00")
		}
	}
	slices.Sort(parts)
	sum := sha256.Sum256([]byte(strings.Join(parts, "")))
	return binary.BigEndian.Uint64(sum[:]) >> 1
}

func (r *Reader) isKey(cell string) bool {
	text, err := r.keyText(cell)
	if err == nil {
		_, err = r.coll.ParseKey(text)
	}
	return err == nil
}
