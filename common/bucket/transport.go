package bucket

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
)

// headBytes is enough of an answer to hold its first element.
const headBytes = 4096

// listingRoot matches ListBucketResult, and what other stores than Amazon's call it.
var listingRoot = regexp.MustCompile(`^List(Bucket[A-Z]|Objects)`)

// ErrNotAStore means that something else answers at the endpoint.
var ErrNotAStore = errors.New("it answers with a web page or the like, not with a bucket's listing; check -s3_endpoint, and that the store is up")

// checkedTransport refuses an answer that is not a store's. The client takes any well-formed markup for an empty listing.
type checkedTransport struct{ next http.RoundTripper }

func (t checkedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	query := request.URL.Query()
	listing := query.Has("list-type")
	if err != nil || response.StatusCode != http.StatusOK || !listing && !query.Has("location") {
		return response, err
	}
	head, err := io.ReadAll(io.LimitReader(response.Body, headBytes))
	if err != nil {
		return nil, errors.Join(err, response.Body.Close())
	}
	root := rootElement(head)
	if root == "" || strings.EqualFold(root, "html") || listing && !listingRoot.MatchString(root) {
		return nil, errors.Join(ErrNotAStore, response.Body.Close())
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(head), response.Body), response.Body}
	return response, nil
}

// rootElement returns the name of the first element, or "".
func rootElement(head []byte) string {
	decoder := xml.NewDecoder(bytes.NewReader(head))
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return ""
		}
		if start, ok := token.(xml.StartElement); ok {
			return start.Name.Local
		}
	}
}
