package extract

import "cmp"

// property is an element of Word's whose content is one attribute.
type property struct {
	Value string `xml:"val,attr"`
}

// on reads a switch, which is on if it is present and has no value.
func (p *property) on() bool { return p != nil && (p.Value == "" || isTrue(p.Value)) }

func isTrue(value string) bool { return value == "1" || value == "true" || value == "on" }

type runFormat struct {
	Style  property  `xml:"rStyle"`
	Vanish *property `xml:"vanish"`
}

type wordStyle struct {
	ID      string    `xml:"styleId,attr"`
	Type    string    `xml:"type,attr"`
	Default string    `xml:"default,attr"`
	BasedOn property  `xml:"basedOn"`
	Run     runFormat `xml:"rPr"`
}

// styleSheet is Word's element "styles".
type styleSheet struct {
	Defaults runFormat   `xml:"docDefaults>rPrDefault>rPr"`
	Styles   []wordStyle `xml:"style"`
}

// wordStyles knows which text is hidden. The zero value has no styles.
type wordStyles struct {
	// vanish has the setting of each style that has or inherits one.
	vanish           map[string]*property
	byDefault        bool
	defaultParagraph string
}

// maxStyleDepth ends a chain of styles that is a loop.
const maxStyleDepth = 64

func (sheet styleSheet) resolve() wordStyles {
	styles := wordStyles{vanish: map[string]*property{}, byDefault: sheet.Defaults.Vanish.on()}
	byID := map[string]wordStyle{}
	for _, style := range sheet.Styles {
		if style.ID != "" {
			byID[style.ID] = style
		}
		if style.Type == "paragraph" && isTrue(style.Default) {
			styles.defaultParagraph = style.ID
		}
	}
	for id, style := range byID {
		for depth := 0; style.Run.Vanish == nil && style.BasedOn.Value != "" && depth < maxStyleDepth; depth++ {
			style = byID[style.BasedOn.Value]
		}
		styles.vanish[id] = style.Run.Vanish
	}
	return styles
}

// hides treats vanish as a toggle: a run's own setting is final, and otherwise
// each of the table's, the paragraph's and the run's styles that sets it inverts it.
func (s wordStyles) hides(p *paragraph, run runFormat) bool {
	if run.Vanish != nil {
		return run.Vanish.on()
	}
	hidden, styled := false, false
	for _, id := range []string{p.tableStyle, cmp.Or(p.style, s.defaultParagraph), run.Style.Value} {
		hidden, styled = hidden != s.vanish[id].on(), styled || s.vanish[id] != nil
	}
	return hidden || !styled && s.byDefault
}
