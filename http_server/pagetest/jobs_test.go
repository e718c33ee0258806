package pagetest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
	"bole/common/testkit/sqltest"
)

const (
	// A double rounds oddKey to evenKey.
	oddKey, evenKey = "9007199254740993", "9007199254740992"
	oddAddress      = "https://example.com/jobs?a=1&b=2"
	scriptAddress   = "javascript:alert(1)"
	// wideFields is how many enums, and how many numbers, the collection wide has.
	wideFields = 25
)

var oddText = "第一行 " + markupTag + "\n\n" + strings.Repeat("维护交易系统的稳定运行。", 20) + "\n熟悉量子计算者优先。\n" + strings.Repeat("提供有竞争力的待遇。", 20)

// longText has one word 8 times, far apart.
var longText = strings.Repeat("熟悉区块链。"+strings.Repeat("按时完成交办的任务。", 200), 8) + "全文完"

type job struct {
	id, title, company, description, skills, city, address, views string
	// salary is 0, and posted is empty, where unknown.
	salary int
	posted string
}

// makeJobs returns seeded jobs in the order of their keys.
func makeJobs() (jobs []job) {
	random := rand.New(rand.NewPCG(3, 4))
	one := func(values string) string {
		all := strings.Split(values, ",")
		return all[random.IntN(len(all))]
	}
	for id := 1; id <= 300; id++ {
		jobs = append(jobs, job{
			id: strconv.Itoa(id), title: one("后端开发工程师,数据分析师,产品经理,算法工程师"), company: one("青禾科技,远山数据,白鹭网络"),
			description: one("负责推荐系统的设计与开发，,负责支付平台的日常迭代，,参与数据仓库的建设，") + "与产品和运营团队紧密合作，持续改进服务的性能和稳定性。\n" +
				"任职要求：本科及以上学历，三年以上相关经验，善于沟通，" + one("有大型分布式系统经验者优先。,有开源项目经验者优先。"),
			skills: one("Java,Python,Go") + "|" + one("MySQL,Redis,Kafka"), city: one("北京,北京,上海,深圳,杭州"), views: strconv.Itoa(random.IntN(900)),
			salary: 8 + random.IntN(25) + random.IntN(25),
			posted: time.Date(2025, 6, 1, random.IntN(330*24), 0, 0, 0, time.UTC).Format(time.DateTime),
		})
	}
	for i := range jobs {
		// These are more tags than a facet lists, and zz is among those that it does not.
		jobs[i].skills += fmt.Sprintf("|Jazz|a%d|b%[1]d|c%[1]d|d%[1]d", i)
		if i%10 == 9 {
			jobs[i].salary = 0
		}
	}
	jobs[2].skills += "|zz|前端|后端"
	jobs[3].description = longText
	jobs[0].posted, jobs[1].posted = "2026-03-31 23:30:00", "2026-04-01 00:00:00"
	return append(jobs,
		job{id: evenKey, title: "厨师", address: scriptAddress, views: evenKey},
		job{id: oddKey, title: "首席科学家", description: oddText, address: oddAddress, views: oddKey, city: "北京", salary: 60, posted: "2026-03-01 00:30:00"})
}

const jobsConfig = `collections:
  jobs:
    table: job
    fields:
      company:     {type: text, header: 公司}
      title:       {type: text, weight: 3, header: 职位}
      description: {type: text, header: 描述}
      skills:      {type: tags, header: 技能}
      city:        {type: enum, header: 地区}
      月薪:        {type: number, column: salary}
      posted:      {type: time, header: 发布时间}
      views:       {type: number, header: 浏览量}
      address:     {type: text, header: 链接}
  wide:
    fields:
      name: {type: text}
      city: {type: enum}
`

// startJobs serves jobs and wide from a database that has no table of users.
func startJobs(t *testing.T, jobs []job) *proctest.Cluster {
	database := sqltest.MariaDB(t)
	database.Exec(t, `CREATE TABLE job (id BIGINT UNSIGNED PRIMARY KEY, company TEXT, title TEXT, description TEXT, skills TEXT,
		city TEXT, address TEXT, views BIGINT UNSIGNED, salary INT, posted DATETIME) CHARSET utf8mb4`)
	var values []any
	for _, j := range jobs {
		values = append(values, j.id, j.company, j.title, j.description, j.skills, j.city, j.address, j.views, j.salary, j.posted)
	}
	rows := strings.Repeat(",(?, ?, ?, ?, ?, ?, ?, ?, NULLIF(?, 0), NULLIF(?, ''))", len(jobs))
	database.Exec(t, "INSERT INTO job VALUES "+rows[1:], values...)

	config, columns := jobsConfig, "id, title AS name, city"
	for i := range wideFields {
		config += fmt.Sprintf("      e%d: {type: enum}\n      n%d: {type: number}\n", i, i)
		columns += fmt.Sprintf(", CONCAT('v', id %% %d) AS e%d, salary + %d AS n%d", i+2, i, i, i)
	}
	database.Exec(t, "CREATE TABLE wide (PRIMARY KEY (id)) CHARSET utf8mb4 SELECT "+columns+" FROM job")
	file := filepath.Join(t.TempDir(), "bole.yaml")
	require.NoError(t, os.WriteFile(file, []byte(config), 0o600))

	cluster := proctest.New(t, 3)
	cluster.DSN = database.DSN
	require.NoError(t, cluster.StartAll(proctest.Context(t), "-config", file))
	return cluster
}
