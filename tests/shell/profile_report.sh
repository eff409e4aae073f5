#!/bin/bash
# autofdo: report lists functions, lines and source, and finds what has gone stale
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/profile.sh
. "$SRC/tests/shell/lib/profile.sh"

need gcc jq
run 0 perf-autofdo report "$FIXTURES/nested.prof"
has out 'LLVM text; 3 functions, 2000 counts$'
has out '^ +52\.50% +40\.00% +150  ns::work\(int\)$'
has out '^ +30\.00% +10\.00% +50  helper$'
has out '^ +32\.50% +650  \+4 in ns::work\(int\)$'
has out '^ +2\.50% +50  no line in main$'
run 0 perf-autofdo report --json -n 1 "$FIXTURES/nested.prof"
same "$(json '[.total, (.functions[] | .symbol, .own, .total, .entries), (.lines[] | .place, .count)]')" \
	'[2000,"_ZN2ns4workEi",1050,800,150,"+4",650]'
run 0 perf-autofdo report -S main "$FIXTURES/probes.prof"
has out ' 200 +probe 2$'
has out '> inlines helper \(400\)$'
run 1 perf-autofdo report -S nothing "$FIXTURES/probes.prof"

hostile_names
run 0 perf-autofdo report --json -a hostile.prof
same "$(jq -a -c '[.functions[] | .name, .listing[0].calls[0].name]' out)" \
	'["</script><img src=x onerror=alert(1)>","<b>\"q\"","a\ufffd\u001b[2J<!--<script>&amp;","x"]'
run 0 perf-autofdo report hostile.prof
lacks out $'\033'

# build SED_SCRIPT: compile the edited source, and report on that build.
build() {
	sed "$1" "$FIXTURES/branchy.c" >src/branchy.c
	gcc -O2 -g -fPIC -shared -o lib.so src/branchy.c
	run 0 perf-autofdo report -a --binary lib.so branchy.afdo
}
mkdir src
printf 'choose:0:100\n 1: 100\n 2: 100\n 3: 90 often:90\n 4: 90\n 6: 10\n 7: 10\nsecond:0:100\n 2: 100\n' |
	merge --gcc "$(gcc -dumpversion | cut -d. -f1)" -o branchy.afdo -
build '1s/^/\n\n\n/'
has out $'^ +18\\.00% +90 +16  \t\toften\\(x\\);$'
has out '> calls often \(90\)$'
has out '^100\.0% of the counts fit lib.so$'
lacks out Stale

# The lines match, but this compiler would refuse the file.
as_text branchy.afdo >for-clang.prof
run 0 perf-autofdo report --binary lib.so for-clang.prof
has out "^0\.0% of the counts fit lib.so: GCC .* cannot read this format.*merge --gcc"
run 0 perf-autofdo report --json --binary lib.so for-clang.prof
same "$(json '[.fit, has("misfit")]')" '[0,true]'

run 0 perf-autofdo report -a branchy.afdo
has out 'add --binary or --symbols to see the source'
run 1 perf-autofdo report --source-dir . branchy.afdo
run 1 perf-autofdo report --source-dir mistyped --binary lib.so branchy.afdo
has err 'mistyped: No such file'
for precious in branchy.afdo:profile lib.so:program; do
	run 1 perf-autofdo report --html "${precious%:*}" branchy.afdo
	has err "will not replace .* ${precious#*:}"
done
for _ in new replaced; do
	run 0 perf-autofdo report --html page.html branchy.afdo
done

mv src moved
run 0 perf-autofdo report -a --binary lib.so branchy.afdo
has out 'cannot be read; try --source-dir'
run 0 perf-autofdo report -a --binary lib.so --source-dir moved branchy.afdo
has out 'often\(x\);'
mv moved src

build 's/second/renamed/'
has out '^80\.0% of the counts fit'
has out '20\.00% +20\.00% +missing +second'
build 's/^\tif (x > 5) {/\n\n\n\n\n\n&/'
has out ' moved \+6 +choose'
lacks out 'changed +second'
run 0 perf-autofdo report --json --binary lib.so branchy.afdo
same "$(json '[.fit < 0.8, .functions[].state]')" '[true,"moved","fits"]'

# A sum of two static functions belongs beside the source of neither.
for file in a b; do
	printf 'static __attribute__((noipa)) int work(int x)\n{\n\treturn x + 1;\n}\n' >$file.c
	echo "int $file(int x) { return work(x); }" >>$file.c
done
gcc -O2 -g -fPIC -shared -o statics.so a.c b.c
printf 'work:0:1\n 2: 40\n' | merge --gcc 12 -o statics.afdo -
run 0 perf-autofdo report -a --binary statics.so statics.afdo
has out '^work: 100\.00% \(no one source'
lacks out return

strip lib.so
run 1 perf-autofdo report --binary lib.so branchy.afdo
has err -g
