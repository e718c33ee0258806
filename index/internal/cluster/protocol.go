// Package cluster lets the nodes search each other's shards, by JSON over raw
// TCP, and makes one Searcher of all of a collection's shards.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bole/common/search"
	"bole/common/status"
)

// Protocol changes whenever a node could misread another's frames.
const Protocol = 1

// callTimeout is the longest that a dead or frozen peer delays one step of a search.
const callTimeout = 3 * time.Second

// Hello is the first frame in each direction. After it the caller sends one
// request at a time, and reads one response.
type Hello struct {
	Protocol int `json:"protocol"`
	// Node is the sender's place in the list of peers, whose length is Shards.
	Node   int `json:"node"`
	Shards int `json:"shards"`
	// Schema is a digest of all that decides what a query matches.
	Schema string `json:"schema"`
}

// Visitor is the Node of a program that only reads records, and so needs no config.
const Visitor = -1

// Copy is one node's copy of a shard.
type Copy interface {
	search.Searcher
	// Refresh returns once searches see the rows with those keys as they are now.
	Refresh(ctx context.Context, keys []uint64) error
	Status(ctx context.Context) (*status.Shard, error)
}

// check says why this node cannot work with the one that sent other.
func (h Hello) check(other Hello) error {
	switch {
	case other.Protocol != h.Protocol:
		return fmt.Errorf("its protocol version is %d and this node's is %d; run the same release on every node", other.Protocol, h.Protocol)
	case other.Shards != h.Shards:
		return fmt.Errorf("its shard count is %d and this node's is %d; give every node the same -peers", other.Shards, h.Shards)
	case other.Schema != h.Schema && other.Node != Visitor && h.Node != Visitor:
		return fmt.Errorf("its schema is %.16s and this node's is %.16s; give every node the same -config", other.Schema, h.Schema)
	}
	return nil
}

// request names a shard, and has exactly one other field set.
type request struct {
	Collection string `json:"collection"`
	Shard      int    `json:"shard"`

	Search  *search.Request      `json:"search,omitempty"`
	Fetch   *search.FetchRequest `json:"fetch,omitempty"`
	Tags    *search.TagRequest   `json:"tags,omitempty"`
	Refresh []uint64             `json:"refresh,omitempty"`
	Status  bool                 `json:"status,omitempty"`
}

// timeout is how long the caller waits. A refresh reads each of its rows from SQL.
func (r *request) timeout() time.Duration {
	return callTimeout + time.Duration(len(r.Refresh))*200*time.Microsecond
}

// response has an Error, or the answer that its request asked for.
type response struct {
	Error   string `json:"error,omitempty"`
	Expired bool   `json:"expired,omitempty"`

	Result  *search.Result    `json:"result,omitempty"`
	Records []search.Stored   `json:"records,omitempty"`
	Tags    *search.TagResult `json:"tags,omitempty"`
	Status  *status.Shard     `json:"status,omitempty"`
}

func failure(err error) *response {
	return &response{Error: err.Error(), Expired: errors.Is(err, search.ErrExpired)}
}

func (r *response) err() error {
	switch {
	case r.Expired:
		return search.ErrExpired
	case r.Error != "":
		return errors.New(r.Error)
	}
	return nil
}
