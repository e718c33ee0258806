package pagetest

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

func TestPageOfDocuments(t *testing.T) {
	browser, cluster := startBrowser(t), startCluster(t, makePeople(), "")
	file := filepath.Join(t.TempDir(), "简历.md")
	require.NoError(t, os.WriteFile(file, []byte("# `<b>`会计\n\n熟悉税务筹划"), 0o644))
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("<title>招聘</title><p>税务经理"))
	}))
	defer web.Close()
	require.NoError(t, cluster.Import(proctest.Context(t), "-collection", "documents", "-delay", "0", filepath.Dir(file), web.URL))
	require.NoError(t, cluster.Nodes[0].Until(proctest.Context(t), func() bool {
		var reply struct{ Total int }
		return proctest.GetJSON(t.Context(), cluster.URL(0, "/v1/collections/documents/search"), &reply) == nil && reply.Total == 2
	}))

	p := open(browser, t, cluster.URL(0, "/?collection=documents"))
	p.write("税务")
	p.total(2)
	p.shows(".snippet mark", "税务", "税务")
	p.shows(".hit .address a", web.URL+"/")
	p.click(box("type", "md"))
	p.shows(".hit h2", "<b>会计")
	p.shows(".hit .address dd", file)
	p.shows(".hit .address a")
	expect(p, true, `document.querySelector('#facets').textContent.match(/修改时间|Changed/) !== null`)
}
