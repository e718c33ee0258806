package rpc

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
)

// Self is what a node tells its peers, and how it proves that it is one.
type Self struct {
	Hello
	// Key is the cluster's, and may be empty.
	Key string
	// TLS is nil for plain TCP. It serves both for dialling and for accepting.
	TLS *tls.Config
}

// Hello is what two nodes compare before the first call.
type Hello struct {
	Protocol int `json:"protocol"`
	Node     int `json:"node"`
	// Shards and Replicas are 0 where etcd has the layout.
	Shards   int `json:"shards"`
	Replicas int `json:"replicas"`
}

// Client is the Node of a program that only reads records.
const Client = -1

// check says why this node cannot work with the one that sent other.
func (h Hello) check(other Hello) error {
	client := other.Node == Client || h.Node == Client
	switch {
	case (other.Shards == 0) != (h.Shards == 0) && !client:
		return errors.New("only one of the two nodes has -etcd; give it to every node or to none")
	case other.Shards != h.Shards && other.Shards != 0 && h.Shards != 0:
		return fmt.Errorf("its shard count is %d and this node's is %d; give every node the same -peers", other.Shards, h.Shards)
	case client:
	case other.Replicas != h.Replicas:
		return fmt.Errorf("its -replicas is %d and this node's is %d; give every node the same", other.Replicas, h.Replicas)
	}
	return nil
}

// challenge is the first frame in each direction, and all that a stranger learns.
type challenge struct {
	Protocol int    `json:"protocol"`
	Nonce    string `json:"nonce"`
}

// proof is the second. The callee sends an empty one to a caller whose own was wrong.
type proof struct {
	MAC   []byte `json:"mac,omitempty"`
	Hello Hello  `json:"hello,omitzero"`
}

var errKey = errors.New("its cluster key differs from this node's; give every node the same BOLE_CLUSTER_KEY")

// handshake authenticates a new connection, and returns the other side's Hello.
// Each side shows an HMAC of both nonces, its role and the TLS session. So the key is
// never sent, and a proof is of no use on another connection.
func (s Self) handshake(w *frameConn, calling bool) (Hello, error) {
	mine, theirs := challenge{s.Protocol, rand.Text()}, challenge{}
	if err := w.exchange(calling, &theirs, func() any { return mine }); err != nil {
		return Hello{}, err
	}
	if theirs.Protocol != s.Protocol {
		return Hello{}, fmt.Errorf("its protocol version is %d and this node's is %d; run the same release on every node", theirs.Protocol, s.Protocol)
	}
	var session []byte
	if secured, ok := w.Conn.(*tls.Conn); ok {
		var err error
		session, err = new(secured.ConnectionState()).ExportKeyingMaterial("EXPERIMENTAL bole", nil, sha256.Size)
		if err != nil {
			return Hello{}, err
		}
	}
	sign := func(caller bool, own, other string) []byte {
		mac := hmac.New(sha256.New, []byte(s.Key))
		_, _ = fmt.Fprintf(mac, "%t %q %q %x", caller, own, other, session)
		return mac.Sum(nil)
	}
	var shown proof
	proven := func() bool { return hmac.Equal(shown.MAC, sign(!calling, theirs.Nonce, mine.Nonce)) }
	err := w.exchange(calling, &shown, func() any {
		if !calling && !proven() {
			return proof{}
		}
		// A caller gets this Hello even if it is refused, and so can say why.
		return proof{sign(calling, mine.Nonce, theirs.Nonce), s.Hello}
	})
	if err != nil || !proven() {
		return Hello{}, cmp.Or(err, errKey)
	}
	return shown.Hello, s.check(shown.Hello)
}

// exchange sends one frame of the handshake and reads one. The caller goes first.
func (w *frameConn) exchange(calling bool, in any, out func() any) error {
	if calling {
		if err := w.send(out()); err != nil {
			return err
		}
	}
	if err := w.receive(in, maxHello); err != nil || calling {
		return err
	}
	return w.send(out())
}
