#!/bin/bash
# autofdo: x86-64 in QEMU: the main job, and no harm to the program
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=../shell/lib/lookahead.sh
. "$SRC/tests/shell/lib/lookahead.sh"
# shellcheck source=lib/guest.sh
. "$SRC/tests/guest/lib/guest.sh"

PATH=$PATH:/usr/sbin
need qemu-system-x86_64 cpio jq perf setcap
strip -o job/perf-autofdo "$BUILD/perf-autofdo"
strip -o job/oracle "$TOOLS/lookahead/oracle"
cp "$(command -v setcap)" "$(command -v unshare)" job
gcc -O2 -g -no-pie -o job/app "$SRC/Documentation/examples/app.c"
gcc -O2 -o job/high "$PROGRAMS/guest/high.c"
gcc -O2 -g -pthread -o job/crowd "$PROGRAMS/guest/crowd.c"
build_victim -DBUDGET_US=120000 -DTHREADS=4 -DCHILDREN=4
mv victim job/long-victim
build_victim -DBUDGET_US=30000 -DTHREADS=4 -DCHILDREN=4
mv victim job
boot

# record ARG...: as the user whom `become` chose, with the fates of the ticks in ./err.
record() {
	remove_recordings
	run 0 as_chosen_user perf-autofdo record -v "$@"
}

threads_were_held() {
	holds "$(share 'was held') > 0"
	same "$(share 'in a brief stop')" 0
}

main_job() {
	become "$@"
	record ./app 300000
	same "$(cat out)" "$(job/app 300000)"
	has err 'recorded .* branches \(lookahead\)'
	lacks err 'warning|set-uid'
	if [ "$*" = 'user 3' ]; then
		has err 'denied \(kernel.perf_event_paranoid is 3\), so each sample stops'
	else
		threads_were_held
	fi
	copy_from_guest perf.data app.afdo
	check_app_profile gcc

	# Of each 32 calls through the table of rules, 31 go to one function and one to another.
	perf script -f -F brstack 2>/dev/null | tr ' ' '\n' >branches
	local size night
	size=$(grep -c "/$(address_of score_size)/" branches)
	night=$(grep -c "/$(address_of score_night)/" branches)
	holds "$night >= 10 && $size > 25 * $night && $size < 38 * $night"

	run 0 as_chosen_user perf-autofdo probe
	has out "^  lookahead +yes(: perf_event_open is denied .*)?$"
}

address_of() {
	nm job/app | awk -v name="$1" '$3 == name { sub(/^0*/, "0x"); print $1 }'
}

# stays_unharmed FATE ARG...: record until three ticks in all have met that fate. Harm in any run
# fails the case.
stays_unharmed() {
	local round met=0
	for ((round = 0; round < 5 && met < 290; round++)); do
		record --no-profile --method lookahead --depth 100 "${@:2}"
		same "${*: -1}: $(cat out)" "${*: -1}: ok"
		met=$((met + $(awk -v share="$(share "$1")" '/ ticks, / { ticks = $3 } END { print int(ticks * share) }' err)))
	done
	holds "$met >= 290"
}

# unharmed USER PARANOID MODE...
unharmed() {
	become "$1" "$2"
	for mode in "${@:3}"; do
		stays_unharmed 'in a brief stop|was held' -F 1000 ./victim "$mode"
	done
}

# Some stops find these in the call, and cut it short.
transfers_are_whole() {
	become user 3
	for mode in write sendmsg waitall; do
		stays_unharmed 'in a system call' -F 5000 ./long-victim $mode apart
	done
}

modes=(eintr sigprof threads forks floats)
[ -z "${PERF_AUTOFDO_LONG:-}" ] || modes+=(shortio masked jit server)
for who in 'root 2' 'user 2' 'user 3'; do
	# shellcheck disable=SC2086 # two words
	test_case "the main job, as ${who/ / at paranoid }" main_job $who
	# shellcheck disable=SC2086
	test_case "no harm, as ${who/ / at paranoid }" unharmed $who "${modes[@]}"
done
test_case 'a transfer that a stop cuts is finished' transfers_are_whole

# With five-level paging, its code, data and stack are above 47 bits.
branches_are_true() {
	local samples full wrong
	run 0 in_guest oracle 4 100 2000 ./high
	read -r samples full _ wrong <out
	same "$samples $full $wrong" '4 4 0'

	become user 2
	record --no-profile ./high 3000000
	copy_from_guest perf.data
	perf script -f -F brstack 2>/dev/null | tr ' ' '\n' >branches
	holds "$(grep -c "^$(cat out)" branches) > 1000"
	! in_guest grep -qw la57 /proc/cpuinfo || holds "$(($(cat out)000 >> 47)) > 0"
}
test_case 'branches are true, at the highest addresses' branches_are_true

# branches: how many the recording whose messages are in ./err has.
branches() {
	sed -n 's/.* recorded .* samples, \([0-9]*\) branches.*/\1/p' err | grep . || echo 0
}

# Before Linux 6.11 each run reads them all, which here takes longer than a run may.
many_mappings() {
	become user "$1"
	record --no-profile --depth 500 -F 100 ./crowd 1 200 1500
	holds "$(branches) > 4 * 500"
}
test_case 'a process with many mappings gets branches' many_mappings 2
test_case 'also by stops' many_mappings 3

with_capability() {
	become user 2
	in_guest cp perf-autofdo capable
	in_guest /job/setcap cap_perfmon=ep capable
	remove_recordings
	run 0 as_chosen_user ./capable record -v ./app 100000
	has err 'recorded .* branches \(lookahead\)'
	lacks err 'yama|denied'
	threads_were_held
}
test_case 'file capabilities stand in for root' with_capability

little_locked_memory() {
	become user 2
	run 0 as_chosen_user sh -c 'ulimit -l 64
		for i in 1 2 3 4; do perf-autofdo record -v --no-profile -o $i.data ./app 100000 & done
		wait'
	same "$(grep -c 'sampled while the thread was held' err)" 4
	lacks err 'paranoid|each sample stops'
}
test_case 'four recordings fit in little locked memory' little_locked_memory

no_locked_memory() {
	become user 2
	set_sysctl perf_event_mlock_kb 0
	remove_recordings
	# Without perf events, only the recorder's descendants are sampled, so it must adopt orphans.
	# shellcheck disable=SC2016 # for the guest's shell
	local work='pid=$(sleep 30 >/dev/null & echo $!); ./app 100000; grep -x "PPid:.$PPID" /proc/$pid/status; kill $pid'
	run 0 as_chosen_user sh -c 'ulimit -l 0; exec "$@"' sh perf-autofdo record --no-profile sh -c "$work"
	set_sysctl perf_event_mlock_kb 516
	has err 'limit on locked memory leaves no room .*ulimit -l.*, so each sample stops'
	lacks err paranoid
	has out '^PPid:'
}
test_case 'with no locked memory, that is given as the cause' no_locked_memory

in_time_namespace() {
	remove_recordings
	run 0 in_guest /job/unshare --time --monotonic="$1" perf-autofdo record -v --no-profile ./app 100000
	threads_were_held
}
test_case 'in a time namespace that is ahead' in_time_namespace 100
test_case 'and in one that is behind' in_time_namespace -1

test_case 'the kernel has logged no fault' kernel_is_quiet
shut_down
