// Package extract gets the title and the text out of a document's bytes. It sets
// no limit on its own time or memory: package isolate does.
package extract

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"path"
	"strings"
)

// Version is raised whenever some file would be read better, so that stored documents are read again.
const Version = 2

// The types of document.
const (
	PDF      = "pdf"
	DOCX     = "docx"
	XLSX     = "xlsx"
	PPTX     = "pptx"
	HTML     = "html"
	Markdown = "md"
	Text     = "txt"
)

// File is a document that has not been read yet.
type File struct {
	// Name is the last part of its address.
	Name string
	// ContentType is the header of a web server, if one sent the file.
	ContentType string
	Data        []byte
}

// Document is the text and metadata of a file.
type Document struct {
	Type, Title, Text string
	// Gaps describes each part of the file that Text lacks.
	Gaps []string
	// Page is set for HTML, even beside an error.
	Page Page
}

// Options are the same for every file of a run.
type Options struct {
	// Encoding is that of text that declares none.
	Encoding string
	// MaxUnpacked bounds the bytes that an Office file unpacks to.
	MaxUnpacked int64
}

// Reader reads one file at a time.
type Reader struct {
	Options
	pdf pdfEngine
	// unpackBudget is how many more bytes the current file and those that it embeds may unpack to.
	// depth is how deeply the file being read is embedded.
	unpackBudget uint64
	depth        int
}

// Prepare does the slow set-up that the file's type needs once. It is apart from
// Read so that no file is blamed for that time.
func (r *Reader) Prepare(file File) error {
	if isPDF(file) {
		return r.pdf.start()
	}
	return nil
}

// Read returns the file's document, or why it has none.
func (r *Reader) Read(file File) (Document, error) {
	r.unpackBudget = uint64(r.MaxUnpacked)
	doc, err := r.read(file)
	if err != nil {
		return Document{Page: doc.Page}, err
	}
	return doc, doc.finish(file.Name)
}

const (
	zipMagic = "PK\x03\x04"
	oleMagic = "\xd0\xcf\x11\xe0"
	// oleEncrypted is the stream in which Office keeps a file that has a password, in UTF-16.
	oleEncrypted = "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e"
)

// read trusts a file's first bytes over its name: job sites save web pages as
// .doc, and people rename files to get them past an upload form.
func (r *Reader) read(file File) (Document, error) {
	begins := func(magic string) bool { return bytes.HasPrefix(file.Data, []byte(magic)) }
	claimed, ending := ClaimedType(file.Name, file.ContentType), extension(file.Name)
	head := headOf(file.Data)
	switch root := group(officeRoot, head); {
	case len(file.Data) == 0:
		return Document{}, errors.New("the file is empty")
	case isPDF(file):
		return r.pdf.read(file.Data)
	case begins(zipMagic):
		return r.readOffice(file.Data)
	case begins(oleMagic) && bytes.Contains(file.Data, []byte(oleEncrypted)):
		return Document{}, errEncrypted
	case begins(oleMagic), begins(`{\rtf`):
		return Document{}, errors.New("it is in an old Office format; save it as DOCX, XLSX, PPTX or PDF")
	case claimed == Text:
		text, gaps, err := r.decode(file.Data, charsetOf(file.ContentType))
		return Document{Type: Text, Text: text, Gaps: gaps}, err
	case claimed == Markdown:
		return r.readMarkdown(file)
	case root != "":
		return r.readOfficeXML(root, file.Data)
	case mimeHead.Match(withLF(head)) && ending != "eml":
		return r.readMHTML(file.Data)
	case claimed == HTML, claimed == "" && posesAsOffice(file) && tagFirst.Match(head):
		return r.readHTML(file)
	case claimed != "":
		return Document{}, fmt.Errorf("it is damaged: it does not begin as a %s file does", strings.ToUpper(claimed))
	}
	switch sniffed := http.DetectContentType(bytes.TrimPrefix(file.Data, []byte("\ufeff"))); {
	case strings.HasPrefix(sniffed, "text/html") && ending == "":
		return r.readHTML(file)
	case strings.HasPrefix(sniffed, "text/plain") && ending == "":
		return r.read(File{ContentType: "text/plain", Data: file.Data})
	case strings.HasPrefix(sniffed, "image/"):
		return Document{}, errors.New("it is a picture, which has no text to read; run OCR on it first")
	}
	return Document{}, errOtherType
}

var (
	errEncrypted = errors.New("it is encrypted; save a copy without the password")
	errOtherType = errors.New("it is not PDF, DOCX, XLSX, PPTX, HTML, MHTML, Markdown or plain text")
)

// isPDF allows for the stray bytes that viewers accept before the header.
func isPDF(file File) bool {
	at := bytes.Index(file.Data[:min(len(file.Data), 1024)], []byte("%PDF-"))
	return at == 0 || at > 0 && ClaimedType(file.Name, file.ContentType) == PDF
}

func extension(name string) string { return strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")) }

// ClaimedType returns the type that a file has by its header or else its name, or "".
func ClaimedType(name, contentType string) string {
	var named string
	switch ending := extension(name); ending {
	case PDF, DOCX, XLSX, PPTX:
		named = ending
	case "html", "htm", "xhtml":
		named = HTML
	case "md", "markdown":
		named = Markdown
	case "txt", "text", "csv", "tsv":
		named = Text
	}
	switch media, _, _ := mime.ParseMediaType(contentType); media {
	case "text/html", "application/xhtml+xml":
		return HTML
	case "text/markdown", "text/x-markdown":
		return Markdown
	case "application/pdf":
		return PDF
	case "text/plain":
		return cmp.Or(named, Text)
	}
	return named
}
