package provenance

import (
	"encoding/binary"
	"errors"
	"slices"
)

// Keys is a set of what Number gives, in ascending order.
type Keys []uint64

// NewKeys takes over a list in any order.
func NewKeys(list []uint64) Keys {
	slices.Sort(list)
	return slices.Compact(list)
}

// Without returns the keys that other lacks.
func (k Keys) Without(other Keys) Keys {
	var rest Keys
	at := 0
	for _, key := range k {
		for at < len(other) && other[at] < key {
			at++
		}
		if at == len(other) || other[at] != key {
			rest = append(rest, key)
		}
	}
	return rest
}

// With returns the keys of both.
func (k Keys) With(other Keys) Keys {
	if len(other) == 0 {
		return k
	}
	return NewKeys(slices.Concat(k, other))
}

// encode writes each key's distance from the one before as a varint.
func (k Keys) encode() []byte {
	data, last := make([]byte, 0, len(k)), uint64(0)
	for _, key := range k {
		data, last = binary.AppendUvarint(data, key-last), key
	}
	return data
}

func appendDecoded(keys []uint64, data []byte) ([]uint64, error) {
	for key := uint64(0); len(data) > 0; {
		gap, size := binary.Uvarint(data)
		if size <= 0 {
			return nil, errors.New("a list of keys is damaged")
		}
		key, data = key+gap, data[size:]
		keys = append(keys, key)
	}
	return keys, nil
}
