package pagetest

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
	"bole/common/testkit/sqltest"
)

const joinedConfig = `collections:
  candidates:
    table: candidate
    key: [org, code]
    joins:
      job: {on: job.code = candidate.code}
    fields:
      name:  {type: text, weight: 3}
      past:  {type: enum, column: job.company}
      role:  {type: text, column: job.title}
      years: {type: number, column: job.years}
`

func TestPageOfJoinedRecords(t *testing.T) {
	browser, database := startBrowser(t), sqltest.MariaDB(t)
	database.Exec(t, "CREATE TABLE candidate (org INT, code VARCHAR(20) UNIQUE, name TEXT, PRIMARY KEY (org, code)) CHARSET utf8mb4")
	database.Exec(t, "CREATE TABLE job (id INT PRIMARY KEY, code VARCHAR(20), company TEXT, title TEXT, years INT, KEY (code)) CHARSET utf8mb4")
	database.Exec(t, `INSERT INTO candidate VALUES (1, 'a,"''<b>', '甲'), (2, 'b', '乙')`)
	database.Exec(t, `INSERT INTO job VALUES (1, 'a,"''<b>', '阿里', '前端开发', 3), (2, 'a,"''<b>', NULL, '<i>经理</i>', 1), (3, 'a,"''<b>', '腾讯', NULL, NULL)`)
	file := filepath.Join(t.TempDir(), "bole.yaml")
	require.NoError(t, os.WriteFile(file, []byte(joinedConfig), 0o600))
	s := site{browser: browser, cluster: proctest.New(t, 3)}
	s.cluster.DSN = database.DSN
	require.NoError(t, s.cluster.StartAll(proctest.Context(t), "-config", file))

	p := s.open(t, "q="+url.QueryEscape("前端"))
	p.total(1)
	p.says(".hit", "阿里 / 腾讯")
	p.click(".hit h2 a")
	p.shows("#record-title", "甲")
	p.reload()
	p.shows("[data-join=job] .rows li", "past阿里role前端开发years3", "role<i>经理</i>years1", "past腾讯")
	p.shows("#record mark", "前端")

	s.open(t, "f.years=2..3").total(1)
	s.open(t, "f.years=1.5..2.5").total(0)

	p = s.open(t, "record="+url.QueryEscape("2,b"))
	p.shows("#record-title", "乙")
	p.shows("[data-join=job] dd", "Not given")
	s.open(t, "record=b").says("#record", "no such record")
}
