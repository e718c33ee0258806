//go:build !linux || !(amd64 || arm64)

package segfile

import "golang.org/x/sys/unix"

func fstat(fd uintptr, info *unix.Stat_t) error { return unix.Fstat(int(fd), info) }
