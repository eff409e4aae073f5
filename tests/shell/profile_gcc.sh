#!/bin/bash
# autofdo: GCC uses the gcov files that we write
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/profile.sh
. "$SRC/tests/shell/lib/profile.sh"

need gcc
GCC=gcc
gcc_uses_profiles "$(gcc -dumpversion | cut -d. -f1)"
