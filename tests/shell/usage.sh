#!/bin/bash
# autofdo: usage, version and wrong commands
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"

run 0 perf-autofdo -h
has out '^ +record +Record a program'
run 0 perf-autofdo --version
has out '^perf-autofdo version [0-9]+\.[0-9]+'
run 129 perf-autofdo
run 129 perf-autofdo recrod
has err "'recrod' is not a command"
run 1 sh -c 'perf-autofdo --version >/dev/full'
has err 'cannot write to standard output'
