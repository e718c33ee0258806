#!/bin/sh
# Runs every fuzz target in turn, since go test takes only one at a time.
# Usage: fuzz.sh BUILD_TAGS TIME_PER_TARGET
set -eu
go=${GO:-go}

# The listing has each package's targets, then a line "ok PACKAGE TIME".
listing=$("$go" test -tags "$1" -list '^Fuzz' ./...) || { echo "$listing" >&2; exit 1; }
echo "$listing" |
	awk '/^Fuzz/ { found[n++] = $1 } $1 == "ok" { for (i = 0; i < n; i++) print $2, found[i]; n = 0 }' |
	while read -r package target; do
		echo "$package $target"
		# By default a minute may go to shrinking one input, which leaves a short run no time to fuzz.
		"$go" test -tags "$1" -run '^$' -fuzz "^$target\$" -fuzztime "$2" -fuzzminimizetime 20x "$package" </dev/null
	done
