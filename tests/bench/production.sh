# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# For the production-*.sh benchmarks, which run the loop from production to the next release as an
# ordinary user. From the environment, besides BENCH_CACHE of cache.sh:
#
#   CC               the compiler (gcc)
#   RECORD_SECONDS   how long each release is recorded, and each training runs (20). Both sample at
#                    -F 500, which stands for a recording five times as long at the usual rate.
#   ROUNDS           of each race (7)
#   KEEP             a folder, by its full path, that gets the programs that were raced

: "${CC:=gcc}" "${RECORD_SECONDS:=20}" "${ROUNDS:=7}" "${KEEP:=$TMP/keep}"
# shellcheck source=cache.sh
. "$SRC/tests/bench/cache.sh"
export XDG_CACHE_HOME=$TMP/.cache
mkdir -p "$KEEP" "$TMP/project"
cd "$TMP/project" || exit

# edit NUMBER FILE...: what a release does to a profile, without changing what the program does.
# Lines shift within every function, and one function in ten gets another control flow.
edit() {
	local file
	for file in "${@:2}"; do
		awk -v edit="$1" '
			{ print }
			/;$/ && ++statements % 9 == edit { print "" }
			(/^[A-Za-z].*\) *\{$/ || (/^\{$/ && last ~ /\)$/)) && ++functions % 10 == edit {
				print "\tfor (int edit = 0; edit < 0; edit++) {}"
			}
			{ last = $0 }' "$file" >"$TMP/edited"
		cat "$TMP/edited" >"$file"
	done
}

# logged COMMAND...: show only our own messages, unless it fails.
logged() {
	as_user "$@" >"$TMP/log" 2>&1 || fail "$(tail -n 30 "$TMP/log")"
	grep -E 'autofdo: warning|still apply|fit the present|samples in' "$TMP/log" || true
}

# train PROGRAM BUILD TRAINING FOLDER: `optimize --train`. The race that counts comes later, so its own
# benchmark only tells the builds apart. That leaves the plain build in $TMP/plain.
train() {
	rm -f "$TMP/plain"
	logged perf-autofdo optimize -o "$4" --build "$2" --train "$3" --train-time "$RECORD_SECONDS" \
		--race-time 0.1 --metric higher \
		--bench "[ -e $TMP/plain ] || cp $1 $TMP/plain; cmp -s $1 $TMP/plain && echo 1 || echo 2"
}

# race COMMAND NAME...: race those programs of $KEEP. PROGRAM in the command stands for each.
race() {
	local name runners=()
	for name in "${@:2}"; do
		runners+=("$name=${1//PROGRAM/$KEEP/$name}")
	done
	"$SRC/tests/bench/race.py" "$ROUNDS" "${runners[@]}"
}
