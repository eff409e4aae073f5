#!/bin/bash
# autofdo: the recipes in the manual work
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/profile.sh
. "$SRC/tests/shell/lib/profile.sh"

need_long
need gcc make cmake meson ninja jq readelf
use_recipes

# follow NAME: in a fresh copy of a small project, that recipe gives a build that uses a profile.
follow() {
	mkdir -p "$1"
	cd "$1"
	sed 's/15000000/6000000/' "$SRC/Documentation/examples/app.c" >app.c
	echo 'app: app.c' >Makefile
	printf 'cmake_minimum_required(VERSION 3.13)\nproject(app C)\nadd_executable(app app.c)\n' >CMakeLists.txt
	printf "project('app', 'c')\nexecutable('app', 'app.c')\n" >meson.build
	CC=gcc recipe "$1"
	readelf -p .debug_str "$2" >producer
	has producer 'auto-profile'
	cd ..
}

follow make app
follow cmake build/app
follow meson build/app
follow ci app
# The profile that is there still fits, so the second job records nothing.
rm ci/perf.data
follow ci app
[ ! -e ci/perf.data ]
