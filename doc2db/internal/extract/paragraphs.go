package extract

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
)

// paragraph is one that is still open. A text box may be anchored in the middle
// of one of its words, so the text of its boxes waits until it ends.
type paragraph struct {
	own, boxes strings.Builder
	// tableStyle and style are ids. hidden applies to the current run.
	tableStyle, style string
	hidden            bool
}

// markup reads WordprocessingML and DrawingML, whose elements have the same local names.
type markup struct {
	out    *strings.Builder
	styles wordStyles
	// embedded returns the text of the document that an altChunk refers to. It may be nil.
	embedded func(id string) string
	open     []*paragraph
	// tables has the style of each open table.
	tables []string
}

func (m *markup) write(d *xml.Decoder) error {
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		switch element := token.(type) {
		case xml.StartElement:
			err = m.start(d, element)
		case xml.EndElement:
			m.end(element.Name.Local)
		}
		if err != nil {
			return err
		}
	}
}

func (m *markup) start(d *xml.Decoder, element xml.StartElement) error {
	switch name := element.Name.Local; {
	case isRepeat(name):
		return d.Skip()
	case name == "p":
		p := new(paragraph)
		if len(m.tables) > 0 {
			p.tableStyle = m.tables[len(m.tables)-1]
		}
		m.open = append(m.open, p)
	case name == "tbl":
		m.tables = append(m.tables, "")
	case name == "tblStyle" && len(m.tables) > 0:
		m.tables[len(m.tables)-1] = attributeOf(element, "val")
	case name == "altChunk" && m.embedded != nil:
		m.destination().WriteString(m.embedded(attributeOf(element, "id")) + "\n")
	case len(m.open) > 0:
		return m.open[len(m.open)-1].take(d, element, m.styles)
	}
	return nil
}

func (m *markup) end(name string) {
	switch name {
	case "tbl":
		m.tables = m.tables[:len(m.tables)-1]
	case "p":
		ended := m.open[len(m.open)-1]
		m.open = m.open[:len(m.open)-1]
		if len(m.open) > 0 && m.open[len(m.open)-1].hidden {
			return
		}
		into := m.destination()
		for line := range strings.Lines(ended.own.String()) {
			into.WriteString(closeUp(line) + "\n")
		}
		into.WriteString(ended.boxes.String())
	}
}

func (m *markup) destination() *strings.Builder {
	if len(m.open) > 0 {
		return &m.open[len(m.open)-1].boxes
	}
	return m.out
}

func attributeOf(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// isRepeat reports whether the element holds what is also elsewhere, or is not shown: a text box again
// for older programs, a tracked deletion or move, a table's earlier format, a reading above a character.
func isRepeat(name string) bool {
	return slices.Contains([]string{"Fallback", "del", "moveFrom", "tblPrChange", "rt"}, name)
}

func (p *paragraph) take(d *xml.Decoder, element xml.StartElement, styles wordStyles) (err error) {
	var text string
	switch element.Name.Local {
	case "pPr":
		var format struct {
			Style property `xml:"pStyle"`
		}
		err = d.DecodeElement(&format, &element)
		p.style = format.Style.Value
	case "r":
		p.hidden = styles.hides(p, runFormat{})
	case "rPr":
		var format runFormat
		err = d.DecodeElement(&format, &element)
		p.hidden = styles.hides(p, format)
	case "t":
		err = d.DecodeElement(&text, &element)
	case "tab", "ptab":
		text = " "
	case "br", "cr":
		text = "\n"
	case "noBreakHyphen":
		text = "-"
	}
	if !p.hidden {
		p.own.WriteString(text)
	}
	return err
}
