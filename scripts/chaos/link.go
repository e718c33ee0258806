package main

import (
	"context"
	"net"
	"sync"
)

// flow is what a link does with its connections.
type flow int

const (
	passing flow = iota
	// cut closes each connection, new ones too.
	cut
	// silent holds every byte and every close, as a network that drops packets does.
	silent
)

// link is a TCP proxy from one node to a peer or to the database.
type link struct {
	address, target string
	// listener is nil while the link refuses connections. Only one goroutine sets it.
	listener net.Listener

	mu   sync.Mutex
	flow flow
	// heard blocks receivers while the flow is silent, and is closed otherwise.
	heard chan struct{}
	// generation is the context of the connections opened since the last cut. A cut cancels it.
	generation context.Context
	endEra     context.CancelFunc
}

func newLink(address, target string) *link {
	l := &link{address: address, target: target, heard: make(chan struct{})}
	l.generation, l.endEra = context.WithCancel(context.Background())
	close(l.heard)
	return l
}

func (l *link) listen() error {
	listener, err := net.Listen("tcp", l.address)
	if err != nil {
		return err
	}
	l.listener = listener
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(conn)
		}
	}()
	return nil
}

// refuse closes the port, as the end of the target's process does.
func (l *link) refuse() {
	if l.listener != nil {
		_ = l.listener.Close()
		l.listener = nil
	}
}

func (l *link) set(next flow) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if next == cut {
		l.endEra()
	} else if l.flow == cut {
		l.generation, l.endEra = context.WithCancel(context.Background())
	}
	if l.flow == silent {
		close(l.heard)
	}
	l.flow = next
	if next == silent {
		l.heard = make(chan struct{})
	}
}

// wait returns when the link is not silent, and reports whether a connection of that generation goes on.
func (l *link) wait(generation context.Context) bool {
	l.mu.Lock()
	heard := l.heard
	l.mu.Unlock()
	<-heard
	return generation.Err() == nil
}

func (l *link) carry(caller net.Conn) {
	defer caller.Close()
	l.mu.Lock()
	generation := l.generation
	l.mu.Unlock()
	if !l.wait(generation) {
		return
	}
	callee, err := net.Dial("tcp", l.target)
	if err != nil {
		return
	}
	defer callee.Close()
	life, end := context.WithCancel(generation)
	defer end()
	pump := func(from, to net.Conn) {
		defer end()
		for buffer := make([]byte, 32<<10); ; {
			n, err := from.Read(buffer)
			if !l.wait(life) || err != nil {
				return
			}
			if _, err := to.Write(buffer[:n]); err != nil {
				return
			}
		}
	}
	go pump(caller, callee)
	go pump(callee, caller)
	<-life.Done()
}
