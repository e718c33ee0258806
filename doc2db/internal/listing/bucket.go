package listing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// BucketScheme begins the address of a bucket.
const BucketScheme = "s3://"

// tries is how often a request is sent before its failure counts.
const tries = 5

// Bucket is the objects of an S3-compatible store whose keys begin with a prefix.
type Bucket struct {
	// client may be replaced by List, which comes before any Read.
	client       *minio.Client
	server       *url.URL
	origin       string
	transport    *http.Transport
	name, prefix string
}

// NewBucket does not connect. An empty endpoint is the environment's, else Amazon's.
func NewBucket(address, endpoint string) (*Bucket, error) {
	name, prefix, _ := strings.Cut(address[len(BucketScheme):], "/")
	if name == "" || strings.Contains(name, "@") {
		return nil, errors.New("a bucket is named as s3://BUCKET/PREFIX, with its keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	endpoint = cmp.Or(endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "s3.amazonaws.com")
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	server, err := url.Parse(endpoint)
	if err != nil || server.Scheme != "http" && server.Scheme != "https" || server.User != nil || strings.Trim(server.Path, "/") != "" {
		return nil, errors.New("-s3_endpoint is a scheme, a host and a port and no more, as in http://127.0.0.1:9000")
	}
	b := &Bucket{server: server, name: name, prefix: prefix}
	b.transport, err = minio.DefaultTransport(server.Scheme == "https")
	if err == nil {
		b.client, err = b.newClient(server.Host, minio.BucketLookupAuto)
	}
	if err != nil {
		return nil, fmt.Errorf("-s3_endpoint: %w", err)
	}
	b.origin = BucketScheme + b.client.EndpointURL().Host
	return b, nil
}

func (b *Bucket) newClient(host string, style minio.BucketLookupType) (*minio.Client, error) {
	return minio.New(host, &minio.Options{
		Secure: b.server.Scheme == "https", MaxRetries: tries, BucketLookup: style, Transport: checkedTransport{b.transport},
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		Creds: credentials.NewChainCredentials([]credentials.Provider{
			&credentials.EnvAWS{}, &credentials.EnvMinio{}, &credentials.FileAWSCredentials{},
		}),
	})
}

// Origin is the store's host.
func (b *Bucket) Origin() string { return b.origin }

// Root is the address of the prefix.
func (b *Bucket) Root() string { return b.address(b.prefix) }

func (b *Bucket) address(key string) string { return BucketScheme + b.name + "/" + escapeBytes(key) }

// hides reports whether a key has a hidden name below the prefix's folder.
func (b *Bucket) hides(key string) bool {
	return key != b.prefix && slices.ContainsFunc(strings.Split(key[strings.LastIndex(b.prefix, "/")+1:], "/"), isHidden)
}

// List asks for page after page. If the store refuses the bucket's name in the path, it goes in the host's name.
func (b *Bucket) List(ctx context.Context, visit func(Entry) error) error {
	begun := false
	refusal := b.list(ctx, func(entry Entry) error {
		begun = true
		return visit(entry)
	})
	if begun || !b.mayWantVirtualHost(refusal) {
		return refusal
	}
	// A store's console shows the endpoint with the bucket's name already in it.
	host := strings.TrimPrefix(b.server.Host, b.name+".")
	client, err := b.newClient(host, minio.BucketLookupDNS)
	if err != nil {
		return refusal
	}
	b.client = client
	if err := b.list(ctx, visit); err != nil {
		return fmt.Errorf("%w; with the bucket in the host's name, %w", refusal, err)
	}
	return nil
}

// mayWantVirtualHost goes by the status, since each store has a code of its own for a path-style request.
func (b *Bucket) mayWantVirtualHost(err error) bool {
	answer, answered := errors.AsType[minio.ErrorResponse](err)
	host := b.server.Hostname()
	return answered && answer.StatusCode >= http.StatusMultipleChoices && answer.StatusCode < http.StatusInternalServerError &&
		answer.Code != minio.SignatureDoesNotMatch && answer.Code != minio.InvalidAccessKeyID &&
		net.ParseIP(host) == nil && host != "localhost" &&
		// The client chooses the style for the stores that it knows.
		!s3utils.IsVirtualHostSupported(*b.server, "")
}

func (b *Bucket) list(ctx context.Context, visit func(Entry) error) error {
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix, Recursive: true}) {
		if object.Err != nil {
			return b.explain(object.Err)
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

func (b *Bucket) explain(err error) error {
	if errors.Is(err, errNotAStore) {
		return fmt.Errorf("%s: %w", b.client.EndpointURL().Host, errNotAStore)
	}
	err = fmt.Errorf("%s answers: %w", b.client.EndpointURL().Host, err)
	if keys, _ := b.client.GetCreds(); keys.AccessKeyID == "" {
		return fmt.Errorf("%w (no keys were sent; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY)", err)
	}
	return err
}

// Read tries again when a download breaks off. The client itself retries only until one begins.
func (b *Bucket) Read(ctx context.Context, entry Entry, limit int64) (data []byte, err error) {
	for range tries {
		var body io.ReadCloser
		body, _, _, err = (minio.Core{Client: b.client}).GetObject(ctx, b.name, entry.Path, minio.GetObjectOptions{})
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
