#!/bin/bash
# autofdo: make install, deb and dist, and a clone, each run the main job
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"

need_long
need make asciidoctor man dpkg-deb dpkg-shlibdeps git perf
[ -e "$SRC/.git" ] || skip "needs a git checkout"
build() { make -s -C "$SRC" O="$BUILD" "$@" >make.log 2>&1 || fail "$(tail -n 20 make.log)"; }

# main_job FOLDER: with only the programs there, away from the checkout, as an ordinary user.
main_job() {
	rm -rf job && mkdir job
	cp "$SRC/Documentation/examples/app.c" job
	run 0 as_user env PATH="$1:/usr/bin:/bin" sh -ec 'cd job
		gcc -O2 -g -o app app.c
		perf autofdo record -- ./app 2000000
		gcc -O2 -g -fauto-profile=app.afdo -o app app.c
		./app 2000000'
	same "$(uniq -c out | awk '{ print $1 }')" 2
}

root="$TMP/the root"
build install-compat DESTDIR="$root" prefix=/opt/x
main_job "$root/opt/x/bin"
has "$root/opt/x/lib/systemd/system/perf-autofdo@.service" '"/opt/x/bin/perf-autofdo"'
docs=$root/opt/x/share/doc/perf-autofdo
grep -oP '\]\(\K[^)]+' "$docs/README.md" | while read -r link; do
	[ -e "$docs/$link" ] || fail "the installed README links to $link, which is missing"
done
installed=(env -u PERF_AUTOFDO_BUILD PATH="$root/opt/x/bin:/usr/bin:/bin" MANPATH="$root/opt/x/share/man")
run 0 "${installed[@]}" perf autofdo --help
has out 'Sampled profiles for GCC and Clang'
for command in $(perf-autofdo --list-cmds); do
	run 0 "${installed[@]}" man "perf-autofdo-$command"
	# Every option is in its page.
	for option in $(perf-autofdo "$command" --list-opts || true); do
		grep -qF -- "$option" "$SRC/Documentation/perf-autofdo-$command.txt" ||
			fail "the page of $command lacks $option"
	done
done
run 129 "${installed[@]}" perf autofdo-record
has err 'perf autofdo record'
run 129 "${installed[@]}" perf mem-record-fix --no-such-option
has err 'ldlat'
ln -s "$root$(perf --exec-path)" exec-path # perf cannot run a test whose path has a space
run 0 "${installed[@]}" PERF_EXEC_PATH="$TMP/exec-path" perf test 'autofdo: the main job'
has err 'the main job.*Ok'

completions() {
	bash -c '. "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
		$(complete -p "$1" | sed "s/.*-F //; s/ .*//"); echo "${COMPREPLY[*]}"' \
		- "$root/opt/x/share/bash-completion/completions/perf-autofdo" "$@"
}
same "$(completions perf-autofdo re)" 'record report'
same "$(completions perf autofdo record --dur)" --duration
same "$(completions perf-autofdo-record --method = l)" 'lbr lookahead'

build uninstall DESTDIR="$root" prefix=/opt/x
same "$(find "$root" ! -type d)" ''

rm -f "$BUILD"/perf-autofdo_*.deb "$BUILD"/perf-autofdo-*.tar.gz
build deb dist
mv "$BUILD"/perf-autofdo_*.deb "$BUILD"/perf-autofdo-*.tar.gz .
has <(dpkg-deb -f ./*.deb Depends) 'libdw1'
dpkg-deb -x ./*.deb package
has package/usr/lib/systemd/system/perf-autofdo@.service '"/usr/bin/perf-autofdo"'
main_job "$TMP/package/usr/bin"

tar -xf ./*.tar.gz
mv perf-autofdo-*/ tarball
env -u KERNEL_SRC make -C tarball CFLAGS=-O0 V=1 >make.log
has make.log 'tarball/linux/tools/lib/perf/evlist.c'
main_job "$TMP/tarball"

git -c safe.directory='*' clone -q "$SRC" clone
make -s -C clone CFLAGS=-O0 KERNEL_SRC="$TMP/tarball/linux" >make.log
main_job "$TMP/clone"
