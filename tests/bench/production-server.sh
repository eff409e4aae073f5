#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: production-server.sh redis|nginx|memcached
# Ships a server stripped, records it under load with `record -p`, edits its sources, and builds the
# next release with `optimize --profile`. That races the plain build, a copy of it, and the build of
# `optimize --train` on the same load. production.sh has the settings.
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=production.sh
. "$SRC/tests/bench/production.sh"

case ${1:-} in
redis)
	program=src/redis-server sources='src/*.c'
	build="make -C src CC=$CC MALLOC=libc USE_SYSTEMD=no LDFLAGS=-s redis-server"
	configure=true
	options='--port 0 --save "" --unixsocket socket'
	awk -v input=train -f "$SRC/tests/bench/workloads/redis-server/requests.awk" >"$TMP/requests"
	;;
nginx)
	program=objs/nginx sources='src/core/*.c src/event/*.c src/os/unix/*.c src/http/*.c src/http/modules/*.c'
	build='make -f objs/Makefile binary'
	configure="./configure --with-cc=$CC --with-cc-opt=-O2 --with-ld-opt=-s --with-http_sub_module $(
		echo --without-http_{rewrite,gzip,proxy,fastcgi,uwsgi,scgi,grpc,memcached,auth_basic}_module
	)"
	options="-p . -e stderr -c $TMP/nginx.conf"
	sed "s|SITE|$TMP|" "$SRC/tests/bench/production-nginx.conf" >"$TMP/nginx.conf"
	for item in {0..59}; do
		echo "<li><!--# if expr=\"\$arg_item = $item\" --><b><!--# echo var=\"greeting\" --></b><!--# else -->"
		echo "<a href=\"http://backend/item/$item\"><!--# echo var=\"shop\" --></a><!--# endif --></li>"
	done >"$TMP/page.html"
	awk 'function pick(n) { return (seed = (seed + 1) * 16807 % 2147483647) % n }
		BEGIN {
			split("en de fr", languages)
			for (i = 0; i < 20000; i++) {
				printf "GET /%s?item=%d&q=red%%20shoes HTTP/1.1\r\n", pick(3) ? "page.html" : "pixel.gif", pick(60)
				printf "Host: shop%d.example.%s\r\n", pick(50), pick(4) ? "com" : "org"
				printf "User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:%d.0) Gecko/20100101\r\n", pick(130)
				printf "Accept: text/html,*/*;q=0.8\r\nReferer: https://example.com/search/%d\r\n", pick(1000)
				printf "Cookie: theme=dark; session=%d; language=%s\r\n\r\n", pick(1000000), languages[pick(3) + 1]
			}
		}' >"$TMP/requests"
	;;
memcached)
	program=memcached sources='*.c'
	build='make memcached'
	configure="./configure CC=$CC CFLAGS=-O2 LDFLAGS=-s --disable-docs"
	options="-t 1 -R 1000 -u $(id -un) -s socket"
	awk 'function pick(n) { return (seed = (seed + 1) * 16807 % 2147483647) % n }
		BEGIN {
			for (i = 0; i < 400000; i++) {
				printf "get key:%d key:%d key:%d\r\n", pick(10000), pick(20000), pick(10000)
				printf "set key:%d 0 0 %d\r\nvalue%d\r\n", pick(10000), length("value" i), i
				printf "mg key:%d s v t f\r\n", pick(10000)
				if (i % 4 == 0)
					printf "add counter:%d 0 0 1\r\n0\r\nincr counter:%d 1\r\n", pick(1000), pick(1000)
			}
		}' >"$TMP/requests"
	;;
*) fail 'usage: production-server.sh redis|nginx|memcached' ;;
esac
debian-source "$1" "$WORKLOAD_CACHE/$1"
cp -a "$WORKLOAD_CACHE/$1/." .
logged sh -c "$configure"

# serve PROGRAM [SECONDS RECORDING]: start it, send it the requests once or for that long, and stop it.
cp "$SRC/tests/bench/replay.py" "$TMP"
cat >"$TMP/serve" <<SCRIPT
#!/bin/sh
set -e
program=\$(realpath "\$1") folder=\$(mktemp -d)
cd "\$folder"
"\$program" $options >/dev/null &
server=\$!
[ \$# = 1 ] || perf-autofdo record --no-profile -F 500 -p \$server -o "\$3" &
python3 $TMP/replay.py socket $TMP/requests \${2:-0}
kill \$server
wait
rm -r "\$folder"
SCRIPT
chmod +x "$TMP/serve"

logged perf-autofdo build --symbols "$TMP/symbols" -- sh -c "$build"
cp "$program" "$TMP/installed"
logged "$TMP/serve" "$TMP/installed" "$RECORD_SECONDS" "$TMP/perf.data"
rm "$TMP/installed"
# shellcheck disable=SC2086 # a pattern
edit 1 $sources
logged perf-autofdo optimize --build "$build" --profile "$TMP/perf.data" --symbols "$TMP/symbols"
cp "$program" "$KEEP/production"
train "$program" "$build" "$TMP/serve ./$program" trained
cp "$program" "$KEEP/trained"
cp "$TMP/plain" "$KEEP/plain"
cp "$TMP/plain" "$KEEP/control"
race "$TMP/serve PROGRAM" plain control production trained
