package extract

import (
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
)

// readOfficeXML reads an Office document that is one XML file, given the name of its root.
func (r *Reader) readOfficeXML(root string, data []byte) (Document, error) {
	text, gaps, err := r.decode(data, declaredByXML(data))
	if err != nil {
		return Document{}, err
	}
	var doc Document
	switch root {
	case "wordDocument":
		doc, err = readWord2003(text)
	case "Workbook":
		doc, err = readExcel2003(text)
	default:
		doc, err = r.readFlatPackage(text)
	}
	if _, broken := errors.AsType[*xml.SyntaxError](err); broken && root != "package" {
		err = fmt.Errorf("it is damaged: %w", err)
	}
	doc.Gaps = append(gaps, doc.Gaps...)
	return doc, err
}

// decodedXML reads text that is UTF-8 already, whatever it declares. Templates leave a bare & in it, which is allowed.
func decodedXML(text string) *xml.Decoder {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return decoder
}

func readWord2003(text string) (Document, error) {
	var head struct {
		Title  string     `xml:"DocumentProperties>Title"`
		Styles styleSheet `xml:"styles"`
	}
	if err := decodedXML(text).Decode(&head); err != nil {
		return Document{}, err
	}
	body := markup{out: new(strings.Builder), styles: head.Styles.resolve()}
	err := body.write(decodedXML(text))
	return Document{Type: DOCX, Title: head.Title, Text: body.out.String()}, err
}

// innerText is all the text in an element, however it is formatted.
type innerText string

func (t *innerText) UnmarshalXML(d *xml.Decoder, _ xml.StartElement) error {
	var text []byte
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			*t = innerText(text)
			return nil
		}
		if err != nil {
			return err
		}
		if chars, ok := token.(xml.CharData); ok {
			text = append(text, chars...)
		}
	}
}

func readExcel2003(text string) (Document, error) {
	var book struct {
		Title string `xml:"DocumentProperties>Title"`
		Rows  []struct {
			Cells []innerText `xml:"Cell>Data"`
		} `xml:"Worksheet>Table>Row"`
	}
	err := decodedXML(text).Decode(&book)
	var out strings.Builder
	for _, row := range book.Rows {
		for _, cell := range row.Cells {
			out.WriteString(closeUp(strings.TrimSuffix(string(cell), "T00:00:00.000")) + " ")
		}
		out.WriteByte('\n')
	}
	return Document{Type: XLSX, Title: book.Title, Text: out.String()}, err
}

// readFlatPackage reads what Word saves as an XML document: the parts of a DOCX, one after the other.
func (r *Reader) readFlatPackage(text string) (Document, error) {
	var flat struct {
		Parts []struct {
			Name string `xml:"name,attr"`
			XML  struct {
				Content string `xml:",innerxml"`
			} `xml:"xmlData"`
			Binary string `xml:"binaryData"`
		} `xml:"part"`
	}
	if err := decodedXML(text).Decode(&flat); err != nil {
		return Document{}, fmt.Errorf("it is damaged: %w", err)
	}
	o := &office{reader: r, parts: map[string]opener{}}
	for _, part := range flat.Parts {
		o.parts[strings.ToLower(strings.TrimPrefix(part.Name, "/"))] = func() (io.ReadCloser, error) {
			if part.Binary != "" {
				return io.NopCloser(base64.NewDecoder(base64.StdEncoding, strings.NewReader(strings.TrimSpace(part.Binary)))), nil
			}
			return io.NopCloser(strings.NewReader(part.XML.Content)), nil
		}
	}
	return o.document(nil)
}
