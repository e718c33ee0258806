package shard

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"bole/common/schema"
)

// Badger holds a record as its row id in a varint and then its JSON. Where the segment has more of it than
// the JSON shows, a hash of that and a zero follow, so that the record's digest changes with it.
const trailerBytes = 9

func appendStored(out []byte, collection *schema.Collection, record schema.Record) []byte {
	out = collection.AppendJSON(binary.AppendVarint(out, record.Row), record, nil)
	end := len(out)
	for _, link := range record.Links {
		out = binary.LittleEndian.AppendUint32(out, uint32(link))
	}
	for i := range collection.Fields {
		// The JSON merges the tags of a list's rows.
		if field := &collection.Fields[i]; field.List() && field.Type == schema.Tags {
			out = append(append(out, record.Values[i]...), 0)
		}
	}
	if len(out) == end {
		return out
	}
	return append(binary.LittleEndian.AppendUint64(out[:end], xxhash.Sum64(out[end:])), 0)
}

func splitStored(stored []byte) (row int64, json []byte) {
	row, size := binary.Varint(stored)
	if stored[len(stored)-1] == 0 {
		stored = stored[:len(stored)-trailerBytes]
	}
	return row, stored[size:]
}
