package extract

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	markdown "github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func charsetOf(contentType string) string {
	_, parameters, _ := mime.ParseMediaType(contentType)
	return parameters["charset"]
}

// encodingNamed reads GB2312 and GBK as their superset GB18030, as browsers do.
func encodingNamed(name string) (encoding.Encoding, error) {
	named, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("its charset %q is unknown", name)
	}
	if named == simplifiedchinese.GBK {
		return simplifiedchinese.GB18030, nil
	}
	return named, nil
}

func charsetReader(name string, input io.Reader) (io.Reader, error) {
	named, err := encodingNamed(name)
	if err != nil {
		return nil, err
	}
	return named.NewDecoder().Reader(input), nil
}

// decode reads text in the encoding of its byte order mark, else the declared one, else the run's.
func (r *Reader) decode(data []byte, declared string) (text string, gaps []string, _ error) {
	name := cmp.Or(declared, r.Encoding)
	named, err := encodingNamed(name)
	if err != nil {
		return "", nil, err
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(named.NewDecoder()), data)
	// A decoder writes U+FFFD for bad bytes, and a good file may hold that character too.
	replacement := []byte(string(utf8.RuneError))
	bad := bytes.Count(decoded, replacement) - bytes.Count(data, replacement)
	switch {
	case err != nil:
		return "", nil, err
	case bad > 0 && declared != "":
		gaps = []string{fmt.Sprintf("%d characters are not in the charset %s that it declares", bad, declared)}
	case bad > 0 && named != unicode.UTF8:
		return "", nil, fmt.Errorf("its text is not %s; name its encoding with -encoding, or leave that flag out for UTF-8", strings.ToUpper(name))
	case bad > 0:
		return "", nil, fmt.Errorf("its text is not %s; name its encoding with -encoding, as in -encoding gb18030 for Chinese Windows", strings.ToUpper(name))
	case bytes.IndexByte(decoded, 0) >= 0:
		return "", nil, errors.New("it holds NUL characters, so it is damaged, or is UTF-16 without a byte order mark and needs -encoding utf-16le")
	}
	return string(decoded), gaps, nil
}

func (r *Reader) readMarkdown(file File) (Document, error) {
	text, gaps, err := r.decode(file.Data, charsetOf(file.ContentType))
	if err != nil {
		return Document{}, err
	}
	// The HTML is only read for its text, so the tags that the author wrote may stay.
	var page bytes.Buffer
	converter := goldmark.New(goldmark.WithExtensions(markdown.Table, markdown.Strikethrough, markdown.NewCJK(markdown.WithEscapedSpace())),
		goldmark.WithRendererOptions(html.WithUnsafe(), html.WithHardWraps()))
	if err := converter.Convert([]byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)), &page); err != nil {
		return Document{}, err
	}
	doc, err := parseHTML(page.String())
	return Document{Type: Markdown, Title: doc.Title, Text: doc.Text, Gaps: gaps}, err
}
