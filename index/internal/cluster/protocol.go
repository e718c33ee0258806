// Package cluster lets the nodes search each other's shards, by JSON over raw
// TCP, and makes one Searcher of all of a collection's shards.
package cluster

import (
	"errors"
	"fmt"
	"time"

	"bole/common/search"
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

// check says why this node cannot work with the one that sent other.
func (h Hello) check(other Hello) error {
	switch {
	case other.Protocol != h.Protocol:
		return fmt.Errorf("its protocol version is %d and this node's is %d; run the same release on every node", other.Protocol, h.Protocol)
	case other.Shards != h.Shards:
		return fmt.Errorf("its shard count is %d and this node's is %d; give every node the same -peers", other.Shards, h.Shards)
	case other.Schema != h.Schema:
		return fmt.Errorf("its schema is %.16s and this node's is %.16s; give every node the same -config", other.Schema, h.Schema)
	}
	return nil
}

// request has exactly one of its pointers set.
type request struct {
	Collection string `json:"collection"`
	Shard      int    `json:"shard"`

	Search *search.Request      `json:"search,omitempty"`
	Fetch  *search.FetchRequest `json:"fetch,omitempty"`
	Tags   *search.TagRequest   `json:"tags,omitempty"`
}

// response has an Error, or the answer that its request asked for.
type response struct {
	Error   string `json:"error,omitempty"`
	Expired bool   `json:"expired,omitempty"`

	Result  *search.Result    `json:"result,omitempty"`
	Records []search.Stored   `json:"records,omitempty"`
	Tags    *search.TagResult `json:"tags,omitempty"`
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
