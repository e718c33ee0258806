package extract

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
)

// maxEmbeddingDepth is how many documents may lie one inside the other.
const maxEmbeddingDepth = 8

func (o *office) readWord(main string) error {
	parts, err := o.related(main, "styles")
	if err != nil {
		return err
	}
	if len(parts) > 0 && o.parts[parts[0].Target] != nil {
		var sheet styleSheet
		if err := o.decode(parts[0].Target, func(d *xml.Decoder) error { return d.Decode(&sheet) }); err != nil {
			return err
		}
		o.styles = sheet.resolve()
	}
	return o.readPart(main, "diagramData", "header", "footer", "footnotes", "endnotes", "comments")
}

// embeddedIn returns the reader of a part's altChunks. It gives each once, and notes a gap for one that fails.
func (o *office) embeddedIn(name string) (func(id string) string, error) {
	chunks, err := o.related(name, "aFChunk", "afChunk")
	targets, done := map[string]string{}, map[string]bool{}
	for _, chunk := range chunks {
		targets[chunk.ID] = chunk.Target
	}
	return func(id string) string {
		target := targets[id]
		if target != "" && done[target] {
			return ""
		}
		done[target] = true
		doc, err := o.readEmbedded(target)
		if err != nil {
			o.gaps = append(o.gaps, "a document that it embeds is not read: "+err.Error())
		}
		o.gaps = append(o.gaps, doc.Gaps...)
		return doc.Text
	}, err
}

func (o *office) readEmbedded(name string) (Document, error) {
	if o.parts[name] == nil {
		return Document{}, errors.New("it is missing")
	}
	if o.reader.depth == maxEmbeddingDepth {
		return Document{}, fmt.Errorf("it lies more than %d documents deep", maxEmbeddingDepth)
	}
	part, err := o.parts[name]()
	if err != nil {
		return Document{}, err
	}
	data, err := io.ReadAll(part)
	if err := errors.Join(err, part.Close()); err != nil {
		return Document{}, fmt.Errorf("it is damaged: %w", err)
	}
	o.reader.depth++
	defer func() { o.reader.depth-- }()
	return o.reader.read(File{Name: path.Base(name), ContentType: wordMedia, Data: data})
}
