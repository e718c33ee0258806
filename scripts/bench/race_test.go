package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
	"bole/common/table"
)

// finished returns an entrant that answered 1,000 queries of each of two classes in one round.
func finished(e engine, fillTime time.Duration, rate float64, cpu, nodesCPU time.Duration) *entrant {
	result := &trial{name: e.deployment().name, rounds: []round{{queries: 1000, rate: rate, p99: time.Millisecond, cpu: cpu, nodesCPU: nodesCPU}}}
	return &entrant{engine: e, fillTime: fillTime, trials: []*trial{result, result}}
}

func TestBoleOnOpenSearchIsJudgedByItsTargetsAndIsNoPeer(t *testing.T) {
	r := &race{
		records: 1000, workloads: []*workload{{class: classes()[0]}, {class: classes()[1]}},
		direct:       &openSearch{at: deployment{name: "OpenSearch"}},
		onOpenSearch: &boleOnOpenSearch{at: deployment{name: "Bole on OpenSearch", cost: loadCost{Import: 6 * time.Second}}},
	}
	r.entrants = []*entrant{
		finished(&bole{at: deployment{name: "Bole"}}, time.Second, 8000, time.Second, 0),
		finished(r.direct, 10*time.Second, 1000, 2*time.Second, 0),
		finished(r.onOpenSearch, 20*time.Second, 2000, 1400*time.Millisecond, 400*time.Millisecond),
	}
	r.gin = r.entrants[0].trials[0]
	report := func() string {
		var out strings.Builder
		require.NoError(t, r.report(&out))
		return strings.Join(strings.Fields(out.String()), " ")
	}
	require.Contains(t, report(), "rate 8.00×")
	require.Contains(t, report(), "city, whole tags 0.400 at most 0.3: MISSED 1.000 2.000 200% (200–200) at least 70%: met")
	require.Contains(t, report(), "city, typed in q 0.400 at most 0.3: MISSED 1.000 2.000 200% (200–200) - ")
	require.Contains(t, report(), "from the filled table 14.0 s 1.40× at most 1.5×: met from the file, with the import 20.0 s 2.00×")

	r.direct, r.entrants = nil, []*entrant{r.entrants[0], r.entrants[2]}
	require.NotContains(t, report(), "×")
	require.Contains(t, report(), "from the filled table 14.0 s - -")
}

func TestALoadIsKeptUntilItIsToBeReloaded(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "opensearch")
	enter := func() *entrant { return &entrant{engine: &openSearch{at: deployment{folder: folder}}} }
	first := enter()
	require.NoError(t, first.recall("these", nil))
	require.Nil(t, first.deployment().earlier)
	require.NoError(t, os.Mkdir(first.deployment().data(), 0o700))
	first.fillTime, first.deployment().cost.IndexBytes = time.Minute, 42
	require.NoError(t, first.keepLoad("these"))

	second := enter()
	require.NoError(t, second.recall("these", []string{"bole"}))
	require.Equal(t, time.Minute, second.fillTime)
	require.EqualValues(t, 42, second.deployment().cost.IndexBytes)
	require.ErrorIs(t, enter().recall("others", nil), errOtherSource)
	require.DirExists(t, first.deployment().data())

	third := enter()
	require.NoError(t, third.recall("these", []string{"opensearch"}))
	require.Nil(t, third.deployment().earlier)
	require.NoDirExists(t, first.deployment().data())
}

func TestTheWritersChangesAreUndone(t *testing.T) {
	ctx := t.Context()
	db, err := table.Open("sqlite:"+filepath.Join(t.TempDir(), "bole.db"), true)
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.Create(ctx, schema.Users()))
	for i := range 30 {
		_, err := db.SQL().Exec("INSERT INTO user (uid, keywords) VALUES (?, ?)", 2*i, fmt.Sprint("tag", i))
		require.NoError(t, err)
	}
	read := func() contents {
		c, err := readContents(ctx, db, usersTable)
		require.NoError(t, err)
		return c
	}
	before := read()
	w, err := newWriter(ctx, db, usersTable, 1)
	require.NoError(t, err)
	require.NoError(t, undoing(ctx, db, func() {
		_, _, err := w.transact(ctx, true)
		require.NoError(t, err)
		require.NotEqual(t, before, read())
	}))
	require.Equal(t, before, read())
}

func TestClassesAreChosenByTheirShortNames(t *testing.T) {
	all, err := chooseClasses("", false)
	require.NoError(t, err)
	require.Equal(t, strings.Fields("city city-typed nationwide nationwide-typed facets facets-typed awkward following"), all)
	_, err = chooseClasses("city", true)
	require.ErrorContains(t, err, `"city" is none of words`)
}
