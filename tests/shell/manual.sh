#!/bin/bash
# autofdo: the man pages' examples run, and the pages name every option
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/sim.sh
. "$SRC/tests/shell/lib/sim.sh"

need_long
need perf jq make llvm-bolt-19 asciidoctor
need_two_cpus

# Every page is whole, and is listed in the README.
run 0 asciidoctor --failure-level WARN -a compat-mode -D html "$SRC"/Documentation/*.txt
for page in "$SRC"/Documentation/*.txt; do
	[[ ${page##*/} = perf-* ]] || has "$SRC/README.md" "\(Documentation/${page##*/}\)"
done

for page in "$SRC"/Documentation/perf-{autofdo-*,mem-record-fix}.txt; do
	command=$(basename "$page" .txt)
	${command/autofdo-/autofdo } -h >usage 2>&1 || true
	grep -Eo '^ +(-[a-zA-Z], )?--[a-z-]+' usage | grep -o -- '--.*' >options
	while read -r option; do
		has "$page" "$option\\b"
	done <options
done

# Stand-ins for what the examples name. The only server is ours.
sed 's/argc > 1 ? atol(argv\[1\]) : 15000000/argc > 2 ? atol(argv[2]) : 3000000/' \
	"$SRC/Documentation/examples/app.c" >app.c
mkdir bin build monday tuesday
gcc -O2 -g -Wl,--emit-relocs -o app app.c
cp app build
cp app server
printf 'check:\n\t./app\n' >Makefile
printf '#!/bin/sh\n./server - 15000000 >/dev/null &\necho $!\n' >bin/pidof
printf '#!/bin/sh\nshift\nexec "$@"\n' >bin/ssh
chmod +x bin/*
ln -s "$(command -v cat)" bin/less
ln -s "$(readlink -f "$(command -v llvm-bolt-19)")" bin/llvm-bolt
PATH=$TMP/bin:$PATH

# examples PAGE [WRAPPER...]: but for the one that needs a recording of a real kernel.
examples() {
	sed -n '/^EXAMPLES$/,/^SEE ALSO$/{/^perf \|^ssh /p}' "$SRC/Documentation/perf-$1.txt" |
		grep -v vmlinux >examples.sh
	run 0 "${@:2}" bash -exo pipefail -c "$(sed 's/$/ || exit/' examples.sh)"
}

examples autofdo-record
for copy in monday/a.data tuesday/b.data old.data; do
	cp night.data $copy
done
examples autofdo-convert on skylake
cmp <(./app) <(./app.opt)
examples autofdo-inspect
has out '/app$'
cp app.afdo day.afdo
cp app.afdo night.afdo
examples autofdo-report
has app.html score_size
cp -r "$SRC/tests/release/0.2.0/results/gcc" before
cp -r before/autofdo .
examples autofdo-diff
same "$(tail -n 1 out)" 1
examples autofdo-merge
has new.afdo score_size
examples autofdo-stat on skylake
has err '^[0-9]+,,instructions,'
examples mem-record-fix on raptor-lake
has out 'L1 hit'
