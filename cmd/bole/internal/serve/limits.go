package serve

import (
	"time"

	httpserver "bole/http_server"
)

// Limits are the flags that bound a node's load and tell of it.
type Limits struct {
	httpserver.Limits
	Connections, MinFreeMB int
	SlowQuery              time.Duration
	SlowQueryText          bool
}
