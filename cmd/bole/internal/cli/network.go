package cli

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"bole/index"
)

const defaultPeers = "127.0.0.1:5678,127.0.0.1:5679,127.0.0.1:5680"

// networkFlags say how the nodes are found and reached.
type networkFlags struct {
	network                            index.Network
	peerList, etcdList, cert, key, cas string
}

func (f *networkFlags) add(set *flag.FlagSet) {
	set.StringVar(&f.peerList, "peers", defaultPeers, "every node's TCP address, in shard order")
	set.IntVar(&f.network.Replicas, "replicas", 1, "how many nodes hold each shard")
	set.StringVar(&f.etcdList, "etcd", "", "addresses of an etcd that keeps the layout, which -peers and -replicas then only start")
	set.StringVar(&f.network.EtcdPrefix, "etcd_prefix", "/bole", "where in etcd this cluster's keys are")
	set.StringVar(&f.cert, "tls_cert", "", "PEM `file` of this node's certificate; turns on TLS for HTTP and between peers")
	set.StringVar(&f.key, "tls_key", "", "PEM `file` of the certificate's key")
	set.StringVar(&f.cas, "tls_ca", "", "PEM `file` of the authorities that sign the peers' certificates (default: the system's)")
}

func (f *networkFlags) read() (err error) {
	n := &f.network
	for peer := range strings.SplitSeq(f.peerList, ",") {
		peer = strings.TrimSpace(peer)
		if _, _, err := net.SplitHostPort(peer); err != nil {
			return usageError{fmt.Errorf("-peers: %q is not host:port", peer)}
		}
		if slices.Contains(n.Peers, peer) {
			return usageError{fmt.Errorf("-peers names %s twice; each node needs its own address", peer)}
		}
		n.Peers = append(n.Peers, peer)
	}
	if n.Replicas < 1 {
		return usageError{errors.New("-replicas must be at least 1")}
	}
	n.Etcd, n.ClusterKey = strings.Fields(strings.ReplaceAll(f.etcdList, ",", " ")), os.Getenv("BOLE_CLUSTER_KEY")
	n.TLS, err = f.readTLS()
	return err
}

// readTLS returns a config without a certificate if the program only dials.
func (f *networkFlags) readTLS() (*tls.Config, error) {
	if f.cert+f.key+f.cas == "" {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if (f.cert == "") != (f.key == "") {
		return nil, usageError{errors.New("-tls_cert and -tls_key go together; give both")}
	} else if f.cert != "" {
		pair, err := tls.LoadX509KeyPair(f.cert, f.key)
		if err != nil {
			return nil, fmt.Errorf("-tls_cert and -tls_key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if f.cas != "" {
		text, err := os.ReadFile(f.cas)
		if err != nil {
			return nil, fmt.Errorf("-tls_ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("-tls_ca: %s holds no certificate in PEM", f.cas)
		}
	}
	return config, nil
}
