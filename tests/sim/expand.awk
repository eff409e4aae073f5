# SPDX-License-Identifier: GPL-2.0
# Write the files that a machine's description lists into the current folder.

function take(line,    word, text, path, outer) {
	sub(/^[ \t]+/, "", line)
	if (line ~ /^(#|$)/)
		return
	word = text = line
	sub(/[ \t].*/, "", word)
	sub(/^[^ \t]+[ \t]*/, "", text)
	if (word == "include") {
		outer = folder
		path = ENVIRON["MACHINES"] "/" text
		while ((getline line <path) > 0)
			take(line)
		close(path)
		folder = outer
	} else if (word == "in") {
		folder = text == "." ? "" : text "/"
	} else if (word == "remove") {
		for (path in files)
			if (index(path "/", folder text "/") == 1)
				delete files[path]
	} else if (word == "online") {
		files["sys/devices/system/cpu/online"] = files["sys/devices/system/cpu/present"] = text
		files["sys/devices/system/cpu/possible"] = text
		files["sys/devices/system/node/node0/cpulist"] = text
	} else {
		gsub(/\\n/, "\n", text)
		gsub(/\\t/, "\t", text)
		files[folder word] = text
	}
}

{ take($0) }

END {
	for (path in files) {
		sub(/\/[^\/]*$/, "", path)
		folders = folders " " path
	}
	system("mkdir -p" folders)
	for (path in files) {
		print files[path] >path
		close(path)
	}
}
