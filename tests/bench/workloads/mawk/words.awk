# SPDX-License-Identifier: GPL-2.0
function shape(word) {
	return word ~ /^[A-Z_]+$/ ? "macro" : word ~ /^[0-9]/ ? "number" : substr(word, 1, 2)
}

/[(][^)]*[)]/ { calls++ }
{
	for (i = 1; i <= NF; i++)
		fields[$i]++
	for (i = split($0, words, /[^A-Za-z0-9_]+/); i; i--)
		lengths[shape(words[i])] += length(words[i])
	blanks += gsub(/[ \t]+/, " ")
}

END {
	for (key in fields)
		distinct++
	print NR, calls, blanks, distinct, lengths["macro"], lengths["number"]
}
