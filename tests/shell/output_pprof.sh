#!/bin/bash
# autofdo: Go inlines and devirtualizes from our pprof file
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/count.sh
. "$SRC/tests/shell/lib/count.sh"

need_long
need_go
go tool -n preprofile >/dev/null 2>&1 || skip 'needs Go 1.23'
export GOCACHE=$TMP/cache GOFLAGS='' GOPATH=$TMP/gopath CGO_ENABLED=0

# edges PROFILE: "CALLER CALLEE OFFSET COUNT" for each call that Go's compiler finds in it.
edges() {
	go tool preprofile -i "$1" | tail -n +2 | paste -d' ' - - - | awk '$4'
}

c_program() {
	build_marked app
	printf '%s\n' 'event branches branches=9' "$(mapped 1 7)" \
		"sample 2 7 $(at top) times=50 $(turns)" | forge >perf.data
	run 0 perf-autofdo convert --format pprof
	has err 'View it with: go tool pprof app.pprof'
	edges app.pprof >calls
	same "$(cut -d' ' -f1,2,4 calls)" 'work leaf 100'
}
test_case 'the calls of a C program' c_program

# calls CALLEE: how often work() called it.
calls() {
	awk -v callee="main.$1" '$1 == "main.work" && $2 == callee { n += $4 } END { print n + 0 }' calls
}

# go_program METHOD
go_program() {
	need_perf_events
	need_zydis
	cp "$PROGRAMS/go/shapes.go" .
	go build -gcflags=-m shapes.go 2>plain
	lacks plain 'inlining call to large'
	run 0 perf-autofdo record --method "$1" ./shapes
	has err 'Rebuild with: -pgo=shapes.pprof$'

	# Unlike -pgo, this does not compile the runtime again.
	go build -gcflags="-m -pgoprofile=$PWD/shapes.pprof" -o fast shapes.go 2>decisions
	has decisions 'inlining call to large'
	[ "$1" = lookahead ] || return 0
	has decisions 'PGO devirtualizing interface call .* to square.area'
	has decisions 'PGO devirtualizing function call step to double'
	edges shapes.pprof >calls
	for ratio in 'square.area (*circle).area 7' 'double halve 7' 'small large 1' 'large halve 8'; do
		read -r often seldom times <<<"$ratio"
		holds "($(calls "$often") / $(calls "$seldom") / $times - 1)^2 < 0.1^2"
	done

	run 0 perf-autofdo convert --format llvm
	has err 'built by Go, which reads only --format pprof'
}
test_case 'a Go program, by look-ahead' go_program lookahead
test_case 'a Go program, by the timer' go_program timer

# Go's own tools say what the sums and the report should be.
with_gos_own() {
	need_perf_events
	need_zydis
	cp "$PROGRAMS/go/self-profile.go" .
	go build -o profiled shapes.go self-profile.go
	./profiled >/dev/null
	go tool pprof -proto -output theirs.pprof own.pprof own.pprof shapes.pprof
	run 0 perf-autofdo merge -o ours.pprof -w 2,own.pprof shapes.pprof
	edges theirs.pprof | sort >theirs
	has theirs '^main.work '
	same "$(edges ours.pprof | sort)" "$(cat theirs)"

	perf-autofdo merge -q -o again.pprof own.pprof
	same "$(go tool pprof -traces again.pprof)" "$(go tool pprof -traces own.pprof)"
	same "$(perf-autofdo report --json own.pprof |
		jq -r '.functions[] | select(.own > 0) | "\(.symbol) \(.own)"' | sort)" \
		"$(go tool pprof -top -nodefraction=0 -sample_index=samples own.pprof |
			awk '$2 ~ /%$/ && $1 + 0 { print $6, $1 }' | sort)"
}
test_case "merged with Go's own profile" with_gos_own
