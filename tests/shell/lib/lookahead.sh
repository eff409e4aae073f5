# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# For the look-ahead tests; source it after common.sh.

[ "$(uname -m)" = x86_64 ] && [ -x "$TOOLS/lookahead/oracle" ] || skip "needs x86-64 and Zydis"
need gcc
SOURCES=$PROGRAMS/lookahead
# A copy, which an ordinary user can reach.
cp "$TOOLS/lookahead/deny" .

# judge SAMPLES DEPTH GAP_US CMD...: every branch that look-ahead gives for CMD must be one that
# single-stepping takes. Sets $full, the share of samples that reached DEPTH.
judge() {
	local samples branches wrong
	"$TOOLS/lookahead/oracle" "$@" >verdict
	read -r samples full branches wrong <verdict
	echo "${*:4}: $samples samples, $full full, $branches branches, $wrong wrong"
	same "$samples" "$1"
	same "$wrong" 0
	holds "$branches >= $samples * 5"
	full=$(awk "BEGIN { print $full / $samples }")
}

# samples: how many the `record --json` whose messages are in ./err has taken.
samples() {
	tail -n 1 err | grep -o '"samples": *[0-9]*' | sed -n '1s/.*: *//p'
}

# share REGEX: the percentage that `record -v` gave in ./err for that fate of a tick or a run.
share() {
	awk -v what="$1" '$2 ~ /%$/ && $0 ~ what { sum += $2 } END { print sum + 0 }' err
}

# can_hold: whether this kernel lets the worker of this user preempt a thread at once.
can_hold() {
	chrt -f 1 true 2>/dev/null || printf '6.12\n%s\n' "$(uname -r)" | sort -CV
}
