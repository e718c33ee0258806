package segfile

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Recover runs work, which reads mapped files, and returns ErrDamaged if it meets a wrong
// checksum or a page that cannot be read. Any other panic goes on.
func Recover(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = fmt.Errorf("%w: a page of it cannot be read", ErrDamaged)
		case error:
			if !errors.Is(cause, ErrDamaged) {
				panic(cause)
			}
			err = cause
		default:
			panic(cause)
		}
	}()
	return work()
}
