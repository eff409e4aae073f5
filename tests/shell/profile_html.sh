#!/bin/bash
# autofdo: the HTML report draws, zooms and keeps names as text in a browser
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/profile.sh
. "$SRC/tests/shell/lib/profile.sh"

need_long
need chromium gcc

# browse PAGE SCRIPT: run SCRIPT once the page has loaded; what it returns is left in ./out.
browse() {
	local as_root=()

	# Chromium refuses to start its sandbox as root.
	[ "$(id -u)" != 0 ] || as_root=(--no-sandbox)
	cat "$1" - >driven.html <<-EOF
		<script>addEventListener("load", () => {
			const all = query => [...document.querySelectorAll(query)];
			const texts = query => all(query).map(element => element.textContent).join("|");
			document.documentElement.textContent = (() => { $2 })();
		});</script>
	EOF
	HOME=$TMP run 0 chromium --headless "${as_root[@]}" --disable-gpu --no-first-run \
		--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' \
		--user-data-dir="$TMP/browser" --dump-dom "file://$TMP/driven.html"
}

perf-autofdo report -q --html nested.html "$FIXTURES/nested.prof"
lacks nested.html '(src|href)=|https?:'
browse nested.html '
	const bars = () => all("#chart button").map(bar => bar.textContent + " " + bar.style.width);
	const before = bars();
	all("#chart button")[2].click();
	return [before, bars(), texts("#name"), texts("#listing td"), texts("#callers button"),
		texts("#callees button"), all("#legend span").length + " colours"].join("\n");'
has out 'all functions 100%,main 50%,helper 32.5%,ns::work\(int\) 12.5%,ns::work\(int\) 40%,helper 10%$'
has out '^all functions 100%,main 100%,helper 100%,ns::work\(int\) 38\.46[0-9]*%$'
has out '^helper$'
has out '^30\.00%\|600\|\+1\|\|\|\|\+2\|inlines ns::work\(int\) \(250\)'
has out '^called by main \(50\)\|inlined into main \(650\)$'
has out '^inlines ns::work\(int\) \(250\)$'
has out '^4 colours'

"$SRC/tests/perfdata/big-profile.py" 5000 a | perf-autofdo report -q --html big.html -
holds "$(stat -c %s big.html) < 5000000"
browse big.html 'return texts("#summary");'
has out 'functions, and [0-9,]+ colder ones that are left out'

cp "$FIXTURES/branchy.c" .
gcc -O2 -g -fPIC -shared -o lib.so branchy.c
hostile_names
merge --gcc 16 -o both.afdo hostile.prof "$FIXTURES/branchy.prof"
perf-autofdo report -q --html both.html --binary lib.so both.afdo
browse both.html '
	return [all("img, b").length + " injected", texts("#functions .stale"),
		texts("#listing tr[style] td:last-child")].join("\n");'
has out '0 injected$'
has out '&lt;/script&gt;&lt;img src=x onerror=alert\(1\)&gt;\|.*&lt;!--&lt;script&gt;&amp;amp;$'
has out 'if \(x &gt; 5\) \{\|.*often\(x\);calls often \(9,000\)'
