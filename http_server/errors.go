package httpserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/golang/glog"

	"bole/common/logsearch"
	"bole/common/redact"
	"bole/common/search"
)

// apiError is a failure as a client is told of it.
type apiError struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e *apiError) Error() string { return e.Message }

func badRequest(code, format string, args ...any) error {
	return &apiError{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

// statusClientClosed is what proxies log for a client that left; no one reads the reply.
const statusClientClosed = 499

func classify(err error) *apiError {
	var known *apiError
	var missing *search.MissingError
	var unanswerable *search.UnanswerableError
	var refusal *logsearch.Refusal
	switch {
	case errors.As(err, &known):
		return known
	case errors.As(err, &refusal):
		return &apiError{refusalStatus(refusal.Kind), refusal.Code, err.Error()}
	case errors.Is(err, context.Canceled):
		return &apiError{statusClientClosed, "canceled", "the request was canceled"}
	case errors.Is(err, search.ErrMalformedCursor):
		return &apiError{http.StatusBadRequest, "bad_cursor", err.Error() + "; pass a reply's next_cursor unchanged"}
	case errors.Is(err, search.ErrForeignCursor):
		return &apiError{http.StatusBadRequest, "bad_cursor", err.Error() + "; repeat its q, match, filter, sort and boost, or start without a cursor"}
	case errors.As(err, &unanswerable):
		return &apiError{http.StatusUnprocessableEntity, "unanswerable", err.Error()}
	case errors.As(err, &missing):
		return &apiError{http.StatusServiceUnavailable, "missing_shards",
			err.Error() + "; try again once it is back. A search can do without it, with allow_partial=true"}
	}
	glog.Errorf("request failed: %s", redact.Error(err))
	return &apiError{http.StatusInternalServerError, "internal", err.Error()}
}

func refusalStatus(kind logsearch.Kind) int {
	switch kind {
	case logsearch.Invalid:
		return http.StatusBadRequest
	case logsearch.NotFound:
		return http.StatusNotFound
	case logsearch.TooLarge:
		return http.StatusRequestEntityTooLarge
	case logsearch.Conflict:
		return http.StatusConflict
	case logsearch.Busy:
		return http.StatusTooManyRequests
	case logsearch.Unavailable:
		return http.StatusServiceUnavailable
	case logsearch.DiskFull:
		return http.StatusInsufficientStorage
	}
	return http.StatusInternalServerError
}

// fail answers with an error. Once a reply has begun it breaks the connection
// instead, so that no client takes a part for the whole.
func fail(c *gin.Context, err error) {
	known := classify(err)
	if c.Writer.Written() {
		if known.status != statusClientClosed {
			glog.Warningf("broke off a reply to %s: %s", c.FullPath(), redact.Error(err))
		}
		panic(http.ErrAbortHandler)
	}
	c.AbortWithStatusJSON(known.status, gin.H{"error": known})
}

// refuse ends a request before its handler, in the form that its route gives errors.
func refuse(c *gin.Context, err error) {
	if c.FullPath() != "/search" {
		fail(c, err)
		return
	}
	known := classify(err)
	c.Abort()
	c.String(known.status, "%s", known.Message)
}
