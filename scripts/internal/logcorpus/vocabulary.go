package logcorpus

import (
	"slices"
	"strings"
)

// stack follows the name of an exception.
const stack = `
	at com.example.jobs.store.Connections.borrow(Connections.java:117)
	at com.example.jobs.billing.Invoices.settle(Invoices.java:64)
	at com.example.jobs.web.OrderHandler.handle(OrderHandler.java:203)
	at java.base/java.util.concurrent.FutureTask.run(FutureTask.java:317)
`

// message is a kind of entry of the app stream. Its text is a template.
type message struct{ level, text string }

// vocabulary has lists to draw from evenly, so a choice is repeated as often as it is likely.
type vocabulary struct {
	messages                                                    []*message
	roles, cities, agents, paths, statuses, actions, exceptions []string
}

func newVocabulary() *vocabulary {
	perThousand := func(times int, level, text string) []*message {
		return slices.Repeat([]*message{{level, text}}, times)
	}
	return &vocabulary{
		messages: slices.Concat(
			perThousand(300, "INFO ", "c.e.jobs.PositionFinder - 职位检索 uid={user} 岗位={role} 地区={city} 返回{count}个 用时{ms}ms"),
			perThousand(200, "INFO ", "c.e.account.SessionGate - 账号已经登录 uid={user} ip={ip}"),
			perThousand(200, "DEBUG", "c.e.store.ProfileQuery - bound values: user={user}, region={city}, offset={count}"),
			perThousand(150, "INFO ", "c.e.jobs.Applications - 应聘申请已送达 uid={user} order={order} 岗位={role}"),
			perThousand(100, "INFO ", "c.e.store.ProfileCache - reloaded entry profile:{user} in {ms} ms"),
			perThousand(40, "WARN ", "c.e.notice.MailQueue - 邮件通知积压 已等待{ms}ms，队列中还有{count}封"),
			perThousand(9, "ERROR", "c.e.billing.Invoices - 会员订单扣款未成功 order={order}"),
			perThousand(1, "ERROR", "c.e.store.Connections - 简历库连接超时 waiting={count}"),
		),
		roles:  strings.Fields("Go开发 后端工程师 交互设计师 项目经理 出纳 客户经理 质量工程师 采购 嵌入式工程师 招聘顾问 仓库主管 药师"),
		cities: strings.Fields("北京 上海 深圳 天津 重庆 长沙 青岛 厦门 合肥 郑州 呼和浩特"),
		agents: []string{
			"Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0",
			"Mozilla/5.0 (Linux; Android 14) AppleWebKit/537.36 Mobile Safari/537.36",
			"JobsApp/5.2.1", "Wget/1.21",
		},
		paths:      []string{"/v2/positions/", "/v2/people/", "/v2/employers/"},
		statuses:   append(slices.Repeat([]string{"200"}, 94), "301", "304", "304", "403", "404", "503"),
		actions:    []string{"查看公司", "订阅岗位", "预约面试"},
		exceptions: []string{"java.lang.NullPointerException", "java.net.SocketTimeoutException: no answer in time"},
	}
}
