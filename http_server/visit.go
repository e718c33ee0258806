package httpserver

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/gin-gonic/gin"

	"bole/common/connlimit"
)

// A body or a reply of up to these sizes counts against no budget, so large ones
// never keep it out. The number of connections bounds them.
const (
	smallBody  = 16 << 10
	smallReply = 64 << 10
)

// visit is what one request holds of the node. It stands in as the request's
// writer, so that no handler can keep a slot while a client reads.
type visit struct {
	gin.ResponseWriter
	request *http.Request
	traffic *traffic
	// conn may be nil.
	conn *connlimit.Conn
	// lane is where it has had a slot since entered, or nil.
	lane           *lane
	entered        time.Time
	waited, worked time.Duration
	// body is set on a route that takes one, and params once they are read.
	body   []byte
	params url.Values
	// The bytes that are taken from the two budgets.
	bodyBytes, replyBytes int64
}

func visitOf(c *gin.Context) *visit { return c.Writer.(*visit) }

// attend comes before every other handler. It frees what the request held, and counts it.
func (s *server) attend(c *gin.Context) {
	began, whole := time.Now(), false
	v := &visit{ResponseWriter: c.Writer, request: c.Request, traffic: s.traffic, conn: connOf(c.Request)}
	c.Writer = v
	defer func() {
		if v.leave(); v.conn != nil {
			v.conn.Idle()
		}
		if v.bodyBytes+v.replyBytes > 0 {
			s.traffic.bodies.Give(v.bodyBytes)
			s.traffic.replies.Give(v.replyBytes)
		}
		s.traffic.metrics.count(c, whole, time.Since(began))
		if s.SlowQuery > 0 && v.worked >= s.SlowQuery {
			s.logSlow(c, v)
		}
	}()
	c.Next()
	whole = true
}

// Unwrap serves http.ResponseController.
func (v *visit) Unwrap() http.ResponseWriter { return v.ResponseWriter }

func (v *visit) Write(data []byte) (int, error) {
	v.awaitClient()
	return v.ResponseWriter.Write(data)
}

func (v *visit) WriteString(text string) (int, error) {
	v.awaitClient()
	return v.ResponseWriter.WriteString(text)
}

// awaitClient comes before each write. Only a stream keeps its slot.
func (v *visit) awaitClient() {
	if v.entered.IsZero() {
		return
	}
	if v.lane != v.traffic.streams {
		if v.leave(); v.conn != nil {
			v.conn.Idle()
		}
	}
	// This fails only on a connection that the write will find broken.
	_ = http.NewResponseController(v.ResponseWriter).SetWriteDeadline(time.Now().Add(v.traffic.ClientTimeout))
}

// holdRecords is the search.Meter of a reply that is made in memory.
func (v *visit) holdRecords(size int) error {
	if int64(size) > v.traffic.replies.Limit {
		return &apiError{http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf(
			"the hits take more than the limit of %d MB (-buffer_mb); lower limit, ask for less of each with fields or crop, or use an export", v.traffic.BufferMB)}
	}
	return v.holdReply(size)
}

// holdReply must succeed as a reply grows to a size in memory, and before it is written.
func (v *visit) holdReply(size int) error {
	if size <= smallReply || int64(size) <= v.replyBytes {
		return nil
	}
	if !v.traffic.replies.Take(int64(size)-v.replyBytes, &v.replyBytes) {
		return v.overloaded("replies", "full", fmt.Sprintf("%d MB of large replies that clients have yet to read (-buffer_mb)", v.traffic.BufferMB))
	}
	return nil
}

// readBody charges the budget for all but the first free bytes.
func (v *visit) readBody(limit, free int64) ([]byte, error) {
	tooLarge := func() error {
		return &apiError{http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("the body is larger than the limit of %d bytes; send less at a time", limit)}
	}
	if v.request.ContentLength > limit {
		return nil, tooLarge()
	}
	body, err := io.ReadAll(&meter{Reader: http.MaxBytesReader(v, v.request.Body, limit), visit: v, free: free})
	// The server's own deadline for the reply has been running all this time.
	_ = http.NewResponseController(v.ResponseWriter).SetWriteDeadline(time.Now().Add(v.traffic.ClientTimeout))
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, tooLarge()
	case errors.As(err, new(*apiError)):
		return nil, err
	case err != nil:
		return nil, badRequest("bad_body", "the body could not be read: %v", err)
	}
	return bytes.TrimPrefix(body, []byte("\ufeff")), nil
}

// meter charges for a body as it arrives, so one that is only announced costs nothing.
type meter struct {
	io.Reader
	visit      *visit
	read, free int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.read += int64(n)
	v := m.visit
	if due := m.read - m.free - v.bodyBytes; due > 0 && !v.traffic.bodies.Take(due, &v.bodyBytes) {
		return n, v.overloaded("bodies", "full", fmt.Sprintf("%d MB of large bodies in memory (-buffer_mb)", v.traffic.BufferMB))
	}
	return n, err
}
