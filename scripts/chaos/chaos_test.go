package main

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
	"bole/common/testkit/sqltest"
)

func TestOneFaultOfEachKind(t *testing.T) {
	proctest.Slow(t)
	programs, err := proctest.Build()
	require.NoError(t, err)
	err = run(t.Context(), programs, plan{faults: len(kinds(0)), seed: 1}, t.Output())
	if errors.Is(err, sqltest.ErrNotInstalled) {
		proctest.Missing(t, "%v", err)
	}
	require.NoError(t, err)
}
