package opensearch

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/bytedance/sonic"
)

var errNotJSON = errors.New("the answer is not in OpenSearch's form")

// unreachableError says that a server gave no answer.
type unreachableError struct {
	address string
	cause   error
}

func (e *unreachableError) Error() string {
	return fmt.Sprintf("OpenSearch at %s does not answer: %v", e.address, e.cause)
}

// Unreachable reports whether err may pass by itself: a server gave no answer, or said that it cannot serve now.
func Unreachable(err error) bool {
	if refusal, is := errors.AsType[*serverError](err); is {
		return refusal.Status == http.StatusTooManyRequests || refusal.Status >= http.StatusInternalServerError
	}
	_, is := errors.AsType[*unreachableError](err)
	return is
}

// failure words the error of a request that got no answer.
func (s *server) failure(err error) error {
	// The outermost error only repeats the request.
	cause := cmp.Or(errors.Unwrap(err), err)
	if certificate, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return fmt.Errorf("the certificate of OpenSearch at %s is not trusted (%w); give -opensearch_ca its authority, and use a host that it names", s.address, certificate.Err)
	}
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		return fmt.Errorf("OpenSearch at %s does not speak TLS; write http:// in -opensearch", s.address)
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		cause = errors.New("it is silent")
	} else if strings.HasPrefix(s.address, "http:") && strings.HasSuffix(cause.Error(), "EOF") {
		cause = errors.New("it hung up, as it does if it wants https://")
	}
	return &unreachableError{s.address, cause}
}

// cause is an error as OpenSearch describes it.
type cause struct {
	Type     string
	Reason   string
	CausedBy *cause  `json:"caused_by"`
	Roots    []cause `json:"root_cause"`
}

// root returns the cause that says most.
func (c *cause) root() *cause {
	if len(c.Roots) > 0 {
		return &c.Roots[0]
	}
	for c.CausedBy != nil && c.CausedBy.Reason != "" {
		c = c.CausedBy
	}
	return c
}

// blamesDocument reports whether an item of a bulk has failed for what it holds, and not for the index's state or settings.
func (c *cause) blamesDocument() bool {
	return c.Type == "mapper_parsing_exception" || c.Type == "illegal_argument_exception" && strings.Contains(c.Reason, "immense term")
}

// serverError is a refusal of a request, or of one item of it.
type serverError struct {
	Status int
	// Type is the outermost cause's.
	Type    string
	message string
}

func (e *serverError) Error() string { return e.message }

const (
	indexNotFound = "index_not_found_exception"
	// indexClosed is the one Type with the status 400 that is no fault of the request.
	indexClosed = "index_closed_exception"
)

// shownValue is where OpenSearch's reasons start to quote a document or a query.
var shownValue = regexp.MustCompile(`(?s)(['"{]|Preview of|The prefix of|in document with id).*`)

func (c *cause) asError(status int) *serverError {
	root := c.root()
	reason := strings.Join(strings.Fields(shownValue.ReplaceAllString(root.Reason, "…")), " ")
	return &serverError{status, c.Type, strings.TrimSuffix(fmt.Sprintf("OpenSearch says %s: %.300s", root.Type, reason), ": ")}
}

func (s *server) refusal(status int, body []byte) error {
	var reply struct{ Error cause }
	switch {
	case status == http.StatusUnauthorized:
		return &serverError{Status: status, message: fmt.Sprintf("OpenSearch at %s refuses the user or the password; give them as in https://user:password@host:9200", s.address)}
	case sonic.Unmarshal(body, &reply) != nil || reply.Error.Type == "":
		message := fmt.Sprintf("OpenSearch at %s answers %d %s", s.address, status, http.StatusText(status))
		if status == http.StatusBadRequest && strings.HasPrefix(s.address, "http:") {
			message += "; it may want https://"
		}
		return &serverError{Status: status, message: message}
	}
	return reply.Error.asError(status)
}

func hasStatus(err error, status int) bool {
	refusal, is := errors.AsType[*serverError](err)
	return is && refusal.Status == status
}

func hasType(err error, name string) bool {
	refusal, is := errors.AsType[*serverError](err)
	return is && refusal.Type == name
}
