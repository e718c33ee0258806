package extract

import (
	"cmp"
	"maps"
	"slices"
)

// layOut returns a page's runs in reading order. Text at another angle than most,
// such as a watermark, comes after it.
func layOut(glyphs []glyph, strokes []stroke) (runs []run) {
	byAngle := map[int][]glyph{}
	for _, g := range glyphs {
		byAngle[g.angle] = append(byAngle[g.angle], g)
	}
	for _, angle := range slices.SortedFunc(maps.Keys(byAngle), func(a, b int) int { return cmp.Or(len(byAngle[b])-len(byAngle[a]), a-b) }) {
		runs = append(runs, order(runsOf(byAngle[angle], bordersAt(angle, strokes)))...)
	}
	return runs
}

// order takes runs in the order of drawing. It cuts them apart along blank bands, top before
// bottom and left before right, again and again. Shapes alone cannot tell two columns from a
// table of two, but a writer draws the first column by column and the second row by row.
// So the best cut is the one that the order of drawing crosses least often.
func order(runs []run) []run {
	if len(runs) < 2 {
		return runs
	}
	best := cutAlong(runs, func(r run) (float64, float64) { return r.y - 0.7*r.size, r.y })
	if across := cutAlong(runs, func(r run) (float64, float64) { return r.left, r.right }); across.pieces != nil &&
		(best.pieces == nil || across.crossings < best.crossings) {
		best = across
	}
	if best.pieces == nil {
		return runs
	}
	ordered := make([]run, 0, len(runs))
	for _, piece := range best.pieces {
		ordered = append(ordered, order(piece)...)
	}
	return ordered
}

type cut struct {
	// pieces is nil where there is no blank band. Each is in the order of drawing.
	pieces    [][]run
	crossings int
}

// cutAlong cuts at the least crossed of the blank bands on one axis.
func cutAlong(runs []run, extent func(run) (from, to float64)) cut {
	start := func(i int) float64 {
		from, _ := extent(runs[i])
		return from
	}
	sorted := make([]int, len(runs))
	for i := range sorted {
		sorted[i] = i
	}
	slices.SortFunc(sorted, func(a, b int) int { return cmp.Compare(start(a), start(b)) })
	// A strip is the runs between two blank bands.
	stripOf, bands, reach := make([]int, len(runs)), 0, start(sorted[0])
	for _, i := range sorted {
		from, to := extent(runs[i])
		if from > reach {
			bands++
		}
		stripOf[i], reach = bands, max(reach, to)
	}
	if bands == 0 {
		return cut{}
	}
	crossings := make([]int, bands+1)
	for i := 1; i < len(runs); i++ {
		crossings[min(stripOf[i-1], stripOf[i])]++
		crossings[max(stripOf[i-1], stripOf[i])]--
	}
	for band := 1; band < bands; band++ {
		crossings[band] += crossings[band-1]
	}
	fewest, pieceOf := slices.Min(crossings[:bands]), make([]int, bands+1)
	for band := range bands {
		pieceOf[band+1] = pieceOf[band]
		if crossings[band] == fewest {
			pieceOf[band+1]++
		}
	}
	pieces := make([][]run, pieceOf[bands]+1)
	for i, r := range runs {
		pieces[pieceOf[stripOf[i]]] = append(pieces[pieceOf[stripOf[i]]], r)
	}
	return cut{pieces, fewest}
}
