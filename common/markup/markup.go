// Package markup turns a fragment of HTML into the text that a reader sees.
package markup

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Text returns a line for each block of a fragment, with single spaces between its words.
func Text(fragment string) string {
	var seen strings.Builder
	tokens, hidden := html.NewTokenizer(strings.NewReader(fragment)), atom.Atom(0)
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind == html.TextToken {
			if hidden == 0 {
				seen.WriteString(strings.ReplaceAll(string(tokens.Text()), "\n", " "))
			}
			continue
		}
		name, _ := tokens.TagName()
		switch tag := atom.Lookup(name); {
		case kind == html.EndTagToken && tag == hidden:
			hidden = 0
		case kind == html.StartTagToken && hidden == 0 && isUnseen(tag):
			hidden = tag
		}
		if isBlock(atom.Lookup(name)) {
			seen.WriteByte('\n')
		}
	}
	var lines []string
	for line := range strings.Lines(seen.String()) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return strings.Join(lines, "\n")
}

func isUnseen(tag atom.Atom) bool {
	switch tag {
	case atom.Script, atom.Style, atom.Title, atom.Template, atom.Noscript, atom.Iframe:
		return true
	}
	return false
}

// isBlock is mirrored by the page's markup.js.
func isBlock(tag atom.Atom) bool {
	switch tag {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Br, atom.Caption, atom.Dd, atom.Div, atom.Dl, atom.Dt, atom.Figcaption,
		atom.Footer, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hr, atom.Li, atom.Ol, atom.Option, atom.P, atom.Pre,
		atom.Section, atom.Table, atom.Td, atom.Th, atom.Tr, atom.Ul:
		return true
	}
	return false
}
