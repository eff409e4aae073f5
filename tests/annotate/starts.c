// SPDX-License-Identifier: GPL-2.0
/* starts BINARY: print the name, file and first line of each function, inlined ones too. */
#include <stdio.h>
#include "util/base/debug.h"
#include "util/base/hashmap.h"
#include "util/symbol/debuginfo.h"

static int print_starts(struct debuginfo *info, u64 address, struct hashmap *seen,
			struct error *err)
{
	struct source_function *function;
	u64 end;
	int ret = debuginfo__function_at(info, address, &function, &end, err);

	if (ret || !function)
		return ret;
	ret = debuginfo__read(info, function, err);
	vec__for_each(&function->scopes, scope) {
		const struct source_decl *decl = scope->decl;
		struct hashmap_entry *entry = hashmap__get(seen, (uintptr_t)decl, 0);

		if (!entry->val++)
			printf("%s\t%s\t%u\n", decl->name, decl->path ?: "", decl->line);
	}
	source_function__forget(function);
	return ret;
}

int main(int argc, char **argv)
{
	struct binary *binary = NULL;
	struct hashmap seen = {};
	struct debuginfo *info;
	struct error err;
	int ret;

	if (argc != 2)
		return 129;
	ret = binary__open(argv[1], NULL, &binary, &err);
	ret = ret ?: binary__debuginfo(binary, &info, &err);
	for (size_t i = 0; !ret && i < binary->symbols.nr; i++)
		ret = print_starts(info, binary->symbols.v[i].address, &seen, &err);
	if (ret)
		pr_err("%s", err.msg);
	hashmap__exit(&seen);
	binary__close(binary);
	return !!ret;
}
