// SPDX-License-Identifier: GPL-2.0
/*
 * symbolize BINARY [SYMFS]: for each address on standard input, print its inline stack,
 * innermost first, as "NAME START LINE DISCRIMINATOR;" for each level.
 */
#include <inttypes.h>
#include <stdio.h>
#include "util/base/debug.h"
#include "util/symbol/debuginfo.h"

static void print_stack(const struct source_function *function, const struct source_row *row)
{
	u32 line = row->line, discriminator = row->discriminator;

	for (u32 index = row->scope;; index = function->scopes.v[index].parent) {
		const struct source_scope *scope = &function->scopes.v[index];

		printf(" %s %u %u %u;", scope->decl->name, scope->decl->line, line, discriminator);
		line = scope->call_line;
		discriminator = scope->call_discriminator;
		if (!index)
			break;
	}
}

static int symbolize(struct debuginfo *info, struct error *err)
{
	char text[64];

	while (fgets(text, sizeof(text), stdin)) {
		u64 end, address = strtoull(text, NULL, 16);
		struct source_function *function;
		const struct source_row *row;
		int ret = debuginfo__function_at(info, address, &function, &end, err);

		if (!ret && function)
			ret = debuginfo__read(info, function, err);
		if (ret)
			return ret;
		printf("0x%" PRIx64, address);
		row = function ? source_function__row_at(function, address) : NULL;
		if (row)
			print_stack(function, row);
		putchar('\n');
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct binary *binary = NULL;
	struct debuginfo *info;
	struct error err;
	int ret;

	if (argc < 2)
		return 129;
	ret = binary__open(argv[1], argv[2], &binary, &err);
	ret = ret ?: binary__debuginfo(binary, &info, &err);
	ret = ret ?: symbolize(info, &err);
	if (ret)
		pr_err("%s", err.msg);
	binary__close(binary);
	return !!ret;
}
