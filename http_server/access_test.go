package httpserver_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"bole/common/access"
	httpserver "bole/http_server"
)

const (
	readKey  = "a read key of more than 32 bytes, 读"
	writeKey = "w"
)

func nodeKeys(t testing.TB, read, write string) access.Keys {
	keys, err := access.ReadKeys(func(name string) string {
		return map[string]string{access.ReadVariable: read, access.WriteVariable: write}[name]
	})
	require.NoError(t, err)
	return keys
}

// door is a further HTTP server on a site's first node.
type door struct {
	t       testing.TB
	url     string
	handler http.Handler
}

func (s *site) door(o httpserver.Options) door {
	if o.Node == nil {
		o.Node = s.Nodes[0]
	}
	if o.Queries == nil {
		o.Queries = parserOf(nil)
	}
	o.DB = httpserver.Tables(s.Options[0].DB.Table)
	handler := httpserver.New(o)
	server := httptest.NewServer(handler)
	s.t.Cleanup(server.Close)
	return door{s.t, server.URL, handler}
}

// ask takes headers as names and values in turn.
func (d door) ask(key, method, path, body string, headers ...string) (head, string) {
	request, err := http.NewRequestWithContext(d.t.Context(), method, d.url+path, strings.NewReader(body))
	require.NoError(d.t, err)
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	require.NoError(d.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(d.t, err)
	return head{response.StatusCode, response.Header}, string(text)
}

func (d door) status(key, method, path string, headers ...string) int {
	body := map[string]string{http.MethodPut: "{}"}[method]
	response, _ := d.ask(key, method, path, body, headers...)
	return response.StatusCode
}

// sign makes a token as an application would. It lasts an hour unless the claims say otherwise.
func sign(t testing.TB, claims jwt.MapClaims) string {
	if _, given := claims["exp"]; !given {
		claims["exp"] = time.Now().Add(time.Hour).Unix()
	}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(readKey))
	require.NoError(t, err)
	return token
}

func TestEveryRouteNeedsAKey(t *testing.T) {
	d := withTags(t, nil, "go").door(httpserver.Options{Keys: nodeKeys(t, readKey+"\n", writeKey)})
	token := sign(t, jwt.MapClaims{"collection": "users"})
	routes := append(d.handler.(*gin.Engine).Routes(),
		gin.RouteInfo{Method: http.MethodGet, Path: "/nowhere"}, gin.RouteInfo{Method: http.MethodPatch, Path: "/v1/cluster"})
	for _, route := range routes {
		path := strings.NewReplacer(":name", "users", ":stream", "app", ":id", "1").Replace(route.Path)
		if path == "/" || path == "/home.html" || path == "/logs" || path == "/healthz" || path == "/readyz" || strings.HasPrefix(path, "/static/") {
			require.Equal(t, http.StatusOK, d.status("", route.Method, path), path)
			continue
		}
		for _, key := range []string{"", "wrong", readKey + "x", readKey[:32], "a.b.c"} {
			response, body := d.ask(key, route.Method, strings.Replace(path, "users", "secret", len(key)%2), "")
			require.Equal(t, http.StatusUnauthorized, response.StatusCode, path)
			require.Contains(t, response.Header.Get("WWW-Authenticate"), "Bearer")
			require.NotContains(t, body, "users")
		}
		write := (strings.Contains(path, "/records") || strings.HasSuffix(path, "/entries")) && route.Method != http.MethodGet
		records := path == "/search" || path == "/v1/search" || strings.HasPrefix(path, "/v1/collections")
		require.Equal(t, write || !records, d.status(token, route.Method, path) == http.StatusForbidden, route)
		require.Equal(t, write, d.status(readKey, route.Method, path) == http.StatusForbidden, route)
		require.NotContains(t, []int{http.StatusUnauthorized, http.StatusForbidden}, d.status(writeKey, route.Method, path), route)
	}
}

func TestOneKeyAlone(t *testing.T) {
	s := withTags(t, nil, "go")
	d := s.door(httpserver.Options{Keys: nodeKeys(t, "", writeKey)})
	require.Equal(t, http.StatusUnauthorized, d.status("", http.MethodGet, searchPath))
	require.Equal(t, http.StatusOK, d.status("", http.MethodGet, searchPath, "Authorization", "bearer  "+writeKey, "Host", "search.example"))
	require.Equal(t, http.StatusOK, d.status(writeKey, http.MethodPut, recordsPath+"/5"))

	d = s.door(httpserver.Options{Keys: nodeKeys(t, "short", "")})
	require.Equal(t, http.StatusOK, d.status("short", http.MethodPost, searchPath))
	require.Equal(t, http.StatusUnauthorized, d.status("", http.MethodDelete, recordsPath+"/5"))
	require.Equal(t, http.StatusForbidden, d.status("short", http.MethodDelete, recordsPath+"/5"))
	weak, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"collection": "users", "exp": 1 << 32}).SignedString([]byte("short"))
	require.NoError(t, err)
	require.Equal(t, http.StatusUnauthorized, d.status(weak, http.MethodGet, searchPath))

	_, err = access.ReadKeys(func(string) string { return " \n" })
	require.ErrorContains(t, err, "blank")
}

func TestAnExportTakesItsKeyFromAForm(t *testing.T) {
	d := withTags(t, nil, "go", "java").door(httpserver.Options{Keys: nodeKeys(t, readKey, "")})
	const path = "/v1/collections/users/export?q=go&fields=uid"
	_, body := d.ask("", http.MethodPost, path, "access_token="+url.QueryEscape(readKey))
	require.Equal(t, "\ufeffuid\n1\n", body)
	response, _ := d.ask("", http.MethodPost, path, "access_token=wrong")
	require.Equal(t, http.StatusUnauthorized, response.StatusCode)
	response, _ = d.ask(readKey, http.MethodPost, path, `{"filter": "uid = 2"}`)
	require.Equal(t, http.StatusBadRequest, response.StatusCode)
	require.Equal(t, http.StatusUnauthorized, d.status("", http.MethodGet, path+"&access_token="+url.QueryEscape(readKey)))
}

type loadingNode struct{ httpserver.Node }

func (loadingNode) Ready() error { return errors.New("database hr is loading") }

func TestOnlyAKeyIsToldWhyANodeIsNotReady(t *testing.T) {
	s := withTags(t, nil, "go")
	d := s.door(httpserver.Options{Node: loadingNode{s.Nodes[0]}, Keys: nodeKeys(t, readKey, "")})
	token := sign(t, jwt.MapClaims{"collection": "users"})
	for key, want := range map[string]string{"": "not ready\n", token: "not ready\n", readKey: "database hr is loading\n"} {
		response, body := d.ask(key, http.MethodGet, "/readyz", "")
		require.Equal(t, http.StatusServiceUnavailable, response.StatusCode)
		require.Equal(t, want, body)
	}
}

func TestHostsAndOrigins(t *testing.T) {
	const app, other = "https://app.example", "https://other.example"
	origins, err := httpserver.ParseOrigins("HTTPS://App.example:443/, http://localhost:3000")
	require.NoError(t, err)
	for _, bad := range []string{"*", "app.example", "https://*.example", "https://app.example/path", "null"} {
		_, err := httpserver.ParseOrigins(bad)
		require.ErrorContains(t, err, "not an origin")
	}
	s := withTags(t, nil, "go")
	open := s.door(httpserver.Options{Origins: origins, Host: "desk"})
	for host, want := range map[string]int{
		"localhost:1": 200, "[::1]:1": 200, "127.0.0.1": 200, "Desk:1": 200, "other.example": 403, "127.0.0.1.other.example:1": 403, "localhost.example": 403,
	} {
		require.Equal(t, want, open.status("", http.MethodGet, searchPath, "Host", host), host)
	}
	for origin, want := range map[string]int{open.url: 200, app: 200, other: 403, "null": 403, "http://127.0.0.1:1": 403} {
		require.Equal(t, want, open.status("", http.MethodGet, searchPath, "Origin", origin), origin)
	}

	keyed := s.door(httpserver.Options{Origins: origins, Keys: nodeKeys(t, readKey, writeKey)})
	for origin, allowed := range map[string]string{app: app, other: ""} {
		response, _ := keyed.ask("", http.MethodOptions, recordsPath+"/5", "", "Origin", origin,
			"Access-Control-Request-Method", "PUT", "Access-Control-Request-Headers", "authorization,content-type")
		require.Equal(t, http.StatusNoContent, response.StatusCode)
		require.Equal(t, allowed, response.Header.Get("Access-Control-Allow-Origin"))
		// A page must be able to read that its token has expired.
		response, _ = keyed.ask("", http.MethodGet, searchPath, "", "Origin", origin)
		require.Equal(t, allowed, response.Header.Get("Access-Control-Allow-Origin"))
		require.Equal(t, allowed != "", keyed.status(writeKey, http.MethodPut, recordsPath+"/5", "Origin", origin, "Sec-Fetch-Site", "cross-site") == http.StatusOK)
	}
	response, _ := s.door(httpserver.Options{Keys: nodeKeys(t, readKey, "")}).ask(readKey, http.MethodGet, searchPath, "", "Origin", app)
	require.Empty(t, response.Header.Get("Access-Control-Allow-Origin"))
}

func BenchmarkCheck(b *testing.B) {
	keys := nodeKeys(b, readKey, writeKey)
	for name, credential := range map[string]string{"key": readKey, "token": sign(b, jwt.MapClaims{"collection": "users", "filter": "city = '北京'"})} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := keys.Check(credential); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
