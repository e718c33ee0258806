//go:build amd64 || arm64

package segfile

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// fstat does not tell Go's scheduler of its system call, which would wake the runtime's monitor thread in
// every search. It can block no longer than a read of the file's mapping can.
func fstat(fd uintptr, info *unix.Stat_t) error {
	if _, _, errno := unix.RawSyscall(unix.SYS_FSTAT, fd, uintptr(unsafe.Pointer(info)), 0); errno != 0 {
		return errno
	}
	return nil
}
