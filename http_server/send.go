package httpserver

import (
	"net/http"
	"slices"

	"github.com/bytedance/sonic/encoder"
	"github.com/gin-gonic/gin"
)

const jsonType = "application/json; charset=utf-8"

// sendJSON answers 200.
func sendJSON(c *gin.Context, reply any) error {
	return sendAppended(c, func(out []byte) ([]byte, error) {
		// The size of a large reply is known from its budget, so the buffer grows once.
		if held := int(stateOf(c).replyBytes); held > 0 {
			out = slices.Grow(out, held+held/64+smallReply)
		}
		err := encoder.EncodeInto(&out, reply, encoder.NoValidateJSONMarshaler|encoder.SortMapKeys)
		return out, err
	})
}

// sendAppended answers 200 with the JSON that write appends.
func sendAppended(c *gin.Context, write func(out []byte) ([]byte, error)) error {
	buffers := &stateOf(c).traffic.buffers
	buffer, pooled := buffers.Get().(*[]byte)
	if !pooled {
		buffer = new(make([]byte, 0, smallBody))
	}
	body, err := write((*buffer)[:0])
	if err != nil {
		return err
	}
	if cap(body) <= smallReply {
		*buffer = body
		defer buffers.Put(buffer)
	}
	return sendEncoded(c, body)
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
