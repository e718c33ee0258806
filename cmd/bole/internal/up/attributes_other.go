//go:build !linux

package up

import "syscall"

// attributes leaves a node in its parent's process group, so that it ends with the terminal.
func attributes() *syscall.SysProcAttr {
	return nil
}
