#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: reach.sh [WORKLOAD]...
# How much of a recorded profile the compiler says that it applied, by tests/annotate/reach.py. The
# largest losses go to standard error. Needs `make test-build`. cache.sh has the settings, such as
# the compiler; KEEP is a folder, by its full path, that keeps the profile and the evidence.
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=../shell/lib/annotate.sh
. "$SRC/tests/shell/lib/annotate.sh"
# shellcheck source=cache.sh
. "$SRC/tests/bench/cache.sh"

[ $# != 0 ] || set -- cppcheck
for name; do
	plain_build "$name"
	mkdir -p "${KEEP:-$TMP}/$name"
	cd "${KEEP:-$TMP}/$name"
	command=$(workload "$name" command train "$CACHE/$name")
	perf-autofdo record -q --no-profile -F 500 -- sh -c "$command; $command; $command" >/dev/null
	perf-autofdo convert -q --json --binary "$CACHE/$name" -o "$PWD/profile" >summary.json
	mapfile -t flags < <(jq -r '.profiles[0].flags[]' summary.json)
	evidence_flags "$CC"
	build_workload "$name" "${flags[@]}" "${evidence[@]}" "$PWD/rebuilt"
	echo "$name, $CC: $(reach profile "$CACHE/$name" .)"
done
