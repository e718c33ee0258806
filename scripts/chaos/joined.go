package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	candidates = "/v1/collections/candidates"
	// No write adds or removes a candidate, so every whole answer counts them all.
	people                        = 300
	companies, skills, jobNumbers = 8, 12, 3 * people
)

func (s *testbed) makeJoinedTables(ctx context.Context) error {
	numbers := func(count int) string { return fmt.Sprintf(" FROM seq_0_to_%d", count-1) }
	for _, statement := range []string{
		"CREATE TABLE company (id INT PRIMARY KEY, name VARCHAR(20))",
		"CREATE TABLE skill (id INT PRIMARY KEY, name VARCHAR(20))",
		"CREATE TABLE candidate (id VARCHAR(9) PRIMARY KEY, name VARCHAR(20), company_id INT, FOREIGN KEY (company_id) REFERENCES company (id) ON DELETE SET NULL)",
		"CREATE TABLE link (candidate_id VARCHAR(9), skill_id INT, PRIMARY KEY (candidate_id, skill_id), FOREIGN KEY (skill_id) REFERENCES skill (id) ON DELETE CASCADE)",
		"CREATE TABLE job (id INT PRIMARY KEY, candidate_id VARCHAR(9), title VARCHAR(20), hidden INT, KEY (candidate_id))",
		"INSERT INTO company SELECT seq, CONCAT('c', seq)" + numbers(companies),
		"INSERT INTO skill SELECT seq, CONCAT('s', seq)" + numbers(skills),
		fmt.Sprint("INSERT INTO candidate SELECT CONCAT('p', seq), 'n', seq % ", companies, numbers(people)),
		fmt.Sprint("INSERT INTO link SELECT CONCAT('p', seq), seq % ", skills, numbers(people)),
		"INSERT INTO job SELECT seq, CONCAT('p', seq DIV 2), 't', 0" + numbers(2*people),
	} {
		if _, err := s.database.DB.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return s.writeConfig()
}

func (s *testbed) configFile() string { return filepath.Join(s.dir, "bole.yaml") }

// extraField has a new name in each config, so each needs a new index.
func (s *testbed) extraField() string { return fmt.Sprint("name", s.configs) }

func (s *testbed) writeConfig() error {
	s.configs++
	placement := ""
	if s.openSearch != nil {
		placement = "opensearch: {shards: 2}"
	}
	return os.WriteFile(s.configFile(), fmt.Appendf(nil, `synonyms: [[one%d, another]]
collections:
  candidates:
    table: candidate
    %s
    joins:
      company: {on: company.id = candidate.company_id}
      link:    {on: link.candidate_id = candidate.id}
      skill:   {on: skill.id = link.skill_id}
      job:     {on: job.candidate_id = candidate.id, where: job.hidden = 0}
    fields:
      employer: {type: enum, column: company.name}
      skills:   {type: tags, column: skill.name}
      titles:   {type: enum, column: job.title}
      %s: {type: enum, column: name}
`, s.configs, placement, s.extraField()), 0o600)
}

// reconfigure gives one node a new config by a means, and the others later by SIGHUP.
func reconfigure(first func(context.Context, fault) error) func(context.Context, fault) error {
	return func(ctx context.Context, f fault) error {
		if err := f.writeConfig(); err != nil {
			return err
		}
		err := first(ctx, f)
		sleep(ctx, f.length)
		for node, p := range f.cluster.Nodes {
			if node != f.node {
				err = errors.Join(err, p.Signal(syscall.SIGHUP))
			}
		}
		return err
	}
}

func hangUp(_ context.Context, f fault) error { return f.cluster.Nodes[f.node].Signal(syscall.SIGHUP) }

// writeJoined changes one of the tables. Whether that succeeds does not matter, since the tables are the truth.
func (c *clients) writeJoined(ctx context.Context, random *rand.Rand) error {
	c.joinedWrites.Lock()
	defer c.joinedWrites.Unlock()
	statements := []string{
		"UPDATE candidate SET name = 'VALUE', company_id = COMPANY WHERE id = 'PERSON'",
		"INSERT INTO company VALUES (COMPANY, 'VALUE') ON DUPLICATE KEY UPDATE name = 'VALUE'",
		"INSERT INTO skill VALUES (SKILL, 'VALUE') ON DUPLICATE KEY UPDATE name = 'VALUE'",
		"INSERT IGNORE INTO link SELECT id, SKILL FROM candidate WHERE id >= 'PERSON' ORDER BY id LIMIT 9",
		"DELETE FROM link WHERE candidate_id = 'PERSON'",
		"REPLACE INTO job VALUES (JOB, 'PERSON', 'VALUE', 0)",
		"UPDATE job SET candidate_id = 'PERSON' WHERE id = JOB",
		"UPDATE job SET hidden = 1 - hidden WHERE id = JOB",
		"DELETE FROM job WHERE id = JOB",
	}
	if random.IntN(20) == 0 {
		statements = []string{"DELETE FROM company WHERE id = COMPANY", "DELETE FROM skill WHERE id = SKILL"}
	}
	some := func(prefix string, count int) string { return fmt.Sprint(prefix, random.IntN(count)) }
	statement := strings.NewReplacer("VALUES", "VALUES", "VALUE", some("v", 1<<30), "PERSON", some("p", people), "COMPANY", some("", companies),
		"SKILL", some("", skills), "JOB", some("", jobNumbers)).Replace(statements[random.IntN(len(statements))])
	if _, err := c.testbed.database.DB.ExecContext(ctx, statement); err == nil {
		c.writes.add("to a joined table")
	}
	return nil
}

func (c *clients) searchJoined(ctx context.Context, random *rand.Rand) error {
	node := random.IntN(nodes)
	reply, err := c.send(ctx, node, http.MethodGet, candidates+"/search?facets=skills&limit=0", nil)
	if answered, err := c.excuse(node, reply, err); !answered {
		return err
	}
	got, err := readPage(reply)
	if e := c.allowed.Load(); err == nil && len(got.missing) > 0 {
		return c.tolerate(e.covers(e.searches, node), "a search named missing shards", got.missing)
	} else if err != nil || got.total != people {
		return fmt.Errorf("node %d does not count all %d candidates: %s", node, people, reply.Body)
	}
	c.answers.add("count of joined records")
	return nil
}

// auditJoined fails unless a node soon exports what a plain join of the tables gives, with the latest config's fields.
func (c *clients) auditJoined(ctx context.Context, node int) error {
	c.joinedWrites.Lock()
	defer c.joinedWrites.Unlock()
	for began := time.Now(); ; sleep(ctx, 50*time.Millisecond) {
		difference, err := c.compareJoined(ctx, node)
		if err == nil && difference == "" {
			c.answers.add("export of joined records")
			return nil
		} else if err != nil || time.Since(began) > 4*lagBound {
			return errors.Join(err, fmt.Errorf("node %d, joined records: %s", node, difference))
		}
	}
}

func (c *clients) compareJoined(ctx context.Context, node int) (difference string, _ error) {
	var want string
	err := c.testbed.database.DB.QueryRowContext(ctx, `SET STATEMENT group_concat_max_len = 10000000 FOR
		SELECT GROUP_CONCAT(CONCAT(c.id, ' ', c.name, ' ', COALESCE(company.name, ''), ' [',
			COALESCE((SELECT GROUP_CONCAT(name ORDER BY id SEPARATOR ' ') FROM link JOIN skill ON id = skill_id WHERE candidate_id = c.id), ''), '] [',
			COALESCE((SELECT GROUP_CONCAT(title ORDER BY id SEPARATOR ' ') FROM job WHERE candidate_id = c.id AND hidden = 0), ''), ']')
			ORDER BY BINARY c.id SEPARATOR '\n')
		FROM candidate c LEFT JOIN company ON company.id = c.company_id`).Scan(&want)
	if err != nil {
		return "", err
	}
	reply, err := c.send(ctx, node, http.MethodGet, candidates+"/export?format=jsonl&sort=id:asc", nil)
	if err != nil || reply.Status != http.StatusOK {
		return fmt.Sprintf("the export failed: %v %.300s", err, reply.Body), nil
	}
	var got []string
	for line := range bytes.Lines(reply.Body) {
		var r map[string]any
		if err := json.Unmarshal(line, &r); err != nil {
			return "", err
		}
		got = append(got, fmt.Sprintf("%v %v %v %v %v", r["id"], r[c.testbed.extraField()], r["employer"], r["skills"], r["titles"]))
	}
	for i, line := range strings.Split(want, "\n") {
		if i >= len(got) || got[i] != line {
			return fmt.Sprintf("the tables have %q, and it has %q", line, got[i:min(i+1, len(got))]), nil
		}
	}
	return "", nil
}
