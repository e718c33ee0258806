package extract

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

func readWhole(t *testing.T, name, data string) string {
	t.Helper()
	doc, err := newReader().Read(File{Name: name, Data: []byte(data)})
	assert.NoError(t, err, name)
	assert.Empty(t, doc.Gaps, name)
	return doc.Text
}

// docx takes the body, and then the kind of relation, the name and the content of each other part.
func docx(t *testing.T, body string, others ...[3]string) string {
	parts, relations := map[string]string{"word/document.xml": "<document><body>" + body + "</body></document>"}, ""
	for _, other := range others {
		relations += fmt.Sprintf(`<Relationship Id=%q Type="x/%s" Target=%[1]q/>`, other[1], other[0])
		parts["word/"+other[1]] = other[2]
	}
	parts["word/_rels/document.xml.rels"] = "<Relationships>" + relations + "</Relationships>"
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, content := range parts {
		part, err := archive.Create(name)
		require.NoError(t, err)
		_, err = part.Write([]byte(content))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return data.String()
}

func mhtml(charset, transfer, page string) string {
	return "MIME-Version: 1.0\r\nContent-Type: multipart/related;\r\n\tboundary=\"b\"\r\n\r\n--b\r\nContent-Type: text/html; charset=" + charset +
		"\r\nContent-Transfer-Encoding: " + transfer + "\r\n\r\n" + page + "\r\n--b\r\nContent-Type: image/png\r\n\r\npicture\r\n--b--\r\n"
}

func TestAsJobSitesSave(t *testing.T) {
	// The name has two characters that GBK lacks.
	const name, office = "刘䶮𠮷会计", ` xmlns:w="http://schemas.microsoft.com/office"`
	gb := func(text string) string { return encoded(t, simplifiedchinese.GB18030, text) }
	run := "<w:p><w:r><w:t>" + name + "</w:t></w:r><w:r><w:rPr><w:vanish/></w:rPr><w:t>隐藏</w:t></w:r></w:p>"
	word := "<w:wordDocument" + office + "><w:body>" + run + "</w:body></w:wordDocument>"
	for file, data := range map[string]string{
		"gb2312.html":  gb("<meta charset=gb2312>" + name),
		"fragment.doc": gb("<meta charset=gb2312><span>" + name),
		"xhtml.doc":    gb(`<?xml version="1.0" encoding="gb2312"?><html>` + name),
		"utf16.doc":    encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "<html>"+name),
		"hidden.doc":   "<style><!-- /* Styles */\nspan.h\n{mso-hide:all} --></style>" + name + "<span class=h>隐</span><b style='mso-hide:all'>藏</b>",
		"base64.doc":   "\ufeff\r\n" + mhtml("gb2312", "base64", base64.StdEncoding.EncodeToString([]byte(gb(name)))),
		"mixed.doc":    "Content-Type:multipart/related;boundary=--=_b\r\n\r\n----=_b\r\nContent-Type:text/html\n\n" + name + "\n----=_b--",
		"cr.doc":       strings.ReplaceAll(mhtml("utf-8", "quoted-printable", "<p=\r\n>"+name), "\n", ""),
		"long.mht":     mhtml("utf-8", "quoted-printable", strings.Repeat("<p class=3Da>", 400)+name),
		"2003.doc":     gb(`<?xml version="1.0" encoding="gb2312"?><?mso-application progid="Word.Document"?>` + word),
		"2003.xls":     "<Workbook" + office + "><Worksheet><Table><Row><Cell><Data><B>" + name + "</B></Data></Cell></Row></Table></Worksheet></Workbook>",
		"flat.doc":     "<package" + office + `><part name="/word/document.xml"><xmlData><document>` + run + "</document></xmlData></part></package>",
	} {
		assert.Equal(t, name, readWhole(t, file, data), file)
		outer := docx(t, `<p><t>之前</t></p><altChunk id="`+file+`"/><p><t>之后</t></p>`, [3]string{"aFChunk", file, data})
		assert.Equal(t, "之前\n"+name+"\n之后", readWhole(t, "a.docx", outer), file)
	}
	whole := mhtml("utf-8", "8bit", "<p>"+name+"<p>more")
	doc, err := newReader().Read(File{Name: "cut.doc", Data: []byte(whole[:strings.Index(whole, "more")])})
	require.NoError(t, err)
	require.Equal(t, Document{Type: HTML, Title: "cut", Text: name, Gaps: []string{"it is damaged: unexpected EOF"}}, doc)
}

func TestEmbeddedDocuments(t *testing.T) {
	embed := func(inner string) string {
		return docx(t, `<altChunk id="a.docx"/>`, [3]string{"aFChunk", "a.docx", inner})
	}
	nested := embed(docx(t, "<p><t>会计</t></p>"))
	require.Equal(t, "会计", readWhole(t, "a.docx", nested))
	for range maxEmbeddingDepth {
		nested = embed(nested)
	}
	for cause, data := range map[string]string{
		"documents deep": nested, "unpacks": embed(docx(t, strings.Repeat(" ", 2<<20))), "old Office": embed(`{\rtf1}`), "missing": docx(t, `<altChunk id="a"/>`),
	} {
		_, err := newReader().Read(File{Name: "a.docx", Data: []byte(data)})
		require.ErrorContains(t, err, cause)
	}
}

func TestHiddenWordText(t *testing.T) {
	const styles = `<styles><style styleId="h"><rPr><vanish/></rPr></style><style styleId="child"><basedOn val="h"/></style>
		<style styleId="shown"><basedOn val="h"/><rPr><vanish val="0"/></rPr></style><style styleId="loop"><basedOn val="loop"/></style></styles>`
	const body = `<p><pPr><rPr><vanish/></rPr></pPr><r><t>a</t></r><r><rPr><vanish/></rPr><t>X</t><p><r><t>X</t></r></p></r><r><rPr><rStyle val="child"/></rPr><t>X</t></r>
		<r><rPr><rStyle val="shown"/><rPrChange><rPr><vanish/></rPr></rPrChange></rPr><t>b</t></r><r><rPr><rStyle val="loop"/></rPr><t>c</t></r></p>
		<p><pPr><pStyle val="child"/></pPr><r><t>X</t></r><r><rPr><vanish val="false"/></rPr><t>d</t></r><r><rPr><rStyle val="h"/></rPr><t>e</t></r></p>
		<tbl><tblPr><tblStyle val="h"/></tblPr><p><r><t>X</t></r></p></tbl><p><r><t>f</t></r></p>`
	require.Equal(t, "abc\nde\nf", readWhole(t, "a.docx", docx(t, body, [3]string{"styles", "styles.xml", styles})))
}

func TestChineseDateFormats(t *testing.T) {
	for format, want := range map[any]string{
		31: "2026年3月1日", 57: "2026年3月", 58: "3月1日", `yyyy"年"m"月"d"日";@`: "2026年3月1日", `yyyy年m月d日`: "2026年3月1日", `yyyy\年m\月`: "2026年3月",
		`[$-804]yyyy"年"m"月"`: "2026年3月", `[DBNum1][$-804]yyyy"年"m"月"d"日";@`: "二○二六年三月一日", `[$-804]aaaa;@`: "星期日", `[$-zh-CN]yyyy"年"m"月"`: "2026年3月",
	} {
		book, style := excelize.NewFile(), new(excelize.Style)
		if code, custom := format.(string); custom {
			style.CustomNumFmt = &code
		}
		style.NumFmt, _ = format.(int)
		id, err := book.NewStyle(style)
		require.NoError(t, err)
		require.NoError(t, book.SetCellValue("Sheet1", "A1", 46082))
		require.NoError(t, book.SetCellStyle("Sheet1", "A1", "A1", id))
		data, err := book.WriteToBuffer()
		require.NoError(t, err)
		assert.Equal(t, want, readWhole(t, "a.xlsx", data.String()), format)
	}
}

// filledForm has no table of offsets, which PDFium rebuilds.
const filledForm = `%PDF-1.7
1 0 obj <</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[5 0 R 7 0 R 8 0 R 9 0 R 10 0 R 11 0 R 16 0 R]>>>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R 14 0 R]/Count 2>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Annots[7 0 R 6 0 R 8 0 R 9 0 R 10 0 R 11 0 R 12 0 R 13 0 R]
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 55>> stream
BT /F 12 Tf 50 700 Td (Name) Tj 0 -30 Td (City) Tj ET  
endstream endobj
5 0 obj <</FT/Tx/T(name)/V<FEFF5F204E09>/Kids[6 0 R]>> endobj
6 0 obj <</Subtype/Widget/Parent 5 0 R/Rect[100 695 200 715]>> endobj
7 0 obj <</Subtype/Widget/FT/Ch/Ff 131072/T(city)/Opt[[(1)(Beijing)][(2)(Harbin)]]/V(2)/Rect[100 665 200 685]>> endobj
8 0 obj <</Subtype/Widget/FT/Tx/Ff 8192/T(password)/V(secret)/Rect[100 600 200 620]>> endobj
9 0 obj <</Subtype/Widget/FT/Tx/F 2/T(hidden)/V(secret)/Rect[100 570 200 590]>> endobj
10 0 obj <</Subtype/Widget/FT/Btn/T(a)/V/Married/AS/Married/Rect[100 540 120 560]>> endobj
11 0 obj <</Subtype/Widget/FT/Btn/T(b)/V/Off/AS/Off/Rect[100 510 120 530]>> endobj
12 0 obj <</Subtype/FreeText/Contents(Typed)/Rect[100 480 200 500]>> endobj
13 0 obj <</Subtype/Widget/FT/Tx/T(unlisted)/V(Merged)/Rect[100 450 200 470]>> endobj
14 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 15 0 R/Annots[16 0 R]
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
15 0 obj <</Length 78>> stream
BT /F 10 Tf 50 700 Td (28) Tj 12 0 Td (15) Tj ET 40 695 21.5 20 re 1 w 0 G S  
endstream endobj
16 0 obj <</Subtype/Widget/FT/Tx/T(second)/V(Last)/Rect[100 450 200 470]>> endobj
trailer <</Root 1 0 R>>
%%EOF`

func TestPDFFormsAndTables(t *testing.T) {
	reader := newReader()
	for want, file := range map[string]File{
		"Name 张三\nCity Harbin\nMarried\nTyped\nMerged\n28 15\nLast": {Name: "form.pdf", Data: []byte(filledForm)},
		"姓名 张三 性别 男 Java Go\n城市 北京 年龄 28 2019 15\n学校 专业 学历\n复旦 会计 本科\n工作单位\n华为技术\n数据分析工程师\n负责搜索引擎开发": fixture(t, "table.pdf"),
	} {
		doc, err := reader.Read(file)
		require.NoError(t, err)
		assert.Empty(t, doc.Gaps)
		assert.Equal(t, want, doc.Text)
	}
}
