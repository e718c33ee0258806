package query

import (
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"
)

// A word of a vacancy weighs by where it stands. Pay, benefits, contacts and the firm's account of itself weigh nothing.
const (
	titleSection       = 3
	requirementSection = 2
	// plainSection is that of duties, of what would be nice to have, and of text under no heading.
	plainSection = 1
)

// heading says what the text after it weighs. One that is a label covers only its own line, if that has more.
type heading struct {
	pattern *regexp.Regexp
	weight  float32
	label   bool
}

func newHeading(pattern string, weight float32, label bool) heading {
	return heading{regexp.MustCompile(`^(?:` + pattern + `)$`), weight, label}
}

// The patterns are matched against folded text. The first heading that fits counts.
var (
	headings = []heading{
		newHeading(`(招聘|诚聘|急聘|急招|诚招)?(职位|岗位|工种)(名称)?|招聘|诚聘|急聘|急招|诚招|(job )?title|position|role`, titleSection, true),
		newHeading(`.{0,4}(加分|优先).{0,4}|nice to have|bonus( points)?|preferred( \w+)?`, plainSection, false),
		newHeading(`.{0,2}(学历|年龄|性别).{0,2}|.{0,2}(人数|时间|日期|地址|电话|邮箱|微信|联系人|部门|性质|对象|年限)|.{0,2}(薪资|薪酬|工资|月薪|年薪|薪水)(范围)?|salary|contact|e-?mail`, 0, true),
		newHeading(`.{0,2}(地点|城市)|base|location`, plainSection, true),
		newHeading(`.{0,4}(福利|待遇|薪资|亮点|诱惑|晋升|发展空间|成长空间|联系|投递|应聘方式|面试|招聘流程|工作环境).{0,4}|.{0,4}(提供|获得|收获|得到).{0,3}|`+
			`(公司|企业|团队|集团|部门|项目|业务)(介绍|简介|概况|背景|文化|优势|信息)|关于.{1,8}|我们是谁|为什么.{1,10}|加入我们.{0,6}|`+
			`.{0,12}(benefits|perks|compensation|we offer)|about (us|the company)|who we are|why .{1,20}|how to apply`, 0, false),
		newHeading(`.{0,5}(要求|资格|条件|必备|技术栈).{0,3}|.{0,4}技能|我们(希望|需要|期待|想要|在找).{0,5}|.{0,2}你(需要)?具备.{0,3}|`+
			`.{0,12}(requirements?|qualifications?|skills|must haves?)|what (you bring|we.{0,4} looking for)|about you`, requirementSection, false),
		newHeading(`.{0,4}(职责|描述|内容|职能|任务|详情).{0,3}|你(将|要|会|需要)(负责|做).{0,3}|(职位|岗位)(介绍|信息|概述)|`+
			`.{0,12}(responsibilities|duties|description)|what you.{0,5} do|about the (role|job)`, plainSection, false),
	}
	// headingMark finds what could be a heading: a few words before a colon, or in square brackets.
	headingMark = regexp.MustCompile(`[【\[]([^【】\[\]]{2,30}?):?[】\]]\s*:?|([\p{Han}]{2,12}|\b[a-z][a-z' ]{2,30})\s*:`)
	numbering   = regexp.MustCompile(`^[\s#*]*(\(?[一二三四五六七八九十]\)?[、.]?\s*)?|[\s*]+$`)

	asking = regexp.MustCompile(`^[^\p{Han}a-z]*(要求|需要?|必须|能够?|有较?[强好]的)?(熟悉|熟练|精通|掌握|了解|负责|参与|具备|具有|持有|擅长|懂|会使?用|有.{0,16}经验|` +
		`(familiar|proficient|experienced?|knowledge|responsible)\b)`)
	offering = regexp.MustCompile(`[五六七]险|带薪|双休|大小周|年终奖|包[吃住食]|管[吃住]|食宿|底薪|月薪|年薪|高薪|面议|[餐房车交]补|补[贴助]|津贴|全勤|下午茶|零食|团建|期权|年假|年度(体检|旅游)|节日|` +
		`弹性(工作|上|办公|考勤|打卡)|不(加班|打卡)|扁平|晋升(空间|通道|机会)|发展空间|(团队|工作)氛围|(我们|公司)(提供|为你)|缴纳|1[3-9]薪|\d\s*[kw万千元]?\s*[-~]\s*\d+\s*[kw万千元]|\d元|` +
		`成立于|创立于|是一家|致力于|总部|(行业|国内|全球|业内)领先|500强|独角兽|[a-d]轮|简历|投递|欢迎|期待|\b(we offer|insurance|paid|founded|competitive)\b`)
	optional = regexp.MustCompile(`优先|加分|更佳|\b(a plus|preferred)\b`)
	// likelyOffering has words that are also the trade of some, so they count only outside duties and requirements.
	likelyOffering = regexp.MustCompile(`福利|待遇|薪资|工资|奖金|提成|社保|公积金|我们|上市|融资`)
	// hiring is a verb before or after a title, unless the job is itself in hiring.
	hiring     = regexp.MustCompile(`^.{0,20}?(诚聘|急聘|急招|诚招|招聘|招募|高薪聘请)|^招|(招聘|招募)(启事|简章|信息|中)?$`)
	hiringJobs = regexp.MustCompile(`^(招聘|招募|招)(专员|经理|主管|顾问|助理|总监|负责人|实习生|专家|hr|商|生|标|投标)`)
)

// A title has at most maxTitle characters.
const maxTitle = 40

func hasSeveralLines(q string) bool {
	return strings.ContainsAny(strings.TrimSpace(q), lineBreaks)
}

const lineBreaks = "\n\r\u2028\u2029"

// readsAsVacancy reports whether a query of one line is an ad that has lost its line breaks. Where
// there is text to search it takes clear signs, since it may as well be a paragraph or a question.
func readsAsVacancy(text string, hasText bool) bool {
	const shortest = 15
	if utf8.RuneCountInString(text) < shortest {
		return false
	}
	text = strings.ToLower(text)
	asks, offers := false, false
	for _, sign := range []string{"熟悉", "熟练", "精通", "招聘", "诚聘", "急招", "任职", "岗位", "requirements", "responsibilities"} {
		asks = asks || strings.Contains(text, sign)
	}
	if asks {
		offers = offering.MatchString(text) || len(findHeadings(text)) > 0
	}
	return offers || !hasText && (asks || len(text) > longQuery)
}

// placedHeading is a heading with its bytes in a line.
type placedHeading struct {
	heading
	start, end int
}

func headingNamed(name string) (heading, bool) {
	for _, h := range headings {
		if h.pattern.MatchString(name) {
			return h, true
		}
	}
	return heading{}, false
}

// findHeadings returns those of a line. Without a colon or brackets one must be all of it, and no bullet.
func findHeadings(line string) (found []placedHeading) {
	if name := numbering.ReplaceAllString(line, ""); len(name) < 3*maxTitle/2 && strings.IndexFunc(name, IsChinese) <= 0 && !strings.ContainsAny(name, ":,-") {
		if h, is := headingNamed(name); is && !h.label && !asking.MatchString(name) && !offering.MatchString(name) && !isJobTitle(name) {
			return []placedHeading{{h, 0, len(line)}}
		}
	}
	for _, match := range headingMark.FindAllStringSubmatchIndex(line, -1) {
		name := line[max(match[2], match[4]):max(match[3], match[5])]
		if h, is := headingNamed(strings.TrimSpace(name)); is {
			found = append(found, placedHeading{h, match[0], match[1]})
		}
	}
	return found
}

// isJobTitle tells 薪酬福利专员 from the heading 薪酬福利.
func isJobTitle(name string) bool {
	for _, ending := range []string{"员", "师", "经理", "主管", "总监", "助理", "顾问", "专家", "岗", "编辑", "运营", "官"} {
		if strings.HasSuffix(name, ending) {
			return true
		}
	}
	return false
}

// sectionReader follows a vacancy from heading to heading.
type sectionReader struct {
	yield func(clause string, weight float32) bool
	// weight is that of the last heading that was no label, if headed.
	weight         float32
	headed, titled bool
}

// weighedClauses yields the clauses of a folded vacancy that weigh anything.
func weighedClauses(text string) iter.Seq2[string, float32] {
	return func(yield func(string, float32) bool) {
		r := sectionReader{yield: yield, weight: plainSection}
		label := heading{weight: -1}
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(lineBreaks, r) }) {
			at := 0
			for _, h := range append(findHeadings(line), placedHeading{start: len(line)}) {
				if part := line[at:h.start]; searchable(numbering.ReplaceAllString(part, "")) {
					if !r.read(part, label.weight) {
						return
					}
					label.weight = -1
				}
				switch at = h.end; {
				case h.pattern == nil:
				case h.label:
					label = h.heading
				default:
					r.weight, r.headed, label.weight = h.weight, true, -1
				}
			}
		}
	}
}

// read takes the text after a heading, up to the next or the line's end. label is the weight of a label before it, or negative.
func (r *sectionReader) read(part string, label float32) bool {
	for sentence := range strings.FieldsFuncSeq(part, func(r rune) bool { return strings.ContainsRune("。;!?", r) }) {
		// Once a sentence offers something, it goes on doing so until it asks.
		offers := false
		for clause := range strings.FieldsFuncSeq(sentence, func(r rune) bool { return r == ',' || r == '|' }) {
			weight, asks := r.weight, asking.MatchString(clause)
			isTitle := label == titleSection || label < 0 && !r.titled && !r.headed && !asks && !offers
			switch {
			case isTitle && utf8.RuneCountInString(clause) <= maxTitle && !isPraise(clause):
				if !r.readTitle(clause) {
					return false
				}
				label = -1
				continue
			case asks && (!r.headed || weight == 0 || label >= 0):
				weight, offers = plainSection, false
			case asks:
				offers = false
			case label >= 0:
				weight = min(label, plainSection)
			default:
				offers = offers || offering.MatchString(clause) || !r.headed && likelyOffering.MatchString(clause)
			}
			if optional.MatchString(clause) {
				weight = min(weight, plainSection)
			}
			if !offers && weight > 0 && !r.yield(clause, weight) {
				return false
			}
		}
	}
	return true
}

// isPraise tells a first line about the firm from a title that has its pay beside it.
func isPraise(clause string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(clause), " ")
	return offering.MatchString(first) && !hiring.MatchString(first) && !strings.ContainsAny(first, "0123456789(") ||
		strings.Contains(first, "我们") || strings.Contains(first, "成立") || strings.HasSuffix(first, "公司")
}

func (r *sectionReader) readTitle(clause string) bool {
	clause = strings.TrimSpace(clause)
	if !hiringJobs.MatchString(clause) {
		clause = hiring.ReplaceAllString(clause, "")
	}
	var kept []string
	for piece := range strings.FieldsFuncSeq(clause, func(r rune) bool { return strings.ContainsRune(" ()【】[]", r) }) {
		if at := offering.FindStringIndex(piece); at == nil {
			kept = append(kept, piece)
		} else if isDigit(piece[at[0]]) {
			kept = append(kept, piece[:at[0]])
		}
	}
	title := strings.TrimSpace(strings.Join(kept, " "))
	r.titled = r.titled || searchable(title)
	return r.yield(title, titleSection)
}
