// Package socket makes the small reads and writes of a busy connection cheaper.
package socket
