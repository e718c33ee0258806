package listing

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"

	"github.com/minio/minio-go/v7"

	"bole/common/bucket"
)

// tries is how often a request is sent before its failure counts.
const tries = 5

// Bucket is the objects of an S3-compatible store whose keys begin with a prefix.
type Bucket struct {
	// client may be replaced by List, which comes before any Read.
	client *bucket.Client
	origin string
}

// NewBucket does not connect. An empty endpoint is the environment's, else Amazon's.
func NewBucket(address, endpoint string) (*Bucket, error) {
	client, err := bucket.New(address, endpoint, tries)
	if err != nil {
		return nil, err
	}
	return &Bucket{client, bucket.Scheme + client.EndpointURL().Host}, nil
}

// Origin is the store's host.
func (b *Bucket) Origin() string { return b.origin }

// Root is the address of the prefix.
func (b *Bucket) Root() string { return b.address(b.client.Prefix) }

func (b *Bucket) address(key string) string {
	return bucket.Scheme + b.client.Name + "/" + escapeBytes(key)
}

// hides reports whether a key has a hidden name below the prefix's folder.
func (b *Bucket) hides(key string) bool {
	return key != b.client.Prefix && slices.ContainsFunc(strings.Split(key[strings.LastIndex(b.client.Prefix, "/")+1:], "/"), isHidden)
}

// List asks for page after page. If the store refuses the bucket's name in the path, it goes in the host's name.
func (b *Bucket) List(ctx context.Context, visit func(Entry) error) error {
	begun := false
	refusal := b.list(ctx, func(entry Entry) error {
		begun = true
		return visit(entry)
	})
	client := b.client.VirtualHost(refusal)
	if begun || client == nil {
		return refusal
	}
	b.client = client
	if err := b.list(ctx, visit); err != nil {
		return fmt.Errorf("%w; with the bucket in the host's name, %w", refusal, err)
	}
	return nil
}

func (b *Bucket) list(ctx context.Context, visit func(Entry) error) error {
	for object := range b.client.ListObjectsIter(ctx, b.client.Name, minio.ListObjectsOptions{Prefix: b.client.Prefix, Recursive: true}) {
		if object.Err != nil {
			return b.client.Explain(object.Err)
		}
		if strings.HasSuffix(object.Key, "/") && object.Size == 0 {
			// A store's console makes such an object to show a folder.
			continue
		}
		err := visit(Entry{
			Address: b.address(object.Key), Path: object.Key, Size: object.Size, Modified: object.LastModified,
			Stamp: fmt.Sprint(object.Size, object.LastModified.UnixNano(), " ", object.ETag), Hidden: b.hides(object.Key),
		})
		if err != nil {
			return err
		}
	}
	// The client ends a listing without an error when it is cancelled.
	return ctx.Err()
}

// Read tries again when a download breaks off. The client itself retries only until one begins.
func (b *Bucket) Read(ctx context.Context, entry Entry, limit int64) (data []byte, err error) {
	for range tries {
		var body io.ReadCloser
		body, _, _, err = (minio.Core{Client: b.client.Client}).GetObject(ctx, b.client.Name, entry.Path, minio.GetObjectOptions{})
		if err != nil {
			break
		}
		data, err = readUpTo(body, limit)
		if !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, syscall.ECONNRESET) {
			break
		}
	}
	return data, err
}

// Lost is true for any address under the prefix, since a listing leaves none out.
func (b *Bucket) Lost(address string) bool { return strings.HasPrefix(address, b.Root()) }
