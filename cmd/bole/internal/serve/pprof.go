package serve

import (
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"time"
)

// servePprof serves Go's profiles at a loopback address, if there is one, until stop.
func servePprof(address string) (stop func(), _ error) {
	if address == "" {
		return func() {}, nil
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("-pprof: %w", err)
	}
	if !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("-pprof: %s is not a loopback address, and profiles need no key; use one such as 127.0.0.1:6060", address)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("-pprof: %w", err)
	}
	// pprof.Cmdline is left out, for -dsn and -opensearch may hold a password.
	routes := http.NewServeMux()
	routes.HandleFunc("/debug/pprof/", pprof.Index)
	routes.HandleFunc("/debug/pprof/profile", pprof.Profile)
	routes.HandleFunc("/debug/pprof/trace", pprof.Trace)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go server.Serve(listener) //nolint:errcheck // It ends when it is closed.
	return func() { _ = server.Close() }, nil
}
