package proctest

import (
	"net/http"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// Etcd is a throwaway etcd on loopback.
type Etcd struct {
	*Process
	// URL is what -etcd takes.
	URL  string
	t    testing.TB
	args []string
}

// StartEtcd starts a server that lives until the test ends. Where etcd is not
// installed it skips the test, or fails it if $CI is set.
func StartEtcd(t testing.TB) *Etcd {
	t.Helper()
	Slow(t)
	if _, err := exec.LookPath("etcd"); err != nil {
		Missing(t, "this test needs etcd (on Debian, apt-get install etcd-server)")
	}
	ports, err := Reserve(2)
	require.NoError(t, err)
	t.Cleanup(ports.Release)
	client, peer := "http://"+ports.Addresses[0], "http://"+ports.Addresses[1]
	e := &Etcd{URL: client, t: t, args: []string{
		"--data-dir", t.TempDir(), "--listen-client-urls", client, "--advertise-client-urls", client,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default=" + peer,
	}}
	e.Restart()
	t.Cleanup(func() { e.Kill() })
	return e
}

// Restart starts the server again on its data, after Kill.
func (e *Etcd) Restart() {
	process, err := Start("etcd", e.args...)
	require.NoError(e.t, err)
	ctx := Context(e.t)
	e.Process = process
	require.NoError(e.t, e.Until(ctx, func() bool {
		reply, err := Get(ctx, e.URL+"/health")
		return err == nil && reply.Status == http.StatusOK
	}))
}
