//go:build unix

package main_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/opensearchtest"
	"bole/common/testkit/proctest"
)

// oddPassword has what a URL or a list of URLs gives a meaning, between parts that show in any encoding of it.
const oddPassword = password + ",@%/#?: " + password

// authProxy adds TLS and basic auth to a server, since conda-forge's OpenSearch has no security plug-in.
type authProxy struct {
	*httptest.Server
	address, caFile string
}

func newAuthProxy(t *testing.T, next http.Handler) *authProxy {
	p := &authProxy{caFile: filepath.Join(t.TempDir(), "ca.pem")}
	p.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); user != "bole" || given != oddPassword {
			http.Error(w, "Unauthorized", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	}))
	p.Config.ErrorLog = log.New(io.Discard, "", 0)
	p.StartTLS()
	t.Cleanup(p.Close)
	p.address = p.Listener.Addr().String()
	require.NoError(t, os.WriteFile(p.caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.Certificate().Raw}), 0o600))
	return p
}

func urlWithPassword(scheme, address, password string) string {
	return (&url.URL{Scheme: scheme, User: url.UserPassword("bole", password), Host: address}).String()
}

func requireNoPassword(t *testing.T, text string) {
	t.Helper()
	require.NotContains(t, text, password)
	require.NotContains(t, text, base64.RawStdEncoding.EncodeToString([]byte("bole:" + oddPassword))[:16])
}

const fewRows = 20

// twoNodesWithFewRows returns a cluster, not yet started, whose database holds the start of the sample.
func twoNodesWithFewRows(t *testing.T) *proctest.Cluster {
	t.Helper()
	c := proctest.New(t, 2)
	text, err := os.ReadFile(sample)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "doc.txt")
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(strings.SplitAfter(string(text), "\n")[:fewRows], "")), 0o600))
	require.NoError(t, c.Import(proctest.Context(t), path))
	return c
}

// startVerify gives bole verify the cluster's database and peers.
func startVerify(t *testing.T, c *proctest.Cluster, flags ...string) *proctest.Process {
	t.Helper()
	p, err := proctest.StartWith(c.Env, c.Programs.Bole, slices.Concat([]string{"verify", "-data_dir", c.DataDir, "-peers", strings.Join(c.Peers, ",")}, flags)...)
	require.NoError(t, err)
	t.Cleanup(p.Kill)
	return p
}

func TestOpenSearchFlagsAreRefusedInOneLine(t *testing.T) {
	c := twoNodesWithFewRows(t)
	other := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<h1>It works</h1>") })
	proxy, plain, closed := newAuthProxy(t, other), httptest.NewServer(other), sparePorts(t, 1)[0]
	defer plain.Close()
	right := urlWithPassword("https", proxy.address, oddPassword)

	for _, test := range []struct {
		name, urls, want string
		flags            []string
		// everyCommand adds bole up and bole verify to bole serve.
		everyCommand bool
	}{
		{"closed port", urlWithPassword("http", closed, oddPassword), closed + " does not answer", nil, true},
		{"wrong password", urlWithPassword("https", proxy.address, "not-"+oddPassword), "refuses the user or the password", []string{"-opensearch_ca", proxy.caFile}, true},
		{"unknown authority", right, "-opensearch_ca", nil, true},
		{"no password", proxy.URL, "refuses the user or the password", []string{"-opensearch_ca", proxy.caFile}, false},
		{"another server", right, "is not OpenSearch", []string{"-opensearch_ca", proxy.caFile}, false},
		{"https for http", urlWithPassword("https", plain.Listener.Addr().String(), oddPassword), "write http://", nil, false},
		{"http for https", urlWithPassword("http", proxy.address, oddPassword), "400 Bad Request", nil, false},
		{"no scheme", "bole:" + password + "@" + closed, "URL 1 is not like", nil, true},
		{"another scheme", urlWithPassword("tcp", closed, oddPassword), "URL 1 is not like", nil, false},
		{"password not escaped", right + ",https://bole:" + oddPassword + "@" + closed, "URL 2 is not like", nil, false},
		// Read as a URL, the user and the password's digits are a host and a port.
		{"password that starts with digits", "http://" + closed + "/" + password + "@" + closed, "URL 1 is not like", nil, false},
		{"no file of authorities", right, "no such file", []string{"-opensearch_ca", filepath.Join(c.DataDir, "absent")}, false},
		{"file without a certificate", right, "holds no certificate", []string{"-opensearch_ca", sample}, false},
		{"bad prefix", right, "-opensearch_prefix", []string{"-opensearch_prefix", "Bole*"}, false},
		{"URL for the prefix", right, "give the URL to -opensearch", []string{"-opensearch_prefix", right}, false},
		{"flag and URL as one argument", right, "not defined", []string{"-opensearch " + right}, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			flags := append([]string{"-opensearch", test.urls}, test.flags...)
			require.Contains(t, serveRefusal(t, c, flags...), test.want)
			if !test.everyCommand {
				return
			}
			up, err := c.Up(flags...)
			require.NoError(t, err)
			require.Contains(t, refusal(t, up), test.want)
			line := refusal(t, startVerify(t, c, flags...))
			require.Contains(t, line, test.want)
			require.NotContains(t, line, "running")
		})
	}

	t.Run("engine without the flag", func(t *testing.T) {
		config := filepath.Join(t.TempDir(), "bole.yaml")
		require.NoError(t, os.WriteFile(config, []byte("collections: {users: {engine: opensearch}}"), 0o600))
		require.Contains(t, serveRefusal(t, c, "-config", config), "-opensearch")
	})
	t.Run("flag before the command", func(t *testing.T) {
		p, err := proctest.Start(c.Programs.Bole, "-opensearch="+right, "up")
		require.NoError(t, err)
		require.Contains(t, refusal(t, p), "unknown command")
	})
	t.Run("help", func(t *testing.T) {
		p, err := proctest.StartWith([]string{"BOLE_OPENSEARCH=" + right}, c.Programs.Bole, "up", "-opensearch", right, "-h")
		require.NoError(t, err)
		require.NoError(t, p.Wait(proctest.Context(t)))
		require.Contains(t, p.Stdout(), "$BOLE_OPENSEARCH")
		requireNoPassword(t, p.Stdout()+p.Logs())
	})
}

func TestOpenSearchBehindTLSAndAPassword(t *testing.T) {
	server := opensearchtest.Shared(t)
	prefix := server.Prefix(t)
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.Address})
	forward.ErrorLog = log.New(io.Discard, "", 0)
	proxy := newAuthProxy(t, forward)
	c := twoNodesWithFewRows(t)
	urls, flags := urlWithPassword("https", proxy.address, oddPassword), []string{"-opensearch_ca", proxy.caFile, "-opensearch_prefix", prefix}
	expectNoPassword := func(p *proctest.Process) {
		t.Helper()
		for _, path := range []string{"/metrics", "/v1/cluster", "/v1/collections", "/readyz", searchPath(false)} {
			reply := get(t, c, 0, path)
			requireNoPassword(t, fmt.Sprint(reply.Header, string(reply.Body)))
		}
		requireNoPassword(t, p.Stdout()+p.Logs())
	}

	up, err := c.Up(append(flags, "-opensearch", urls, "-v", "2")...)
	require.NoError(t, err)
	require.NoError(t, up.Until(proctest.Context(t), func() bool { return strings.Contains(up.Stdout(), "ready") }))
	var found struct{ Total int }
	require.NoError(t, proctest.GetJSON(proctest.Context(t), c.URL(1, "/v1/collections/users/search"), &found))
	require.Equal(t, fewRows, found.Total)
	server.Must(t, http.MethodGet, "/_alias/"+prefix+"-users", nil, nil)
	require.Contains(t, up.Logs(), "OpenSearch at "+proxy.URL)
	expectNoPassword(up)
	if runtime.GOOS == "linux" {
		command, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", childWith(t, up, c.HTTP[1])))
		require.NoError(t, err)
		requireNoPassword(t, string(command))
	}
	require.NoError(t, up.Stop(proctest.Context(t)))
	requireNoPassword(t, up.Logs())

	// From here on the URL is in the environment. No node runs, and verify needs none.
	c.Env = []string{"BOLE_OPENSEARCH=" + urls}
	verify := startVerify(t, c, flags...)
	require.NoError(t, verify.Wait(proctest.Context(t)))
	require.Contains(t, verify.Stdout(), fmt.Sprint(fewRows, " rows in the table, 0 keys differ"))

	// Nodes that have reached OpenSearch before still refuse a wrong password, but start while it is down.
	wrong, err := c.Up(append(flags, "-opensearch", urlWithPassword("https", proxy.address, password))...)
	require.NoError(t, err)
	require.Contains(t, refusal(t, wrong), "refuses the user or the password")
	proxy.Close()
	up, err = c.Up(flags...)
	require.NoError(t, err)
	require.NoError(t, up.Until(proctest.Context(t), func() bool { return listens(c.HTTP[0]) && listens(c.HTTP[1]) }))
	reply := get(t, c, 0, searchPath(false))
	require.Equal(t, http.StatusServiceUnavailable, reply.Status, "%s", reply.Body)
	expectNoPassword(up)
	require.NoError(t, up.Stop(proctest.Context(t)))
}
