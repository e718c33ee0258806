package provenance

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"

	"bole/common/schema"
	"bole/common/table"
)

// Number returns what the ledger has of a key: its number, even if that is kept as text, or else the first 64 bits
// of its SHA-256. Ledgers hold these, so the recipe must never change.
func Number(key schema.Key) uint64 {
	if key.Text == "" {
		return key.Number
	}
	if number, err := strconv.ParseUint(key.Text, 10, 64); err == nil && strconv.FormatUint(number, 10) == key.Text {
		return number
	}
	sum := sha256.Sum256([]byte(key.Text))
	return binary.BigEndian.Uint64(sum[:])
}

// Rows has the keys of some rows by their Number.
type Rows map[uint64]schema.Key

// Of returns the keys that have some numbers.
func (r Rows) Of(numbers Keys) []schema.Key {
	keys := make([]schema.Key, len(numbers))
	for i, number := range numbers {
		keys[i] = r[number]
	}
	return keys
}

func (r Rows) numbers() Keys { return slices.Sorted(maps.Keys(r)) }

// stored returns the records that have some numbers. Keys that are no numbers take a pass over all.
func (l *Ledger) stored(ctx context.Context, numbers Keys) (Rows, error) {
	rows := Rows{}
	if l.table.Collection().KeyForms != nil && len(numbers) > 0 {
		_, err := l.table.ScanKeys(ctx, table.Slice{Of: 1}, func(key schema.Key) error {
			if _, found := slices.BinarySearch(numbers, Number(key)); found {
				rows[Number(key)] = key
			}
			return nil
		})
		return rows, err
	}
	keys := make([]schema.Key, len(numbers))
	for i, number := range numbers {
		keys[i].Number = number
	}
	keys, err := l.table.StoredKeys(ctx, keys)
	for _, key := range keys {
		rows[key.Number] = key
	}
	return rows, err
}
