package postings

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// UseHugePages asks for a large, filled array to be held in pages of 2 MB. Searches read such
// arrays at random, and with small pages most reads would first miss the table of pages.
func UseHugePages[T uint16 | int32 | uint32 | int | uint64 | byte](array []T) {
	const hugePage = 2 << 20
	if len(array) == 0 {
		return
	}
	start := unsafe.Pointer(&array[0])
	bytes := unsafe.Slice((*byte)(start), len(array)*int(unsafe.Sizeof(array[0])))
	if skipped := int(-uintptr(start) % hugePage); len(bytes) >= skipped+hugePage {
		// It is only quicker, so a kernel that refuses is no fault. Unlike MADV_HUGEPAGE,
		// this leaves no mark on the memory for whatever Go puts there next.
		_ = unix.Madvise(bytes[skipped:][:(len(bytes)-skipped)&^(hugePage-1)], unix.MADV_COLLAPSE)
	}
}
