package proctest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// Reply is a whole HTTP response.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Get fetches a URL over a new connection, since a kept one may lead to a node
// that has been killed since. Any status is a reply, not an error.
func Get(ctx context.Context, url string) (Reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return Reply{}, err
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return Reply{Status: response.StatusCode, Header: response.Header, Body: body}, err
}

// GetJSON decodes the reply from a URL, and fails on any status but 200.
func GetJSON(ctx context.Context, url string, into any) error {
	reply, err := Get(ctx, url)
	if err != nil {
		return err
	}
	if reply.Status != http.StatusOK {
		return fmt.Errorf("GET %s: status %d: %s", url, reply.Status, reply.Body)
	}
	return json.Unmarshal(reply.Body, into)
}
