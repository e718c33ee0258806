package read

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/net/html/charset"
)

// maxUnpackedBytes is above a full sheet of profiles, and refuses a zip bomb before it is unpacked.
const maxUnpackedBytes = 4 << 30

// workbookInfo is what excelize's row stream does not tell. That stream also takes
// damaged XML for the end of the sheet, which inspectWorkbook reports as an error.
type workbookInfo struct {
	rows int
	// uncomputed counts the formulas with no saved result.
	uncomputed int
	// sheets has the visible sheets and then the hidden ones. Chart sheets are left out.
	sheets []*worksheet
}

type worksheet struct {
	// file is the name of the sheet's part in the archive, in lower case.
	name, file string
	hidden     bool
	// numbers has the cells that hold numbers, in the order of the file.
	numbers []numberCell
	merges  merges
}

// numberCell counts rows and columns from 1.
type numberCell struct{ row, column, style int32 }

func inspectWorkbook(name string) (found workbookInfo, err error) {
	archive, err := zip.OpenReader(name)
	if err != nil {
		return found, err
	}
	defer func() { _ = archive.Close() }()
	var unpacked uint64
	for _, part := range archive.File {
		unpacked += min(part.UncompressedSize64, maxUnpackedBytes+1)
		if unpacked > maxUnpackedBytes {
			return found, fmt.Errorf("it unpacks to more than the limit of %d GiB", maxUnpackedBytes>>30)
		}
	}
	found.sheets, err = listSheets(archive.File)
	if err != nil {
		return found, err
	}
	if len(found.sheets) == 0 {
		return found, errors.New("it is a zip archive with no XLSX sheets")
	}
	byFile := map[string]*worksheet{"sharedstrings.xml": {}}
	for _, sheet := range found.sheets {
		byFile["worksheets/"+sheet.file] = sheet
	}
	for _, part := range archive.File {
		folder, file := splitPart(part.Name)
		if sheet := cmp.Or(byFile[path.Base(folder)+"/"+file], byFile[file]); sheet != nil {
			if err := found.addPart(part, sheet); err != nil {
				return found, fmt.Errorf("%s: %w", part.Name, err)
			}
			slices.SortFunc(sheet.merges, func(a, b merge) int { return a.top - b.top })
		}
	}
	return found, nil
}

func splitPart(name string) (folder, file string) {
	return path.Split(strings.ToLower(strings.ReplaceAll(name, `\`, "/")))
}

func listSheets(parts []*zip.File) ([]*worksheet, error) {
	var book struct {
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			Link  string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
		Links []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	for _, part := range parts {
		if _, file := splitPart(part.Name); strings.HasPrefix(file, "workbook") && strings.Contains(file, ".xml") {
			content, err := part.Open()
			if err != nil {
				return nil, err
			}
			decoder := xml.NewDecoder(content)
			decoder.CharsetReader = charset.NewReaderLabel
			if err := errors.Join(decoder.Decode(&book), content.Close()); err != nil {
				return nil, fmt.Errorf("%s: %w", part.Name, err)
			}
		}
	}
	files := map[string]string{}
	for _, link := range book.Links {
		if folder, file := splitPart(link.Target); strings.HasSuffix(folder, "worksheets/") {
			files[link.ID] = file
		}
	}
	var visible, hidden []*worksheet
	for _, sheet := range book.Sheets {
		switch file := files[sheet.Link]; {
		case file == "":
		case sheet.State == "hidden", sheet.State == "veryHidden":
			hidden = append(hidden, &worksheet{name: sheet.Name, file: file, hidden: true})
		default:
			visible = append(visible, &worksheet{name: sheet.Name, file: file})
		}
	}
	return append(visible, hidden...), nil
}

func (s *workbookInfo) addPart(part *zip.File, sheet *worksheet) error {
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	decoder := xml.NewDecoder(content)
	decoder.CharsetReader = charset.NewReaderLabel
	var element, cellType string
	var at numberCell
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
			element = token.Name.Local
			switch element {
			case "row":
				s.rows++
				number, _ := strconv.Atoi(attribute(token, "r"))
				at = numberCell{row: cmp.Or(int32(number), at.row+1)}
			case "c":
				cellType, awaitsResult = attribute(token, "t"), false
				column, _, _ := excelize.CellNameToCoordinates(attribute(token, "r"))
				style, _ := strconv.Atoi(attribute(token, "s"))
				at.column, at.style = cmp.Or(int32(max(column, 0)), at.column+1), int32(style)
			case "v":
				if cellType == "" || cellType == "n" {
					sheet.numbers = append(sheet.numbers, at)
				}
			case "f":
				// The saved result of a text formula may be empty.
				awaitsResult = cellType != "str"
			case "mergeCell":
				if cells, ok := parseMerge(attribute(token, "ref")); ok {
					sheet.merges = append(sheet.merges, cells)
				}
			}
		case xml.CharData:
			awaitsResult = awaitsResult && element != "v"
		case xml.EndElement:
			element = ""
			if token.Name.Local == "c" && awaitsResult {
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
