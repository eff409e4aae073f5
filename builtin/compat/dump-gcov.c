// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include "builtin/compat/flags.h"
#include "util/base/quote.h"

struct dump {
	struct shared_flags shared;
	enum profile_format format;
};

/* Older formats print as in the releases that wrote them, with no file and no timestamp. */
static void dump_name(const struct dump *dump, const struct profile_name *name, const char *file)
{
	shared_flags__print_name(&dump->shared, name);
	if (dump->format == PROFILE_GCOV3) {
		putchar(':');
		quote__terminal(stdout, file ?: "");
	}
}

static void dump_func(const struct dump *dump, const struct profile_func *func)
{
	int indent = 2 * (func->depth + 1);

	dump_name(dump, func->name, func->name->file);
	printf(" total:%" PRIu64, func->total);
	if (!func->caller)
		printf(" head:%" PRIu64, func->head);
	if (!func->caller && dump->format == PROFILE_GCOV3)
		printf(" timestamp: %" PRIu64, func->timestamp);
	putchar('\n');

	vec__for_each(&func->lines, line) {
		profile_loc__print((*line)->loc, indent, stdout);
		printf("%" PRIu64, (*line)->count);
		vec__for_each(&(*line)->targets, target) {
			fputs("  ", stdout);
			dump_name(dump, (*target)->name, func->name->file);
			printf(":%" PRIu64, (*target)->count);
		}
		putchar('\n');
	}
	vec__for_each(&func->inlined, callee) {
		profile_loc__print((*callee)->loc, indent, stdout);
		dump_func(dump, *callee);
	}
}

int cmd_dump_gcov(int argc, const char **argv)
{
	static const struct flag flags[] = { {} };
	struct profile_funcs funcs = {};
	struct profile profile = {};
	struct error err;
	struct dump dump;
	int ret;

	if (flags__parse(argc, argv, "PROFILE", flags, &dump.shared) != 1)
		flags__die("name one profile");
	ret = profile__read(&profile, argv[0], &dump.format, &err);
	ret = ret ?: shared_flags__trim(&dump.shared, &profile, &err);
	if (!ret && dump.shared.gcov_version && dump.shared.gcov_version != dump.format)
		pr_warning("%s is %s, whatever --gcov_version says", argv[0],
			   profile_format__describe(dump.format));
	profile__sort(&profile);
	if (!ret)
		profile__hottest_first(&profile, &funcs);
	vec__for_each(&funcs, func)
		if ((*func)->total)
			dump_func(&dump, *func);
	vec__exit(&funcs);
	profile__exit(&profile);
	return ret ? builtin__fail(&err) : 0;
}
