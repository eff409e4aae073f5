#!/bin/bash
# autofdo: google/autofdo's own tools read our gcov files, and we read theirs
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/profile.sh
. "$SRC/tests/shell/lib/profile.sh"

original=/usr/bin
need $original/dump_gcov
[ ! -L $original/dump_gcov ] || skip "needs the original $original/dump_gcov"

# It leaves out lines whose count is 0.
grep -v ': 0$' "$FIXTURES/nested.prof" >nested.prof
profile_merger --gcov_version=1 --output_file=ours.afdo nested.prof "$FIXTURES/branchy.prof"
diff <($original/dump_gcov --gcov_version=1 ours.afdo) <(dump_gcov ours.afdo)

profile_merger --gcov_version=1 --output_file=part.afdo nested.prof
same "$(profile_diff ours.afdo part.afdo)" "$($original/profile_diff --gcov_version=1 ours.afdo part.afdo)"

# Release 0.19 writes version 1's layout under any version number.
for version in '\1\0\0\0:1' '\2\0\0\0:2' '*704:0x3430372a'; do
	{ printf 'adcg%b' "${version%:*}" && tail -c +9 ours.afdo; } >labelled.afdo
	$original/profile_merger --gcov_version="${version#*:}" --output_file=theirs.afdo labelled.afdo
	diff <(as_text theirs.afdo) <(as_text ours.afdo)
done
