package extract

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
)

// Page is what an HTML document tells a crawler.
type Page struct {
	// Base and Links are as the page spells them.
	Base  string
	Links []string
	// Charset names the encoding that the page was read in.
	Charset string
	// Meta has the contents of its meta tags, by their lower-case names.
	Meta map[string][]string
	// Refresh is the link to which a meta tag sends the reader on, or "".
	Refresh string
}

const (
	notText = `head, script, style, noscript, template, iframe, select, rt, rp, nav, menu, ` +
		`[role=navigation], [role=menu], [role=menubar]`
	// menuLinks is the least share of a menu's text that is in links.
	menuLinks = 0.7
)

var (
	menuName   = regexp.MustCompile(`(?i)nav|menu|breadcrumb`)
	refresh    = regexp.MustCompile(`(?i)url\s*=\s*['"]?([^'"]+)`)
	styleRule  = regexp.MustCompile(`([\pL\w.#][\pL\w.#,\s-]*)\{([^{}]*)\}`)
	wordHidden = regexp.MustCompile(`(?i)mso-hide:\s*all`)
	// wrapped is a line break in the source between Chinese characters, which is no space.
	wrapped = regexp.MustCompile(`(\p{Han})[ \t]*\n\s*(\p{Han})`)
)

func (r *Reader) readHTML(file File) (Document, error) {
	declared := cmp.Or(charsetOf(file.ContentType), metaCharset(file.Data), declaredByXML(file.Data))
	text, gaps, err := r.decode(file.Data, declared)
	if err != nil {
		return Document{}, err
	}
	doc, err := parseHTML(text)
	doc.Gaps, doc.Page.Charset = gaps, cmp.Or(declared, r.Encoding)
	if _, name, certain := charset.DetermineEncoding(file.Data, ""); certain {
		// Only a byte order mark makes the charset certain.
		doc.Page.Charset = name
	}
	return doc, err
}

// metaCharset returns what the page declares. The tags are ASCII in any charset that can be declared there.
func metaCharset(data []byte) (name string) {
	page, err := goquery.NewDocumentFromReader(bytes.NewReader(data))
	if err != nil {
		return ""
	}
	name = cmp.Or(page.Find("meta[charset]").AttrOr("charset", ""), charsetOf(page.Find("meta[http-equiv=content-type i]").AttrOr("content", "")))
	if strings.HasPrefix(strings.ToLower(name), "utf-16") {
		// As the HTML standard has it: a tag that could be read is not in UTF-16.
		return "utf-8"
	}
	return name
}

func parseHTML(source string) (Document, error) {
	page, err := goquery.NewDocumentFromReader(strings.NewReader(source))
	if err != nil {
		return Document{}, fmt.Errorf("it is damaged: %w", err)
	}
	doc := Document{Type: HTML, Title: page.Find("title").Not("svg title").First().Text(), Page: pageOf(page)}
	removeHiddenByWord(page)
	page.Find(notText).Remove()
	page.Find("div, ul, ol, table, header, footer, aside").FilterFunction(isMenu).Remove()
	if strings.TrimSpace(doc.Title) == "" {
		doc.Title = page.Find("h1").First().Text()
	}
	var text strings.Builder
	writeText(&text, page.Get(0), false)
	doc.Text = text.String()
	return doc, nil
}

// removeHiddenByWord removes what Word marks as hidden text when it saves a page, directly or by a style.
func removeHiddenByWord(page *goquery.Document) {
	for _, rule := range styleRule.FindAllStringSubmatch(page.Find("style").Text(), -1) {
		if wordHidden.MatchString(rule[2]) {
			page.Find(rule[1]).Remove()
		}
	}
	page.Find("[style]").FilterFunction(func(_ int, s *goquery.Selection) bool { return wordHidden.MatchString(s.AttrOr("style", "")) }).Remove()
}

// isMenu requires both a menu's name and mostly links, since a wrapper of the whole page may be called "has-menu".
func isMenu(_ int, s *goquery.Selection) bool {
	if !menuName.MatchString(s.AttrOr("class", "") + " " + s.AttrOr("id", "")) {
		return false
	}
	letters := func(s *goquery.Selection) float64 { return float64(len(strings.Join(strings.Fields(s.Text()), ""))) }
	return letters(s.Find("a")) >= menuLinks*letters(s)
}

func pageOf(page *goquery.Document) Page {
	found := Page{Base: page.Find("base[href]").AttrOr("href", ""), Meta: map[string][]string{}}
	for _, s := range page.Find("a[href], area[href], frame[src], iframe[src], embed[src], meta").EachIter() {
		switch content := s.AttrOr("content", ""); {
		case !s.Is("meta"):
			found.Links = append(found.Links, s.AttrOr("href", s.AttrOr("src", "")))
		case strings.EqualFold(s.AttrOr("http-equiv", ""), "refresh") && refresh.MatchString(content):
			found.Refresh = refresh.FindStringSubmatch(content)[1]
			found.Links = append(found.Links, found.Refresh)
		default:
			name := strings.ToLower(strings.TrimSpace(s.AttrOr("name", "")))
			found.Meta[name] = append(found.Meta[name], content)
		}
	}
	return found
}

// writeText adds nothing around an inline element, which may stand inside a word.
func writeText(out *strings.Builder, node *html.Node, keepLines bool) {
	if node.Type == html.TextNode {
		if !keepLines {
			node.Data = strings.ReplaceAll(wrapped.ReplaceAllString(node.Data, "$1$2"), "\n", " ")
		}
		out.WriteString(node.Data)
	}
	var edge string
	switch node.DataAtom {
	case atom.Td, atom.Th, atom.Button, atom.Label, atom.Img, atom.Input, atom.Svg:
		edge = " "
	case atom.Pre, atom.Textarea:
		edge, keepLines = "\n", true
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Br, atom.Caption, atom.Center, atom.Dd, atom.Details, atom.Div,
		atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6,
		atom.Header, atom.Hr, atom.Legend, atom.Li, atom.Main, atom.P, atom.Section, atom.Summary, atom.Tr:
		edge = "\n"
	}
	out.WriteString(edge)
	for child := range node.ChildNodes() {
		writeText(out, child, keepLines)
		// Skills are listed as <span>Java</span><span>Go</span>, set apart by a style sheet alone.
		if next := child.NextSibling; next != nil && isBadge(child) && isBadge(next) {
			out.WriteByte(' ')
		}
	}
	out.WriteString(edge)
}

var badgeName = regexp.MustCompile(`(?i)tag|badge|chip|skill|label|item`)

func isBadge(node *html.Node) bool {
	for _, attribute := range node.Attr {
		if attribute.Key == "class" && badgeName.MatchString(attribute.Val) {
			return true
		}
	}
	return node.DataAtom == atom.A
}
