package extract

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

const (
	// thickestBorder is in points. A thicker filled shape is a background.
	thickestBorder = 3
	// maxSegments bounds the work on a page that is a drawing, and no table.
	maxSegments = 50000
)

type point struct{ x, y float64 }

// stroke is a straight line on a page, in the page's own coordinates.
type stroke struct{ from, to point }

// strokesOf returns the lines that may be the borders of cells. Unreadable shapes are skipped.
func strokesOf(engine pdfium.Pdfium, page requests.Page) (strokes []stroke) {
	objects, err := engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	if err != nil {
		return nil
	}
	budget := maxSegments
	for i := range objects.Count {
		object, err := engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})
		if err != nil {
			continue
		}
		// This fails for any object but a path.
		segments, err := engine.FPDFPath_CountSegments(&requests.FPDFPath_CountSegments{PageObject: object.PageObject})
		if err != nil || segments.Count <= 0 || segments.Count > budget {
			continue
		}
		budget -= segments.Count
		strokes = append(strokes, pathStrokes(engine, object.PageObject, segments.Count)...)
	}
	return strokes
}

// pathStrokes returns the sides of an outlined path, or the thin pieces of a filled one.
func pathStrokes(engine pdfium.Pdfium, path references.FPDF_PAGEOBJECT, segments int) (strokes []stroke) {
	mode, err1 := engine.FPDFPath_GetDrawMode(&requests.FPDFPath_GetDrawMode{PageObject: path})
	matrix, err2 := engine.FPDFPageObj_GetMatrix(&requests.FPDFPageObj_GetMatrix{PageObject: path})
	if errors.Join(err1, err2) != nil {
		return nil
	}
	var last point
	// boxes has the lower and the upper corner of each piece.
	var boxes []stroke
	for i := range segments {
		segment, err := engine.FPDFPath_GetPathSegment(&requests.FPDFPath_GetPathSegment{PageObject: path, Index: i})
		if err != nil {
			return nil
		}
		end, err1 := engine.FPDFPathSegment_GetPoint(&requests.FPDFPathSegment_GetPoint{PathSegment: segment.PathSegment})
		kind, err2 := engine.FPDFPathSegment_GetType(&requests.FPDFPathSegment_GetType{PathSegment: segment.PathSegment})
		if errors.Join(err1, err2) != nil {
			return nil
		}
		m := matrix.Matrix
		at := point{float64(m.A*end.X + m.C*end.Y + m.E), float64(m.B*end.X + m.D*end.Y + m.F)}
		if i == 0 || kind.Type == enums.FPDF_SEGMENT_MOVETO {
			boxes = append(boxes, stroke{at, at})
		} else if mode.Stroke && kind.Type == enums.FPDF_SEGMENT_LINETO {
			strokes = append(strokes, stroke{last, at})
		}
		box := &boxes[len(boxes)-1]
		box.from, box.to = point{min(box.from.x, at.x), min(box.from.y, at.y)}, point{max(box.to.x, at.x), max(box.to.y, at.y)}
		last = at
	}
	if mode.Stroke {
		return strokes
	}
	return boxes
}

// border lies at a position on one axis, and runs along the other.
type border struct{ at, from, to float64 }

// borders are measured as the glyphs of one angle are, and sorted by their position.
type borders struct{ upright, level []border }

func bordersAt(angle int, strokes []stroke) (b borders) {
	sin, cos := math.Sincos(float64(angle) * math.Pi / 180)
	turn := func(p point) point { return point{p.x*cos + p.y*sin, p.x*sin - p.y*cos} }
	for _, s := range strokes {
		p, q := turn(s.from), turn(s.to)
		switch width, height := math.Abs(p.x-q.x), math.Abs(p.y-q.y); {
		case width <= thickestBorder && height > thickestBorder:
			b.upright = append(b.upright, border{(p.x + q.x) / 2, min(p.y, q.y), max(p.y, q.y)})
		case height <= thickestBorder && width > thickestBorder:
			b.level = append(b.level, border{(p.y + q.y) / 2, min(p.x, q.x), max(p.x, q.x)})
		}
	}
	for _, list := range [][]border{b.upright, b.level} {
		slices.SortFunc(list, func(a, b border) int { return cmp.Compare(a.at, b.at) })
	}
	return b
}

// firstBorder returns the position of the first one between low and high that covers from and to, or infinity.
func firstBorder(sorted []border, low, high, from, to float64) float64 {
	i, _ := slices.BinarySearchFunc(sorted, low, func(b border, at float64) int { return cmp.Compare(b.at, at) })
	for ; i < len(sorted) && sorted[i].at < high; i++ {
		if sorted[i].from <= from && sorted[i].to >= to {
			return sorted[i].at
		}
	}
	return math.Inf(1)
}

// part reports whether a border stands between two glyphs of a line.
func (b borders) part(before, g glyph) bool {
	return !math.IsInf(firstBorder(b.upright, before.x+0.75*before.width, g.x+0.25*g.width, g.y-0.6*g.size, g.y), 1)
}

// below returns the position of the border under a run, or infinity. A line that starts where the text does is an underline, not a border.
func (b borders) below(r run) float64 {
	return firstBorder(b.level, r.y, r.y+widestLeading*r.size, r.left-r.size/40, (r.left+r.right)/2)
}
