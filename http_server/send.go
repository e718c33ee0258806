package httpserver

import (
	"net/http"
	"slices"

	"github.com/bytedance/sonic/encoder"
	"github.com/gin-gonic/gin"
)

const jsonType = "application/json; charset=utf-8"

// sendJSON answers 200. Records pass through as the shards sent them, unparsed.
func sendJSON(c *gin.Context, reply any) error {
	buffers := &stateOf(c).traffic.buffers
	body, pooled := buffers.Get().(*[]byte)
	if !pooled {
		body = new(make([]byte, 0, smallBody))
	}
	// The size of a large page is known from its budget, so the buffer grows once.
	if held := int(stateOf(c).replyBytes); held > 0 {
		*body = slices.Grow(*body, held+held/64+smallReply)
	}
	if err := encoder.EncodeInto(body, reply, encoder.NoValidateJSONMarshaler|encoder.SortMapKeys); err != nil {
		return err
	}
	err := sendEncoded(c, *body)
	*body = (*body)[:0]
	if cap(*body) <= smallReply {
		buffers.Put(body)
	}
	return err
}

func sendEncoded(c *gin.Context, body []byte) error {
	state := stateOf(c)
	if err := state.reserveReply(len(body)); err != nil {
		return err
	}
	if state.conn == nil || len(body) > smallReply || c.Request.ProtoMajor != 1 {
		c.Data(http.StatusOK, jsonType, body)
		return nil
	}
	err := state.conn.Together(func() {
		c.Data(http.StatusOK, jsonType, body)
		c.Writer.Flush()
	})
	if err != nil {
		// net/http takes the reply for sent, and would go on to the next request.
		_ = state.conn.Close()
	}
	return nil
}
