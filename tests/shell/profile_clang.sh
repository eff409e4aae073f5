#!/bin/bash
# autofdo: Clang uses the LLVM profiles that we write
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/profile.sh
. "$SRC/tests/shell/lib/profile.sh"

need clang
CLANG=clang
clang_uses_profiles
