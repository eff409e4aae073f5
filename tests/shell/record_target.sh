#!/bin/bash
# autofdo: record looks at the program first: its debug information, its class, its orphans
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/record.sh
. "$SRC/tests/shell/lib/record.sh"

warning='warning: .* no debug information, so .* -g'
gcc -O2 -pthread -o bare "$PROGRAMS/record/busy.c" -ldl
gcc -O2 -g -pthread -shared -fPIC -Dmain=busy_main -o libbusy.so "$PROGRAMS/record/busy.c" -ldl
echo 'int busy_main(int, char **); int main(int n, char **v) { return busy_main(n, v); }' >thin.c
gcc -O2 -o thin thin.c -L. -lbusy -Wl,-rpath,'$ORIGIN'
cp busy split
objcopy --only-keep-debug split split.debug
objcopy --strip-all --add-gnu-debuglink=split.debug split
printf 'all:\n\t./busy burn 100\n' >Makefile
record=(perf-autofdo record --method timer)

# The warning comes while the program runs.
start "${record[@]}" -- ./bare serve
has job.err "$warning"
run 1 "${record[@]}" -o attached.data -p "$busy" --duration 0.1 --profile wanted.afdo
has <(head -n 1 err) 'warning: /.*/bare has no debug information'
run 0 "${record[@]}" -o attached.data -p "$busy" --duration 0.1
has err 'only the recording is written.*--symbols'
run 0 "${record[@]}" -o attached.data -p "$busy" --duration 0.1 --no-profile
lacks err 'debug information'
touch stop
finish 1

for command in './thin burn 100' './split burn 100' 'env ./busy burn 100' 'make -s' \
	'/bin/sh -c ./busy\ burn\ 100' '--format bolt ./bare burn 100'; do
	eval "run 0 \"\${record[@]}\" $command"
	lacks err 'debug information'
done
start ./thin serve
run 0 "${record[@]}" -p "$busy" --until-enough --duration 60
lacks err 'debug information'
touch stop
finish 0

# With --binary no profile could come, so nothing runs.
run 1 "${record[@]}" --binary bare -- ./bare burn 1
has err 'error: bare has no debug information; add -g'
lacks out 'done'

hidden_descendant() {
	need_user_perf_events
	cp busy unreadable
	chmod 111 unreadable
	rm -f ready stop
	as_user sh -c 'mkdir -p other; (cd other; exec ../unreadable serve) & exec ./busy serve' >job.out &
	job=$!
	wait_for test -e ready -a -e other/ready
	read -r busy _ <ready
	read -r hidden _ <other/ready
	run 0 as_user "${record[@]}" -p "$busy" --until-enough --duration 60
	touch stop other/stop
	finish 0
	wait_for is_gone "$hidden"
	has err "process $hidden, a descendant, is not recorded"
}
test_case 'a descendant that may not be traced is named' hidden_descendant

# parent_of_orphan CMD...: print "recorder" if an orphan of the workload gets that as its parent.
parent_of_orphan() {
	rm -f ready stop
	"$@" --no-profile -- sh -c '(./busy serve >/dev/null & echo $! >orphan)
		parent=$(ps -o ppid= -p "$(cat orphan)"); touch stop
		if [ $parent = $PPID ]; then echo recorder; else echo other; fi' 2>err
	wait_for is_gone "$(cat orphan)"
}

same "$(parent_of_orphan "${record[@]}")" other

adopted_orphans() {
	need_zydis
	# Yama's setting is simulated, in a copy of what we read from /proc.
	mkdir -p proc/sys/kernel/yama
	cp /proc/cpuinfo proc
	cp /proc/sys/kernel/{perf_event_*,kptr_restrict} proc/sys/kernel
	cp "$TOOLS/lookahead/deny" .
	local record=(perf-autofdo record --method lookahead)
	echo 0 >proc/sys/kernel/yama/ptrace_scope
	same "$(parent_of_orphan env PROCFS_PATH="$TMP/proc" "${record[@]}")" other
	same "$(parent_of_orphan ./deny perf_event_open "${record[@]}")" recorder
	echo 1 >proc/sys/kernel/yama/ptrace_scope
	same "$(parent_of_orphan as_user env PROCFS_PATH="$TMP/proc" "${record[@]}")" recorder
}
test_case 'look-ahead adopts orphans only where it must' adopted_orphans

small_program() {
	need_zydis
	# A 32-bit program needs no 32-bit libraries to be built.
	cat >small.c <<'EOF'
volatile unsigned int sum;
void _start(void)
{
	for (unsigned int i = 0; i < ROUNDS; i++)
		sum += sum & 4 ? i : 3;
	asm volatile("int $0x80" : : "a"(1), "b"(0));
}
EOF
	mkdir bin
	gcc -O2 -g -m32 -nostdlib -static -DROUNDS=50000000 -o bin/small small.c
	gcc -O2 -g -m32 -nostdlib -static -DROUNDS='i + 1' -o endless small.c
	bin/small || skip "needs a kernel that runs 32-bit programs"
	# The simulated machine has no PMU, so auto comes as far as look-ahead.
	no_pmu=(env TMPDIR="$TMP" PERF_AUTOFDO_BUILD="$BUILD" "$SRC/tests/sim/simulate" no-pmu)
	PATH=$TMP/bin:$PATH run 0 "${no_pmu[@]}" perf-autofdo record --json small
	has err 'not lookahead: .*bin/small is a 32-bit program'
	same "$(summary method)" timer
	has small.afdo _start
	./endless &
	wait_for test /proc/$!/exe -ef endless
	run 0 "${no_pmu[@]}" perf-autofdo record --json -p $! --until-enough --duration 60
	kill $!
	has err "not lookahead: task $! runs a 32-bit program"
	has endless.afdo _start
}
test_case 'auto gives a 32-bit program the timer' small_program
