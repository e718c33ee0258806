package guess

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"bole/common/fold"
	"bole/common/query"
)

// These match a name's words, as given by words. In both languages the last word says what a column holds.
var (
	secretName = ending(`pass ?word.*|passwd.*|pwd.*|secret( key)?|salt|token|hash|otp|(api|access|private) ?key|ssn|id ?card( no| number)?|card (no|number)|(national|citizen|resident) id|(identity|passport|social security)( card)? (no|number)|passport|sfzh?`,
		`密码.{0,3}|口令|密钥|私钥|令牌|(身份证件?|护照)(编?号码?)?|证件编?号码?|社保卡?号|银行卡号?`)
	keyName    = ending(`u?id`, `编号|工号|学号`)
	ownKeyName = regexp.MustCompile(`^(u?id|编号)$`)
	codeName   = ending(`phone|mobile|tel|telephone|fax|zip|zipcode|postcode|code|no|(phone|mobile|order|serial|account) number|sku|isbn|barcode|qq`, `电话|手机|号|邮编|码`)
	titleName  = ending(`title|name|subject|headline|position|question|jobtitle|jobname|designation`, `标题|题目|主题|名称|姓名|名字|品名|书名|片名|职位名?|岗位名?|问题`)
	tagsName   = ending(`tags?|skills?|keywords?|labels|categories|benefits|genres`, `标签|技能(要求)?|关键[词字]|福利(待遇)?`)
	proseName  = ending(`description|desc|body|content|text|summary|abstract|notes?|comments?|remarks?|bio|details?|answer|address`,
		`描述|简介|介绍|内容|正文|摘要|备注|说明|详情|职责|评价|评论|经历|地址`)
	cityName = ending(`city( name)?|location`, `城市(名称)?|地区|所在地|地点`)
	enumName = ending(`(type|kind|status|state|category|gender|sex|degree|education|level|country|province|region|district|brand|department|industry|currency|colou?r)( name)?`,
		`(类型|类别|分类|状态|性别|学历|学位|级别|等级|国家|省份?|区县?|品牌|部门|行业|规模|颜色)(名称|要求)?`)
	timeName = ending(`date|time|day|at|on|birthday|posted|created|updated|published|timestamp|epoch|expiry|deadline|month|birth|dob`, `日期|时间戳?|日|年月|月份|出生`)
	// dateName is a timeName that no duration or count has, as response_time or per_day might.
	dateName = ending(`date( \w+)?|datetime|\w+ed (at|on)|(post(ed|ing)?|create|update|publish)(e?d)? time|birthday|posted|created|updated|published|expiry|deadline|birth|dob`,
		`日期|(发布|更新|创建|入职|离职|毕业|截止|投递|注册|报名|面试)(时间|日)|生日|出生(年月日?)?`)

	idName       = ending(`\w*uuid|\w*guid|u?id|open ?id|union ?id`, `唯一标识|主键`)
	employerName = ending(`(company|employer|organi[sz]ation|org|corp|firm|agency|school|university|college)( ?(full |short )?name)?`,
		`(公司|企业|单位|机构|雇主|学校|院校|大学)(名称?|全称|简称|名字)?`)
	yearsName = ending(`(years?|yrs)( of \w+)?|experience|seniority|tenure|work ?years?`, `年限|工龄|司龄|教龄|驾龄|年数|经验`)
	ageName   = ending(`age`, `年龄`)
	// writtenUnit ends a heading such as 月薪(元) or salary_k.
	writtenUnit = regexp.MustCompile(`\((?:单位:?)?\s*(\p{Han}{1,3}|k|w|kg|cm|km|%)(?:/.{1,5})?\)$|[_ ](k|kg|cm|km)$`)

	// These choose the title, and the columns that go last.
	leadName    = regexp.MustCompile(`^((job|position|post|posting|business) ?(title|name)|title|position|designation|(full|candidate) name|(招聘)?(职位|岗位|工作)(名称?|标题)?|标题|姓名)$`)
	companyName = regexp.MustCompile(`(^| )(company|employer|organi[sz]ation|org|com|corp|recruiter|hr|contact|agency|school|file|user)|公司|企业|单位|机构|雇主|学校|联系人`)
	helperName  = regexp.MustCompile(`(?i)[_.]\d+$|^(unnamed\b.*|(column|col|field|列|字段) ?\d+|index|序号|行号)$|辅助|结转|^(helper|te?mp)(_|$)`)

	wordBreak = regexp.MustCompile(`(\p{Ll}|\p{Han})(\p{Lu})|(\p{Han})([a-z])`)
	remark    = regexp.MustCompile(`(.)\(.*`)
)

func ending(english, chinese string) *regexp.Regexp {
	return regexp.MustCompile(`((^| )(` + english + `)|` + chinese + `)$`)
}

// words turns jobTitle, job_title and "Job Title (required)" into "job title".
func words(name string) string {
	name = remark.ReplaceAllString(fold.Value(wordBreak.ReplaceAllString(name, "$1$3 $2$4")), "$1")
	return strings.Join(parts(name), " ")
}

// unitOf returns what people write after the numbers of a column with some heading, or nothing.
func unitOf(heading string) string {
	const units = " 年 月 个月 周 天 小时 分钟 岁 元 千 千元 万 万元 亿 人 个 次 分 米 厘米 公里 公斤 平米 平方米 k w kg cm km % "
	if match := writtenUnit.FindStringSubmatch(fold.Value(strings.TrimSpace(heading))); match != nil && strings.Contains(units, " "+match[1]+match[2]+" ") {
		return match[1] + match[2]
	}
	switch name := words(heading); {
	case ageName.MatchString(name):
		return "岁"
	// A calendar year is no length of time, but is written alike: 2020年.
	case yearsName.MatchString(name):
		return "年"
	}
	return ""
}

// parts keeps what may stand in a filter's names, and in MySQL's, which end at U+FFFF.
func parts(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r > 0xffff || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// maxNameChars leaves room for a number within MySQL's 64.
const maxNameChars = 50

// identifier makes a name that a filter, a URL, a folder and SQL all take.
func identifier(name, fallback string) string {
	if !query.IsFieldName(name) || strings.ContainsFunc(name, func(r rune) bool { return r > 0xffff }) {
		name = strings.Join(parts(name), "_")
	}
	name = fmt.Sprintf("%.*s", maxNameChars, name)
	switch {
	case name == "":
		return fallback
	case !query.IsFieldName(name):
		return "_" + name
	}
	return name
}

// names hands out names that differ even as headings.
type names map[string]bool

func (n names) take(wanted string) string {
	name := wanted
	for i := 2; n[fold.Value(name)]; i++ {
		name = fmt.Sprint(wanted, "_", i)
	}
	n[fold.Value(name)] = true
	return name
}
