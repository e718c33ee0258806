package guess

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
	"bole/common/table"
	"bole/common/testkit/sqltest"
)

func testJoins(t *testing.T, dsn string) {
	db, err := table.Open(dsn, true)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	for _, statement := range []string{
		"CREATE TABLE companies (id INT PRIMARY KEY, name VARCHAR(50), password TEXT)",
		"CREATE TABLE skill (id INT PRIMARY KEY, name VARCHAR(50))",
		"CREATE TABLE candidate (id INT PRIMARY KEY, name VARCHAR(50), employer INT, deleted_at DATETIME, FOREIGN KEY (employer) REFERENCES companies (id))",
		"CREATE TABLE candidate_skill (candidate_id INT, skill_id INT, created_at DATETIME, PRIMARY KEY (candidate_id, skill_id))",
		"CREATE TABLE experience (id INT PRIMARY KEY, who INT, company_id INT, title VARCHAR(50), years INT, is_deleted INT NOT NULL, FOREIGN KEY (who) REFERENCES candidate (id))",
		"CREATE TABLE login_log (id INT PRIMARY KEY, candidate_id INT, address VARCHAR(50))",
		"INSERT INTO companies VALUES (1, 'Acme', 's3cr3t')", "INSERT INTO skill VALUES (1, 'Go'), (2, 'SQL')",
		"INSERT INTO candidate VALUES (1, 'a', 1, NULL), (2, 'b', 1, '2026-03-01')", "INSERT INTO candidate_skill VALUES (1, 1, NULL), (1, 2, NULL)",
		"INSERT INTO experience VALUES (1, 1, 1, 'lead', 3, 0), (2, 1, 1, 'gone', 4, 1), (3, 1, NULL, 'junior', NULL, 0)",
	} {
		_, err := db.SQL().ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
	d, err := FromTable(t.Context(), db, "candidate", "")
	require.NoError(t, err)
	require.Contains(t, d.Notes[0], "login_log")
	_, coll := summary(t, d)
	source, err := db.Table(t.Context(), coll)
	require.NoError(t, err, string(d.Config()))
	records, err := source.Lookup(t.Context(), table.ByKey, []schema.Key{{Number: 1}, {Number: 2}})
	require.NoError(t, err)
	require.Len(t, records, 1)
	require.JSONEq(t, `{"id":1,"name":"a","employer":1,"companies":"Acme","skill":["Go","SQL"],
		"experience_title":["lead","junior"],"experience_years":[3,null],"experience_company":["Acme",""]}`, string(source.Collection().AppendJSON(nil, records[0], nil)))
}

func TestJoinsAreProposedOnSQLite(t *testing.T) {
	testJoins(t, "sqlite:"+filepath.Join(t.TempDir(), "a.db"))
}

func TestJoinsAreProposedOnServer(t *testing.T) { testJoins(t, sqltest.Start(t).DSN) }
