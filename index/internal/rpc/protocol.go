// Package rpc carries calls to shards between nodes, as frames of JSON over raw TCP.
// It has the handshake, the pool of connections to each peer, and the server.
package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/bytedance/sonic"

	"bole/common/schema"
	"bole/common/search"
	"bole/common/status"
	"bole/common/timeslice"
	"bole/index/internal/shardapi"
)

// Protocol changes whenever a node could misread another's frames.
const Protocol = 3

const (
	// PeerTimeout is the longest that a dead or frozen peer delays one call.
	// One that is at work sends an empty frame every heartbeat.
	PeerTimeout = 3 * time.Second
	heartbeat   = PeerTimeout / 4
	// workTimeout ends a call that has no deadline, and that a live peer does not finish.
	workTimeout = time.Minute
)

// Handler answers a peer's request. ctx ends when the peer no longer wants the answer.
type Handler func(ctx context.Context, request *Request) *Response

// Request names a shard and one call to it. Without a name it is a health probe, or has a Report or Logs.
type Request struct {
	// Name travels apart, so that one encoding of the rest serves every shard.
	shardapi.Name `json:"-"`
	Stats         *shardapi.StatsRequest   `json:"stats,omitempty"`
	Search        *shardapi.SearchRequest  `json:"search,omitempty"`
	Fetch         *shardapi.FetchRequest   `json:"fetch,omitempty"`
	Scan          *shardapi.ScanRequest    `json:"scan,omitempty"`
	Count         *shardapi.CountRequest   `json:"count,omitempty"`
	Suggest       *shardapi.SuggestRequest `json:"suggest,omitempty"`
	Tally         *shardapi.TallyRequest   `json:"tally,omitempty"`
	Refresh       []schema.Key             `json:"refresh,omitempty"`
	Status        bool                     `json:"status,omitempty"`
	// Report is the caller's, and asks for the peer's.
	Report *Report `json:"report,omitempty"`
	// Logs is a task of the log search, which has its own form and names no shard.
	Logs json.RawMessage `json:"logs,omitempty"`
	// Timeout is the time that the caller has left, if it has a deadline.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Worked is the processor time that the search has cost each shard in earlier calls.
	Worked time.Duration `json:"worked,omitempty"`

	encoded []byte
}

// addressed is one call in a caller's frame.
type addressed struct {
	To   shardapi.Name `json:"to"`
	Call Request       `json:"call"`
}

// Encode spares each later copy of the request its own encoding. Only their Names may then differ.
func (r *Request) Encode() { r.encoded, _ = r.encode() }

func (r *Request) encode() ([]byte, error) {
	if r.encoded != nil {
		return r.encoded, nil
	}
	text, err := sonic.Marshal(r)
	if len(text) >= maxFrame {
		return nil, fmt.Errorf("%w: %d bytes, and the limit is %d", errFrameSize, len(text), maxFrame)
	}
	return text, err
}

// appendCall appends the addressed form of what encode gave. A name needs no escapes.
func appendCall(out []byte, to *shardapi.Name, encoded []byte) []byte {
	out = append(append(out, `{"to":{"collection":"`...), to.Collection...)
	out = append(append(out, `","generation":"`...), to.Generation...)
	out = strconv.AppendInt(append(out, `","shard":`...), int64(to.Shard), 10)
	out = strconv.AppendInt(append(out, `,"of":`...), int64(to.Of), 10)
	return append(append(append(out, `},"call":`...), encoded...), '}')
}

// shares reports whether the request may share a frame. The others wait for more than a processor.
func (r *Request) shares() bool {
	return r.Search != nil || r.Fetch != nil || r.Stats != nil || r.Count != nil || r.Suggest != nil
}

// arena returns where the response may lie, or nil.
func (r *Request) arena() *shardapi.Arena {
	if r.Search == nil {
		return nil
	}
	return r.Search.Arena
}

// Timed returns the request with its Timeout and Worked taken from ctx.
func (r Request) Timed(ctx context.Context) Request {
	if deadline, set := ctx.Deadline(); set {
		r.Timeout = max(time.Until(deadline), 1)
	}
	r.Worked = timeslice.AccountOf(ctx).Worked()
	return r
}

// Response has an Error, or the answer that its request asked for.
type Response struct {
	Error   string `json:"error,omitempty"`
	Expired bool   `json:"expired,omitempty"`
	// Age is the copy's replication lag, if that is too great for it to be fresh.
	Age time.Duration `json:"age,omitempty"`
	// Behind says that the copy is not fresh, by its Age or for another cause.
	Behind bool `json:"behind,omitempty"`
	// Worked is the processor time that this call cost.
	Worked time.Duration `json:"worked,omitempty"`

	Stats   *shardapi.Stats `json:"stats,omitempty"`
	Tally   *shardapi.Tally `json:"tally,omitempty"`
	Counts  []int           `json:"counts,omitempty"`
	Records []search.Stored `json:"records,omitempty"`
	Status  *status.Shard   `json:"status,omitempty"`
	Report  *Report         `json:"report,omitempty"`
	Logs    json.RawMessage `json:"logs,omitempty"`
	// Result and Suggestions travel in packed form.
	Result      *shardapi.Result `json:"-"`
	Suggestions *shardapi.Counts `json:"-"`
}

// Failure returns the response that reports err.
func Failure(err error) *Response {
	return &Response{Error: err.Error(), Expired: errors.Is(err, shardapi.ErrExpired)}
}

// Err says why the response does not answer the request, if it does not.
func (r *Response) Err(to *Request) error {
	switch {
	case r.Expired:
		return shardapi.ErrExpired
	case r.Error != "":
		return errors.New(r.Error)
	case to.Stats != nil && r.Stats == nil,
		to.Search != nil && (r.Result == nil || len(r.Result.Facets) != len(to.Search.Facets) || to.Search.Recount && r.Result.Stats == nil),
		to.Fetch != nil && (len(r.Records) == 0 || len(r.Records) > len(to.Fetch.Keys) || r.Records[0].JSON == nil),
		to.Scan != nil && r.Result == nil,
		to.Count != nil && len(r.Counts) != len(to.Count.Each),
		to.Suggest != nil && r.Suggestions == nil,
		to.Tally != nil && r.Tally == nil,
		to.Logs != nil && r.Logs == nil,
		(to.Status || to.Refresh != nil) && r.Status == nil:
		return errors.New("the peer's answer is incomplete")
	}
	return nil
}

// Report is what a node tells its peers of its config. It names each generation of a collection by its id.
type Report struct {
	Node int `json:"node"`
	// Config is a digest of the node's config, and ConfigError why it has not taken a newer one.
	Config      string `json:"config"`
	ConfigError string `json:"config_error,omitempty"`
	// Wanted has the generations of its config, Serving those that it answers from, and Held all that it knows.
	Wanted  []string `json:"wanted"`
	Serving []string `json:"serving"`
	Held    []string `json:"held"`
	// Ready has its copies that can answer.
	Ready []shardapi.Name `json:"ready"`
	// Definitions is only in a response. It has those of Wanted that the caller does not hold.
	Definitions []string `json:"definitions,omitempty"`
}
