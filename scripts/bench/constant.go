package main

import (
	"context"
	"net/http"
	"os"
	"strings"

	"github.com/gin-gonic/gin"

	"bole/common/testkit/proctest"
)

// constantBytes is about the size of a reply with 20 records.
const constantBytes = 4096

// serveConstant is the upper bound that Bole is compared with: gin doing no work.
func serveConstant(address string) error {
	gin.SetMode(gin.ReleaseMode)
	body := []byte(`"` + strings.Repeat("x", constantBytes-2) + `"`)
	router := gin.New()
	router.GET(searchPath, func(c *gin.Context) { c.Data(http.StatusOK, "application/json", body) })
	return http.ListenAndServe(address, router)
}

// startConstant runs serveConstant in a process of its own, which the caller must kill.
func startConstant(ctx context.Context, address string) (*proctest.Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p, err := proctest.Start(self, "-constant", address)
	if err != nil {
		return nil, err
	}
	if err := p.Until(ctx, func() bool {
		_, err := proctest.Get(ctx, "http://"+address+searchPath)
		return err == nil
	}); err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}
