#!/bin/bash
# autofdo: report names C++ functions, and judges probe profiles by checksum
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/profile.sh
. "$SRC/tests/shell/lib/profile.sh"

need_long
need g++ clang++-19 jq

cat >app.cc <<'EOF'
namespace maths {
template <typename T> __attribute__((noinline)) T steps(T n)
{
	T count = 0;
	for (; n != 1; count++)
		n = n % 2 ? 3 * n + 1 : n / 2;
	return count;
}
}

int main()
{
	long sum = 0;
	for (long i = 1; i < 2000000; i++)
		sum += maths::steps(i);
	return !sum;
}
EOF

# profile COMPILER...: build, record, and report on that build.
profile() {
	"$@" -O2 -g -o app app.cc
	run 0 perf-autofdo record --profile app.prof -- ./app
	run 0 perf-autofdo report -a --binary app app.prof
	has out '^long maths::steps<long>\(long\).*%, /.*/app\.cc:2$'
	has out '^100\.0% of the counts fit app$'
}

profile g++
has out $'% +[0-9]+ +6  \t\tn = n % 2'
profile clang++-19 -fdebug-info-for-profiling
has out $'% +[0-9]+ +6  \t\tn = n % 2'

profile clang++-19 -fpseudo-probe-for-profiling
sed -i 's/^\tT count = 0;/\n\n&/' app.cc
clang++-19 -fpseudo-probe-for-profiling -O2 -g -o app app.cc
run 0 perf-autofdo report --json --binary app app.prof
same "$(json .fit)" 1
sed -i 's/^\tT count = 0;/\tif (!n) return 0;\n&/' app.cc
clang++-19 -fpseudo-probe-for-profiling -O2 -g -o app app.cc
run 0 perf-autofdo report --json --binary app app.prof
same "$(json '[.fit < 0.5, .functions[0].state]')" '[true,"changed"]'
clang++-19 -O2 -g -o app app.cc
run 1 perf-autofdo report --binary app app.prof
has err 'only one of them was built with -fpseudo-probe'
