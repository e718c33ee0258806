package proctest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// Ports come from below the range that the kernel gives to outgoing connections,
// one of which could otherwise take a node's port while the node is down.
const (
	lowestPort  = 20000
	highestPort = 32000
	portTries   = 100
)

// Ports is a run of consecutive free TCP ports on 127.0.0.1.
type Ports struct {
	Addresses []string
	// claims are UDP sockets of the same numbers. They keep every other Reserve,
	// in any process, away while leaving the TCP ports free.
	claims []net.PacketConn
}

// Reserve finds count free ports, which are the caller's until Release.
func Reserve(count int) (*Ports, error) {
	var err error
	for range portTries {
		p := &Ports{}
		err = p.claim(lowestPort+rand.IntN(highestPort-lowestPort), count)
		if err == nil {
			return p, nil
		}
		p.Release()
	}
	return nil, fmt.Errorf("no %d free ports in a row: %w", count, err)
}

func (p *Ports) claim(first, count int) error {
	for port := first; port < first+count; port++ {
		address := "127.0.0.1:" + strconv.Itoa(port)
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			return err
		}
		p.claims = append(p.claims, claim)
		probe, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		probe.Close()
		p.Addresses = append(p.Addresses, address)
	}
	return nil
}

// Release gives the ports back.
func (p *Ports) Release() {
	for _, claim := range p.claims {
		claim.Close()
	}
	p.claims = nil
}
