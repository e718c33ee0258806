package extract

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"net/textproto"
	"regexp"
	"strings"
)

// boundary allows for one that has an equals sign and no quotes, which package mime refuses.
var boundary = regexp.MustCompile(`(?i)boundary\s*=\s*"?([^";]+)`)

// webArchive gathers the pages of an MHTML file: the main one, and its frames, headers or sheets.
type webArchive struct {
	reader *Reader
	title  string
	text   strings.Builder
	gaps   []string
}

// firstLineInCR matches a file whose first line ends in CR alone.
var firstLineInCR = regexp.MustCompile(`\A[\x{feff}\s]*[\w-]+:[^\r\n]*\r+[^\r\n]`)

// withLF ends every line in LF. Templates mix line ends, and package multipart holds to the first
// kind that it meets. A lone CR counts only if the first line ends so, since UTF-16 text has that byte too.
func withLF(data []byte) []byte {
	endsInCR := firstLineInCR.Match(data[:min(len(data), headBytes)])
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	if endsInCR {
		return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	return data
}

func (r *Reader) readMHTML(data []byte) (Document, error) {
	message, err := mail.ReadMessage(bytes.NewReader(bytes.TrimLeft(withLF(data), "\ufeff \t\r\n")))
	if err != nil {
		return Document{}, fmt.Errorf("it is damaged: %w", err)
	}
	archive := &webArchive{reader: r}
	if err := archive.add(textproto.MIMEHeader(message.Header), message.Body, 0); err != nil {
		if tidy(archive.text.String()) == "" {
			return Document{}, err
		}
		archive.gaps = append(archive.gaps, err.Error())
	}
	return Document{Type: HTML, Title: archive.title, Text: archive.text.String(), Gaps: archive.gaps}, nil
}

func (a *webArchive) add(header textproto.MIMEHeader, body io.Reader, depth int) error {
	media, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if media == "text/html" || media == "application/xhtml+xml" {
		return a.addPage(header, body)
	}
	if !strings.HasPrefix(media, "multipart/") || depth == maxEmbeddingDepth {
		return nil
	}
	parts := multipart.NewReader(body, strings.TrimSpace(group(boundary, []byte(header.Get("Content-Type")))))
	for {
		part, err := parts.NextRawPart()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("it is damaged: %w", err)
		}
		if err := a.add(part.Header, part, depth+1); err != nil {
			return err
		}
	}
}

// addPage keeps what comes before any damage.
func (a *webArchive) addPage(header textproto.MIMEHeader, body io.Reader) error {
	data, damage := io.ReadAll(body)
	var decoder io.Reader = bytes.NewReader(data)
	switch strings.ToLower(header.Get("Content-Transfer-Encoding")) {
	case "base64":
		decoder = base64.NewDecoder(base64.StdEncoding, bytes.NewReader(bytes.Join(bytes.Fields(data), nil)))
	case "quoted-printable":
		// The decoder fails on a line longer than its buffer, and sites write a page as one line.
		decoder = quotedprintable.NewReader(bufio.NewReaderSize(decoder, len(data)+1))
	}
	data, err := io.ReadAll(decoder)
	damage = cmp.Or(damage, err)
	page, err := a.reader.readHTML(File{ContentType: header.Get("Content-Type"), Data: data})
	if err != nil {
		return err
	}
	a.title, a.gaps = cmp.Or(a.title, page.Title), append(a.gaps, page.Gaps...)
	a.text.WriteString(page.Text + "\n")
	if damage != nil {
		return fmt.Errorf("it is damaged: %w", damage)
	}
	return nil
}
