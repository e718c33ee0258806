// Package part writes and reads one immutable piece of a day's logs: a file of text and its index.
//
// The text is zstd frames of whole entries, called blocks. A skippable frame with the entries' times
// follows each, and one with the Meta ends the file. The index is the buckets of its keys, the
// long stretches of letters, and a like frame with the Meta and where those buckets lie.
package part

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/bytedance/sonic"
	"github.com/klauspost/compress/zstd"

	"bole/index/logs/internal/blob"
)

// The two files of a part have these endings.
const (
	TextSuffix  = ".zst"
	IndexSuffix = ".idx"
)

// ErrDamaged means that a file does not hold what was written.
var ErrDamaged = errors.New("it is damaged")

// Codec is safe for concurrent use.
type Codec struct {
	encoder *zstd.Encoder
	decoder *zstd.Decoder
}

// maxFrame is the most that one frame may unpack to.
const maxFrame = 64 << 20

// NewCodec returns one that holds little memory until it is used.
func NewCodec() *Codec {
	// Only a wrong option makes these fail.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(2), zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithWindowSize(128<<10))
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(2*runtime.GOMAXPROCS(0)), zstd.WithDecoderMaxMemory(maxFrame))
	return &Codec{encoder, decoder}
}

func (c *Codec) unpack(out, frame []byte) ([]byte, error) {
	// Spare room lets the decoder copy sixteen bytes at a time.
	out, err := c.decoder.DecodeAll(frame, slices.Grow(out[:0], 64))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return out, nil
}

const (
	// skippableMagic begins a frame that zstd passes over. Its length follows, and then its content.
	skippableMagic, skippableHeader = 0x184d2a5b, 8
	// A file's last frame ends with the length of what it packs, and footerMagic.
	footerMagic, footerBytes = 0x31676c62, 8
	// firstRead usually holds all of that frame.
	firstRead = 48 << 10
)

func (c *Codec) appendSkippable(out, content []byte, footer bool) []byte {
	start := len(out) + skippableHeader
	out = c.encoder.EncodeAll(content, binary.LittleEndian.AppendUint64(out, skippableMagic))
	if footer {
		out = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(out, uint32(len(out)-start)), footerMagic)
	}
	binary.LittleEndian.PutUint32(out[start-4:], uint32(len(out)-start))
	return out
}

func (c *Codec) appendTrailer(out []byte, t *trailer) []byte {
	// It is plain data.
	text, _ := sonic.Marshal(t)
	return c.appendSkippable(out, text, true)
}

// file is one of a part's two.
type file struct {
	store blob.Store
	name  string
	size  int64
}

// read fills a buffer. Where the file ends too early, it is damaged.
func (f *file) read(ctx context.Context, buffer []byte, offset int64) error {
	if offset < 0 || offset+int64(len(buffer)) > f.size {
		return f.damaged("it is cut short")
	}
	err := f.store.ReadAt(ctx, f.name, buffer, offset)
	if errors.Is(err, io.EOF) {
		return f.damaged("it is cut short")
	}
	return err
}

func (f *file) damaged(how string) error { return fmt.Errorf("%s: %w: %s", f.name, ErrDamaged, how) }

func (c *Codec) readTrailer(ctx context.Context, f *file) (*Meta, *directory, error) {
	// A file that was deleted as it was listed has no size, and this read says so.
	end := make([]byte, min(f.size, firstRead))
	if err := f.read(ctx, end, f.size-int64(len(end))); err != nil {
		return nil, nil, err
	}
	if len(end) < footerBytes || binary.LittleEndian.Uint32(end[len(end)-4:]) != footerMagic {
		return nil, nil, f.damaged("it does not end as a part does")
	}
	length := int64(binary.LittleEndian.Uint32(end[len(end)-footerBytes:])) + footerBytes
	if length > min(f.size, maxFrame) {
		return nil, nil, f.damaged("it is cut short")
	} else if length > int64(len(end)) {
		end = make([]byte, length)
		if err := f.read(ctx, end, f.size-length); err != nil {
			return nil, nil, err
		}
	}
	text, err := c.unpack(nil, end[len(end)-int(length):len(end)-footerBytes])
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", f.name, err)
	}
	meta, index, ok := parseTrailer(text)
	if !ok {
		return nil, nil, f.damaged("its table of blocks makes no sense")
	}
	return meta, index, nil
}
