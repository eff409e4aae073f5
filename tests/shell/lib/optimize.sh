# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# For the tests of optimize and build; follows common.sh.

export XDG_CACHE_HOME=$TMP/.cache
unset CC CXX CFLAGS CXXFLAGS LDFLAGS

# project FOLDER FILE...: enter a new copy of the small project, with those of its build files.
project() {
	local file
	mkdir -p "$TMP/$1"
	cd "$TMP/$1" || exit
	for file in main.c library.c plugin.cc work.h "${@:2}"; do
		cp "$PROGRAMS/optimize/$file" .
	done
}

# A benchmark that does not depend on the machine. `score FILE PLAIN OTHER` prints PLAIN while FILE
# is as it was on the first call, which is on the plain build, and otherwise OTHER.
cat >"$TMP/score" <<'EOF'
#!/bin/sh
[ -e plain.copy ] || cp "$1" plain.copy
if cmp -s "$1" plain.copy; then echo "$2 requests a second"; else echo "$3 requests a second"; fi
EOF
chmod +x "$TMP/score"

# optimize STATUS FILE TRAINING [OPTION]...: as an ordinary user; a build that changes FILE scores 1.25.
optimize() {
	run "$1" as_user perf-autofdo optimize --json --train "$3" --train-time 1 --race-time 0.1 \
		--metric higher --bench "$TMP/score $2 100 125" "${@:4}"
}

# build STATUS COMMAND...
build() {
	run "$1" as_user perf-autofdo build -- "${@:2}"
}

# kept VARIANT
kept() {
	same "$(jq -r .kept out)" "$1"
}

# is_hot OBJECT FUNCTION: the compiler found counts for it, and so put it with the hot code.
is_hot() {
	objdump -t "$1" >symbols
	has symbols " F \\.text\\.hot[^ ]*\\s.*$2"
}

is_plain() {
	objdump -t "$1" >symbols
	has symbols "$2"
	lacks symbols '\.text\.hot'
}
