#!/bin/bash
# autofdo: random edits, builds and kills leave a tree as the rules demand
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/optimize.sh
. "$SRC/tests/shell/lib/optimize.sh"

need_long
need gcc make ninja objdump python3

random_tree() {
	mkdir "seed-$1"
	cd "seed-$1"
	"$SRC/tests/optimize/random-tree.py" "$1" "${STEPS:-20}"
}

# For a longer search: SEEDS="$(seq 100)" STEPS=50 make test-long T=optimize_random.sh
for seed in ${SEEDS:-1 2 3 4 5 6}; do
	test_case "seed $seed" random_tree "$seed"
done
