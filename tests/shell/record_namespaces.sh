#!/bin/bash
# autofdo: a stripped service in a container is recorded from its host and from a neighbour (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/record.sh
. "$SRC/tests/shell/lib/record.sh"

need nsenter pgrep
need_user_perf_events
container=(unshare --map-root-user --pid --fork --kill-child --mount-proc)
as_user "${container[@]}" true 2>/dev/null || skip "needs a PID namespace of its own"

# The service is the first process of its container, and only there can its file be seen.
mkdir box
perf-autofdo build -q --symbols symbols -- gcc -O2 -s -pthread -o service "$PROGRAMS/record/busy.c" -ldl
prepare_user
start "${AS_USER[@]}" "${container[@]}" sh -c 'mount -t tmpfs none box && mv service box && exec box/service serve'
same "$busy" 1
outer_pid=$(pgrep -P "$job")

# records METHOD PID [CMD]...: record under CMD, and convert as the build machine would.
records() {
	[ "$1" != lookahead ] || need_zydis
	run 0 as_user "${@:3}" perf-autofdo record --method "$1" --no-profile -p "$2" --duration 0.5 --json
	lacks err warning:
	same "$(jq -r .method out)" "$1"
	rm -rf "$PERF_BUILDID_DIR"
	run 0 as_user perf-autofdo convert --symbols symbols
	same "$(perf-autofdo report --json service.afdo | jq -r '.functions[0].name')" in_main
	rm perf.data service.afdo
}

# A neighbour shares the PID namespace, but not the files, as in a Kubernetes pod.
neighbour=(nsenter --target "$outer_pid" --user --pid --preserve-credentials unshare --mount-proc)
for method in timer lookahead; do
	test_case "from the host, by $method" records $method "$outer_pid"
	test_case "from a neighbour, by $method" records $method 1 "${neighbour[@]}"
done
touch stop
finish 0
