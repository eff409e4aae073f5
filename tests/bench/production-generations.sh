#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: production-generations.sh lua|libyaml
# Four generations of ship, record, edit and `optimize --profile`. Each is recorded on the training
# input, and all race the first release, which had no profile, on the reference input. production.sh
# has the settings.
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=production.sh
. "$SRC/tests/bench/production.sh"

name=${1:?usage: production-generations.sh lua|libyaml}
workload "$name" prepare
cp -a "$WORKLOAD_CACHE/$name/." .
cp "$SRC/tests/bench/workloads/$name/recipe" .
build=". ./recipe && src=. && compile app $CC -O2 -s"
training=$(workload "$name" command train ./app)

logged perf-autofdo build --symbols "$TMP/symbols" -- sh -c "$build"
cp app "$KEEP/plain"
for generation in 1 2 3 4; do
	logged perf-autofdo record --no-profile -F 500 -o "$TMP/$generation.data" -- \
		bash -c "while [ \$SECONDS -lt $RECORD_SECONDS ]; do $training >/dev/null; done"
	edit "$generation" src/*.c
	logged perf-autofdo optimize --build "$build" --profile "$TMP/$generation.data" --symbols "$TMP/symbols"
	logged perf-autofdo build --symbols "$TMP/symbols" -- sh -c "$build"
	cp app "$KEEP/generation-$generation"
done
race "$(workload "$name" command ref PROGRAM)" plain generation-{1,2,3,4}
