// SPDX-License-Identifier: GPL-2.0
/*
 * usage: exact BINARY OUT <COUNTS
 * Write the profile that exact counts give. Each line of COUNTS has an instruction's address,
 * in hex, and how often it ran or, if a second address follows, how often it called that. They
 * come sorted by the first address.
 */
#include "util/convert/count/code.h"
#include "util/convert/count/counts.h"
#include "util/convert/annotate/annotate.h"

static void read_counts(struct counts *counts, const struct binary *binary)
{
	char line[128], *rest;

	while (fgets(line, sizeof(line), stdin)) {
		u64 addr = strtoull(line, &rest, 16), count = strtoull(rest, &rest, 10);
		u64 callee = strtoull(rest, NULL, 16);
		struct code_insn insn;

		if (!count || !code__decode(binary, addr, &insn))
			continue;
		if (callee)
			vec__push(&counts->branches, { addr, callee, count, 0 });
		else
			vec__push(&counts->spans, { addr, addr + insn.size, count, 0 });
	}
	counts__sort_branches(counts);
}

static int write_profile(struct binary *binary, const char *path, struct error *err)
{
	struct counts counts = { .kind = COUNTS_TRACED };
	struct annotate_target target = {};
	struct profile profile = {};
	int ret;

	binary__load(binary);
	read_counts(&counts, binary);
	ret = annotate__choose(&target, binary, &counts, err);
	if (!ret)
		ret = annotate__profile(&profile, binary, &counts, &target, NULL, err);
	if (!ret) {
		profile__fit(&profile, target.format);
		ret = profile__write(&profile, path, target.format, err);
	}
	profile__exit(&profile);
	counts__exit(&counts);
	return ret;
}

int main(int argc, char **argv)
{
	struct binary *binary;
	struct error err;
	int ret;

	if (argc != 3)
		return 129;
	ret = binary__open(argv[1], NULL, &binary, &err);
	if (!ret) {
		ret = write_profile(binary, argv[2], &err);
		binary__close(binary);
	}
	if (ret)
		fprintf(stderr, "exact: %s\n", err.msg);
	return !!ret;
}
