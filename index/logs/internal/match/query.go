package match

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"bole/common/query"
)

// The ops of a term, beside query.OpWord and query.OpPrefix. They say at which ends a word may go on.
const (
	opSuffix query.Op = "suffix"
	opInfix  query.Op = "infix"
)

// Parse returns the tree of a typed query. Only spaces part its terms, and its only operators are quotes,
// a minus, OR and stars, since logs are full of commas, brackets and the word NOT.
func Parse(q string) (query.Node, error) {
	if err := query.CheckLength(q, query.MatchAll); err != nil {
		return query.Node{}, err
	}
	var all []query.Node
	count, alternative := 0, false
	for q = strings.TrimSpace(q); q != ""; q = strings.TrimLeftFunc(q, unicode.IsSpace) {
		if rest, found := strings.CutPrefix(q, "OR"); found && all != nil && !alternative && strings.IndexFunc(rest, unicode.IsSpace) == 0 {
			q, alternative = rest, true
			continue
		}
		var node query.Node
		node, q = readTerm(q)
		count++
		if alternative {
			all[len(all)-1], alternative = query.Or(all[len(all)-1], node), false
		} else {
			all = append(all, node)
		}
	}
	if count > query.MaxTerms {
		return query.Node{}, fmt.Errorf("the query has %d terms; the limit is %d, so shorten it", count, query.MaxTerms)
	}
	return query.And(all...), nil
}

// readTerm reads one that has no space before it. An open quote runs to the end.
func readTerm(q string) (_ query.Node, rest string) {
	body, excluded := strings.CutPrefix(q, "-")
	if body == "" || strings.IndexFunc(body, unicode.IsSpace) == 0 {
		body, excluded = q, false
	}
	start := strings.TrimLeft(body, "*")
	var text, tail string
	if first, size := utf8.DecodeRuneInString(start); query.IsQuote(first) {
		text, tail = cut(start[size:], query.IsQuote)
		_, size = utf8.DecodeRuneInString(tail)
		tail = tail[size:]
		// The quotes of a pasted "status":500 are part of the term.
		if tail != "" && strings.IndexByte(":,;=)]}", tail[0]) >= 0 {
			more, _ := cut(tail, unicode.IsSpace)
			text = strings.TrimRight(start[:len(start)-len(tail)+len(more)], "*")
			tail = start[len(text):]
		}
	} else {
		text, _ = cut(start, unicode.IsSpace)
		text = strings.TrimRight(text, "*")
		tail = start[len(text):]
	}
	rest = strings.TrimLeft(tail, "*")
	ops := map[[2]bool]query.Op{{false, false}: query.OpWord, {false, true}: query.OpPrefix, {true, false}: opSuffix, {true, true}: opInfix}
	node := query.Node{Op: ops[[2]bool{start != body, rest != tail}], Text: foldTerm(text)}
	if inJSON := foldAs(text, true); node.Text == "" {
		node = query.And()
	} else if inJSON != node.Text && inJSON != "" {
		node = query.Or(node, query.Node{Op: node.Op, Text: inJSON})
	}
	if excluded {
		node = query.Not(node)
	}
	return node, rest
}

func foldTerm(text string) string { return foldAs(text, false) }

// foldAs folds a term as it would be in a line of JSON, or in another.
func foldAs(text string, inJSON bool) string {
	f := Folder{inJSON: inJSON, lineEnd: len(text)}
	return string(bytes.TrimSpace(f.fold([]byte(strings.ReplaceAll(text, "\n", " ")))))
}

func cut(text string, at func(rune) bool) (before, from string) {
	if end := strings.IndexFunc(text, at); end >= 0 {
		return text[:end], text[end:]
	}
	return text, ""
}

// term is a leaf of a query.
type term struct {
	text []byte
	// boundStart and boundEnd say that no Latin word may go on there.
	boundStart, boundEnd bool
}

func termOf(node *query.Node) term {
	first, _ := utf8.DecodeRuneInString(node.Text)
	last, _ := utf8.DecodeLastRuneInString(node.Text)
	return term{
		unsafe.Slice(unsafe.StringData(node.Text), len(node.Text)),
		inWord(first) && (node.Op == query.OpWord || node.Op == query.OpPrefix), inWord(last) && (node.Op == query.OpWord || node.Op == opSuffix),
	}
}

// find is the plain rule. It returns the first offset from one on at which the term stands in a folded text, or -1.
func (t *term) find(text []byte, from int) int {
	// The first bytes of a Chinese character are those of many others, so the search starts from its last.
	_, size := utf8.DecodeRune(t.text)
	lead := max(size-1, 0)
	for ; from+lead < len(text); from++ {
		at := bytes.Index(text[from+lead:], t.text[lead:])
		if at < 0 {
			break
		}
		from += at
		if !bytes.HasPrefix(text[from:], t.text[:lead]) {
			continue
		}
		if t.boundStart {
			if before, _ := utf8.DecodeLastRune(text[:from]); inWord(before) {
				continue
			}
		}
		if after, _ := utf8.DecodeRune(text[from+len(t.text):]); !t.boundEnd || !inWord(after) {
			return from
		}
	}
	return -1
}

// leaves calls visit with each term of a tree, and whether it is excluded.
func leaves(node *query.Node, excluded bool, visit func(node *query.Node, excluded bool)) {
	if node.Text != "" {
		visit(node, excluded)
	}
	for i := range node.Args {
		leaves(&node.Args[i], excluded != (node.Op == query.OpNot), visit)
	}
}
