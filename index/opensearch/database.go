package opensearch

import (
	"slices"
	"sync"
)

// Database is the one that a node's indexes copy. Its address does not tell it from another: staging and production may
// both be mysql:3306. So an index names the server, and a node knows every server that it has met at its address.
type Database struct {
	// Address is for messages.
	Address string

	mu sync.Mutex
	// servers ends in the present one.
	servers []string
}

// maxServers is more failovers than pass while an index's name of its server is out of date.
const maxServers = 32

// Saw notes the server that now answers at the address. It reports whether that is news.
func (d *Database) Saw(server string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if at := slices.Index(d.servers, server); at >= 0 && at == len(d.servers)-1 {
		return false
	}
	d.servers = append(slices.DeleteFunc(d.servers, func(known string) bool { return known == server }), server)
	d.servers = d.servers[max(len(d.servers)-maxServers, 0):]
	return true
}

// Servers returns all that were seen, the present one last.
func (d *Database) Servers() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.servers)
}

func (d *Database) knows(server string) bool { return slices.Contains(d.Servers(), server) }

// server returns the present one, or nothing if none has answered yet.
func (d *Database) server() string {
	if servers := d.Servers(); len(servers) > 0 {
		return servers[len(servers)-1]
	}
	return ""
}
