// Command doc2db imports rows or documents into Bole's SQL tables.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"bole/doc2db"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second ends the program at once.
	context.AfterFunc(ctx, stop)
	os.Exit(doc2db.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
