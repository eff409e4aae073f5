#!/bin/bash
# autofdo: the recipes in the manual work
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/profile.sh
. "$SRC/tests/shell/lib/profile.sh"

need_long
need gcc make cmake meson ninja git readelf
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
	has producer "auto-profile=$PWD/.*app.afdo"
}

# The manual's loop, with short races.
follow_loop() {
	mkdir loop
	cd loop
	cp "$SRC"/Documentation/examples/* .
	sed -i 's/15000000/3000000/' app.c
	cat >perf <<-'EOF'
		#!/bin/sh
		shift
		[ "$1" != optimize ] || set -- "$@" --train-time 1 --race-time 0.1 --metric higher \
			--bench 'cmp -s app plain && echo 1 || echo 2'
		exec perf-autofdo "$@"
	EOF
	chmod +x perf
	export PATH=$PWD:$PATH XDG_CACHE_HOME=$TMP/.cache
	git init -q
	make -s
	cp app plain
	recipe project
	has <(git ls-files) autofdo/app.afdo
	recipe ci
	lacks err Training
	echo 'int more;' >>app.c
	recipe ci
	lacks err Training
	sed -i 's/score_size/score_bulk/; s/\bscore(/total(/; s/\.total(/.score(/' app.c
	recipe ci
	has err Training
}

test_case Make follow make app
test_case CMake follow cmake build/app
test_case Meson follow meson build/app
test_case 'optimize, and a CI job' follow_loop
