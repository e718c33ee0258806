package httpserver

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"bole/common/access"
)

const (
	collectionRoutes = "/v1/collections/:name/"
	streamRoutes     = "/v1/logs/:stream/"
	batchRoute       = "/v1/search"
	// maxFormBody holds a token with the longest filter.
	maxFormBody = 128 << 10
)

// isPublic reports whether a route shows neither data nor state. Any other needs a key.
func isPublic(route string) bool {
	return route == "/healthz" || route == "/readyz" || route == "/" || route == "/home.html" || route == "/logs" || strings.HasPrefix(route, "/static/")
}

// takesTokens reports whether a route reaches records only through server.collection.
func takesTokens(route string) bool {
	return route == "/search" || route == batchRoute || route == "/v1/collections" || strings.HasPrefix(route, collectionRoutes)
}

// takesFormKey reports whether a route's reply is a file, for which a browser may POST its key.
func takesFormKey(route string) bool {
	return route == collectionRoutes+"export" || route == streamRoutes+"export" || route == streamRoutes+"downloads/:id/file"
}

// isWrite takes any method but GET and HEAD for a write, except on the routes that are known to read.
func isWrite(method, route string) bool {
	switch route {
	// A download is only a copy of what its key may read.
	case "", batchRoute, collectionRoutes + "search", streamRoutes + "search", streamRoutes + "downloads", streamRoutes + "downloads/:id":
		return false
	}
	return method != http.MethodGet && method != http.MethodHead && !takesFormKey(route)
}

func forbidden(message string) error { return &apiError{http.StatusForbidden, "forbidden", message} }

// gate stands before every route, and before the answers to unknown ones.
func (s *server) gate(c *gin.Context) {
	if s.Origins.answerPreflight(c) {
		return
	}
	if err := s.authorize(c); err != nil {
		refuse(c, err)
	}
}

func (s *server) authorize(c *gin.Context) error {
	route := c.FullPath()
	write := isWrite(c.Request.Method, route)
	if write && !s.Origins.mayWrite(c.Request) {
		return forbidden("a page of another site may not write to this node, unless -cors_origins names it")
	}
	key := bearer(c.Request)
	if c.Request.Method == http.MethodPost && takesFormKey(route) {
		inForm, err := formKey(c)
		if err != nil {
			return err
		}
		key = cmp.Or(key, inForm)
	}
	if !s.Keys.Set() {
		return s.Origins.checkLocal(c.Request, s.Host)
	}
	if isPublic(route) {
		return nil
	}
	grant, err := s.Keys.Check(key)
	switch {
	case err != nil:
		c.Header("WWW-Authenticate", `Bearer realm="bole"`)
		return &apiError{http.StatusUnauthorized, "unauthorized", err.Error()}
	case write && !s.Keys.Writable():
		return forbidden("this node takes no writes; start it with " + access.WriteVariable)
	case write && !grant.Write:
		return forbidden("this key or token only reads; a write needs " + access.WriteVariable)
	case grant.Token == nil:
	case !takesTokens(route):
		return forbidden("a token reads only the records of its collection; this route needs a key")
	default:
		c.Set(tokenKey{}, grant.Token)
	}
	return nil
}

// bearer returns the key or token in the request's header, if there is one.
func bearer(r *http.Request) string {
	if header := r.Header["Authorization"]; header != nil {
		if scheme, key, _ := strings.Cut(header[0], " "); strings.EqualFold(scheme, "Bearer") {
			return strings.TrimSpace(key)
		}
	}
	return ""
}

// formKey uses up the body of a request for a file. A browser can add no header to a download,
// so it sends its key as a form, the way RFC 6750 has it.
func formKey(c *gin.Context) (string, error) {
	// It is free like a header, so that strangers cannot spend the budget of bodies.
	body, err := stateOf(c).readBody(maxFormBody, maxFormBody)
	if err != nil || len(body) == 0 {
		return "", err
	}
	form, err := url.ParseQuery(string(body))
	if err != nil || len(form) != 1 || len(form["access_token"]) != 1 {
		return "", badRequest("bad_body", "the body of an export is a form with just access_token, of at most %d bytes; put the parameters in the URL", maxFormBody)
	}
	return strings.TrimSpace(form.Get("access_token")), nil
}

// seesState reports whether a request to a public route may be told of the node's state.
func (s *server) seesState(c *gin.Context) bool {
	grant, err := s.Keys.Check(bearer(c.Request))
	return !s.Keys.Set() || err == nil && grant.Token == nil
}
