#!/bin/bash
# autofdo: the installed unit records a stripped service under systemd, in QEMU
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=lib/guest.sh
. "$SRC/tests/guest/lib/guest.sh"

need qemu-system-x86_64 cpio jq make systemctl
units=root/etc/systemd/system
recordings=/var/lib/perf-autofdo/app/recordings

# The guest gets the host's systemd. The files in job/ get their libraries.
mkdir -p root/{bin,lib,var/tmp,run} $units/perf-autofdo@app.service.d
cp "$(command -v systemctl)" /lib/systemd/systemd /usr/lib/*/systemd/libsystemd-{core,shared}-*.so job
[ ! -e /lib/systemd/systemd-executor ] || install -D -t root/usr/lib/systemd /lib/systemd/systemd-executor
cp job/libsystemd-* root/lib
ln -s ../job/systemctl root/bin
cp /lib/systemd/system/{sysinit,basic,multi-user,shutdown}.target $units
ln -s multi-user.target $units/default.target
cp /etc/os-release root/etc

make -s -C "$SRC" O="$BUILD" install NO_MAN=1 DESTDIR="$TMP/root" >make.log
strip root/usr/local/bin/perf-autofdo
ln -s ../usr/local/bin/perf-autofdo job/perf-autofdo
cp "$SRC"/scripts/deb/{postinst,prerm} root/bin

# The guest's clock jumps over idle time, so a service that mostly sleeps is quick to test.
perf-autofdo build -q --symbols symbols -- gcc -O2 -s -o job/app "$SRC/Documentation/examples/app.c"
cat >$units/app.service <<'END'
[Service]
User=user
PrivateTmp=yes
Restart=on-failure
ExecStart=/bin/sh -c 'while /job/app 100000 >/dev/null; do sleep 2; done'
END
cat >$units/perf-autofdo@app.service.d/test.conf <<'END'
[Service]
Environment="OPTIONS=--delay 500 --duration 5" KEEP=2
RestartSec=3
StandardError=append:/tmp/log
END

# Each scenario is one command, since the guest's clock races between two.
cat >root/bin/scenario <<END
#!/bin/sh -e
trap 'systemctl stop app perf-autofdo@app; cat /tmp/log >&2' EXIT
count() { ls $recordings | wc -l; }
state() { systemctl is-active "\$1" || true; }
rm -f $recordings/*
: >/tmp/log
eval "\$1"
END
chmod +x root/bin/scenario
boot
run 0 in_guest sh -c 'for i in $(seq 60); do systemctl is-active -q multi-user.target && exit; sleep 1; done; exit 1'

# scenario COMMANDS OUTPUT
scenario() {
	run 0 in_guest scenario "$1"
	lacks err .
	same "$(xargs <out)" "$2"
}

records() {
	run 0 in_guest systemctl enable perf-autofdo@app
	scenario 'systemctl start app; sleep 7; count; sleep 18; count' '1 2'
	mkdir recordings
	in_guest tar -c -C $recordings . | tar -xm -C recordings
	run 0 perf-autofdo convert -i recordings --symbols symbols --json
	same "$(jq -r '.profiles[0].path' out)" app.afdo
	check_app_profile gcc
}
test_case 'it starts with the service, and keeps the newest recordings' records

stops() {
	scenario 'systemctl start app; sleep 3; count; systemctl stop app; count; state perf-autofdo@app' \
		'0 1 inactive'
	run 0 in_guest sh -c "perf-autofdo inspect -i $recordings/*"
	lacks err .
}
test_case 'it stops with the service, and finishes its recording' stops

test_case 'it follows a restart' scenario \
	'systemctl start app; sleep 3; systemctl restart app; sleep 7; count' 2
test_case 'it follows a crash' scenario \
	'systemctl start app; sleep 3; systemctl kill -s KILL app; sleep 11; count' 2
test_case 'stopping it leaves the service alone' scenario \
	'systemctl start app; sleep 3; systemctl stop perf-autofdo@app; sleep 3; state app
	systemctl show --value -p NRestarts app' 'active 0'
test_case 'it outlasts an upgrade of the .deb, and ends with its removal' scenario \
	'systemctl start app; sleep 2; prerm upgrade; postinst configure; state perf-autofdo@app
	prerm remove; state perf-autofdo@app; state app' 'active inactive active'
test_case 'it does not start the service' scenario \
	'systemctl start perf-autofdo@app 2>/dev/null || true; state app' inactive
shut_down
