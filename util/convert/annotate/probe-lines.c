// SPDX-License-Identifier: GPL-2.0
#include "util/convert/annotate/probe-lines.h"
#include "util/symbol/debuginfo.h"
#include "util/symbol/names.h"
#include "util/symbol/probes.h"

/* A block may start with code that has no line, or that was moved there from another function. */
#define MAX_ROWS_AHEAD 8

struct finder {
	struct hashmap *lines;
	struct pseudo_probes probes;
	const struct profile_func *
		*funcs; /* for each of the probes' functions, that of the profile */
	struct debuginfo *info;
};

/* Return the line of the function @name at which the code of @row is, or is inlined; or 0. */
static u32 line_in(const struct source_function *function, const struct source_row *row,
		   const char *name)
{
	size_t length = name__source_length(name);
	u32 line = row->line;

	for (u32 index = row->scope;; index = function->scopes.v[index].parent) {
		const struct source_scope *scope = &function->scopes.v[index];
		const char *other = scope->decl ? scope->decl->name : "";

		if (name__source_length(other) == length && !strncmp(other, name, length))
			return line;
		if (!index)
			return 0;
		line = scope->call_line;
	}
}

/* Look for the line of probe @id of @scope from @address on, unless another copy has given it. */
static int finder__place(struct finder *finder, const struct probe_scope *scope, u32 id,
			 u64 address, struct error *err)
{
	const struct profile_func *func = finder->funcs[scope->function];
	const struct source_row *row;
	struct source_function *function;
	u32 line = 0;
	u64 end;
	int ret;

	if (!func || hashmap__find(finder->lines, func->id, id))
		return 0;
	ret = debuginfo__function_at(finder->info, address, &function, &end, err);
	if (ret || !function)
		return ret;
	ret = debuginfo__read(finder->info, function, err);
	for (int i = 0; !ret && !line && i < MAX_ROWS_AHEAD; i++) {
		row = source_function__row_at(function, address);
		if (!row)
			break;
		line = line_in(function, row, func->name->text);
		address = row->address + row->size;
	}
	if (line)
		hashmap__get(finder->lines, func->id, id)->val = line;
	return ret;
}

static int finder__place_all(struct finder *finder, struct error *err)
{
	const struct probe_scope *scopes = finder->probes.scopes.v;

	vec__for_each(&finder->probes.list, probe) {
		const struct probe_scope *scope = &scopes[probe->scope];
		int ret = finder__place(finder, scope, probe->id, probe->address, err);

		/* The probe of a call that was inlined has no address but those of the callee. */
		for (; !ret && scope->parent != PROBE_NO_PARENT; scope = &scopes[scope->parent])
			ret = finder__place(finder, &scopes[scope->parent], scope->call,
					    probe->address, err);
		if (ret)
			return ret;
	}
	return 0;
}

int probe_lines__read(struct hashmap *lines, struct binary *binary, const struct profile *flat,
		      struct error *err)
{
	struct finder finder = { .lines = lines };
	int ret;

	if (!binary__has_debuginfo(binary, NULL))
		return 0;
	ret = binary__debuginfo(binary, &finder.info, err) ?:
		      pseudo_probes__read(&finder.probes, binary, err);
	finder.funcs = xcalloc(finder.probes.functions.nr + 1, sizeof(const struct profile_func *));
	for (size_t i = 0; !ret && i < finder.probes.functions.nr; i++) {
		const struct probe_function *function = &finder.probes.functions.v[i];
		const struct profile_name *name = profile__find_name(flat, function->name, NULL);
		const struct profile_func *func =
			name ? profile__find_func(flat, NULL, (struct profile_loc){}, name) : NULL;

		if (func && func->checksum == function->checksum)
			finder.funcs[i] = func;
	}
	if (!ret)
		ret = finder__place_all(&finder, err);
	free(finder.funcs);
	pseudo_probes__exit(&finder.probes);
	return ret;
}
