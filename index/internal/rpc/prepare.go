package rpc

import (
	"reflect"

	"github.com/bytedance/sonic"
	"github.com/bytedance/sonic/option"
)

// Prepare has sonic compile its code for the frames. Left to the first call, that
// takes so long on a busy machine that the caller takes its peer for frozen.
func Prepare() error {
	var types []reflect.Type
	for _, frame := range []any{challenge{}, proof{}, Request{}, []addressed{}, packedResponse{}} {
		types = append(types, reflect.TypeOf(frame), reflect.PointerTo(reflect.TypeOf(frame)))
	}
	// Code that is not inlined is compiled once for each type, and not for each use.
	return sonic.PretouchMany(types, option.WithCompileMaxInlineDepth(1), option.WithCompileRecursiveDepth(16))
}
