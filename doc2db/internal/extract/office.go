package extract

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

// office is a DOCX, XLSX or PPTX file: a zip archive of XML parts that refer to each other.
type office struct {
	// parts are by their names in lower case.
	parts map[string]*zip.File
	text  strings.Builder
	gaps  []string
}

// relation leads from one part to another.
type relation struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
	Mode   string `xml:"TargetMode,attr"`
}

func (r *Reader) readOffice(data []byte) (Document, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return Document{}, fmt.Errorf("it is damaged: %w", err)
	}
	o, room := &office{parts: map[string]*zip.File{}}, uint64(r.MaxUnpacked)
	for _, part := range archive.File {
		// The zip package fails a part that is longer than it says.
		if part.UncompressedSize64 > room {
			return Document{}, fmt.Errorf("it unpacks to more than the limit of %d MB; -max_mb raises it", r.MaxUnpacked>>20)
		}
		room -= part.UncompressedSize64
		o.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	doc, err := o.read(data)
	if err != nil && !errors.Is(err, errOtherType) {
		return doc, fmt.Errorf("it is damaged: %w", err)
	}
	if doc.Text, doc.Gaps = o.text.String(), o.gaps; err == nil && tidy(doc.Text) == "" && o.hasPictures() {
		return doc, errScan
	}
	return doc, err
}

func (o *office) hasPictures() bool {
	for name := range o.parts {
		if strings.Contains(name, "media/") {
			return true
		}
	}
	return false
}

func (o *office) read(data []byte) (doc Document, _ error) {
	main, err := o.related("", "officeDocument")
	if err != nil {
		return doc, err
	}
	switch {
	case len(main) == 0 && o.parts["word/document.xml"] == nil:
		return doc, errOtherType
	case len(main) == 0:
		doc.Type, err = DOCX, o.readWord("word/document.xml")
	case strings.HasPrefix(main[0].Target, "word/"):
		doc.Type, err = DOCX, o.readWord(main[0].Target)
	case strings.HasPrefix(main[0].Target, "ppt/"):
		doc.Type, err = PPTX, o.readSlides(main[0].Target)
	case strings.HasPrefix(main[0].Target, "xl/") && strings.HasSuffix(main[0].Target, ".xml"):
		doc.Type, err = XLSX, o.readWorkbook(main[0].Target, data)
	default:
		return doc, errOtherType
	}
	var properties struct {
		Title string `xml:"title"`
	}
	if core := "docprops/core.xml"; err == nil && o.parts[core] != nil {
		err = o.decode(core, func(d *xml.Decoder) error { return d.Decode(&properties) })
	}
	doc.Title = properties.Title
	return doc, err
}

func (o *office) readWord(main string) error {
	return o.readPart(main, "diagramData", "header", "footer", "footnotes", "endnotes", "comments")
}

func (o *office) readSlides(main string) error {
	var presentation struct {
		Slides []struct {
			Attributes []xml.Attr `xml:",any,attr"`
		} `xml:"sldIdLst>sldId"`
	}
	if err := o.decode(main, func(d *xml.Decoder) error { return d.Decode(&presentation) }); err != nil {
		return err
	}
	slides, err := o.related(main, "slide")
	if err != nil {
		return err
	}
	for n, listed := range presentation.Slides {
		at := slices.IndexFunc(slides, func(slide relation) bool {
			return slices.ContainsFunc(listed.Attributes, func(a xml.Attr) bool { return a.Name.Space != "" && a.Value == slide.ID })
		})
		if at < 0 {
			return fmt.Errorf("slide %d is missing", n+1)
		}
		if err := o.readPart(slides[at].Target, "diagramData", "notesSlide"); err != nil {
			return err
		}
	}
	return nil
}

// readPart adds the text of a part, and then of the parts of those kinds that it refers to.
func (o *office) readPart(name string, kinds ...string) error {
	if err := o.decode(name, func(d *xml.Decoder) error { return writeParagraphs(&o.text, d) }); err != nil || len(kinds) == 0 {
		return err
	}
	if embedded, _ := o.related(name, "aFChunk"); len(embedded) > 0 {
		o.gaps = append(o.gaps, "it embeds another document, which is not read; open it in Word and save it again")
	}
	others, err := o.related(name, kinds...)
	for _, other := range others {
		err = errors.Join(err, o.readPart(other.Target))
	}
	return err
}

// related returns a part's relations of those kinds, in that order, with the names of their parts as targets.
func (o *office) related(name string, kinds ...string) (found []relation, _ error) {
	folder, base := path.Split(name)
	var list struct {
		Relations []relation `xml:"Relationship"`
	}
	if part := folder + "_rels/" + base + ".rels"; o.parts[part] != nil {
		if err := o.decode(part, func(d *xml.Decoder) error { return d.Decode(&list) }); err != nil {
			return nil, err
		}
	}
	for _, kind := range kinds {
		for _, r := range list.Relations {
			if path.Base(r.Type) != kind || r.Mode == "External" {
				continue
			}
			if !path.IsAbs(r.Target) {
				r.Target = path.Join("/", folder, r.Target)
			}
			r.Target = strings.ToLower(r.Target[1:])
			found = append(found, r)
		}
	}
	return found, nil
}

func (o *office) decode(name string, use func(*xml.Decoder) error) error {
	if o.parts[name] == nil {
		return fmt.Errorf("its part %s is missing", name)
	}
	part, err := o.parts[name].Open()
	if err == nil {
		decoder := xml.NewDecoder(part)
		decoder.CharsetReader = charset.NewReaderLabel
		err = errors.Join(use(decoder), part.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// paragraph is one that is still open. A text box may be anchored in the middle
// of one of its words, so the text of its boxes waits until it ends.
type paragraph struct{ own, boxes strings.Builder }

// writeParagraphs reads the markup of Word and of drawings, whose elements have the same local names.
func writeParagraphs(out *strings.Builder, d *xml.Decoder) error {
	var open []*paragraph
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		switch element := token.(type) {
		case xml.StartElement:
			if element.Name.Local == "p" {
				open = append(open, new(paragraph))
			} else if isRepeat(element) {
				err = d.Skip()
			} else if len(open) > 0 {
				err = open[len(open)-1].take(d, element)
			}
		case xml.EndElement:
			if element.Name.Local != "p" {
				continue
			}
			ended, into := open[len(open)-1], out
			if open = open[:len(open)-1]; len(open) > 0 {
				into = &open[len(open)-1].boxes
			}
			for line := range strings.Lines(ended.own.String()) {
				into.WriteString(closeUp(line) + "\n")
			}
			into.WriteString(ended.boxes.String())
		}
		if err != nil {
			return err
		}
	}
}

// isRepeat reports whether the element holds text that is also elsewhere, or is not shown:
// a text box again for older programs, a tracked deletion or move, a reading above a character.
func isRepeat(element xml.StartElement) bool {
	return slices.Contains([]string{"Fallback", "del", "moveFrom", "rt", "pPr"}, element.Name.Local)
}

func (p *paragraph) take(d *xml.Decoder, element xml.StartElement) (err error) {
	var text string
	switch element.Name.Local {
	case "t":
		err = d.DecodeElement(&text, &element)
	case "tab", "ptab":
		text = " "
	case "br", "cr":
		text = "\n"
	case "noBreakHyphen":
		text = "-"
	}
	p.own.WriteString(text)
	return err
}
