package search

import (
	"errors"
	"fmt"
	"strings"
)

// The causes for which a Backend refuses a cursor.
var (
	ErrMalformedCursor = errors.New("the cursor is malformed")
	ErrForeignCursor   = errors.New("the cursor belongs to another search")
)

// UnanswerableError says why a Backend cannot answer a request exactly. Asking again will not help.
type UnanswerableError struct{ Cause string }

func (e *UnanswerableError) Error() string { return e.Cause }

// MissingError says which shards had no live copy.
type MissingError struct {
	Shards []int
	// Causes has the reason for each of Shards.
	Causes []error
}

func (e *MissingError) Error() string {
	parts := make([]string, len(e.Shards))
	for i, shard := range e.Shards {
		parts[i] = fmt.Sprintf("shard %d has no live copy", shard)
		if i == 0 || e.Causes[i].Error() != e.Causes[i-1].Error() {
			parts[i] += fmt.Sprintf(" (%v)", e.Causes[i])
		}
	}
	return strings.Join(parts, "; ")
}

// Unwrap lets errors.Is see the causes.
func (e *MissingError) Unwrap() []error { return e.Causes }

// withheld is an error whose text may name a node, the database or a hidden field.
type withheld struct{ cause error }

func (withheld) Error() string   { return "the cause is shown only to a key" }
func (w withheld) Unwrap() error { return w.cause }

// WithoutCauses hides the causes of a MissingError from its text, for a caller inside a Scope.
func WithoutCauses(err error) error {
	missing, is := errors.AsType[*MissingError](err)
	if !is {
		return err
	}
	bare := &MissingError{Shards: missing.Shards}
	for _, cause := range missing.Causes {
		bare.Causes = append(bare.Causes, withheld{cause})
	}
	return bare
}
