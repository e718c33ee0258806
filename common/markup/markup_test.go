package markup

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestText(t *testing.T) {
	for fragment, want := range map[string]string{
		`<p class="a"><span>机器</span><b>学习</b>&nbsp;平台</p>`:          "机器学习 平台",
		"<ul><li>Go</li>\n<li>C&amp;C++<br>SQL\n  Server</ul>":       "Go\nC&C++\nSQL Server",
		"<style>p{}</style><script>a<b</script><!-- 注 -->1 < 2 <i>对": "1 < 2 对",
	} {
		require.Equal(t, want, Text(fragment))
	}
}
