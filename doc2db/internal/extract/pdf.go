package extract

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

var errScan = errors.New("it is a scan with no text; run OCR on it first")

// pdfEngine is PDFium, compiled to WebAssembly.
type pdfEngine struct{ pool pdfium.Pool }

func (e *pdfEngine) start() (err error) {
	if e.pool != nil {
		return nil
	}
	runtime := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling)
	// Compiling takes seconds. Where its result cannot be kept, each run compiles again.
	if folder, err := os.UserCacheDir(); err == nil {
		if cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(folder, "bole")); err == nil {
			runtime = runtime.WithCompilationCache(cache)
		}
	}
	// Without an FSConfig, the module could open every file of the machine.
	e.pool, err = webassembly.Init(webassembly.Config{
		MaxIdle: 1, MaxTotal: 1, RuntimeConfig: runtime, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
	})
	if err != nil {
		return fmt.Errorf("starting PDFium: %w", err)
	}
	return nil
}

// read gives each file an instance of its own, so that a damaged one can spoil no other.
func (e *pdfEngine) read(data []byte) (Document, error) {
	if err := e.start(); err != nil {
		return Document{}, err
	}
	engine, err := e.pool.GetInstance(time.Minute)
	if err != nil {
		return Document{}, err
	}
	defer func() { _ = engine.Close() }()
	doc, err := readPDF(engine, data)
	switch {
	case errors.Is(err, pdferrors.ErrPassword), errors.Is(err, pdferrors.ErrSecurity):
		return doc, errEncrypted
	case errors.Is(err, pdferrors.ErrFormat):
		return doc, errors.New("it is damaged: it is not a whole PDF file")
	}
	return doc, err
}

func readPDF(engine pdfium.Pdfium, data []byte) (Document, error) {
	opened, err := engine.OpenDocument(&requests.OpenDocument{File: &data})
	if err != nil {
		return Document{}, err
	}
	count, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return Document{}, err
	}
	doc := Document{Type: PDF}
	if title, err := engine.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: opened.Document, Tag: "Title"}); err == nil {
		doc.Title = title.Value
	}
	var runs []run
	var damaged, scanned []string
	unnamed := 0
	fields := &form{engine: engine, document: opened.Document}
	defer fields.close()
	if fields.isXFA() {
		doc.Gaps = append(doc.Gaps, "it is an XFA form, whose values are not read; print it to a PDF first")
	}
	for n := range count.PageCount {
		page := requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: n}}
		glyphs, unknown, err := glyphsOf(engine, page)
		unnamed += unknown
		filled, formErr := fields.fill(page, layOut(glyphs, strokesOf(engine, page)))
		if err != nil || formErr != nil {
			damaged = append(damaged, strconv.Itoa(n+1))
		} else if len(glyphs) == 0 && unknown == 0 && isDrawn(engine, page) {
			scanned = append(scanned, strconv.Itoa(n+1))
		}
		runs = append(runs, filled...)
	}
	if len(damaged) > 0 {
		doc.Gaps = append(doc.Gaps, "it is damaged on page "+strings.Join(damaged, ", "))
	}
	if unnamed > 0 {
		doc.Gaps = append(doc.Gaps, fmt.Sprintf("its fonts do not say which characters %d of their shapes are", unnamed))
	}
	doc.Text = joinRuns(runs)
	switch {
	case len(runs) == 0 && len(doc.Gaps) > 0:
		return doc, errors.New(strings.Join(doc.Gaps, "; "))
	case len(runs) == 0 && len(scanned) > 0:
		return doc, errScan
	case len(scanned) > 0:
		doc.Gaps = append(doc.Gaps, "it is a scan with no text on page "+strings.Join(scanned, ", "))
	}
	return doc, nil
}

// outlinedObjects is more shapes than a blank page has for its background and rules.
const outlinedObjects = 50

// isDrawn tells a page without text from a blank one: it has a picture, or letters drawn as shapes.
func isDrawn(engine pdfium.Pdfium, page requests.Page) bool {
	objects, err := engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	if err != nil || objects.Count > outlinedObjects {
		return true
	}
	for i := range objects.Count {
		object, err := engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})
		if err != nil {
			return true
		}
		kind, err := engine.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
		if err != nil || kind.Type == enums.FPDF_PAGEOBJ_IMAGE || kind.Type == enums.FPDF_PAGEOBJ_FORM {
			return true
		}
	}
	return false
}
