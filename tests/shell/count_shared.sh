#!/bin/bash
# autofdo: real recordings from other machines are read in full
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/count.sh
. "$SRC/tests/shell/lib/count.sh"

need_shared
while read -r file samples branches; do
	[ "$file" != file ] || continue
	same "$file $(inspected '[.samples, .branches, .unmapped]' -i "$SHARED/recordings/$file")" \
		"$file [$samples,$branches,0]"
	same "$file $(inspected .samples -i - <"$SHARED/recordings/$file")" "$file $samples"
done <"$SHARED/recordings/expected.tsv"

# One library is mapped, used, and replaced by another at the same address.
same "$(inspected '.binaries[0] | [(.path | sub(".*/"; "")), .samples]' \
	-i "$SHARED/recordings/perf.data.remmap-3.2")" '["libfoo.so",175]'
