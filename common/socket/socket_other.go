//go:build !linux

package socket

import "net"

// Direct returns conn as it is.
func Direct(conn net.Conn) net.Conn { return conn }
