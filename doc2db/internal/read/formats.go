package read

import (
	"regexp"
	"strings"
)

// numberFormat is what matters of a cell's style.
type numberFormat struct {
	display display
	// digits is the width to which a format such as 000000 pads whole numbers.
	digits      int
	twoDecimals bool
	currency    string
}

var (
	zerosFormat       = regexp.MustCompile(`^(?:\[\$-\w+\])?(00+)(?:_.|\\? )?(?:;.*)?$`)
	twoDecimalsFormat = regexp.MustCompile(`^[0#]+\.00(?:_.|\\? )?(?:;.*)?$`)
	// fragileNumber could pass for thousands, or for a year and month that has lost its zero.
	fragileNumber = regexp.MustCompile(`^(-?[1-9]\d{0,2}\.\d{3}|(19|20)\d\d\.1)$`)
)

// twoDecimalsID is the built-in format 0.00.
const twoDecimalsID = 2

func (b *workbook) format(id int32) numberFormat {
	format, known := b.formats[id]
	if known {
		return format
	}
	// A style that the workbook lacks is the general one.
	if style, err := b.GetStyle(int(id)); err == nil {
		format = numberFormat{display: displayOf(style), twoDecimals: style.NumFmt == twoDecimalsID}
		if style.CustomNumFmt != nil && format.display == asNumber {
			format.readCode(*style.CustomNumFmt)
		}
	}
	b.formats[id] = format
	return format
}

func (f *numberFormat) readCode(code string) {
	if zeros := zerosFormat.FindStringSubmatch(code); zeros != nil {
		f.digits = len(zeros[1])
	}
	f.twoDecimals = twoDecimalsFormat.MatchString(code)
	// [$ opens a locale, and is no dollar sign.
	code = strings.NewReplacer("[$", "", "￥", "¥", "元", "¥").Replace(code)
	for _, sign := range []string{"¥", "$", "€", "£", "₹"} {
		if strings.Contains(code, sign) {
			f.currency = sign
		}
	}
}

// mixedCurrencies returns the columns whose formats show more than one currency.
func (b *workbook) mixedCurrencies(numbers []numberCell) map[int32]bool {
	last, mixed := map[int32]string{}, map[int32]bool{}
	for _, at := range numbers {
		if currency := b.format(at.style).currency; currency != "" {
			mixed[at.column] = mixed[at.column] || last[at.column] != "" && last[at.column] != currency
			last[at.column] = currency
		}
	}
	return mixed
}

// showNumber rewrites a number cell of the row with what its format adds to its meaning.
func (b *workbook) showNumber(r *row, at numberCell, withCurrency bool) {
	column, format := int(at.column-1), b.format(at.style)
	number := b.spell(r.cells[column], at.style)
	shown, fragile := number, strings.Contains(number, ".") && fragileNumber.MatchString(number)
	switch {
	case number == "":
	case withCurrency:
		shown = format.currency + number
	case len(number) < format.digits && !strings.ContainsAny(number, "-.eE"):
		shown = strings.Repeat("0", format.digits-len(number)) + number
	case fragile && format.twoDecimals && strings.HasSuffix(number, ".1"):
		shown += "0"
	}
	r.cells[column] = shown
	if fragile || shown != number {
		r.setStored(column, number)
	}
}
