package extract

import (
	"math"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Distances, in font sizes.
const (
	// A gap that exceeds its neighbours by this much is a space. Beside a Chinese character it
	// must be wider, since word processors leave a quarter between Chinese and Latin letters.
	latinSpace, chineseSpace = 0.12, 0.4
	// bareCellGap parts two ideographs if neither has such a gap on its other side, as in a tight table without borders.
	bareCellGap = 0.15
	// cellGap is a space so wide that it parts cells or columns.
	cellGap = 0.9
	// widestTracking is the most by which the letters of one word are spread.
	widestTracking = 2.5
	// widestLeading is the most between the baselines of one paragraph.
	widestLeading = 3.2
)

// run is a stretch of one line with no wide gap in it.
type run struct {
	text                 string
	left, right, y, size float64
	// floor is the position of the border below it, or infinity.
	floor float64
	// row says that layout alone parts some of its ideographs, as it does cells.
	row bool
}

// runsOf cuts glyphs of one angle into runs.
func runsOf(glyphs []glyph, cells borders) (runs []run) {
	// gaps has the space before each glyph, which is infinite at the start of a line or a cell and after the last.
	gaps := make([]float64, len(glyphs)+1)
	for i := range gaps {
		gaps[i] = math.Inf(1)
		if i > 0 && i < len(glyphs) {
			before, g := glyphs[i-1], glyphs[i]
			if size := max(before.size, g.size); math.Abs(g.y-before.y) < size/2 && g.x > before.x-size/2 && !cells.part(before, g) {
				gaps[i] = max(g.x-before.x-before.width, 0) / size
			}
		}
	}
	var text strings.Builder
	for i, g := range glyphs {
		parted := gaps[i] > widestTracking
		if !parted {
			space := latinSpace
			if isWide(g.char) || isWide(glyphs[i-1].char) {
				space = chineseSpace
			}
			// Justified and spread text has the same gap between all its letters.
			parted = g.spaced || gaps[i] > min(gaps[i-1], gaps[i+1])+space ||
				isHan(g.char) && isHan(glyphs[i-1].char) && gaps[i] > max(gaps[i-1], gaps[i+1])+bareCellGap
		}
		if parted && gaps[i] > cellGap && (!g.spaced || gaps[i] > widestTracking) {
			text.Reset()
			runs = append(runs, run{left: g.x, right: g.x, y: g.y})
		} else if parted {
			text.WriteByte(' ')
			last := &runs[len(runs)-1]
			last.row = last.row || !g.spaced && isHan(g.char) && isHan(glyphs[i-1].char)
		}
		// Some writers make bold by drawing a character twice.
		if text.Len() == 0 || !isHan(g.char) || g.char != glyphs[i-1].char || g.x-glyphs[i-1].x > g.size/5 {
			text.WriteRune(g.char)
		}
		current := &runs[len(runs)-1]
		current.text, current.right, current.size = text.String(), max(current.right, g.x+g.width), max(current.size, g.size)
	}
	for i := range runs {
		runs[i].floor = cells.below(runs[i])
	}
	return runs
}

// isWide reports whether the character is Chinese, or punctuation of Chinese text.
func isWide(r rune) bool { return isHan(r) || r >= 0x3000 && r <= 0x30ff || r >= 0xff00 && r <= 0xffef }

func (r run) width() float64 { return (r.right - r.left) / r.size }

func (r run) sameSize(other run) bool { return math.Abs(r.size-other.size) < r.size/10 }

// isAbove reports whether next could be the following line of the same paragraph.
func (r run) isAbove(next run) bool {
	down := (next.y - r.y) / r.size
	return r.sameSize(next) && down > 0.5 && down < widestLeading && next.left < r.right && next.right > r.left-3*r.size
}

// joinRuns writes runs that are in reading order.
func joinRuns(runs []run) string {
	var out strings.Builder
	var end int
	for start := 0; start < len(runs); start = end {
		// A block is a stack of lines, whose longest shows where the margin is.
		margin := runs[start].right
		for end = start + 1; end < len(runs) && runs[end-1].isAbove(runs[end]); end++ {
			margin = max(margin, runs[end].right)
		}
		for i, r := range runs[start:end] {
			out.WriteString(closeUp(r.text))
			switch next := start + i + 1; {
			case next == len(runs):
			case math.Abs(runs[next].y-r.y) < r.size/2 && runs[next].left > r.left:
				out.WriteByte(' ')
			case !wraps(r, runs[next], margin, next < end, end-start):
				out.WriteByte('\n')
			}
		}
	}
	return out.String()
}

// newItem matches a line that begins with a label, as in 学历：本科.
var newItem = regexp.MustCompile(`^(\p{Han}{2}|\p{Han}{4})[：:]`)

// wraps reports whether a line ends only because it is full, so that it may end inside a word.
// A PDF does not say so. In doubt the lines are joined, since a search still finds both halves of a wrong join.
func wraps(line, next run, margin float64, inBlock bool, blockLines int) bool {
	last, _ := utf8.DecodeLastRuneInString(line.text)
	first, _ := utf8.DecodeRuneInString(next.text)
	slack, width := (margin-line.right)/line.size, line.width()
	switch {
	case line.row, line.floor < next.y, !math.IsInf(line.floor, 1) && next.left > line.right:
		// The next line is in another cell.
		return false
	case last == '-':
		return inBlock && slack < width/3 && width > 10
	case !isHan(last) || !isHan(first) || !line.sameSize(next):
		return false
	case !inBlock:
		// The paragraph may go on in the next column or on the next page.
		return slack < 1 && (width > 25 || width > 10 && blockLines > 2)
	case width > 12:
		// A character that may not begin a line takes the one before it down too.
		return slack < 2.1 && (width > 25 || !newItem.MatchString(next.text))
	}
	return slack < 1.1 && !newItem.MatchString(next.text)
}
