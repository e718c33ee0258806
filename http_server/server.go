// Package httpserver turns HTTP requests into searches, and results into replies.
package httpserver

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/golang/glog"

	"bole/common/access"
	"bole/common/connlimit"
	"bole/common/logsearch"
	"bole/common/query"
	"bole/common/redact"
	"bole/common/schema"
	"bole/common/search"
	"bole/common/status"
	"bole/common/timeslice"
)

//go:embed openapi.yaml
var description string

// Node is what the routes need of the index.
type Node interface {
	Collections() []*search.Collection
	// Ready says why this node's own shards cannot be searched, if they cannot.
	Ready() error
	// Refresh returns once searches see the rows with those keys as they are now,
	// or else the shards on which they may not.
	Refresh(ctx context.Context, collection *schema.Collection, keys []schema.Key) *search.MissingError
	Status(ctx context.Context) status.Cluster
	// OwnStatus asks no peer.
	OwnStatus() status.Cluster
	FreeDisk() (bytes int64, _ error)
	Scheduler() *timeslice.Scheduler
}

// Options has the parts that a handler is made of.
type Options struct {
	Node Node
	DB   Database
	// Logs is nil on a node that has no log store.
	Logs logsearch.Service
	// Queries returns the parser of the present config.
	Queries func() *query.Parser
	// Limits is DefaultLimits if it is zero. Connections, which may be nil, is only measured.
	Limits      Limits
	Connections *connlimit.Listener
	// SlowQuery is the work from which a request is logged, or 0.
	SlowQuery     time.Duration
	SlowQueryText bool
	Keys          access.Keys
	Origins       Origins
	// Host is the name or address that the node listens on.
	Host string
}

type server struct {
	Options
	traffic *traffic
	slow    slowLog
}

// New returns the handler of every route.
func New(o Options) http.Handler {
	s := &server{Options: o}
	t := newTraffic(o.Limits)
	s.traffic, t.metrics = t, newMetrics(o.Node, t, o.Connections)
	router := gin.New()
	// A key may hold a slash, which its path has escaped.
	router.HandleMethodNotAllowed, router.UseRawPath = true, true
	router.Use(s.trackRequest, protect, s.gate)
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
	router.GET("/metrics", t.metrics.serve)
	router.GET("/search", t.searches.admit(0), s.shortSearch)

	router.GET("/v1/collections", t.searches.admit(0), route(s.listCollections))
	router.POST(batchRoute, t.searches.admit(maxBatchSearchBody), route(s.searchMany))
	router.GET("/v1/cluster", t.states.admit(0), route(s.cluster))
	one := router.Group("/v1/collections/:name")
	one.GET("/search", t.searches.admit(0), s.on(timedRoute(s.search)))
	one.POST("/search", t.searches.admit(maxSearchBody), s.on(timedRoute(s.search)))
	one.GET("/suggest", t.searches.admit(0), s.on(timedRoute(s.suggest)))
	one.GET("/export", t.searches.admit(0), s.on(s.export))
	one.POST("/export", t.searches.admit(0), s.on(s.export))
	one.POST("/records", t.writes.admit(maxBatchBody), s.onTable(s.postRecords))
	one.GET("/records/:id", t.lookups.admit(0), s.onTable(s.getRecord))
	one.PUT("/records/:id", t.writes.admit(maxRecordBody), s.onTable(s.putRecord))
	one.DELETE("/records/:id", t.writes.admit(0), s.onTable(s.deleteRecord))
	s.serveLogs(router)
	return router
}

// protect keeps browsers from reading a reply as another type, and turns a panic into an error.
func protect(c *gin.Context) {
	c.Header("X-Content-Type-Options", "nosniff")
	defer func() {
		if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so too.
			panic(cause)
		} else if cause != nil {
			fail(c, logPanic(c.FullPath(), cause))
		}
	}()
	c.Next()
}

// recoverInto does the same, when deferred, for a goroutine that a route has started.
func recoverInto(route string, err *error) {
	if cause := recover(); cause != nil {
		*err = logPanic(route, cause)
	}
}

func logPanic(route string, cause any) error {
	glog.Errorf("panic in %s: %s\n%s", route, redact.Panic(cause), debug.Stack())
	return fmt.Errorf("internal error: %s", redact.Panic(cause))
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
		target, err := s.collection(c, c.Param("name"))
		if err != nil {
			return err
		}
		return handle(c, target)
	})
}

func (s *server) cluster(c *gin.Context) error {
	if p := readParams(c); p.err != nil {
		return p.err
	}
	return sendJSON(c, s.Node.Status(c.Request.Context()))
}

func (s *server) ready(c *gin.Context) {
	if err := s.Node.Ready(); err != nil {
		if !s.seesState(c) {
			err = errors.New("not ready")
		}
		c.String(http.StatusServiceUnavailable, "%v\n", err)
		return
	}
	c.String(http.StatusOK, "ready\n")
}
