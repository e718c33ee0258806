// Package httpserver turns HTTP requests into searches, and results into replies.
package httpserver

import (
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/golang/glog"

	"bole/common/filter"
	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
	"bole/common/status"
	"bole/common/table"
)

//go:embed openapi.yaml
var description string

// Node is what the routes need of the index.
type Node interface {
	Collections() []*schema.Collection
	// Searcher returns the whole of a collection.
	Searcher(collection string) search.Searcher
	// Ready says why this node's own shards cannot be searched, if they cannot.
	Ready() error
	// Refresh returns once searches see the rows with those keys as they are now,
	// or else the shards on which they may not.
	Refresh(ctx context.Context, collection string, keys []uint64) *search.MissingError
	Status(ctx context.Context) status.Cluster
}

// Options has the parts that a handler is made of.
type Options struct {
	Node    Node
	DB      *table.DB
	Queries *query.Parser
}

type server struct {
	Options
	filters *filter.Parser
}

// collection is the target of one request.
type collection struct {
	*schema.Collection
	search.Searcher
	queries *query.Parser
}

// New returns the handler of every route.
func New(o Options) http.Handler {
	s := &server{Options: o, filters: filter.NewParser()}
	router := gin.New()
	router.HandleMethodNotAllowed = true
	router.Use(protect)
	router.NoRoute(func(c *gin.Context) {
		fail(c, &apiError{http.StatusNotFound, "not_found", "there is no such route; /openapi.yaml lists them"})
	})
	router.NoMethod(func(c *gin.Context) {
		fail(c, &apiError{http.StatusMethodNotAllowed, "bad_method", "this route takes " + c.Writer.Header().Get("Allow")})
	})
	servePage(router)
	router.GET("/healthz", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	router.GET("/openapi.yaml", func(c *gin.Context) { c.Data(http.StatusOK, "application/yaml; charset=utf-8", []byte(description)) })
	router.GET("/readyz", s.ready)
	router.GET("/search", s.shortSearch)

	router.GET("/v1/collections", route(s.listCollections))
	router.GET("/v1/cluster", route(s.cluster))
	one := router.Group("/v1/collections/:name")
	one.GET("/search", s.on(s.search))
	one.POST("/search", s.on(s.search))
	one.GET("/suggest", s.on(s.suggest))
	one.GET("/export", s.on(s.export))
	one.POST("/records", s.onTable(s.postRecords))
	one.GET("/records/:id", s.onTable(s.getRecord))
	one.PUT("/records/:id", s.onTable(s.putRecord))
	one.DELETE("/records/:id", s.onTable(s.deleteRecord))
	return router
}

// protect keeps browsers from reading a reply as another type, and turns a panic into an error.
func protect(c *gin.Context) {
	c.Header("X-Content-Type-Options", "nosniff")
	defer func() {
		if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so too.
			panic(cause)
		} else if cause != nil {
			glog.Errorf("panic in %s: %v\n%s", c.FullPath(), cause, debug.Stack())
			fail(c, fmt.Errorf("internal error: %v", cause))
		}
	}()
	c.Next()
}

// route answers with the handler's error, if it returns one.
func route(handle func(*gin.Context) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		if err := handle(c); err != nil {
			fail(c, err)
		}
	}
}

// on makes a route of a handler that serves the collection in its path.
func (s *server) on(handle func(*gin.Context, collection) error) gin.HandlerFunc {
	return route(func(c *gin.Context) error {
		target, err := s.collection(c.Param("name"))
		if err != nil {
			return err
		}
		return handle(c, target)
	})
}

func (s *server) collection(name string) (collection, error) {
	var names []string
	for _, known := range s.Node.Collections() {
		if known.Name == name {
			return collection{known, s.Node.Searcher(name), s.Queries.For(known.Has(schema.Text))}, nil
		}
		names = append(names, known.Name)
	}
	return collection{}, &apiError{http.StatusNotFound, "unknown_collection",
		fmt.Sprintf("unknown collection %.60q; the collections are %s", name, strings.Join(names, ", "))}
}

func (s *server) cluster(c *gin.Context) error {
	if p := readParams(c); p.err != nil {
		return p.err
	}
	return sendJSON(c, s.Node.Status(c.Request.Context()))
}

func (s *server) ready(c *gin.Context) {
	if err := s.Node.Ready(); err != nil {
		c.String(http.StatusServiceUnavailable, "%v\n", err)
		return
	}
	c.String(http.StatusOK, "ready\n")
}
