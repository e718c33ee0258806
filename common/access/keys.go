// Package access says who may do what: it checks keys, and signs and reads tokens.
package access

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// The variables that hold the keys.
const (
	ReadVariable  = "BOLE_READ_KEY"
	WriteVariable = "BOLE_WRITE_KEY"
)

// Keys are a node's. The zero Keys has none.
type Keys struct {
	// read and write are digests, so a comparison takes the same time at any length. Nil is unset.
	read, write []byte
	// signing is the read key itself.
	signing []byte
}

// ReadKeys takes the keys from the environment. It drops the space around one,
// as HTTP does in a header: a key that comes from a file often ends in a newline.
func ReadKeys(getenv func(string) string) (keys Keys, _ error) {
	for variable, digest := range map[string]*[]byte{ReadVariable: &keys.read, WriteVariable: &keys.write} {
		given := getenv(variable)
		switch key := strings.TrimSpace(given); {
		case given == "":
		case key == "" || strings.ContainsFunc(key, unicode.IsControl):
			return Keys{}, fmt.Errorf("%s is blank or holds a control character, so no client could send it; make it one line of text", variable)
		default:
			*digest = new(sha256.Sum256([]byte(key)))[:]
		}
	}
	keys.signing = []byte(strings.TrimSpace(getenv(ReadVariable)))
	return keys, nil
}

// Set reports whether there is any key.
func (k Keys) Set() bool { return k.read != nil || k.write != nil }

// Writable reports whether there is a write key.
func (k Keys) Writable() bool { return k.write != nil }

// Grant is what a credential allows. Without a Token it reads everything.
type Grant struct {
	Write bool
	Token *Claims
}

// Check returns what a key or a token allows. An error quotes neither.
func (k Keys) Check(credential string) (Grant, error) {
	if credential == "" {
		return Grant{}, errors.New("this node needs a key; send the header Authorization: Bearer KEY")
	}
	digest := sha256.Sum256([]byte(credential))
	writes, reads := subtle.ConstantTimeCompare(digest[:], k.write), subtle.ConstantTimeCompare(digest[:], k.read)
	if writes|reads == 1 {
		return Grant{Write: writes == 1}, nil
	}
	if strings.Count(credential, ".") != 2 {
		return Grant{}, errWrong
	}
	claims, err := k.verify(credential)
	return Grant{Token: claims}, err
}

var errWrong = errors.New("the key is wrong; send " + ReadVariable + ", " + WriteVariable + ", or a token that is signed with the first by HS256")
