package extract

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// passwordField is the flag of a text field that shows its value as dots.
const passwordField = 1 << 13

// bareTick matches the states of a ticked box that do not say what was chosen.
var bareTick = regexp.MustCompile(`(?i)^(yes|on|true|是|(choice)?\d+)$`)

// form reads what was filled in or typed on a PDF, which is no part of its pages' text.
type form struct {
	engine   pdfium.Pdfium
	document references.FPDF_DOCUMENT
	// handle is empty until a field is met.
	handle references.FPDF_FORMHANDLE
}

func (f *form) open() error {
	if f.handle != "" {
		return nil
	}
	// Nothing is shown and no script runs, but these must be set.
	opened, err := f.engine.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{Document: f.document, FormFillInfo: structs.FPDF_FORMFILLINFO{
		FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
		FFI_SetCursor:          func(enums.FXCT) {},
		FFI_SetTimer:           func(int, func(int)) int { return 0 },
		FFI_KillTimer:          func(int) {},
		FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
		FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
		FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return enums.FPDF_PAGE_ROTATION_NONE },
		FFI_ExecuteNamedAction: func(string) {},
	}})
	if err == nil {
		f.handle = opened.FormHandle
	}
	return err
}

func (f *form) close() {
	if f.handle != "" {
		_, _ = f.engine.FPDFDOC_ExitFormFillEnvironment(&requests.FPDFDOC_ExitFormFillEnvironment{FormHandle: f.handle})
	}
}

// isXFA reports whether the values are in XML, which this PDFium does not read, and not in fields.
func (f *form) isXFA() bool {
	kind, err := f.engine.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: f.document})
	return err == nil && kind.FormType == enums.FPDF_FORMTYPE_XFA_FULL
}

// fill puts a page's values among its runs.
func (f *form) fill(page requests.Page, runs []run) ([]run, error) {
	count, err := f.engine.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})
	if err != nil {
		return runs, err
	}
	var failed error
	for i := range count.Count {
		found, err := f.engine.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: page, Index: i})
		if err != nil {
			// A list of annotations may have holes.
			continue
		}
		value, err := f.shown(found.Annotation)
		failed = cmp.Or(failed, err)
		if strings.TrimSpace(value) != "" {
			var box structs.FPDF_FS_RECTF
			if bounds, err := f.engine.FPDFAnnot_GetRect(&requests.FPDFAnnot_GetRect{Annotation: found.Annotation}); err == nil {
				box = bounds.Rect
			}
			runs = insertValue(runs, value, box)
		}
		_, _ = f.engine.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: found.Annotation})
	}
	return runs, failed
}

// insertValue puts a value after the nearest run on its left, else before the first run below it.
func insertValue(runs []run, value string, box structs.FPDF_FS_RECTF) []run {
	top, bottom := -float64(max(box.Top, box.Bottom)), -float64(min(box.Top, box.Bottom))
	// No text has this size, so the value is never taken for the rest of a line.
	filled := run{text: value, left: float64(box.Left), right: float64(box.Right), y: bottom, size: 0.01}
	label := -1
	for i, r := range runs {
		if r.y > top && r.y-r.size <= bottom && r.left < filled.left && (label < 0 || r.left >= runs[label].left) {
			label = i
		}
	}
	at := label + 1
	if label >= 0 {
		filled.y = runs[label].y
	} else {
		at = slices.IndexFunc(runs, func(r run) bool { return r.y > top })
	}
	if at < 0 {
		at = len(runs)
	}
	return slices.Insert(runs, at, filled)
}

// shown returns the text that an annotation puts on the page.
func (f *form) shown(annotation references.FPDF_ANNOTATION) (string, error) {
	kind, err1 := f.engine.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: annotation})
	flags, err2 := f.engine.FPDFAnnot_GetFlags(&requests.FPDFAnnot_GetFlags{Annotation: annotation})
	switch err := errors.Join(err1, err2); {
	case err != nil, flags.Flags&(enums.FPDF_ANNOT_FLAG_HIDDEN|enums.FPDF_ANNOT_FLAG_NOVIEW) != 0:
		return "", err
	case kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_FREETEXT:
		return f.entry(annotation, "Contents"), nil
	case kind.Subtype != enums.FPDF_ANNOT_SUBTYPE_WIDGET:
		return "", nil
	}
	if err := f.open(); err != nil {
		return "", err
	}
	return f.value(annotation), nil
}

// entry returns a string or a name in the annotation's dictionary, or "".
func (f *form) entry(annotation references.FPDF_ANNOTATION, key string) string {
	found, err := f.engine.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: annotation, Key: key})
	if err != nil {
		return ""
	}
	return found.Value
}

func (f *form) value(widget references.FPDF_ANNOTATION) string {
	kind, err := f.engine.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: f.handle, Annotation: widget})
	if err != nil || kind.FormFieldType <= enums.FPDF_FORMFIELD_TYPE_UNKNOWN || kind.FormFieldType > enums.FPDF_FORMFIELD_TYPE_SIGNATURE {
		// Programs that merge files keep the widgets and lose the list of fields.
		flags, err := f.engine.FPDFAnnot_GetNumberValue(&requests.FPDFAnnot_GetNumberValue{Annotation: widget, Key: "Ff"})
		if f.entry(widget, "FT") == "Btn" || err == nil && int(flags.Value)&passwordField != 0 {
			return f.ticked(widget)
		}
		return f.entry(widget, "V")
	}
	switch kind.FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_CHECKBOX, enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON:
		return f.ticked(widget)
	case enums.FPDF_FORMFIELD_TYPE_COMBOBOX, enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		return cmp.Or(f.chosen(widget), f.typed(widget))
	case enums.FPDF_FORMFIELD_TYPE_TEXTFIELD:
		return f.typed(widget)
	}
	return ""
}

func (f *form) typed(widget references.FPDF_ANNOTATION) string {
	flags, err := f.engine.FPDFAnnot_GetFormFieldFlags(&requests.FPDFAnnot_GetFormFieldFlags{FormHandle: f.handle, Annotation: widget})
	if err == nil && flags.Flags&passwordField != 0 {
		return ""
	}
	value, err := f.engine.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: f.handle, Annotation: widget})
	if err != nil {
		return f.entry(widget, "V")
	}
	return value.FormFieldValue
}

// ticked returns the choice that a ticked box stands for, else a tick beside the page's own label.
func (f *form) ticked(widget references.FPDF_ANNOTATION) string {
	switch state := f.entry(widget, "AS"); {
	case state == "" || state == "Off":
		return ""
	case bareTick.MatchString(state):
		return "☑"
	default:
		return state
	}
}

// chosen returns the labels of a list's selected options, whose values may be mere codes.
func (f *form) chosen(widget references.FPDF_ANNOTATION) string {
	count, err := f.engine.FPDFAnnot_GetOptionCount(&requests.FPDFAnnot_GetOptionCount{FormHandle: f.handle, Annotation: widget})
	if err != nil {
		return ""
	}
	var labels []string
	for i := range count.OptionCount {
		option, err := f.engine.FPDFAnnot_IsOptionSelected(&requests.FPDFAnnot_IsOptionSelected{FormHandle: f.handle, Annotation: widget, Index: i})
		if err != nil || !option.IsOptionSelected {
			continue
		}
		if label, err := f.engine.FPDFAnnot_GetOptionLabel(&requests.FPDFAnnot_GetOptionLabel{FormHandle: f.handle, Annotation: widget, Index: i}); err == nil {
			labels = append(labels, label.OptionLabel)
		}
	}
	return strings.Join(labels, " ")
}
