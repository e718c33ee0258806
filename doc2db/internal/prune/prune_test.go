package prune

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
)

func policy(t *testing.T, args ...string) (p Policy) {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	p.AddFlags(flags)
	require.NoError(t, flags.Parse(args))
	return p
}

func TestGuardOnHalf(t *testing.T) {
	require.False(t, policy(t).Enabled())
	careful, forced := policy(t, "-prune"), policy(t, ForceFlag)
	require.True(t, careful.Enabled() && forced.Enabled())
	for _, loss := range []Loss{{0, 0}, {1, 2}, {2, 5}} {
		require.NoError(t, careful.Check(loss, "rows"))
	}
	require.EqualError(t, careful.Check(Loss{3, 5}, "rows"), "3 of its 5 rows would be removed, which is more than half; -force_prune removes them")
	require.NoError(t, forced.Check(Loss{5, 5}, "rows"))
}
