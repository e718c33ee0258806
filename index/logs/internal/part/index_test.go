package part

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// A checksum keeps most damage from a bucket's reader, so this goes round it.
func FuzzBucket(f *testing.F) {
	var x indexer
	for i := range 40 {
		x.add(fmt.Appendf(nil, "登录 trace%d user%d\n", i, i%7))
	}
	f.Add(x.finish(NewCodec(), new(Meta)), uint64(1)<<63, uint8(11), uint8(4), uint16(40))
	f.Add([]byte{0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 255, 255}, ^uint64(0), uint8(32), uint8(32), uint16(0))
	f.Fuzz(func(t *testing.T, bucket []byte, key uint64, keyBits, gapBits uint8, blocks uint16) {
		d := &directory{KeyBits: uint(keyBits % 33), GapBits: uint(gapBits % 33), Sizes: []uint32{0}}
		if found, ok := d.find(bucket, key, uint64(blocks)); ok {
			_, past := found.NextSet(uint(blocks))
			require.False(t, past)
		}
	})
}
