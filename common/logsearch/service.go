package logsearch

import (
	"context"
	"io"
)

// MaxContext is the most neighbours that are shown on each side of an entry.
const MaxContext = 200

// Service is a store of logs. An error that a client should be told of is a *Refusal.
type Service interface {
	// Streams lists them by name. Without sizes it reads no day, and gives only names and first and last days.
	Streams(ctx context.Context, sizes bool) ([]Stream, error)
	Search(ctx context.Context, request *Request) (*Result, error)
	// Context returns an entry whole, with up to around neighbours on each side.
	Context(ctx context.Context, stream, id string, around int) (*Context, error)
	// Push returns once the lines are durable and searchable.
	Push(ctx context.Context, push *Push) (Added, error)
	// Export writes every match as it was stored, oldest first, and counts them. It writes nothing
	// unless every day opens, but a day can still fail later.
	Export(ctx context.Context, selection Selection, to io.Writer) (entries int, _ error)
	// StartDownload begins an export to a gzip in the store.
	StartDownload(ctx context.Context, selection Selection) (*Download, error)
	Download(ctx context.Context, stream, id string) (*Download, error)
	// DownloadFile opens the gzip of a download that is Done, and returns its size.
	DownloadFile(ctx context.Context, stream, id string) (io.ReadCloser, int64, error)
	// DeleteDownload ends or removes one.
	DeleteDownload(ctx context.Context, stream, id string) error
}
