package read

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"golang.org/x/net/html/charset"
)

// maxUnpackedBytes is above a full sheet of profiles, and refuses a zip bomb before it is unpacked.
const maxUnpackedBytes = 4 << 30

// survey is what excelize's row stream does not tell. That stream also takes
// damaged XML for the end of the sheet, which the survey makes an error.
type survey struct {
	rows int
	// mergesRows is set if some cell spans several rows.
	mergesRows bool
	// uncomputed counts the formulas with no saved result.
	uncomputed int
}

func surveyWorkbook(name string) (found survey, err error) {
	archive, err := zip.OpenReader(name)
	if err != nil {
		return found, err
	}
	defer func() { _ = archive.Close() }()
	var unpacked uint64
	for _, part := range archive.File {
		if unpacked += min(part.UncompressedSize64, maxUnpackedBytes+1); unpacked > maxUnpackedBytes {
			return found, fmt.Errorf("it unpacks to more than the limit of %d GiB", maxUnpackedBytes>>30)
		}
	}
	sheets := 0
	for _, part := range archive.File {
		folder, file := path.Split(strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/")))
		if strings.HasSuffix(folder, "worksheets/") && path.Ext(file) == ".xml" || file == "sharedstrings.xml" {
			sheets++
			if err := found.addPart(part); err != nil {
				return found, fmt.Errorf("%s: %w", part.Name, err)
			}
		}
	}
	if sheets == 0 {
		return found, errors.New("it is a zip archive with no XLSX sheets")
	}
	return found, nil
}

func (s *survey) addPart(part *zip.File) error {
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	decoder := xml.NewDecoder(content)
	decoder.CharsetReader = charset.NewReaderLabel
	var element, cellType string
	awaitsResult := false
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			switch element = token.Name.Local; element {
			case "row":
				s.rows++
			case "c":
				cellType, awaitsResult = attribute(token, "t"), false
			case "f":
				// The saved result of a text formula may be empty.
				awaitsResult = cellType != "str"
			case "mergeCell":
				from, to, isRange := strings.Cut(attribute(token, "ref"), ":")
				const letters = "$ABCDEFGHIJKLMNOPQRSTUVWXYZ"
				s.mergesRows = s.mergesRows || isRange && strings.TrimLeft(from, letters) != strings.TrimLeft(to, letters)
			}
		case xml.CharData:
			awaitsResult = awaitsResult && element != "v"
		case xml.EndElement:
			if element = ""; token.Name.Local == "c" && awaitsResult {
				s.uncomputed++
			}
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}
