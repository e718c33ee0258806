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
)

// office is a DOCX, XLSX or PPTX file: a zip archive of XML parts that refer to each other.
type office struct {
	// parts are by their names in lower case.
	parts  map[string]opener
	reader *Reader
	styles wordStyles
	text   strings.Builder
	gaps   []string
}

type opener func() (io.ReadCloser, error)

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
	o := &office{reader: r, parts: map[string]opener{}}
	for _, part := range archive.File {
		// The zip package fails a part that is longer than it says.
		if part.UncompressedSize64 > r.unpackBudget {
			return Document{}, fmt.Errorf("it unpacks to more than the limit of %d MB; -max_mb raises it", r.MaxUnpacked>>20)
		}
		r.unpackBudget -= part.UncompressedSize64
		o.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part.Open
	}
	return o.document(data)
}

// document takes the whole archive too, from which a workbook is read.
func (o *office) document(data []byte) (Document, error) {
	doc, err := o.read(data)
	if err != nil && !errors.Is(err, errOtherType) {
		return doc, fmt.Errorf("it is damaged: %w", err)
	}
	doc.Text, doc.Gaps = o.text.String(), o.gaps
	switch empty := err == nil && tidy(doc.Text) == ""; {
	case empty && len(o.gaps) > 0:
		return doc, errors.New(strings.Join(o.gaps, "; "))
	case empty && o.hasPictures():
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
	embedded, err := o.embeddedIn(name)
	if err != nil {
		return err
	}
	part := markup{out: &o.text, styles: o.styles, embedded: embedded}
	if err := o.decode(name, part.write); err != nil || len(kinds) == 0 {
		return err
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
	part, err := o.parts[name]()
	if err == nil {
		decoder := xml.NewDecoder(part)
		decoder.CharsetReader = charsetReader
		err = errors.Join(use(decoder), part.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
