package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"bole/common/testkit/corpus"
)

const (
	skillsEach, jobsEach = 5, 3
	// A candidate has one skill from each of skillsEach ranges of this many.
	skillRange = 4000
	// spareSkills follow those ranges, and nobody has one until a marker links it.
	spareSkills = 2000
	companies   = 10_000
	// largeCompany employs a tenth of the candidates.
	largeCompany = 0
	insertRows   = 1000
)

const joinedConfig = `collections:
  candidates:
    table: bench_candidate
    where: bench_candidate.deleted_at is null
    joins:
      company: {table: bench_company, on: company.id = bench_candidate.company_id}
      link:    {table: bench_link, on: link.candidate_id = bench_candidate.id}
      skill:   {table: bench_skill, on: skill.id = link.skill_id}
      job:     {table: bench_job, on: job.candidate_id = bench_candidate.id, where: job.hidden = 0}
    fields:
      name:     {type: text}
      city:     {type: enum}
      employer: {type: enum, column: company.name}
      skills:   {type: tags, column: skill.name}
      past:     {type: enum, column: job.company}
      role:     {type: text, column: job.title}
      years:    {type: number, column: job.years}
`

// flatConfig has the same values in one row, where a list can only be tags or one text.
const flatConfig = `collections:
  candidates:
    table: bench_flat
    fields:
      name:     {type: text}
      city:     {type: enum}
      employer: {type: enum}
      skills:   {type: tags, separator: "|"}
      past:     {type: tags, separator: "|"}
      role:     {type: text}
      years:    {type: tags, separator: "|"}
`

// candidateTables returns each table's columns, and the one that needs an index.
func candidateTables() map[string][2]string {
	const id, text = "id INTEGER PRIMARY KEY", " VARCHAR(255)"
	return map[string][2]string{
		"bench_company":   {id + ", name" + text},
		"bench_skill":     {id + ", name" + text},
		"bench_candidate": {id + ", name" + text + ", city" + text + ", company_id INT, deleted_at DATETIME", "company_id"},
		"bench_link":      {"candidate_id INT NOT NULL, skill_id INT NOT NULL, PRIMARY KEY (candidate_id, skill_id)", "skill_id"},
		"bench_job":       {id + ", candidate_id INT, company" + text + ", title" + text + ", years INT, hidden INT", "candidate_id"},
		"bench_flat":      {id + ", " + strings.Join([]string{"name", "city", "employer", "skills", "past", "role", "years"}, text+", ") + text},
	}
}

func companyName(id int) string { return fmt.Sprintf("第%d科技公司", id) }

func skillName(id int) string { return fmt.Sprintf("技能%d", id) }

func personName(random *rand.Rand) string {
	surnames, given := []rune("王李张刘陈杨黄赵吴周徐孙马朱胡郭何林"), []rune("伟芳娜敏静丽强磊军洋勇艳杰涛明超霞平刚")
	return string([]rune{surnames[random.IntN(len(surnames))], given[random.IntN(len(given))], given[random.IntN(len(given))]})
}

// batches has the rows that wait to be inserted, by table.
type batches map[string][][]any

func (pending batches) add(table string, values ...any) {
	pending[table] = append(pending[table], values)
}

func (b *bench) insert(ctx context.Context, pending batches) error {
	var statements []statement
	for table, rows := range pending {
		for ; len(rows) > 0; rows = rows[min(len(rows), insertRows):] {
			var args []any
			for _, row := range rows[:min(len(rows), insertRows)] {
				args = append(args, row...)
			}
			row := "(?" + strings.Repeat(", ?", len(rows[0])-1) + ")"
			statements = append(statements, statement{"INSERT INTO " + table + " VALUES " + row + strings.Repeat(", "+row, len(args)/len(rows[0])-1), args})
		}
	}
	clear(pending)
	_, _, err := commit(ctx, b.db.SQL(), statements...)
	return err
}

// makeCandidates fills the joined tables, and the flat one with the same records.
func (b *bench) makeCandidates(ctx context.Context) error {
	charset := ""
	if b.db.MySQL() != nil {
		charset = " CHARSET utf8mb4"
	}
	for table, shape := range candidateTables() {
		if _, err := b.db.SQL().ExecContext(ctx, "CREATE TABLE "+table+" ("+shape[0]+")"+charset); err != nil {
			return err
		}
	}
	pending, random, id := batches{}, rand.New(rand.NewPCG(b.seed, 3)), 0
	for company := range companies {
		pending.add("bench_company", company, companyName(company))
	}
	for skill := range skillsEach*skillRange + spareSkills {
		pending.add("bench_skill", skill, skillName(skill))
	}
	for profile := range corpus.Generate(b.seed, b.rows) {
		name, company := personName(random), 1+random.IntN(companies-1)
		if id%10 == 0 {
			company = largeCompany
		}
		pending.add("bench_candidate", id, name, profile.City, company, nil)
		var skills, past, roles, years []string
		for i := range skillsEach {
			skill := i*skillRange + random.IntN(skillRange)
			pending.add("bench_link", id, skill)
			skills = append(skills, skillName(skill))
		}
		for i := range jobsEach {
			past, roles = append(past, companyName(random.IntN(companies))), append(roles, profile.Tags[i%len(profile.Tags)]+"工程师")
			years = append(years, fmt.Sprint(1+random.IntN(10)))
			pending.add("bench_job", id*jobsEach+i, id, past[i], roles[i], years[i], 0)
		}
		pending.add("bench_flat", id, name, profile.City, companyName(company),
			strings.Join(skills, "|"), strings.Join(past, "|"), strings.Join(roles, "\n"), strings.Join(years, "|"))
		id++
		if id%(10*insertRows) == 0 || id == b.rows {
			if err := b.insert(ctx, pending); err != nil {
				return err
			}
		}
	}
	for table, shape := range candidateTables() {
		if shape[1] != "" {
			if _, err := b.db.SQL().ExecContext(ctx, "CREATE INDEX "+table+"_by ON "+table+" ("+shape[1]+")"); err != nil {
				return err
			}
		}
	}
	return nil
}
