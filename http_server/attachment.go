package httpserver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"
)

// heldBack is how much of an attachment waits in memory, so that an early error still gets its status.
// The lane of streams bounds the total.
const heldBack = 1 << 20

// attachment describes a reply that a browser saves, and never shows.
type attachment struct {
	name, contentType string
	// size is 0 if it is not known beforehand.
	size int64
}

// sendAttachment answers 200 with all that write writes. If write fails, either nothing
// has been sent, or fail breaks the connection.
func sendAttachment(c *gin.Context, file attachment, write func(to io.Writer) error) error {
	w := &attachmentWriter{c: c, file: file}
	w.stopClock()
	if err := write(w); err != nil {
		// A client that left is the cause, whatever write has made of that.
		return cmp.Or(w.err, c.Request.Context().Err(), err)
	}
	if !c.Writer.Written() {
		w.file.size = int64(len(w.held))
	}
	// Even if it is empty, this write sets the deadline for the end of the reply.
	return w.send(nil)
}

// attachmentWriter holds back the start of a reply, and then passes writes on.
type attachmentWriter struct {
	c    *gin.Context
	file attachment
	held []byte
	// err is that of the first write that the client did not take.
	err error
}

func (w *attachmentWriter) Write(data []byte) (int, error) {
	if !w.c.Writer.Written() && len(w.held)+len(data) <= heldBack {
		w.held = append(w.held, data...)
		return len(data), nil
	}
	// The client has its timeout for each piece, however much is written at once.
	for sent := 0; sent < len(data); sent += heldBack {
		if err := w.send(data[sent:min(sent+heldBack, len(data))]); err != nil {
			return sent, err
		}
	}
	w.stopClock()
	return len(data), nil
}

// send writes what was held back, and then data.
func (w *attachmentWriter) send(data []byte) error {
	if !w.c.Writer.Written() {
		w.c.Header("Content-Type", w.file.contentType)
		w.c.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": w.file.name}))
		if w.file.size > 0 {
			w.c.Header("Content-Length", strconv.FormatInt(w.file.size, 10))
		}
		w.pass(w.held)
		w.held = nil
	}
	w.pass(data)
	return w.err
}

func (w *attachmentWriter) pass(data []byte) {
	if w.err != nil {
		return
	}
	if _, err := w.c.Writer.Write(data); err != nil {
		w.err = fmt.Errorf("%w: %w", context.Canceled, err)
	}
}

// stopClock lifts the client's deadline while the node looks for more to send. Over HTTP/2 it would end even a silent reply.
func (w *attachmentWriter) stopClock() {
	// This fails only on a connection that the next write will find broken.
	_ = http.NewResponseController(w.c.Writer).SetWriteDeadline(time.Time{})
}
