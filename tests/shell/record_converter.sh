#!/bin/bash
# autofdo: root parses binaries without privileges, and lack of memory costs no recording
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/record.sh
. "$SRC/tests/shell/lib/record.sh"

gcc -D_GNU_SOURCE -shared -fPIC -o observe.so "$PROGRAMS/record/observe.c" -ldl
observed=(env LD_PRELOAD="$TMP/observe.so")
timer=(perf-autofdo record --method timer)
touch bystander

# Root's id stays only where it cannot be given up, or a file server may ask for it.
uid=65534
setpriv --securebits +no_setuid_fixup --reuid $uid --regid $uid --clear-groups true || uid=0
! grep -v lxcfs /proc/mounts | grep -Eq ' (nfs4?|cifs|smb3|ceph|lustre|9p|virtiofs) |user_id=0,' || uid=0

# Of the capabilities, only one that allows reading files may be left.
parsed_without_privileges() {
	has "$1" '^parser: '
	grep '^parser: ' "$1" | sort -u >parsers
	same "$(sed -E 's/caps=0+[024]? //' parsers)" "parser: uid=$uid write=no chmod=no socket=no fork=no signal=no"
}

as_root() {
	[ "$(id -u)" = 0 ] || skip 'needs root'
	# Only root can read this folder, and write there although it is not the owner.
	mkdir -m 700 theirs
	cp busy theirs
	chown -R 12345 theirs

	start "${observed[@]}" "${timer[@]}" --switch-output --switch-max-files 1 \
		--profile theirs/live.afdo -o theirs/live.data -- theirs/busy serve
	wait_for has_samples 10 theirs/live.data
	kill -USR2 "$job"
	wait_for test -s theirs/live.afdo.flags
	parsed_without_privileges job.err
	wait_for has_samples 10 theirs/live.data
	touch stop
	finish 0
	parsed_without_privileges job.err
	same "$(find theirs -name 'live.data*' | wc -l)" 1

	start "${observed[@]}" "${timer[@]}" -- theirs/busy serve
	wait_for has_samples 10
	touch stop
	finish 0
	parsed_without_privileges job.err
	test -s busy.afdo

	umask 027
	run 0 "${observed[@]}" perf-autofdo convert -o theirs/new.afdo
	parsed_without_privileges err
	same "$(stat -c '%u %a' theirs/new.afdo theirs/new.afdo.flags)" $'0 640\n0 640'
	cmp busy.afdo theirs/new.afdo

	run 0 "${observed[@]}" perf-autofdo report --binary theirs/busy --html theirs/page busy.afdo
	parsed_without_privileges err
	has theirs/page '</html>'

	run 0 "${observed[@]}" "$BUILD/compat/create_gcov" --binary theirs/busy --gcov theirs/old.afdo
	parsed_without_privileges err
	test -s theirs/old.afdo

	# Containers give root CAP_DAC_OVERRIDE, but not CAP_DAC_READ_SEARCH.
	run 0 "${observed[@]}" setpriv --bounding-set -dac_read_search perf-autofdo convert -o again.afdo
	parsed_without_privileges err
	cmp busy.afdo again.afdo
}
test_case 'every command that parses DWARF does so without privileges' as_root

converter_starves() {
	rm -f perf.data*
	start "${observed[@]}" "${timer[@]}" --switch-output -- ./busy serve
	wait_for has_samples 10
	touch starve.autofdo-convert
	kill -USR2 "$job"
	wait_for grep -q 'recording goes on' job.err
	has job.err 'out of memory'
	wait_for has_samples 10
	touch stop
	finish 1
	rm starve.autofdo-convert
	has job.err 'the recording is whole'
	for part in perf.data.*; do
		converts "$part"
		lacks convert.err 'cut short'
	done
}
test_case 'the recording goes on when conversion runs out of memory' converter_starves

recorder_starves() {
	start "${observed[@]}" "${record[@]}" --switch-output --no-profile -- ./busy serve
	wait_for has_samples 10
	touch "starve.$parent"
	# Finishing a part takes memory.
	kill -USR2 "$job" || true
	finish 1
	has job.err 'error: out of memory'
	touch stop
	wait_for grep -q 'done' job.out
	converts perf.data
}
each_method 'a recorder out of memory leaves the program running and the file readable' recorder_starves
