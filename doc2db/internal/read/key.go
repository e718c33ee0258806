package read

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"bole/common/schema"
	"bole/doc2db/internal/cell"
)

func (r *Reader) keyText(written string) (string, error) {
	text, err := cell.Key(written)
	if err != nil {
		return "", fmt.Errorf("%s %q %w", r.coll.Key.Name, text, err)
	}
	return text, nil
}

// hashedValues returns what a content key is made of: each cell as its field alone parses it,
// with no help from its column or its format. So a key does not change with how well a cell is
// understood. Only a cell that the field refuses counts as what it was taken to mean.
func hashedValues(coll *schema.Collection, written []string, stored map[int]string, meant []string) []string {
	for i, text := range written {
		if number, ok := stored[i]; ok {
			text = number
		}
		value, err := coll.Fields[i].Parse(text)
		if err != nil {
			value = meant[i]
		}
		written[i] = value
	}
	return written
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

func (r *Reader) isKey(written string) bool {
	text, err := r.keyText(written)
	if err == nil {
		_, err = r.coll.ParseKey(text)
	}
	return err == nil
}
