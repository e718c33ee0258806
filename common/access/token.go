package access

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/golang-jwt/jwt/v5"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
)

// minSigningBytes is what RFC 7518 asks of an HS256 key. Whoever holds a token
// can try keys against it without asking a node.
const minSigningBytes = 32

// lastSecond ends the year 9999. Every time since 1978 is greater, if it is in milliseconds.
const lastSecond = 253402300799

// Claims are what a token lets its holder read.
type Claims struct {
	jwt.RegisteredClaims
	Collection string `json:"collection"`
	// Filter is empty for every record.
	Filter string `json:"filter,omitempty"`
	// Fields is nil for every field. The key is always visible.
	Fields []string `json:"fields,omitzero"`
}

// Sign returns the token of the claims.
func (k Keys) Sign(claims Claims) (string, error) {
	if len(k.signing) < minSigningBytes {
		return "", fmt.Errorf("tokens are signed with %s, which must then have at least %d bytes; openssl rand -hex 32 makes such a key", ReadVariable, minSigningBytes)
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(k.signing)
}

func (k Keys) verify(token string) (*Claims, error) {
	if len(k.signing) < minSigningBytes {
		return nil, fmt.Errorf("%w; tokens need a read key of at least %d bytes", errWrong, minSigningBytes)
	}
	given := jwt.MapClaims{}
	_, err := jwt.ParseWithClaims(token, given, func(*jwt.Token) (any, error) { return k.signing, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithExpirationRequired())
	ends, _ := given["exp"].(float64)
	switch {
	case ends > lastSecond && (err == nil || errors.Is(err, jwt.ErrTokenInvalidClaims)):
		return nil, errors.New("the token's exp is past the year 9999, as a time in milliseconds would be; give it in seconds since 1970")
	case errors.Is(err, jwt.ErrTokenExpired):
		return nil, errors.New("the token has expired; get a new one")
	case errors.Is(err, jwt.ErrTokenInvalidClaims):
		return nil, fmt.Errorf("%w; exp and nbf are seconds since 1970", err)
	case err != nil:
		return nil, errWrong
	}
	return readClaims(given)
}

// readClaims is strict, since a claim that is misspelt or left empty by mistake
// would otherwise open the whole collection.
func readClaims(given jwt.MapClaims) (*Claims, error) {
	for name, value := range given {
		if text, isText := value.(string); value == nil || isText && strings.TrimSpace(text) == "" {
			return nil, fmt.Errorf("the token's claim %.40q is empty; give it a value, or leave it out", name)
		}
	}
	// These are not checked, so they may have any type, such as a user's number.
	for _, name := range []string{"iss", "sub", "aud", "iat", "jti"} {
		delete(given, name)
	}
	// What was decoded from JSON can be encoded again.
	text, _ := json.Marshal(given)
	decoder, claims := json.NewDecoder(bytes.NewReader(text)), new(Claims)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(claims); err != nil {
		return nil, fmt.Errorf("the token's claims cannot be read (%w); they are exp, collection, filter, and fields as an array of names", err)
	}
	if claims.Collection == "" {
		return nil, errors.New("the token names no collection; add the claim collection")
	}
	return claims, nil
}

// Scope binds the claims to their collection. An error may name hidden fields.
func (c *Claims) Scope(collection *schema.Collection) (*search.Scope, error) {
	only, err := query.ParseFilter(collection, c.Filter, query.NewClock())
	if err != nil {
		return nil, fmt.Errorf("filter: %w", err)
	}
	visible := make([]int, len(c.Fields))
	for i, name := range c.Fields {
		_, visible[i], err = collection.Find(name)
		if err != nil {
			return nil, fmt.Errorf("fields: %w", err)
		}
	}
	scope := &search.Scope{Filter: only}
	for i := range collection.Fields {
		if c.Fields != nil && !slices.Contains(visible, i) {
			scope.Hidden = append(scope.Hidden, i)
		}
	}
	return scope, nil
}
