# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Every shell test starts with:
#
#	#!/bin/bash
#	# autofdo: what it shows
#	# SPDX-License-Identifier: GPL-2.0
#	# shellcheck source=lib/common.sh
#	. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
#
# It then runs in an empty scratch folder, $TMP, with perf-autofdo and its links on PATH, and
# fails at the first command that fails. Its background jobs are ended with it.
#
# Checks that can fail or skip apart from the rest go into named cases, each with its own result:
#
#	links_with() {
#		need "ld.$1"
#		gcc -fuse-ld="$1" app.c
#	}
#	test_case 'linked by mold' links_with mold
#
# A case runs in a subshell, in the script's folder: later cases see its files, but not its variables.
# If it fails or skips, its background jobs are ended and the script goes on. Never hide a check
# behind `if command -v`, and never ask the product whether to skip. CI fails on a skip whose reason
# is not in .ci/allowed-skips.

set -eEuo pipefail
export LC_ALL=C
unset DEBUGINFOD_URLS MAKEFLAGS MAKELEVEL

SRC=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
BUILD=${PERF_AUTOFDO_BUILD:-$SRC}
# shellcheck disable=SC2034 # for the tests
PROGRAMS=$SRC/tests/programs TOOLS=$BUILD/obj/tests SHARED=$SRC/../shared
PATH=$BUILD:$PATH

TMP=$(mktemp -d "${TMPDIR:-/tmp}/autofdo-test.XXXXXX")
export PERF_BUILDID_DIR=$TMP/.debug
cd "$TMP"

# Under SCHED_IDLE look-ahead cannot hold a thread. lookahead_denied.sh tests that on purpose.
chrt --other --pid 0 $$ 2>/dev/null || true

# The exit trap of a script and of a case. It leaves their exit status in $status.
wind_up() {
	status=$?
	local job
	trap - ERR
	for job in $(jobs -p); do
		kill -KILL "$job" 2>/dev/null || true
	done
	# Only skip() may exit with 2, though tools such as grep and make fail with it.
	[ "$status" != 2 ] || [ -n "${skip_reason:-}" ] || status=1
}

cleanup() {
	wind_up
	chmod -R u+rwX "$TMP" 2>/dev/null || true
	rm -rf "$TMP" || true
	exit $((${case_failed:-0} ? 1 : status))
}

report_failure='echo "FAILED ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2'
trap cleanup EXIT
# shellcheck disable=SC2064 # its text is expanded when it runs
trap "$report_failure" ERR

# Our runner reads the results from this file. Scripts that this one starts must not write to it.
case_results=${PERF_AUTOFDO_CASE_RESULTS:-/dev/null}
unset PERF_AUTOFDO_CASE_RESULTS

finish_case() {
	wind_up
	printf '%s\t%s\t%s\n' "$status" "$case_name" "${skip_reason:-}" >>"$case_results"
	exit "$status"
}

# test_case NAME CMD...: never after `if`, `!` or before `||`, which would turn `set -e` off in CMD.
test_case() {
	local case_name=$1 status
	echo "--- $case_name"
	set +e
	trap - ERR
	(
		set -e
		trap finish_case EXIT
		# shellcheck disable=SC2064
		trap "$report_failure" ERR
		"${@:2}"
	)
	status=$?
	set -e
	# shellcheck disable=SC2064
	trap "$report_failure" ERR
	[[ $status = [02] ]] || case_failed=1
}

# Names each line of the script that led here, the outermost first.
fail() {
	local frame lines=
	for ((frame = 1; frame < ${#BASH_SOURCE[@]}; frame++)); do
		[ "${BASH_SOURCE[frame]}" != "${BASH_SOURCE[-1]}" ] || lines=:${BASH_LINENO[frame - 1]}$lines
	done
	echo "FAILED ${BASH_SOURCE[-1]##*/}$lines: $*" >&2
	exit 1
}

skip() {
	skip_reason=$*
	echo "$*" >&2
	exit 2
}

need() {
	local tool
	for tool; do
		command -v "$tool" >/dev/null || skip "needs $tool"
	done
}

need_long() {
	[ -n "${PERF_AUTOFDO_LONG:-}" ] || skip "in make test-long"
}

need_shared() {
	[ -d "$SHARED/recordings" ] || skip "needs ../shared"
}

need_preemption() {
	[[ $(chrt --pid $$) != *SCHED_IDLE* ]] || skip "runs under SCHED_IDLE, and may not leave it"
}

# can_sample RUNNER [all]: ask the kernel itself; RUNNER is env or as_user.
can_sample() {
	need gcc
	[ -x "$TMP/.can-sample" ] || gcc -D_GNU_SOURCE -o "$TMP/.can-sample" "$PROGRAMS/can-sample.c" ||
		fail "cannot build can-sample.c"
	"$1" "$TMP/.can-sample" "${@:2}"
}

# The real kernel lets this user sample its own processes.
need_perf_events() {
	can_sample env || skip "perf_event_open is denied"
}

# The same for the user of as_user.
need_user_perf_events() {
	can_sample as_user || skip "perf_event_open is denied to ordinary users"
}

need_all_tasks() {
	can_sample env all || skip "needs permission to sample all tasks"
}

# The build has look-ahead and x86 inference.
has_zydis() {
	[ "$(uname -m)" = x86_64 ] && grep -q HAVE_ZYDIS_SUPPORT "$BUILD/obj/config"
}

need_zydis() {
	has_zydis || skip "needs x86-64 and Zydis"
}

# need_go: put a Go that has -pgo first in $PATH. Debian's is too old.
need_go() {
	export PATH=${PERF_AUTOFDO_GCCS:-/opt}/go/bin:$PATH GOTOOLCHAIN=local
	need go
}

# need_gcc N: set $GCC and $GXX to that release, as Debian or conda-forge (in $PERF_AUTOFDO_GCCS/gcc-N)
# installs it.
need_gcc() {
	GCC=$(command -v "gcc-$1" "${PERF_AUTOFDO_GCCS:-/opt}/gcc-$1/bin/x86_64-conda-linux-gnu-gcc" |
		sed -n 1p) || true
	[ -n "$GCC" ] || skip "needs GCC $1"
	# shellcheck disable=SC2034
	GXX=${GCC%gcc*}g++${GCC##*gcc}
}

# prepare_user: set ${AS_USER[@]} to words that run a command without privileges and without a
# fork, so that $! is the command's own. Under root that is as $USER_ID or nobody, who is handed
# $TMP and a copy of the programs in $TMP/.bin: the checkout may be out of its reach.
prepare_user() {
	AS_USER=()
	[ "$(id -u)" = 0 ] || return 0
	if [ ! -d "$TMP/.bin" ]; then
		mkdir "$TMP/.bin"
		cp -L "$BUILD/perf-autofdo" "$TMP/.bin"
		ln -s perf-autofdo "$TMP/.bin/perf-autofdo-record"
		ln -s perf-autofdo "$TMP/.bin/perf-mem-record-fix"
	fi
	local id=${USER_ID:-65534}
	chown -hR "$id:$id" "$TMP"
	AS_USER=(env HOME="$TMP" PATH="$TMP/.bin:$PATH"
		setpriv --reuid="$id" --regid="$id" --clear-groups)
}

# as_user CMD...: run without privileges.
as_user() {
	prepare_user
	"${AS_USER[@]}" "$@"
}

# run STATUS CMD...: CMD must exit with STATUS. Its output is left in ./out and ./err.
run() {
	local want=$1 status=0
	shift
	"$@" >out 2>err || status=$?
	[ "$status" = "$want" ] || fail "exit status $status, not $want: $*"$'\n'"$(tail -n 30 err)"
}

# has FILE REGEX, lacks FILE REGEX: by grep -E.
has() {
	grep -Eqa -- "$2" "$1" || fail "$1 lacks /$2/:"$'\n'"$(head -n 40 "$1")"
}

lacks() {
	[ -e "$1" ] || fail "$1 is missing"
	! grep -Ea -m5 -- "$2" "$1" >&2 || fail "$1 has /$2/"
}

# same VALUE EXPECTED
same() {
	[ "$1" = "$2" ] || fail "got '$1', not '$2'"
}

# holds 'EXPRESSION': in awk's arithmetic, such as holds "$overlap >= 0.98".
holds() {
	awk "BEGIN { exit !($1) }" || fail "not true: $1"
}

# wait_for CMD...: until it succeeds, for at most a minute.
wait_for() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		[ "$SECONDS" -lt "$deadline" ] || fail "gave up waiting for: $*"
		sleep 0.02
	done
}

[ -x "$BUILD/perf-autofdo" ] || skip "run make first"
