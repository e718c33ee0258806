//go:build !linux

package postings

// UseHugePages does nothing here.
func UseHugePages[T uint16 | int32 | uint32 | int | uint64 | byte]([]T) {}
