package doc2db

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/table"
)

func TestImportingByKeysOfTextAndOfSeveralColumns(t *testing.T) {
	dir := t.TempDir()
	dsn, settings := "sqlite:"+filepath.Join(dir, "bole.db"), filepath.Join(dir, "bole.yaml")
	require.NoError(t, os.WriteFile(settings, []byte(`collections:
  coded: {key: code, fields: {name: {type: text}}}
  paired: {key: [org, id], fields: {name: {type: text}}}
  joined: {table: coded, key: code, joins: {paired: {on: paired.org = coded.code}}, fields: {name: {type: text}}}`), 0o600))
	db, err := table.Open(dsn, true)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	_, err = db.SQL().Exec("CREATE TABLE coded (code TEXT COLLATE NOCASE PRIMARY KEY, name TEXT); CREATE TABLE paired (org TEXT, id INT, name TEXT, PRIMARY KEY (org, id))")
	require.NoError(t, err)
	imports := func(collection, text, said, rows string) {
		t.Helper()
		got := run(t.Context(), strings.NewReader(text), "-dsn", dsn, "-config", settings, "-collection", collection, "-source", "rows", "-prune", "-")
		require.Contains(t, got.stdout+got.stderr, said)
		var stored string
		require.NoError(t, db.SQL().QueryRow("SELECT (SELECT coalesce(group_concat(code || '=' || name, ' '), '') FROM coded) || '; ' || coalesce(group_concat(org || id || '=' || name, ' '), '') FROM paired").Scan(&stored))
		require.Contains(t, stored, rows)
	}
	imports("coded", "code,name\nabc,a\n007,b\n1.234,c\nhr,d\n", "4 added", "abc=a 007=b 1.234=c hr=d;")
	imports("coded", "code,name\nABC,x\n007,b\n1.234,c\nnew,e\nNEW,f\n", "1 added, 2 updated", "abc=x 007=b 1.234=c new=f;")
	imports("paired", "org,id,name\nhr,1,a\nit,1,b\nit,2,c\n", "3 added", "; hr1=a it1=b it2=c")
	imports("paired", `{"org":"hr","id":1,"name":"x"}`+"\n"+`{"id":["it",2],"name":"c"}`, "1 updated, 1 unchanged", "; hr1=x it2=c")
	imports("paired", "id,name\n\"[\"\"hr\"\",1]\",y\n\"[\"\"hr\"\",3]\",z\n", "1 added, 1 updated", "; hr1=y hr3=z")
	imports("joined", "code,name\nabc,z\n", "several tables", "abc=x")
}
