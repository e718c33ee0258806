package httpserver

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/gin-gonic/gin"

	"bole/common/logsearch"
)

const (
	// maxPushBody bounds a push as it is sent. The log store bounds what that unpacks to.
	maxPushBody = 32 << 20
	// maxSource is in bytes. A source is kept with every part, and shown with every hit.
	maxSource         = 1024
	idempotencyHeader = "Idempotency-Key"
)

// pushEntries takes the body for lines, whatever its Content-Type.
func (s *server) pushEntries(c *gin.Context, stream string) error {
	p := urlParams(c)
	p.refuseUnknown("source")
	source := p.text("source")
	if len(source) > maxSource || strings.ContainsFunc(source, unicode.IsControl) {
		p.refuse("source must be one line of at most %d bytes, such as web1:/var/log/app.log", maxSource)
	}
	if err := cmp.Or(p.err, checkEncoding(c.Request)); err != nil {
		return err
	}
	// RemoteIP heeds no header that a client could set.
	push := &logsearch.Push{Stream: stream, Source: cmp.Or(source, c.RemoteIP()), Key: c.GetHeader(idempotencyHeader), Body: stateOf(c).body}
	var added logsearch.Added
	const late = "storing the lines took longer than %v, and some may be stored; send them again, with the same " + idempotencyHeader + " if they had one"
	err := within(c.Request.Context(), writeTimeout, late, func(ctx context.Context) (err error) {
		added, err = s.Logs.Push(ctx, push)
		return err
	})
	if err != nil {
		return err
	}
	return sendJSON(c, added)
}

// checkEncoding refuses a compression that the log store would not recognize, and so would keep as text.
func checkEncoding(r *http.Request) error {
	encoding := strings.ToLower(strings.Join(r.Header.Values("Content-Encoding"), ", "))
	if slices.Contains([]string{"", "identity", "gzip", "x-gzip", "zstd"}, encoding) {
		return nil
	}
	return &apiError{http.StatusUnsupportedMediaType, "bad_encoding", fmt.Sprintf("the Content-Encoding is %.40q; send the lines plain, or as gzip or zstd", encoding)}
}
