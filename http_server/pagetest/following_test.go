package pagetest

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
	"bole/common/testkit/sqltest"
)

// followed is a site over MariaDB.
type followed struct {
	site
	database *sqltest.Server
}

func TestPageFollowsMariaDB(t *testing.T) {
	s := followed{site{browser: startBrowser(t), people: makePeople()}, sqltest.MariaDB(t)}
	s.cluster = startCluster(t, s.people, s.database.DSN)
	t.Run("an update shows at the next key", s.updateShows)
	t.Run("a frozen database", s.frozenDatabase)
	t.Run("a token is told of a renamed column", s.behindForToken)
}

// retag changes a row in SQL, and waits until the nodes have the change.
func (s followed) retag(t *testing.T, uid int, tag string) {
	s.database.Exec(t, "UPDATE user SET keywords = ? WHERE uid = ?", tag, uid)
	require.NoError(t, s.cluster.Nodes[0].Until(proctest.Context(t), func() bool {
		var reply struct{ Total int }
		err := proctest.GetJSON(t.Context(), s.cluster.URL(0, "/v1/collections/users/search?filter=keywords%3D'"+tag+"'"), &reply)
		return err == nil && reply.Total == 1
	}))
}

func (s followed) updateShows(t *testing.T) {
	s.retag(t, 1, "Kotlin")
	p := s.open(t, "")
	p.write("kotlin")
	p.shows(".hit .key dd", "1")
	p.press(" ")
	expect(p, "kotlin ", "new URLSearchParams(location.search).get('q')")
	p.settle()

	// The key leads back to a request that the browser has made before.
	s.database.Exec(t, "UPDATE user SET keywords = 'Kotlin' WHERE uid = 4")
	s.retag(t, 1, "Erlang")
	p.press(kb.Backspace)
	p.shows(".hit .key dd", "4")
}

func (s followed) frozenDatabase(t *testing.T) {
	var pidFile string
	require.NoError(t, s.database.DB.QueryRow("SELECT @@pid_file").Scan(&pidFile))
	text, err := os.ReadFile(pidFile)
	require.NoError(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	require.NoError(t, err)

	s.retag(t, 2, "Haskell")
	p := s.open(t, "q=haskell")
	p.shows("#behind h2")
	// Nothing but the end of the notice makes the page search again and see this.
	s.database.Exec(t, "UPDATE user SET keywords = 'Haskell' WHERE uid = 5")
	s.retag(t, 2, "Scala")
	var linux int
	require.NoError(t, s.database.DB.QueryRow("SELECT COUNT(*) FROM user WHERE keywords LIKE '%Linux%'").Scan(&linux))
	require.NoError(t, syscall.Kill(pid, syscall.SIGSTOP))
	p.shows("#behind h2", "These results may be out of date")
	expect(p, true, `/^Shard 0, 1, 2: about \d+ seconds? behind the database\.$/.test(`+texts("#behind-lag")+")")
	require.NotEmpty(t, eval[[]string](p, texts("#behind-detail")))
	p.shows(".hit .key dd", "2")

	// Searches go on, and typing asks for no more states than the clock does.
	other := open(s.browser, t, s.cluster.URL(1, "/?lang=zh-CN"))
	other.shows("#behind h2", "结果可能不是最新的")
	expect(other, true, `/^分片 0, 1, 2 比数据库落后约 \d+ ?秒钟?。$/.test(`+texts("#behind-lag")+")")
	other.click("#q")
	for _, key := range "linux" {
		other.press(string(key))
		expect(other, true, "new URLSearchParams(location.search).get('q') === q.value")
	}
	other.total(linux)
	require.True(t, eval[bool](other, `performance.getEntriesByName(location.origin + '/v1/cluster')
		.every((each, i, all) => !i || each.startTime - all[i - 1].startTime > 1900)`))
	other.click("#language")
	other.shows("#behind h2", "These results may be out of date")

	call(p, page.BringToFront, cdp.Empty{})
	require.NoError(t, syscall.Kill(pid, syscall.SIGCONT))
	p.shows("#behind h2")
	p.shows(".hit .key dd", "5")
}

func (s followed) behindForToken(t *testing.T) {
	s.retag(t, 3, "Fortran")
	for _, node := range s.cluster.Nodes {
		node.Kill()
	}
	s.cluster.Env = []string{"BOLE_READ_KEY=" + readKey}
	require.NoError(t, s.cluster.StartAll(proctest.Context(t)))
	p := s.open(t, "q=fortran")
	p.enter(s.token(t))
	p.shows(".hit .key dd", "3")

	s.database.Exec(t, "ALTER TABLE user RENAME COLUMN city TO town")
	s.database.Exec(t, "UPDATE user SET keywords = IF(uid = 6, 'Fortran', 'Ada') WHERE uid IN (3, 6)")
	eval[bool](p, "q.focus(), true")
	for deadline := time.Now().Add(patience); time.Now().Before(deadline) && !eval[bool](p, texts("#behind-lag")+".join().includes('0, 1, 2')"); {
		p.press(kb.Enter)
		time.Sleep(100 * time.Millisecond)
	}
	p.shows("#behind-lag", "Shard 0, 1, 2: behind the database.")
	p.shows("#behind-reason")
	p.shows(".hit .key dd", "3")
	require.Contains(t, p.export(), "\n3,Fortran")
	p.shows("#exporting h2", "The exported file may be out of date")
	p.click(".hit h2 a")
	p.shows("#record .warning", "This record may be out of date. It will update by itself.")

	s.database.Exec(t, "ALTER TABLE user RENAME COLUMN town TO city")
	p.shows("#record-title", "Ada")
	p.shows("#record .warning, #behind")
	p.shows(".hit .key dd", "6")
}
