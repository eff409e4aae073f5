# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# Bash completion for perf-autofdo and its links. Once loaded, it completes `perf autofdo` too.

_perf_autofdo() {
	local cur=${COMP_WORDS[COMP_CWORD]} prev=${COMP_WORDS[COMP_CWORD - 1]} words='' next=1 i
	local program=${COMP_WORDS[0]}

	if [ "${program##*/}" = perf ]; then
		program=perf-${COMP_WORDS[1]} next=2
	fi
	local command=("$program")
	if [ "${program##*/}" = perf-autofdo ]; then
		[ "$COMP_CWORD" != "$next" ] || words=$("$program" --list-cmds)
		command+=("${COMP_WORDS[next]}")
	fi
	# Bash makes three words of --method=timer.
	[ "$prev" != = ] || prev=${COMP_WORDS[COMP_CWORD - 2]}
	[ "$cur" != = ] || cur=''
	for ((i = next; i < COMP_CWORD; i++)); do
		if [ "${COMP_WORDS[i]}" = -- ]; then
			COMPREPLY=()
			[ "$prev" != -- ] || mapfile -t COMPREPLY < <(compgen -c -- "$cur")
			return
		fi
	done
	case $prev/$cur in
	--method/*) words='auto lbr spe lookahead precise timer qemu' ;;
	--switch-output/[!-]* | --switch-output/) words='signal 100M 1G 1m 10m 1h' ;;
	--symbols/*)
		mapfile -t COMPREPLY < <(compgen -d -- "$cur")
		return
		;;
	--effort/*) words='quick full' ;;
	--race/*) words='auto turns together' ;;
	--metric/*) words='cpu wall higher lower' ;;
	--variant/*) words='probes early profile lto direct-calls instrumented inlining propeller bolt order' ;;
	--format/*) words='gcov llvm llvm-text bolt pprof propeller lld-order gold-order ld-order' ;;
	*/-*) [ -n "$words" ] || words=$("${command[@]}" --list-opts 2>/dev/null) ;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$cur")
}

_perf_with_autofdo() {
	local ours='autofdo autofdo-record mem-record-fix'

	if [ "$COMP_CWORD" -gt 1 ] && [[ " $ours " == *" ${COMP_WORDS[1]} "* ]]; then
		_perf_autofdo
		return
	fi
	COMPREPLY=()
	! declare -F _perf >/dev/null || _perf "$@"
	[ "$COMP_CWORD" != 1 ] ||
		mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$ours" -- "${COMP_WORDS[1]}")
}

complete -o default -F _perf_autofdo perf-autofdo perf-autofdo-record perf-mem-record-fix
# Have perf's own completion loaded first, or it would replace ours.
! declare -F __load_completion >/dev/null || __load_completion perf
complete -o bashdefault -o default -F _perf_with_autofdo perf
