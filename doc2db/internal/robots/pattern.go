package robots

import (
	"encoding/hex"
	"fmt"
	"strings"
)

// pattern is the path of a rule.
type pattern struct {
	// literals are the canonical texts between its wildcards. There is at least one.
	literals []string
	// anchored says that it ends with $, and hasQuery that it holds a question mark.
	anchored, hasQuery bool
	octets             int
}

func compile(path string) pattern {
	var p pattern
	path, p.anchored = strings.CutSuffix(path, "$")
	for literal := range strings.SplitSeq(path, "*") {
		text := canonicalWithQuery(literal)
		if p.hasQuery {
			text = encode(literal, queryDelimiters)
		}
		p.hasQuery = p.hasQuery || strings.Contains(literal, "?")
		p.literals = append(p.literals, text)
		p.octets += len(canonical(literal))
	}
	p.octets += len(p.literals) - 1
	if p.anchored {
		p.octets++
	}
	return p
}

// matches never backtracks: the earliest place for a literal leaves the most room for the rest.
func (p pattern) matches(text string) bool {
	text, found := strings.CutPrefix(text, p.literals[0])
	if !found {
		return false
	}
	rest := p.literals[1:]
	for i, literal := range rest {
		if p.anchored && i == len(rest)-1 {
			return strings.HasSuffix(text, literal)
		}
		_, text, found = strings.Cut(text, literal)
		if !found {
			return false
		}
	}
	return !p.anchored || text == ""
}

// A delimiter means something else when it is escaped, so it keeps its spelling.
const (
	queryDelimiters = "&=+"
	delimiters      = "/?" + queryDelimiters
)

func canonical(text string) string { return encode(text, delimiters) }

// canonicalWithQuery makes ?to=a/b and ?to=a%2Fb the same, as section 2.2.2 of the RFC does.
func canonicalWithQuery(text string) string {
	path, query, found := strings.Cut(text, "?")
	if !found {
		return canonical(path)
	}
	return canonical(path) + "?" + encode(query, queryDelimiters)
}

// encode spells unreserved characters plainly, those to keep as they are written, and every other byte as %XX.
func encode(text, keep string) string {
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c, escaped := text[i], false
		if c == '%' && i+2 < len(text) {
			if decoded, err := hex.DecodeString(text[i+1 : i+3]); err == nil {
				c, escaped, i = decoded[0], true, i+2
			}
		}
		if isUnreserved(c) || !escaped && strings.IndexByte(keep, c) >= 0 {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, "%%%02X", c)
		}
	}
	return string(out)
}

func isUnreserved(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("-._~", c) >= 0
}
