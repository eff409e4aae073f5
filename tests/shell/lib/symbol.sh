# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0

SYMBOLIZE=$TOOLS/symbol/symbolize
SYMBOLIZER=$(command -v llvm-symbolizer-19 llvm-symbolizer | sed -n 1p) || true

# instructions BINARY: the address of each one in .text, but for padding.
instructions() {
	objdump -d -j .text --no-show-raw-insn "$1" |
		awk '/^ *[0-9a-f]+:\t/ && !/nop|int3|xchg +%ax,%ax/ { sub(":", ""); print "0x" $1 }'
}

# Our inline stacks, for the addresses in ./addresses.
our_stacks() {
	"$SYMBOLIZE" "$@" <addresses
}

# llvm-symbolizer's, in the same form. It names the outermost function after its symbol.
their_stacks() {
	"$SYMBOLIZER" --verbose --addresses --no-demangle --obj="$1" <addresses | awk '
		function level() {
			if (start)
				stack = stack " " name " " start " " line " " discriminator ";"
			start = line = discriminator = 0
		}
		/^0x/ { stack = $1; next }
		/^$/ { level(); print stack; next }
		/^[^ ]/ { level(); name = $0; sub(/(\.(isra|constprop|part|cold|lto_priv|llvm)(\.[0-9]+)?)+$/, "", name) }
		/^  Function start line:/ { start = $4 }
		/^  Line:/ { line = $2 }
		/^  Discriminator:/ { discriminator = $2 }'
}

# same_stacks OURS THEIRS: files of stacks agree, and hold inlined code.
same_stacks() {
	has "$2" ';.*;'
	diff "$1" "$2" >differences ||
		fail "$(grep -c '^<' differences) stacks differ:"$'\n'"$(head -n 20 differences)"
}

# check_stacks BINARY: at every instruction, ours is llvm-symbolizer's.
check_stacks() {
	instructions "$1" >addresses
	our_stacks "$1" >ours
	their_stacks "$1" >theirs
	same_stacks ours theirs
}
