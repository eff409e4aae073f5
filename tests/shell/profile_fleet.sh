#!/bin/bash
# autofdo: a fleet run on GNU parallel gives the same profile as one machine
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/profile.sh
. "$SRC/tests/shell/lib/profile.sh"

need_long
need gcc parallel rsync
need_perf_events
use_recipes

perf-autofdo build -q --symbols symbols -- gcc -O2 -s -o app "$SRC/Documentation/examples/app.c"
mkdir recordings
for run in 1 2 3 4; do
	perf-autofdo record -q --method timer --no-profile -o recordings/$run.data -- ./app $((run * 500000)) >out
	perf-autofdo convert -q -i recordings/$run.data --symbols symbols -o local$run.afdo
done
merge --fit -o local.afdo local?.afdo
rm app

# Each machine is a folder, which this stand-in for ssh runs commands in. As with sshd, they get
# none of the caller's environment, and $SHELL, through which GNU parallel starts its jobs.
mkdir -p machines/{one,two}
cat >bin/ssh <<EOF
#!/bin/sh
cd "$TMP/machines/\$1" && shift && touch used || exit 255
[ "\$1" != -- ] || shift
exec env -i HOME="\$PWD" PATH="\$PATH" SHELL=/bin/sh sh -c "\$*"
EOF
chmod +x bin/ssh
printf '1/one\n1/two\n' >hosts
HOME=$TMP recipe fleet
cmp app.afdo local.afdo
[ -e machines/one/used ]
[ -e machines/two/used ]

# The recipe that gathers recordings. Here the stand-in gives each machine its own /var/lib.
mkdir gathering
cd gathering
cp "$SRC/Documentation/examples/app.c" .
printf 'app: app.c\n\tgcc -O2 -s -o app app.c\n' >Makefile
export XDG_CACHE_HOME=$TMP/.cache
perf-autofdo build -q --symbols symbols -- make -s
for host in one two; do
	folder=$TMP/machines/$host/var/lib/perf-autofdo/app/recordings
	mkdir -p "$folder"
	perf-autofdo record -q --no-profile -o "$folder/$host.data" -- ./app 10000000 >out
done
cat >"$TMP/bin/ssh" <<EOF
#!/bin/sh
[ "\$1 \$2" = '-l root' ] && cd "$TMP/machines/\$3" && shift 3 || exit 255
exec sh -c "\$(echo "\$*" | sed 's| /var/lib/| var/lib/|')"
EOF
printf 'one\ntwo\n' >hosts
RSYNC_RSH=$TMP/bin/ssh recipe gather
same "$(echo recordings/*)" 'recordings/one.data recordings/two.data'
has autofdo/manifest '^profile app.afdo gcc '
