#!/bin/bash
# autofdo: includes between the source's folders go one way, as architecture.txt lists them
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"

sed -En 's#^\| (util/[a-z/]+|arch|builtin) \|.*#\1#p' "$SRC/Documentation/architecture.txt" >layers

# Reads "FILE:#include "HEADER"" lines, and prints those that go down the table. A folder that the
# table lacks belongs to the nearest one around it.
wrong_way() {
	awk -F '[:"]' '
		function layer(path) {
			while (sub(/\/[^\/]*$/, "", path))
				if (path in rank)
					return rank[path]
			return 0
		}
		NR == FNR { rank[$0] = NR; next }
		!layer($1) || !layer($3) || layer($3) > layer($1)' layers -
}

(cd "$SRC" && grep -r --include='*.[ch]' '^#include "' util arch builtin) >includes
holds "$(wc -l <includes) > 100"
wrong_way <includes >wrong
lacks wrong .

# The check finds both an include against the order and a folder that is not listed.
printf '%s\n' 'util/base/a.c:#include "util/profile/b.h"' 'util/new/a.c:#include "util/base/b.h"' >made-up
same "$(wrong_way <made-up)" "$(cat made-up)"
