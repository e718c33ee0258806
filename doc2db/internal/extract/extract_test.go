package extract

import (
	"archive/zip"
	"bytes"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"bole/common/schema"
)

// wrappedText runs over several lines in the PDF files.
const wrappedText = "负责分布式搜索引擎的架构设计与性能优化，带领团队完成推荐系统重构，使用Java和Kubernetes搭建高可用微服务平台，日均处理请求超过十亿次，并且主导数据仓库迁移与自然语言处理模型上线工作。"

func newReader() *Reader { return &Reader{Options: Options{Encoding: "utf-8", MaxUnpacked: 1 << 20}} }

func fixture(t *testing.T, name string) File {
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return File{Name: name, Data: data}
}

func encoded(t *testing.T, as encoding.Encoding, text string) string {
	data, err := as.NewEncoder().String(text)
	require.NoError(t, err)
	return data
}

func zipped(t *testing.T, name, content string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	part, err := archive.Create(name)
	require.NoError(t, err)
	_, err = part.Write([]byte(content))
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	return data.Bytes()
}

func TestFilesOfRealPrograms(t *testing.T) {
	reader := newReader()
	writer := []string{"工作经历", wrappedText, "精通机器学习与 open source tools", "学历", "硕士研究生", "期望城市", "乌鲁木齐", "文本框里的注册会计师"}
	for _, c := range []struct {
		name, kind, title string
		inOrder           []string
	}{
		{"writer.docx", DOCX, "后端工程师简历", writer},
		{"writer.pdf", PDF, "后端工程师简历", writer},
		{"calc.xlsx", XLSX, "候选人名单", []string{"职位 城市", "数据分析师 哈尔滨", "第二张表"}},
		{"impress.pptx", PPTX, "作品集", []string{"交互设计", "用户研究"}},
		{"chromium.pdf", PDF, "算法工程师简历", []string{"个人简历", "专业技能", "熟悉深度学习框架以及计算机视觉和语音识别算法", "项目经验", wrappedText,
			"Built a search engine that answers thousands of queries a second on two small cores, with exact totals.", "页脚写在最前面"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			doc, err := reader.Read(fixture(t, c.name))
			require.NoError(t, err)
			require.Equal(t, Document{Type: c.kind, Title: c.title, Text: doc.Text}, doc)
			// A line break may remain where it splits no word.
			text := regexp.MustCompile(`(，|Kubernetes)\s`).ReplaceAllString(doc.Text, "$1")
			require.Equal(t, strings.Join(c.inOrder, " "), strings.ReplaceAll(text, "\n", " "))
		})
	}

	t.Run("faults", func(t *testing.T) {
		pdf, docx := fixture(t, "writer.pdf").Data, fixture(t, "writer.docx").Data
		for cause, files := range map[string][]File{
			"encrypted":      {fixture(t, "encrypted.pdf"), {Name: "a.docx", Data: []byte(oleMagic + oleEncrypted)}},
			"scan":           {fixture(t, "scan.pdf")},
			"damaged":        {{Name: "a.pdf", Data: pdf[:len(pdf)/2]}, {Name: "a.docx", Data: docx[:len(docx)/2]}, {Name: "a.pdf", Data: []byte("text")}, {Data: zipped(t, "word/document.xml", "<p><t>cut")}},
			"empty":          {{Name: "a.txt"}},
			"no text":        {{Name: "a.txt", Data: []byte(" \n")}},
			"unpacks":        {{Data: zipped(t, "word/document.xml", strings.Repeat(" ", 2<<20))}},
			"old Office":     {{Name: "a.doc", Data: []byte(oleMagic)}},
			"picture":        {{Name: "a.png", Data: []byte("\x89PNG\r\n\x1a\n")}},
			"it is not PDF,": {{Name: "a.zip", Data: zipped(t, "a.txt", "text")}, {Name: "a.exe", Data: []byte("MZ\x00")}},
			"-encoding":      {{Name: "a.txt", Data: []byte(encoded(t, simplifiedchinese.GBK, "软件工程师"))}},
		} {
			for _, file := range files {
				_, err := reader.Read(file)
				require.ErrorContains(t, err, cause, file.Name)
			}
		}
		doc, err := reader.Read(fixture(t, "half-scan.pdf"))
		require.NoError(t, err)
		require.Equal(t, Document{Type: PDF, Title: "half-scan", Text: "Cover", Gaps: []string{"it is a scan with no text on page 2"}}, doc)
	})

	t.Run("a spoiled file spoils no other", func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, name := range []string{"writer.pdf", "writer.docx", "calc.xlsx"} {
			want, err := reader.Read(fixture(t, name))
			require.NoError(t, err)
			for range 5 {
				file := fixture(t, name)
				for range 20 {
					file.Data[random.IntN(len(file.Data))]++
				}
				doc, err := reader.Read(file)
				require.True(t, err != nil || doc.Text != "")
			}
			got, err := reader.Read(fixture(t, name))
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	})
}

func TestTexts(t *testing.T) {
	const page = `<title>招聘</title><script>var hidden</script><style>p{}</style><nav><a href="/">首页</a></nav>
		<div class="top-menu"><a href="/a">关于</a></div><div class="has-menu"><p>软件<b>工程</b>师
		招募</p><table><tr><td>北京<td>上海</table><span class=tag>Java</span><span class=tag>Go</span></div>`
	const pageText = "软件工程师招募\n北京 上海\nJava Go"
	for _, c := range []struct{ name, contentType, data, kind, title, text string }{
		{"a.html", "", page, HTML, "招聘", pageText},
		{"a.doc", "", "<html>" + page, HTML, "招聘", pageText},
		{"a.htm", "", encoded(t, simplifiedchinese.GBK, `<meta charset="gb2312">`+page), HTML, "招聘", pageText},
		{"a", "text/html; charset=GBK", encoded(t, simplifiedchinese.GBK, `<meta charset="utf-8">`+page), HTML, "招聘", pageText},
		{"a.md", "", "# 简历\r\n\r\n精通**机器**学习，见[主页](http://example.com)\r\n", Markdown, "简历", "简历\n精通机器学习，见主页"},
		{"测试.TXT", "", "\ufeff第一行\r\n\r\n第二行\r第三行", Text, "测试", "第一行\n第二行\n第三行"},
		{"a.txt", "", encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "记事本"), Text, "a", "记事本"},
	} {
		doc, err := newReader().Read(File{c.name, c.contentType, []byte(c.data)})
		require.NoError(t, err, c.name)
		require.Equal(t, Document{Type: c.kind, Title: c.title, Text: c.text, Page: doc.Page}, doc, c.name)
	}
}

func TestLongTextIsCutAloud(t *testing.T) {
	doc, err := newReader().Read(File{Name: "a.txt", Data: bytes.Repeat([]byte("字"), schema.MaxTextBytes)})
	require.NoError(t, err)
	require.True(t, doc.Text == strings.Repeat("字", schema.MaxTextBytes/3))
	require.Len(t, doc.Gaps, 1)
	require.Contains(t, doc.Gaps[0], "its text is cut")
}
