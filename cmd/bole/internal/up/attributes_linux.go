package up

import "syscall"

// attributes makes a node die with its parent, even a killed one. Its own
// process group keeps Ctrl-C from it, so that it is asked to stop only once.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
