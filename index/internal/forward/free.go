package forward

// #include <stdlib.h>
// #include <sys/statvfs.h>
import "C"

import (
	"fmt"
	"unsafe"
)

// Free returns the bytes that an ordinary user may still write to the disk of dir.
// It asks the C library, through which a test can simulate a full disk without mounting one.
func Free(dir string) (int64, error) {
	path := C.CString(dir)
	defer C.free(unsafe.Pointer(path))
	var disk C.struct_statvfs
	if result, err := C.statvfs(path, &disk); result != 0 {
		return 0, fmt.Errorf("read the free space of %s: %w", dir, err)
	}
	return int64(disk.f_bavail) * int64(disk.f_frsize), nil
}
