#!/bin/bash
# autofdo: GCC 11 uses gcov version 1
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/profile.sh
. "$SRC/tests/shell/lib/profile.sh"

need_gcc 11
gcc_uses_profiles 11
