package index_test

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/config"
	"bole/common/status"
	"bole/common/table"
	"bole/common/testkit/sqltest"
	"bole/index"
)

// candidates has a join of each kind: to one row, through a link table, with a where, below a list, on text, and to a table with no primary key.
const candidates = `
  candidates:
    table: candidate
    where: gone is null
    joins:
      company: {on: company.id = candidate.company_id, where: closed = 0}
      link: {table: candidate_skill, on: candidate.id = link.candidate_id}
      skill: {on: skill.id = link.skill_id}
      job: {on: job.candidate_id = candidate.id, where: job.hidden = 0 -- not shown}
      city: {on: city.code = job.city}
      project: {on: project.job_id = job.id}
      note: {on: note.candidate_id = candidate.id}
    fields:
      name: {type: text}
      employer: {type: enum, column: company.name}
      skills: {type: tags, column: skill.name}
      level: {type: number, column: link.level}
      role: {type: text, column: job.title}
      place: {type: enum, column: city.name}
      projects: {type: enum, column: project.name}
      notes: {type: enum, column: note.body}`

func candidateTables(nocase string) []string {
	return []string{
		"CREATE TABLE trade (id INT PRIMARY KEY)",
		"CREATE TABLE company (id INT PRIMARY KEY, name TEXT, closed INT NOT NULL DEFAULT 0, visits INT DEFAULT 0)",
		"CREATE TABLE skill (id INT PRIMARY KEY, name TEXT)",
		"CREATE TABLE city (id INT PRIMARY KEY, code VARCHAR(9)" + nocase + " UNIQUE, name TEXT)",
		"CREATE TABLE candidate (id INT PRIMARY KEY, name TEXT, company_id INT, gone INT, FOREIGN KEY (company_id) REFERENCES company (id) ON DELETE SET NULL ON UPDATE CASCADE)",
		`CREATE TABLE candidate_skill (candidate_id INT, skill_id INT, level INT, PRIMARY KEY (candidate_id, skill_id),
			FOREIGN KEY (candidate_id) REFERENCES candidate (id) ON DELETE CASCADE ON UPDATE CASCADE, FOREIGN KEY (skill_id) REFERENCES skill (id) ON DELETE CASCADE ON UPDATE CASCADE)`,
		"CREATE TABLE job (id INT PRIMARY KEY, candidate_id INT, title TEXT, city VARCHAR(9)" + nocase + ", hidden INT NOT NULL DEFAULT 0, trade INT, FOREIGN KEY (trade) REFERENCES trade (id) ON DELETE CASCADE)",
		"CREATE TABLE project (id VARCHAR(9) PRIMARY KEY, job_id INT, name TEXT, FOREIGN KEY (job_id) REFERENCES job (id) ON DELETE CASCADE ON UPDATE CASCADE)",
		"CREATE TABLE note (candidate_id INT, body TEXT)",
		"CREATE INDEX by_company ON candidate (company_id)", "CREATE INDEX by_skill ON candidate_skill (skill_id)", "CREATE INDEX by_candidate ON job (candidate_id)",
		"CREATE INDEX by_city ON job (city)", "CREATE INDEX by_job ON project (job_id)", "CREATE INDEX by_noted ON note (candidate_id)",
		// No log tells of a change to this one, so a comparison shows.
		"INSERT INTO candidate (id, name) VALUES (900, 'canary'), (901, 'canary'), (902, 'canary'), (903, 'canary'), (904, 'canary'), (905, 'canary'), (906, 'canary')",
	}
}

// randomChange may break a constraint.
func randomChange(random *rand.Rand) string {
	person, small, job, n := random.IntN(40), random.IntN(8), random.IntN(60), random.IntN(1000)
	code := []string{"a", "A", "b", "B", "c", "d"}[random.IntN(6)]
	changes := []string{
		"REPLACE INTO trade VALUES (@s)", "INSERT INTO trade VALUES (@s)",
		"INSERT INTO company (id, name) VALUES (@s, 'c@n')", "UPDATE company SET name = 'c@n' WHERE id = @s", "UPDATE company SET closed = 1 - closed WHERE id = @s",
		"UPDATE company SET id = @n % 8 WHERE id = @s", "DELETE FROM company WHERE id = @s AND @n < 300", "UPDATE company SET visits = @n",
		"INSERT INTO skill VALUES (@s, 's@n')", "UPDATE skill SET name = 's@n' WHERE id = @s", "UPDATE skill SET id = @n % 8 WHERE id = @s", "DELETE FROM skill WHERE id = @s AND @n < 200",
		"REPLACE INTO city VALUES (@s, '@c', 'p@n')", "UPDATE city SET code = '@c' WHERE id = @s", "UPDATE city SET name = 'p@n' WHERE code = '@c'", "DELETE FROM city WHERE id = @s",
		"INSERT INTO candidate (id, name) VALUES (@p, 'n@n')", "INSERT INTO candidate (id, name) VALUES (@j % 40, 'n@n')", "UPDATE candidate SET company_id = @s WHERE id IN (@p, @j)",
		"UPDATE candidate SET gone = nullif(@s % 3, 0) % 2 WHERE id = @p AND @n < 300", "UPDATE candidate SET gone = NULL WHERE id = @p",
		"UPDATE candidate SET id = @j % 40 WHERE id = @p", "DELETE FROM candidate WHERE id = @p AND @n < 300",
		"INSERT INTO candidate_skill SELECT id, @s, @n FROM candidate WHERE id % 9 = @p % 9 AND id < 900", "REPLACE INTO candidate_skill VALUES (@p, @s, NULL)",
		"INSERT INTO job (id, candidate_id) VALUES (1@n, @p); UPDATE job SET id = 2@n WHERE id = 1@n", "UPDATE candidate_skill SET skill_id = @s WHERE candidate_id = @p",
		"UPDATE candidate_skill SET level = @n WHERE candidate_id = @p", "UPDATE candidate_skill SET candidate_id = @j WHERE candidate_id = @p", "DELETE FROM candidate_skill WHERE candidate_id = @p",
		"INSERT INTO job (id, candidate_id, title, city) VALUES (@j, @p, 't@n', '@c')", "REPLACE INTO job VALUES (@j, @p, NULL, '@c', 0, @s)",
		"UPDATE job SET candidate_id = @p WHERE id = @j", "UPDATE job SET hidden = 1 - hidden WHERE id = @j", "UPDATE job SET title = 't@n' WHERE id = @j",
		"UPDATE job SET city = '@c' WHERE id = @j", "UPDATE job SET trade = @s WHERE id = @j", "UPDATE job SET id = @p WHERE id = @j", "DELETE FROM job WHERE id = @j",
		"INSERT INTO project VALUES ('x@n', @j, 'j@p')", "UPDATE project SET job_id = @p WHERE job_id = @j", "DELETE FROM project WHERE job_id = @j",
		"INSERT INTO note VALUES (@p, 'o@s')", "UPDATE note SET candidate_id = @j WHERE candidate_id = @p", "UPDATE note SET body = 'o@s' WHERE candidate_id = @p", "DELETE FROM note WHERE candidate_id = @p",
	}
	return strings.NewReplacer("@p", fmt.Sprint(person), "@s", fmt.Sprint(small), "@j", fmt.Sprint(job), "@n", fmt.Sprint(n), "@c", code).Replace(changes[random.IntN(len(changes))])
}

// joined returns each candidate's record by plain SQL joins.
func (f *fixture) joined() (records []string) {
	rows := func(query string) (byFirst map[string][]sql.NullString) {
		byFirst = map[string][]sql.NullString{}
		found, err := f.client.Query(query)
		require.NoError(f.t, err)
		defer found.Close()
		for found.Next() {
			var key string
			var value sql.NullString
			require.NoError(f.t, found.Scan(&key, &value))
			byFirst[key] = append(byFirst[key], value)
		}
		require.NoError(f.t, found.Err())
		return byFirst
	}
	texts := func(values []sql.NullString) []string {
		all := []string{}
		for _, value := range values {
			all = append(all, value.String)
		}
		return all
	}
	const jobs = " FROM job j LEFT JOIN city c ON c.code = j.city WHERE hidden = 0 ORDER BY j.id"
	names, employers := rows("SELECT id, name FROM candidate WHERE gone IS NULL"), rows("SELECT p.id, c.name FROM candidate p LEFT JOIN company c ON c.id = p.company_id AND closed = 0")
	skills, levels := rows("SELECT candidate_id, name FROM candidate_skill JOIN skill ON id = skill_id ORDER BY skill_id"), rows("SELECT candidate_id, level FROM candidate_skill ORDER BY skill_id")
	roles, places := rows("SELECT candidate_id, title"+jobs), rows("SELECT candidate_id, c.name"+jobs)
	projects, notes := rows("SELECT candidate_id, p.name FROM project p JOIN job j ON j.id = job_id WHERE hidden = 0 ORDER BY p.id"), rows("SELECT candidate_id, body FROM note ORDER BY body")
	for id := range 1000 {
		key := fmt.Sprint(id)
		if names[key] == nil {
			continue
		}
		numbers, merged := []json.RawMessage{}, []string{}
		for _, level := range levels[key] {
			numbers = append(numbers, json.RawMessage(cmp.Or(level.String, "null")))
		}
		for _, skill := range texts(skills[key]) {
			if !slices.Contains(merged, skill) {
				merged = append(merged, skill)
			}
		}
		name := names[key][0].String
		if id >= 900 {
			name = "canary"
		}
		record := fmt.Sprintf(`{"id":%d`, id)
		for i, value := range []any{name, employers[key][0].String, merged, numbers, texts(roles[key]), texts(places[key]), texts(projects[key]), texts(notes[key])} {
			text, err := json.Marshal(value)
			require.NoError(f.t, err)
			record += fmt.Sprintf(`,%q:%s`, strings.Fields("name employer skills level role place projects notes")[i], text)
		}
		records = append(records, record+"}")
	}
	return records
}

// changeAtRandom changes every table while nodes stop and start, and waits for the index after each few changes.
func (f *fixture) changeAtRandom(seed uint64, settings ...string) {
	random := rand.New(rand.NewPCG(seed, 18))
	change := func(count int) {
		for range count {
			_, _ = f.client.Exec(strings.Join(append(settings, randomChange(random)), "; "))
		}
	}
	change(300)
	f.lists("candidates", f.joined()...)
	for step := range 40 {
		if step%8 == 7 {
			f.Stop(step % shards)
		}
		change(15)
		if step%8 == 7 {
			f.Restart(step % shards)
		}
		f.lists("candidates", f.joined()...)
	}
}

func candidatesOnServer(t *testing.T, server *sqltest.Server, more string) *fixture {
	name := "db" + strings.ToLower(strings.Map(func(r rune) rune {
		if strings.ContainsRune("/_, '", r) {
			return -1
		}
		return r
	}, t.Name()[max(len(t.Name())-30, 0):]))
	server.Exec(t, "CREATE DATABASE "+name+" CHARSET utf8mb4 COLLATE utf8mb4_general_ci")
	dsn := fmt.Sprintf("root@tcp(%s)/%s", server.Address, name)
	f := following(t, dsn, sqltest.Connect(t, dsn+"?multiStatements=true"), candidates+more, candidateTables("")...)
	f.server = server
	f.follows("binlog")
	f.exec("SET sql_log_bin = 0", "UPDATE candidate SET name = 'compared' WHERE id >= 900", "SET sql_log_bin = 1")
	return f
}

func TestFollowJoinsOnServer(t *testing.T) {
	server := sqltest.Start(t)
	for seed, image := range []string{"FULL", "MINIMAL", "NOBLOB"} {
		t.Run(image, func(t *testing.T) {
			candidatesOnServer(t, server, "").changeAtRandom(uint64(seed), "SET binlog_row_image = "+image)
		})
	}
	t.Run("DDL", func(t *testing.T) {
		f := candidatesOnServer(t, server, "")
		f.exec("UPDATE candidate SET name = 'canary'", "INSERT INTO job (id, candidate_id, title) VALUES (1, 900, 'a')", "INSERT INTO note VALUES (901, 'b')")
		for _, statement := range []string{
			"TRUNCATE note", "ALTER TABLE job ADD more INT FIRST", "UPDATE job SET candidate_id = 902",
			"CREATE TABLE other LIKE note; INSERT INTO other VALUES (903, 'c'); RENAME TABLE note TO old, other TO note", "SET binlog_format = STATEMENT; DELETE FROM job",
		} {
			f.exec(statement)
			f.lists("candidates", f.joined()...)
		}
		f.exec("DROP TABLE note")
		f.await(status.Behind, "line 13 of the config: no table `note`")
		// With a unique index the list becomes one value, which is another generation.
		f.exec("CREATE TABLE note (candidate_id INT UNIQUE, body TEXT)")
		want := f.joined()
		for i := range want {
			want[i] = strings.Replace(want[i], `"notes":[]`, `"notes":""`, 1)
		}
		f.lists("candidates", want...)
		verdict, err := index.Verify(t.Context(), f.Options[0].DB, f.Options[0].Config.Collections[0], f.Options[0].Network)
		require.NoError(t, err)
		require.Equal(t, len(want), verdict.Rows)
		require.Empty(t, verdict.Mismatches)
	})
	t.Run("verify", func(t *testing.T) {
		f := candidatesOnServer(t, server, "")
		f.exec("SET sql_log_bin = 0", "UPDATE candidate SET name = 'canary'", "INSERT INTO note VALUES (903, 'unlogged')", "SET sql_log_bin = 1")
		verdict, err := index.Verify(t.Context(), f.Options[0].DB, f.Options[0].Config.Collections[0], f.Options[0].Network)
		require.NoError(t, err)
		require.Len(t, verdict.Mismatches, 1)
		require.EqualValues(t, 903, verdict.Mismatches[0].Key.Number)
	})
	t.Run("shared rows", func(t *testing.T) {
		f := candidatesOnServer(t, server, "")
		rows := make([]string, 800)
		for i := range rows {
			rows[i] = fmt.Sprintf("(%d, 'n', 1)", i)
		}
		f.exec("INSERT INTO company (id, name) VALUES (1, 'a')", "INSERT INTO candidate (id, name, company_id) VALUES "+strings.Join(rows, ", "))
		// A later transaction keeps the row locked, and the commit before it must show meanwhile.
		open := f.session()
		open("UPDATE company SET name = 'b'", "BEGIN", "UPDATE company SET name = 'c'")
		f.lists("candidates", f.joined()...)
		open("COMMIT")
		f.lists("candidates", f.joined()...)
	})
}

func TestFollowJoinsOnSQLite(t *testing.T) {
	dsn := "sqlite:" + filepath.Join(t.TempDir(), "bole.db")
	db, err := table.Open(dsn, true)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	f := following(t, dsn, db.SQL(), candidates, candidateTables(" COLLATE NOCASE")...)
	f.follows("change_table")
	f.changeAtRandom(7)
	f.exec("INSERT INTO job (candidate_id, title) VALUES (901, 'its id is NULL')")
	f.lists("candidates", f.joined()...)
	f.exec("DROP TABLE note", "CREATE TABLE note (candidate_id INT, body TEXT)", "INSERT INTO note VALUES (900, 'new')")
	f.lists("candidates", f.joined()...)
	f.await(status.Ready, "add one with: CREATE INDEX `note_candidate_id` ON `note` (`candidate_id`)")
}

func TestFollowEveryCollectionOverOneConnection(t *testing.T) {
	server := sqltest.Start(t)
	f := candidatesOnServer(t, server, "\n  companies: {table: company, fields: {name: {type: enum}}}")
	oneEach := func() {
		f.eventually(func() error {
			var count int
			require.NoError(t, server.DB.QueryRow("SELECT COUNT(*) FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'").Scan(&count))
			if count != shards {
				return fmt.Errorf("%d connections read the binlog", count)
			}
			return nil
		})
	}
	oneEach()
	// Its followers begin at the end of a log that is being written, and join the others.
	settings, err := config.Parse([]byte("collections:" + candidates + "\n  skills: {table: skill, fields: {name: {type: enum}}}"))
	require.NoError(t, err)
	var want []string
	for i := range 300 {
		if i%100 == 0 {
			go func() { _ = f.Nodes[i/100].Reload(t.Context(), settings) }()
		}
		f.exec(fmt.Sprintf("INSERT INTO skill VALUES (%d, 's')", i), fmt.Sprintf("REPLACE INTO job (id, candidate_id, title) VALUES (%d, 5, 't')", i))
		want = append(want, fmt.Sprintf(`{"id":%d,"name":"s"}`, i))
	}
	f.exec("INSERT INTO candidate (id) VALUES (5)")
	f.eventually(func() error {
		if served := f.Nodes[0].Collections(); served[1].Searched.Name != "skills" {
			return fmt.Errorf("it still serves %s", served[1].Searched.Name)
		}
		return nil
	})
	f.lists("skills", want...)
	f.lists("candidates", f.joined()...)
	oneEach()
}
