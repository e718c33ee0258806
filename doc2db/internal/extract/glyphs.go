package extract

import (
	"errors"
	"math"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/text/unicode/norm"
)

// glyph is a character of a PDF page. Its position is measured as if the page were
// turned until the character stands upright, with y growing downwards.
type glyph struct {
	char rune
	// x and y are the start of its baseline.
	x, y, width, size float64
	// angle is in whole degrees.
	angle int
	// spaced says that the file has a space before it.
	spaced bool
}

// lineEndHyphen is what PDFium gives for a hyphen at the end of a line.
const lineEndHyphen = 2

// glyphsOf returns a page's characters in the order of drawing, and counts the shapes that
// stand for no known character. The spaces and line breaks that PDFium guesses are left
// out, since it puts them inside Chinese words.
func glyphsOf(engine pdfium.Pdfium, page requests.Page) (glyphs []glyph, unknown int, err error) {
	loaded, err := engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return nil, 0, err
	}
	text := loaded.TextPage
	defer func() { _, _ = engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: text}) }()
	count, err := engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: text})
	if err != nil {
		return nil, 0, err
	}
	spaced := false
	for i := range count.Count {
		code, err1 := engine.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: text, Index: i})
		unmapped, err2 := engine.FPDFText_HasUnicodeMapError(&requests.FPDFText_HasUnicodeMapError{TextPage: text, Index: i})
		if err := errors.Join(err1, err2); err != nil {
			return nil, 0, err
		}
		switch char, last := rune(code.Unicode), len(glyphs)-1; {
		case unmapped.HasUnicodeMapError, char == 0, char == unicode.ReplacementChar:
			unknown++
		case unicode.IsSpace(char):
			guessed, err := engine.FPDFText_IsGenerated(&requests.FPDFText_IsGenerated{TextPage: text, Index: i})
			spaced = spaced || err != nil || !guessed.IsGenerated
		case last >= 0 && utf16.IsSurrogate(char) && utf16.IsSurrogate(glyphs[last].char):
			glyphs[last].char = utf16.DecodeRune(glyphs[last].char, char)
		default:
			g, err := measureGlyph(engine, text, i)
			if err != nil {
				return nil, 0, err
			}
			g.char, g.spaced, spaced = plain(char), spaced, false
			if isHan(g.char) {
				// An ideograph is a square, but PDFium gives only the ink of one that the file spells out apart from its shape.
				g.width = max(g.width, g.size)
			}
			glyphs = append(glyphs, g)
		}
	}
	return glyphs, unknown, nil
}

func measureGlyph(engine pdfium.Pdfium, text references.FPDF_TEXTPAGE, i int) (glyph, error) {
	origin, err1 := engine.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: text, Index: i})
	box, err2 := engine.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: text, Index: i})
	font, err3 := engine.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: text, Index: i})
	matrix, err4 := engine.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: text, Index: i})
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return glyph{}, err
	}
	a, b := float64(matrix.Matrix.A), float64(matrix.Matrix.B)
	g := glyph{angle: int(math.Round(math.Atan2(b, a) * 180 / math.Pi)), size: max(math.Abs(font.FontSize)*math.Hypot(a, b), 0.1)}
	sin, cos := math.Sincos(math.Atan2(b, a))
	g.x, g.y = origin.X*cos+origin.Y*sin, origin.X*sin-origin.Y*cos
	switch g.angle {
	case 0:
		g.width = float64(box.Rect.Right) - origin.X
	case 180, -180:
		g.width = math.Abs(float64(box.Rect.Right - box.Rect.Left))
	case 90, -90:
		g.width = math.Abs(float64(box.Rect.Top - box.Rect.Bottom))
	default:
		// The box is upright, so it says little about a slanted character.
		g.width = g.size
	}
	return g, nil
}

// radicals pairs radicals with the ideographs of the same shape, where Unicode's own mapping has none or the traditional one.
const radicals = "⺠民⻁虎⻄西⻅见⻆角⻉贝⻋车⻑長⻓长⻔门⻘青⻙韦⻚页⻛风⻜飞⻝食⻢马⻣骨⻤鬼⻥鱼⻦鸟⻧卤⻨麦⻩黄⻪黾⻬齐⻮齿⻰龙⻳龟⼾户"

// plain undoes a fault of PDF writers. A font draws 工 and the radical ⼯ with one
// shape, and a writer that works back from the shape names the radical.
func plain(char rune) rune {
	switch {
	case char == lineEndHyphen:
		return '-'
	case char >= 0x2e80 && char <= 0x2fdf, char >= 0xf900 && char <= 0xfaff:
		if _, after, found := strings.Cut(radicals, string(char)); found {
			return []rune(after)[0]
		}
		return []rune(norm.NFKC.String(string(char)))[0]
	}
	return char
}
