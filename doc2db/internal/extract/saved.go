package extract

import (
	"bytes"
	"mime"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	wordMedia = "application/msword"
	// headBytes is how far into a file its kind must show.
	headBytes = 8 << 10
)

var (
	// mimeHead matches the headers of an archive of a web page.
	mimeHead = regexp.MustCompile(`(?i)\A\s*(?:[\w-]+:.*\n(?:[ \t].*\n)*)*content-type:\s*(?:multipart/related|text/html)`)
	// officeRoot matches the root of Word 2003 XML, of a flat Office package or of Excel 2003 XML.
	officeRoot = regexp.MustCompile(`\A\s*(?:<\?[^>]*>\s*|<!--(?s:.*?)-->\s*)*<(?:\w+:)?(wordDocument|package|Workbook)\s[^>]*schemas[.-]microsoft[.-]com`)
	tagFirst   = regexp.MustCompile(`\A\s*<[a-zA-Z!?]`)
	xmlCharset = regexp.MustCompile(`\A\s*<\?xml[^>]*encoding\s*=\s*["']([\w-]+)`)
)

// headOf returns the start of a file without its byte order mark, for matching ASCII.
func headOf(data []byte) []byte {
	// The start may end inside a character, and what comes before that will do.
	head, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data[:min(len(data), headBytes)])
	return head
}

// group returns the pattern's first group, or "".
func group(pattern *regexp.Regexp, text []byte) string {
	if match := pattern.FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}

// declaredByXML returns the charset in an XML declaration. One that could be read is not in UTF-16.
func declaredByXML(data []byte) string {
	name := group(xmlCharset, data[:min(len(data), headBytes)])
	if bytes.HasPrefix(bytes.ToLower([]byte(name)), []byte("utf-16")) {
		return "utf-8"
	}
	return name
}

// posesAsOffice reports whether the file has a name or a type that sites give to markup, so that Word or Excel opens it.
func posesAsOffice(file File) bool {
	media, _, _ := mime.ParseMediaType(file.ContentType)
	return slices.Contains([]string{"doc", "xls", "mht", "mhtml"}, extension(file.Name)) || media == wordMedia || media == "application/vnd.ms-excel"
}
