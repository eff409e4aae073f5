// SPDX-License-Identifier: GPL-2.0
/*
 * GCC's DWARF gives no symbol name to a C++ function that is local to its file, such as a static
 * one or a template that was given a lambda. Before release 16, GCC repeats the profiled build's
 * inlining only for calls that the profile names by symbol. Unless such a function is small enough
 * to be inlined early anyway, GCC then looks for its counts among the outermost functions, where
 * it accepts the name from the source. This puts a copy of them there.
 */
#include <linux/string.h>
#include "util/profile/merge.h"
#include "util/toolchain/gcc-reader.h"

static bool is_mangled(const struct profile_name *name)
{
	return strstarts(name->text, "_Z");
}

static bool is_cxx(const struct profile_func *func)
{
	vec__for_each(&func->inlined, callee)
		if (is_cxx(*callee))
			return true;
	return is_mangled(func->name);
}

/* All lambdas have this name, so GCC would give each the counts of the others. */
static bool is_lambda(const struct profile_func *func)
{
	return !strcmp(func->name->text, "operator()");
}

static void add_copy(struct profile *profile, const struct profile_func *func)
{
	struct profile_func *copy = profile__find_func(profile, NULL, (struct profile_loc){},
						       func->name);

	if (copy && !profile_func__is_stand_in(copy))
		return;
	copy = profile__func(profile, func->name);
	profile__line(profile, copy, PROFILE_STAND_IN_LOC);
	copy->head = count__add(copy->head, profile_func__entries(func) ?: 1);
	profile__merge_func(profile, copy, func, &(struct profile_merge){ .weight = 1 });
}

static void add_copies(struct profile *profile, const struct profile_func *caller)
{
	vec__for_each(&caller->inlined, callee) {
		if (profile_func__is_stand_in(*callee) || !profile_func__sum(*callee))
			continue;
		if (!is_mangled((*callee)->name) && !is_lambda(*callee))
			add_copy(profile, *callee);
		add_copies(profile, *callee);
	}
}

void profile__add_offline_copies(struct profile *profile)
{
	size_t nr = profile->funcs.nr;

	profile__sort(profile);
	for (size_t i = 0; i < nr; i++)
		if (is_cxx(profile->funcs.v[i]))
			add_copies(profile, profile->funcs.v[i]);
	profile__sort(profile);
}
