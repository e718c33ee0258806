package httpserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"bole/common/search"
)

// pageTimeout is how long a client may take to read one page of a stream. The
// shards hold their snapshots for longer than this.
const pageTimeout = time.Minute

// streamFormat writes every match of a search.
type streamFormat struct {
	// begin sets the headers, and returns the start of the body.
	begin func(first search.Page) []byte
	// record appends one record, given how many came before it.
	record func(out []byte, before int, stored *search.Stored) ([]byte, error)
	end    string
}

// stream sends a page at a time, so its memory does not grow with the matches.
func stream(c *gin.Context, target collection, request search.Request, format streamFormat) error {
	pages, controller := search.NewStream(target, request), http.NewResponseController(c.Writer)
	defer controller.SetWriteDeadline(time.Time{}) //nolint:errcheck // It fails only on a broken connection.
	var out []byte
	for sent, first := 0, true; ; first = false {
		page, err := pages.Next(c.Request.Context())
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if out = out[:0]; first {
			out = format.begin(page)
		}
		for _, hit := range page.Hits {
			if out, err = format.record(out, sent, hit.Record); err != nil {
				return err
			}
			sent++
		}
		if !page.More {
			out = append(out, format.end...)
		}
		_ = controller.SetWriteDeadline(time.Now().Add(pageTimeout))
		if _, err := c.Writer.Write(out); err != nil {
			return fmt.Errorf("%w: %w", context.Canceled, err)
		}
	}
}
