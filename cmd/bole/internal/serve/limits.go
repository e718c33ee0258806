package serve

import (
	"time"

	httpserver "bole/http_server"
)

// Limits are the flags that limit a node's load and log slow queries.
type Limits struct {
	httpserver.Limits
	Connections, MinFreeMB int
	SlowQuery              time.Duration
	SlowQueryText          bool
}
