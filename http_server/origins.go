package httpserver

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/rs/cors"
)

// Origins are the other sites whose pages may call a node. The zero Origins has none.
type Origins struct {
	list []string
	cors *cors.Cors
}

// ParseOrigins reads a comma-separated list, and normalizes each origin to the form in which browsers send it.
func ParseOrigins(text string) (o Origins, _ error) {
	for _, given := range strings.Fields(strings.ReplaceAll(text, ",", " ")) {
		origin := strings.TrimSuffix(strings.ToLower(given), "/")
		u, err := url.Parse(origin)
		if err != nil || u.Host == "" || origin != u.Scheme+"://"+u.Host || strings.ContainsFunc(origin, func(r rune) bool { return r == '*' || r > '~' }) {
			return Origins{}, fmt.Errorf("%q is not an origin; write one such as https://app.example.com, in ASCII, with no path or wildcard", given)
		}
		o.list = append(o.list, strings.TrimSuffix(origin, map[string]string{"http": ":80", "https": ":443"}[u.Scheme]))
	}
	// To the library an empty list means every origin.
	if o.list != nil {
		o.cors = cors.New(cors.Options{
			AllowedOrigins: o.list,
			AllowedMethods: []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodDelete},
			AllowedHeaders: []string{"Authorization", "Content-Type", "Content-Encoding", idempotencyHeader},
			ExposedHeaders: []string{"Content-Disposition", "Location", "Retry-After", "WWW-Authenticate", missingHeader, behindHeader},
			MaxAge:         600,
		})
	}
	return o, nil
}

// answerPreflight sets the CORS headers, and reports whether the request asked only for them.
func (o Origins) answerPreflight(c *gin.Context) bool {
	if o.cors == nil {
		return false
	}
	preflight := true
	o.cors.ServeHTTP(c.Writer, c.Request, func(http.ResponseWriter, *http.Request) { preflight = false })
	if preflight {
		c.AbortWithStatus(http.StatusNoContent)
	}
	return preflight
}

// mayWrite is false for a request from a page of a site that is not listed.
func (o Origins) mayWrite(r *http.Request) bool {
	return slices.Contains(o.list, r.Header.Get("Origin")) || new(http.CrossOriginProtection).Check(r) == nil
}

// checkLocal guards a node without keys, which any page open on its machine can
// reach: directly, or by pointing a name of its own at 127.0.0.1. own is the host that the node listens on.
func (o Origins) checkLocal(r *http.Request, own string) error {
	if host := (&url.URL{Host: r.Host}).Hostname(); !isLoopback(host) && !strings.EqualFold(host, own) {
		return forbidden(fmt.Sprintf("a node without keys answers only to localhost, not to %.100q; set BOLE_READ_KEY to serve other names", host))
	}
	origin := r.Header["Origin"]
	if origin == nil || origin[0] == "http://"+r.Host || origin[0] == "https://"+r.Host || slices.Contains(o.list, origin[0]) {
		return nil
	}
	return forbidden(fmt.Sprintf("a page of %.100q may not use this node, unless -cors_origins names it", origin[0]))
}

func isLoopback(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback()
	}
	// No browser leaves the host out, and none asks DNS for these names.
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	return host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost")
}
