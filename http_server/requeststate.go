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

// Bodies and replies up to these sizes count against no memory budget, so large ones
// cannot starve them. The connection limit bounds their total.
const (
	smallBody  = 16 << 10
	smallReply = 64 << 10
)

// requestState has the slot and the memory budgets that one request holds. It wraps the
// request's writer, so that no handler can keep a slot while a client reads.
type requestState struct {
	gin.ResponseWriter
	request *http.Request
	traffic *traffic
	// conn may be nil.
	conn *connlimit.Conn
	// lane is nil unless the request holds a slot, which it got at the time entered.
	lane           *lane
	entered        time.Time
	waited, worked time.Duration
	// body is set on a route that takes one, and params once they are read.
	body   []byte
	params url.Values
	// The bytes that are taken from the two budgets.
	bodyBytes, replyBytes int64
}

func stateOf(c *gin.Context) *requestState { return c.Writer.(*requestState) }

// trackRequest comes before every other handler. It frees what the request held, and counts it.
func (s *server) trackRequest(c *gin.Context) {
	began, whole := time.Now(), false
	state := &requestState{ResponseWriter: c.Writer, request: c.Request, traffic: s.traffic, conn: connOf(c.Request)}
	c.Writer = state
	defer func() {
		state.leave()
		if state.conn != nil {
			state.conn.Idle()
		}
		if state.bodyBytes+state.replyBytes > 0 {
			s.traffic.bodies.Give(state.bodyBytes)
			s.traffic.replies.Give(state.replyBytes)
		}
		s.traffic.metrics.count(c, whole, time.Since(began))
		if s.SlowQuery > 0 && state.worked >= s.SlowQuery {
			s.logSlow(c, state)
		}
	}()
	c.Next()
	whole = true
}

// Unwrap serves http.ResponseController.
func (state *requestState) Unwrap() http.ResponseWriter { return state.ResponseWriter }

func (state *requestState) Write(data []byte) (int, error) {
	state.awaitClient()
	return state.ResponseWriter.Write(data)
}

func (state *requestState) WriteString(text string) (int, error) {
	state.awaitClient()
	return state.ResponseWriter.WriteString(text)
}

// awaitClient comes before each write, and frees the slot of any request but a stream.
func (state *requestState) awaitClient() {
	if state.entered.IsZero() {
		return
	}
	if state.lane != state.traffic.streams {
		state.leave()
		if state.conn != nil {
			state.conn.Idle()
		}
	}
	// This fails only on a connection that the write will find broken.
	_ = http.NewResponseController(state.ResponseWriter).SetWriteDeadline(time.Now().Add(state.traffic.ClientTimeout))
}

// reserveRecords is the Meter of a search whose reply is made in memory.
func (state *requestState) reserveRecords(size int) error {
	if int64(size) > state.traffic.replies.Limit {
		return &apiError{http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf(
			"the hits take more than the limit of %d MB (-buffer_mb); lower limit, ask for less of each with fields or crop, or use an export", state.traffic.BufferMB)}
	}
	return state.reserveReply(size)
}

// reserveReply must succeed as a reply grows to a size in memory, and before it is written.
func (state *requestState) reserveReply(size int) error {
	if size <= smallReply || int64(size) <= state.replyBytes {
		return nil
	}
	if !state.traffic.replies.Take(int64(size)-state.replyBytes, &state.replyBytes) {
		return state.overloaded("replies", "full", fmt.Sprintf("%d MB of large replies that clients have yet to read (-buffer_mb)", state.traffic.BufferMB))
	}
	return nil
}

// readBody charges the budget for all but the first free bytes.
func (state *requestState) readBody(limit, free int64) ([]byte, error) {
	tooLarge := func() error {
		return &apiError{http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("the body is larger than the limit of %d bytes; send less at a time", limit)}
	}
	if state.request.ContentLength > limit {
		return nil, tooLarge()
	}
	body, err := io.ReadAll(&meter{Reader: http.MaxBytesReader(state, state.request.Body, limit), requestState: state, free: free})
	// The server's own deadline for the reply has been running all this time.
	_ = http.NewResponseController(state.ResponseWriter).SetWriteDeadline(time.Now().Add(state.traffic.ClientTimeout))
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
	requestState *requestState
	read, free   int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.read += int64(n)
	state := m.requestState
	if due := m.read - m.free - state.bodyBytes; due > 0 && !state.traffic.bodies.Take(due, &state.bodyBytes) {
		return n, state.overloaded("bodies", "full", fmt.Sprintf("%d MB of large bodies in memory (-buffer_mb)", state.traffic.BufferMB))
	}
	return n, err
}
