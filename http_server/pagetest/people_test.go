package pagetest

import (
	"encoding/csv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

const (
	markupTag  = "<img src=x onerror=alert(1)>"
	quotedCity = "Xi'an"
)

type person struct {
	uid, gender, degree, city string
	tags                      []string
}

func (p person) has(tag string) bool { return slices.Contains(p.tags, tag) }

// makePeople returns seeded profiles in the order of their keys. No word stands
// in two tags, so a word's matches are those with its tag, and all rank alike.
func makePeople() []person {
	random := rand.New(rand.NewPCG(1, 2))
	one := func(values string) string {
		all := strings.Split(values, ",")
		return all[random.IntN(len(all))]
	}
	var people []person
	for uid := 1; uid <= 900; uid++ {
		people = append(people, person{
			uid: strconv.Itoa(uid), gender: one("男,女,"), degree: one("大专,本科,硕士,博士,高中,"),
			city: one("北京,北京,北京,北京,上海,上海,上海,上海,深圳,深圳,深圳,杭州,成都,武汉,南京,重庆,苏州,长沙,厦门"),
			tags: []string{one("Java,Java,Python,会计"), one("机器学习,Spring Boot,Redis,Linux"), one("外包,全职,全职")},
		})
	}
	return append(people, person{uid: "901", city: quotedCity, tags: []string{"ＲＵＳＴ工程師", markupTag}})
}

func where[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(each T) bool { return !keep(each) })
}

func having(people []person, tag string) []person {
	return where(people, func(p person) bool { return p.has(tag) })
}

func peopleFile(t *testing.T, people []person) string {
	var rows strings.Builder
	writer := csv.NewWriter(&rows)
	for _, p := range people {
		require.NoError(t, writer.Write([]string{p.uid, strings.Join(p.tags, "|"), p.gender, p.degree, p.city}))
	}
	writer.Flush()
	file := filepath.Join(t.TempDir(), "people.csv")
	require.NoError(t, os.WriteFile(file, []byte(rows.String()), 0o600))
	return file
}

// startCluster uses SQLite if dsn is empty.
func startCluster(t *testing.T, people []person, dsn string) *proctest.Cluster {
	cluster := proctest.New(t, 3)
	cluster.DSN = dsn
	require.NoError(t, cluster.Import(proctest.Context(t), peopleFile(t, people)))
	require.NoError(t, cluster.StartAll(proctest.Context(t)))
	return cluster
}
