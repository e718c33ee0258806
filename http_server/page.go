package httpserver

import (
	"embed"
	"io/fs"
	"net/http"

	"github.com/gin-gonic/gin"
)

//go:embed home.html logs.html static
var pageFiles embed.FS

// policy lets the page load and ask only its own node, and run no inline code.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// servePage adds a route for each page and for each of the files that they load.
func servePage(router *gin.Engine) {
	serve := func(route, name string) {
		router.Match([]string{http.MethodGet, http.MethodHead}, route, func(c *gin.Context) {
			c.Header("Content-Security-Policy", policy)
			// An upgrade must not pair a new page with a cached script.
			c.Header("Cache-Control", "no-cache")
			http.ServeFileFS(c.Writer, c.Request, pageFiles, name)
		})
	}
	serve("/", "home.html")
	serve("/home.html", "home.html")
	serve("/logs", "logs.html")
	names, _ := fs.Glob(pageFiles, "static/*")
	for _, name := range names {
		serve("/"+name, name)
	}
}
