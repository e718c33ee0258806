package opensearch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/bytedance/sonic"
	"github.com/opensearch-project/opensearch-go/v4/opensearchtransport"
)

// DefaultPrefix starts the names of indexes unless Options has another.
const DefaultPrefix = "bole"

// Options are the flags that start with -opensearch.
type Options struct {
	// URLs has commas between them. One without a user has that of the one before.
	URLs   string
	Prefix string
	// CAFile may be empty, for the system's authorities.
	CAFile string
}

// Client calls one OpenSearch cluster. It dials only the URLs that it was given.
type Client struct {
	prefix  string
	servers []*server
	turn    atomic.Uint32
	pool    *http.Transport
	stop    context.CancelFunc
	probing sync.WaitGroup
}

// server is one node of the cluster.
type server struct {
	// address is its URL without the user.
	address   string
	transport *opensearchtransport.Client
	// alive ends when the server fails a probe, and with it the calls that wait for it.
	alive atomic.Pointer[context.Context]
}

// A prefix has no dot, which parts a collection from its generation in the name of an index.
var validPrefix = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,31}$`)

const (
	dialTimeout = 3 * time.Second
	// Where there are several servers, each is probed every probeInterval, and passed over while it takes more than probeTimeout.
	probeInterval, probeTimeout = time.Second, 2 * time.Second
	// idleConnections is more than a node has searches open.
	idleConnections = 256
)

// Dial checks the options, and returns nil if they have no URL. It needs no answer from the cluster.
func Dial(o Options) (*Client, error) {
	if strings.TrimSpace(o.URLs) == "" {
		return nil, nil
	}
	c := &Client{prefix: cmp.Or(o.Prefix, DefaultPrefix)}
	if !validPrefix.MatchString(c.prefix) {
		return nil, fmt.Errorf("-opensearch_prefix is %.40q; it takes up to 32 lower-case letters, digits, - and _, and starts with a letter or a digit", c.prefix)
	}
	urls, err := parseURLs(o.URLs)
	if err != nil {
		return nil, err
	}
	authorities, err := readAuthorities(o.CAFile)
	if err != nil {
		return nil, err
	}
	c.pool = &http.Transport{
		DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext, TLSHandshakeTimeout: dialTimeout,
		TLSClientConfig:     &tls.Config{RootCAs: authorities, MinVersion: tls.VersionTLS12},
		MaxIdleConnsPerHost: idleConnections, IdleConnTimeout: time.Minute, DisableCompression: true, ReadBufferSize: 32 << 10,
	}
	ctx, stop := context.WithCancel(context.Background())
	c.stop = stop
	for _, u := range urls {
		// The transport's own pool takes a caller who hangs up for a dead server, and never notices a frozen one.
		config := opensearchtransport.Config{Transport: c.pool, Context: ctx, DisableRetry: true, HealthCheckMaxRetries: -1, NodeStatsInterval: -1, MaxRetryClusterHealth: -1}
		config.Username = u.User.Username()
		config.Password, _ = u.User.Password()
		u.User = nil
		config.URLs = []*url.URL{u}
		transport, err := opensearchtransport.New(config)
		if err != nil {
			c.Close()
			return nil, fmt.Errorf("-opensearch: %w", err)
		}
		s := &server{address: u.String(), transport: transport}
		s.alive.Store(&ctx)
		c.servers = append(c.servers, s)
		if len(urls) > 1 {
			c.probing.Go(func() { s.probe(ctx) })
		}
	}
	return c, nil
}

// nextURL is a comma that cannot be part of a password.
var nextURL = regexp.MustCompile(`(?i),\s*(https?://)`)

// parseURLs quotes nothing in its errors: a URL that cannot be read may have its password anywhere.
func parseURLs(list string) (urls []*url.URL, _ error) {
	var user *url.Userinfo
	for i, text := range strings.Split(nextURL.ReplaceAllString(strings.Trim(list, ", \t\r\n"), "\n$1"), "\n") {
		u, err := url.Parse(strings.TrimSpace(text))
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsAny(u.Host+u.Path, "@,") || u.RawQuery+u.Fragment != "" {
			return nil, fmt.Errorf("-opensearch: URL %d is not like https://user:password@host:9200; percent-encode a password, as in %%25 %%2F %%3F %%23 %%20 for %% / ? # and a space", i+1)
		}
		user = cmp.Or(u.User, user)
		u.User, u.Path = user, strings.TrimRight(u.Path, "/")
		urls = append(urls, u)
	}
	return urls, nil
}

func readAuthorities(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("-opensearch_ca: %w", err)
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("-opensearch_ca: %s holds no certificate in PEM", path)
	}
	return authorities, nil
}

// String has the URLs without their users.
func (c *Client) String() string {
	addresses := make([]string, len(c.servers))
	for i, s := range c.servers {
		addresses[i] = s.address
	}
	return strings.Join(addresses, ",")
}

// Close may be called on nil.
func (c *Client) Close() {
	if c == nil {
		return
	}
	c.stop()
	c.probing.Wait()
	c.pool.CloseIdleConnections()
}

// Check asks every server what it is. It passes if one is OpenSearch, and any that is not is just out of reach.
func (c *Client) Check(ctx context.Context) (err error) {
	errs := make([]error, len(c.servers))
	var asking sync.WaitGroup
	for i, s := range c.servers {
		asking.Go(func() { errs[i] = s.check(ctx) })
	}
	asking.Wait()
	err = errs[0]
	for _, one := range errs {
		if one != nil && !Unreachable(one) {
			return one
		} else if one == nil {
			err = nil
		}
	}
	return err
}

func (s *server) check(ctx context.Context) error {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var about struct {
		// The version may pose as Elasticsearch's.
		Tagline string
	}
	err := s.call(ctx, http.MethodGet, "/", nil, &about)
	if refusal, is := errors.AsType[*serverError](err); is && refusal.Status == http.StatusForbidden && refusal.Type == "security_exception" {
		// The user may do what it likes with its indexes, and nothing else.
		return nil
	} else if err == nil && !strings.Contains(about.Tagline, "OpenSearch") || errors.Is(err, errNotJSON) || hasStatus(err, http.StatusNotFound) {
		return fmt.Errorf("-opensearch: what answers at %s is not OpenSearch", s.address)
	}
	return err
}

func (s *server) probe(ctx context.Context) {
	var fail context.CancelFunc
	for {
		if fail == nil {
			var alive context.Context
			alive, fail = context.WithCancel(ctx)
			s.alive.Store(&alive)
		}
		for failed := false; ; {
			if !pause(ctx, probeInterval) {
				fail()
				return
			}
			limited, cancel := context.WithTimeout(ctx, probeTimeout)
			down := Unreachable(s.call(limited, http.MethodHead, "/", nil, nil))
			cancel()
			if down {
				failed = true
				fail()
			} else if failed {
				fail = nil
				break
			}
		}
	}
}

// pause reports false if ctx has ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// object is a part of a request's JSON.
type object = map[string]any

// sortedObject is written in one order. OpenSearch's request cache tells aggregations apart by their order.
type sortedObject object

func (o sortedObject) MarshalJSON() ([]byte, error) { return sonic.ConfigStd.Marshal(object(o)) }

// lines is a body of JSON lines.
type lines []byte

// call asks the servers in turn until one answers, so a request must be harmless if it arrives twice. body and reply may be nil.
func (c *Client) call(ctx context.Context, method, path string, body, reply any) (err error) {
	if len(c.servers) == 1 {
		return c.servers[0].call(ctx, method, path, body, reply)
	}
	first := int(c.turn.Add(1) % uint32(len(c.servers)))
	for i := range c.servers {
		s := c.servers[(first+i)%len(c.servers)]
		alive := *s.alive.Load()
		if alive.Err() != nil {
			continue
		}
		attempt, cancel := context.WithCancel(ctx)
		stop := context.AfterFunc(alive, cancel)
		err = s.call(attempt, method, path, body, reply)
		stop()
		cancel()
		// A server that has left its cluster, or a proxy before a dead one, answers 502 to 504.
		if !Unreachable(err) || hasStatus(err, http.StatusTooManyRequests) || hasStatus(err, http.StatusInternalServerError) || ctx.Err() != nil {
			return err
		}
	}
	if err == nil {
		// Every server has failed its probe, which one that is only busy does too.
		return c.servers[first].call(ctx, method, path, body, reply)
	}
	return err
}

func (s *server) call(ctx context.Context, method, path string, body, reply any) error {
	text, ndjson := body.(lines)
	if !ndjson && body != nil {
		var err error
		if text, err = sonic.Marshal(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, path, bytes.NewReader(text))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if ndjson {
		request.Header.Set("Content-Type", "application/x-ndjson")
	}
	response, err := s.transport.Stream(request)
	if err != nil {
		return s.failure(err)
	}
	defer response.Body.Close()
	const mostAtOnce = 16 << 20
	answer := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), mostAtOnce)+bytes.MinRead))
	if _, err := answer.ReadFrom(response.Body); err != nil {
		return s.failure(err)
	}
	switch text := answer.Bytes(); {
	case response.StatusCode >= http.StatusMultipleChoices:
		return s.refusal(response.StatusCode, text)
	// The reply's strings lie in the text, which nothing else keeps.
	case reply != nil && sonic.UnmarshalString(unsafe.String(unsafe.SliceData(text), len(text)), reply) != nil:
		return errNotJSON
	}
	return nil
}
