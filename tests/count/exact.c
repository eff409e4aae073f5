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

static int read_counts(struct counts *counts, const struct binary *binary, struct error *err)
{
	char line[128], *rest;

	while (fgets(line, sizeof(line), stdin)) {
		u64 addr = strtoull(line, &rest, 16), count = strtoull(rest, &rest, 10);
		u64 callee = strtoull(rest, NULL, 16);
		struct code_insn insn;

		if (!count || !code__decode(binary, addr, &insn))
			continue;
		if (callee ? vec__push(&counts->branches, { addr, callee, count, 0 }) :
			     vec__push(&counts->spans, { addr, addr + insn.size, count, 0 }))
			return error__nomem(err);
	}
	counts__sort_branches(counts);
	return 0;
}

static int write_fitted(struct profile *profile, const char *path, enum profile_format format,
			struct error *err)
{
	profile__fit(profile, format);
	return profile__write(profile, path, format, err);
}

int main(int argc, char **argv)
{
	struct counts counts = { .kind = COUNTS_TRACED };
	struct annotate_target target = {};
	struct profile profile = {};
	struct binary *binary;
	struct error err;
	int ret;

	if (argc != 3)
		return 129;
	ret = binary__open(argv[1], NULL, &binary, &err);
	if (!ret) {
		ret = binary__load(binary, &err)						?:
			      read_counts(&counts, binary, &err)				?:
			      annotate__choose(&target, binary, &counts, &err)			?:
			      annotate__profile(&profile, binary, &counts, &target, NULL, &err) ?:
			      write_fitted(&profile, argv[2], target.format, &err);
		binary__close(binary);
	}
	profile__exit(&profile);
	counts__exit(&counts);
	if (ret)
		fprintf(stderr, "exact: %s\n", err.msg);
	return !!ret;
}
