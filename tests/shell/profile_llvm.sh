#!/bin/bash
# autofdo: Clang 19 and llvm-profdata agree with our readers and writers
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/profile.sh
. "$SRC/tests/shell/lib/profile.sh"

need clang-19 llvm-profdata-19
CLANG=clang-19
clang_uses_profiles

# theirs ARGS...: llvm-profdata's merge.
theirs() {
	llvm-profdata-19 merge --sample "$@"
}

show() {
	llvm-profdata-19 show --sample "$@"
}

for fixture in "$FIXTURES"/{nested,probes}.prof; do
	for compress in "" --compress; do
		merge --format llvm $compress -o ours.prof "$fixture"
		theirs --text -o - ours.prof | diff - "$fixture"
		theirs --extbinary ${compress:+--compress-all-sections} -o theirs.prof "$fixture"
		as_text theirs.prof | diff - "$fixture"
		diff <(show --detailed-summary ours.prof) <(show --detailed-summary theirs.prof)
	done
done
theirs --binary -o theirs.prof "$FIXTURES/nested.prof"
profile_merger --is_llvm --output_file ours.prof theirs.prof
as_text theirs.prof | diff - "$FIXTURES/nested.prof"
theirs --text -o - ours.prof | diff - "$FIXTURES/nested.prof"

weighted=(--weighted-input="3,$FIXTURES/nested.prof" "$FIXTURES"/{nested,branchy}.prof)
diff <(as_text "${weighted[@]}") <(theirs --text -o - "${weighted[@]}")

# Flags and the symbol list survive a merge.
printf '%s\n' cold main >symbols
printf 'f.__uniq.1:5:1\n 1.268435457: 5\n' >unique.prof
theirs --extbinary --prof-sym-list=symbols --gen-partial-profile -o theirs.prof unique.prof
echo '# flow-sensitive discriminators' | cat - unique.prof >sensitive.prof
show sensitive.prof >out
run 0 merge -o ours.prof theirs.prof sensitive.prof
has err 'only some inputs have flow-sensitive'
show --show-sec-info-only --show-prof-sym-list ours.prof >sections
has sections 'ProfileSummarySection.*partial,fs-discriminator'
has sections 'NameTableSection.*uniq'
show --show-prof-sym-list ours.prof >out
has out '^cold$'
has out '1\.268435457: 10$'

theirs --extbinary --use-md5 -o md5.prof "$FIXTURES/nested.prof"
run 1 perf-autofdo report md5.prof
has err 'MD5 hashes'
printf '[main:1 @ f]:5:1\n 1: 5\n' >context.txt
theirs --extbinary -o context.prof context.txt
for file in context.txt context.prof; do
	run 1 perf-autofdo report $file
	has err 'context-sensitive.*layout=nest'
done
theirs --extbinary --convert-sample-profile-layout=nest -o nest.prof context.prof
run 0 perf-autofdo report nest.prof
