#!/bin/bash
# autofdo: the main job: record, rebuild with the printed flags, same output
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"

need gcc jq
cp "$SRC/Documentation/examples/app.c" .
gcc -O2 -g -o app app.c
./app 3000000 >expected

# main_job COMMAND...
main_job() {
	need "$1"
	rm -f ./*.afdo
	run 0 as_user "$@" record --json -- ./app 3000000
	cmp expected out
	lacks err 'warning:'
	has err 'fauto-profile=app\.afdo'
	mapfile -t flags < <(tail -n 1 err | jq -r '.profiles[0].flags[]')

	gcc -O2 -g "${flags[@]}" -fdump-ipa-afdo-details-blocks -o app-fast app.c
	has <(cat ./*.afdo) 'count:? [1-9][0-9]* \(auto FDO'
	./app-fast 3000000 | cmp expected
}

test_case 'by itself' main_job perf-autofdo
test_case 'through perf' main_job perf autofdo
