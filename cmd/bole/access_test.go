//go:build unix

package main_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
	"bole/common/testkit/sqltest"
)

// Every secret of these tests, and every value that no log may hold, has this in it.
const (
	marker     = "s3cret"
	readKey    = marker + "-read-key-of-at-least-32-bytes"
	writeKey   = marker + "-write"
	clusterKey = "BOLE_CLUSTER_KEY=" + marker + "-cluster"
)

func keyVariables() []string {
	return []string{"BOLE_READ_KEY=" + readKey, "BOLE_WRITE_KEY=" + writeKey, clusterKey}
}

// certify writes httptest's certificate, which is its own authority and names
// 127.0.0.1. It also returns a client that trusts it.
func certify(t *testing.T) (cert, key string, client *http.Client) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	private, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	cert, key = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	require.NoError(t, os.WriteFile(cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	require.NoError(t, os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	return cert, key, &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

func askWithKey(t *testing.T, client *http.Client, key, method, url, body string) proctest.Reply {
	t.Helper()
	request, err := http.NewRequestWithContext(proctest.Context(t), method, url, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return proctest.Reply{Status: response.StatusCode, Header: response.Header, Body: text}
}

func TestTLSAndEveryKeyTogether(t *testing.T) {
	c := imported(t, 3, "")
	c.Env = keyVariables()
	cert, key, client := certify(t)
	up, err := c.Up("-tls_cert", cert, "-tls_key", key, "-tls_ca", cert, "-cors_origins", "https://app.example", "-v", "2")
	require.NoError(t, err)
	require.NoError(t, up.Until(proctest.Context(t), func() bool { return strings.Contains(up.Stdout(), "ready") }))
	ask := func(node int, key, method, path, body string) proctest.Reply {
		return askWithKey(t, client, key, method, "https://"+c.HTTP[node]+path, body)
	}
	bole := func(env []string, args ...string) *proctest.Process {
		p, err := proctest.StartWith(env, c.Programs.Bole, args...)
		require.NoError(t, err)
		return p
	}

	for node := range c.Nodes {
		require.Contains(t, up.Stdout(), "https://"+c.HTTP[node])
		require.Empty(t, checkShort(t, c, ask(node, readKey, http.MethodGet, shortPath(), "")))
		require.Equal(t, http.StatusUnauthorized, ask(node, marker, http.MethodGet, shortPath(), "").Status)
	}
	require.Equal(t, http.StatusBadRequest, askWithKey(t, http.DefaultClient, readKey, http.MethodGet, c.URL(0, shortPath()), "").Status)
	const record = "/v1/collections/users/records/4000000000"
	require.Equal(t, http.StatusForbidden, ask(1, readKey, http.MethodPut, record, "{}").Status)
	require.Equal(t, http.StatusOK, ask(1, writeKey, http.MethodPut, record, `{"keywords": ["`+marker+`"]}`).Status)

	signer := bole(c.Env, "token", "-filter", filter, "-fields", "degree")
	require.NoError(t, signer.Wait(proctest.Context(t)))
	token := strings.TrimSpace(signer.Stdout())
	seen := ask(2, token, http.MethodGet, "/v1/collections/users/search?limit=1000", "")
	require.Empty(t, checkSearch(t, c, seen))
	require.NotContains(t, string(seen.Body), "keywords")
	require.Equal(t, http.StatusNotFound, ask(2, token, http.MethodGet, record, "").Status)
	require.Contains(t, refusal(t, bole(c.Env, "token", "-fields", "town")), `unknown field "town"`)
	require.Contains(t, refusal(t, bole(c.Env, "token", "-filter", "")), "leave the flag out")
	require.Contains(t, refusal(t, bole([]string{"BOLE_READ_KEY=short"}, "token")), "32 bytes")

	verify := []string{"verify", "-data_dir", c.DataDir, "-peers", strings.Join(c.Peers, ",")}
	secured := slices.Concat(verify, []string{"-tls_ca", cert})
	clean := bole([]string{clusterKey}, secured...)
	require.NoError(t, clean.Wait(proctest.Context(t)))
	require.Contains(t, clean.Stdout(), " 0 keys differ")
	for cause, p := range map[string]*proctest.Process{
		"cluster key": bole([]string{clusterKey + "x"}, secured...), "handshake": bole([]string{clusterKey}, verify...),
	} {
		require.ErrorContains(t, p.Wait(proctest.Context(t)), cause)
		require.NotContains(t, p.Logs(), marker)
	}

	require.NoError(t, up.Stop(proctest.Context(t)))
	require.NotContains(t, up.Logs()+up.Stdout(), marker)
	require.NotContains(t, up.Logs(), token)
}

func TestLogsHoldNoKeyPasswordOrValue(t *testing.T) {
	server := sqltest.MariaDB(t)
	for _, statement := range []string{
		"CREATE USER writer@localhost IDENTIFIED BY '" + password + "'",
		"GRANT ALL ON *.* TO writer@localhost",
		"CREATE TABLE staff (n int PRIMARY KEY AUTO_INCREMENT, id int UNIQUE, name varchar(40) UNIQUE, pay varchar(40))",
		"INSERT INTO staff (id, name, pay) VALUES (1, 's3cret one', 's3cret pay'), (-7, 'two', '2')",
		// The database's error has a code that Bole does not know, and quotes the record.
		`CREATE TRIGGER barred BEFORE INSERT ON staff FOR EACH ROW IF NEW.id = '9' THEN
			SET @m = CONCAT('cannot take ''', NEW.name, ''''); SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1105, MESSAGE_TEXT = @m; END IF`,
	} {
		server.Exec(t, statement)
	}
	config := filepath.Join(t.TempDir(), "bole.yaml")
	require.NoError(t, os.WriteFile(config, []byte("collections: {staff: {key: id, fields: {name: {type: text}, pay: {type: number}}}}"), 0o600))
	_, location, _ := strings.Cut(server.DSN, "@")
	c := proctest.New(t, 1)
	c.DSN, c.Env = "writer:"+password+"@"+location, keyVariables()
	require.NoError(t, c.StartAll(proctest.Context(t), "-config", config, "-v", "2"))
	ask := func(key, method, path, body string) int {
		return askWithKey(t, http.DefaultClient, key, method, c.URL(0, "/v1/collections/staff/"+path), body).Status
	}
	logs := func(text string) {
		require.NoError(t, c.Nodes[0].Until(proctest.Context(t), func() bool { return strings.Contains(c.Nodes[0].Logs(), text) }), text)
	}

	logs(`pay "…" is not a number`)
	logs(`id "…" is not a whole number`)
	require.Equal(t, http.StatusOK, ask(readKey, http.MethodGet, "search?q=s3cret", ""))
	require.Equal(t, http.StatusBadRequest, ask(readKey, http.MethodGet, "search?filter=s3cret", ""))
	require.Equal(t, http.StatusUnauthorized, ask("s3cret.s3cret.s3cret", http.MethodGet, "search", ""))
	require.Equal(t, http.StatusBadRequest, ask(writeKey, http.MethodPut, "records/8", `{"name": "s3cret one"}`))
	require.Equal(t, http.StatusInternalServerError, ask(writeKey, http.MethodPut, "records/9", `{"name": "s3cret nine"}`))
	logs("cannot take …")
	server.Exec(t, "ALTER USER writer@localhost IDENTIFIED BY 'other'")
	server.Restart(t)
	logs("Access denied")

	require.NoError(t, c.Nodes[0].Stop(proctest.Context(t)))
	require.NotContains(t, c.Nodes[0].Logs(), marker)
}
