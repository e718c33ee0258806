// Package bucket connects to a bucket of an S3-compatible store.
package bucket

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// Scheme begins the address of a bucket.
const Scheme = "s3://"

// Client reaches the objects whose keys begin with a Prefix.
type Client struct {
	*minio.Client
	Name, Prefix string
	Transport    *http.Transport

	server *url.URL
	tries  int
}

// New does not connect. An empty endpoint is the environment's, else Amazon's. A request is sent up to tries times.
func New(address, endpoint string, tries int) (*Client, error) {
	name, prefix, _ := strings.Cut(address[len(Scheme):], "/")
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
	c := &Client{Name: name, Prefix: prefix, server: server, tries: tries}
	c.Transport, err = minio.DefaultTransport(server.Scheme == "https")
	if err == nil {
		err = c.connect(server.Host, minio.BucketLookupAuto)
	}
	if err != nil {
		return nil, fmt.Errorf("-s3_endpoint: %w", err)
	}
	return c, nil
}

func (c *Client) connect(host string, style minio.BucketLookupType) (err error) {
	c.Client, err = minio.New(host, &minio.Options{
		Secure: c.server.Scheme == "https", MaxRetries: c.tries, BucketLookup: style, Transport: checkedTransport{c.Transport},
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		Creds: credentials.NewChainCredentials([]credentials.Provider{
			&credentials.EnvAWS{}, &credentials.EnvMinio{}, &credentials.FileAWSCredentials{},
		}),
	})
	return err
}

// VirtualHost returns a client that puts the bucket in the host's name, if a listing may have been refused for want of
// that, and else nil. It goes by the status, since each store has a code of its own for a path-style request.
func (c *Client) VirtualHost(refusal error) *Client {
	answer, answered := errors.AsType[minio.ErrorResponse](refusal)
	host := c.server.Hostname()
	if !answered || answer.StatusCode < http.StatusMultipleChoices || answer.StatusCode >= http.StatusInternalServerError ||
		answer.Code == minio.SignatureDoesNotMatch || answer.Code == minio.InvalidAccessKeyID ||
		net.ParseIP(host) != nil || host == "localhost" ||
		// The client chooses the style for the stores that it knows.
		s3utils.IsVirtualHostSupported(*c.server, "") {
		return nil
	}
	// A store's console shows the endpoint with the bucket's name already in it.
	other := *c
	if other.connect(strings.TrimPrefix(c.server.Host, c.Name+"."), minio.BucketLookupDNS) != nil {
		return nil
	}
	return &other
}

// Explain adds the store's name to an error, and what may be missing.
func (c *Client) Explain(err error) error {
	if errors.Is(err, ErrNotAStore) {
		return fmt.Errorf("%s: %w", c.EndpointURL().Host, ErrNotAStore)
	}
	err = fmt.Errorf("%s answers: %w", c.EndpointURL().Host, err)
	if keys, _ := c.GetCreds(); keys.AccessKeyID == "" {
		return fmt.Errorf("%w (no keys were sent; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY)", err)
	}
	return err
}
