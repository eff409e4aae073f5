// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <linux/string.h>
#include "util/profile/merge.h"
#include "util/report/local-names.h"

/* Whether @symbol may be of a C++ function that is local to its file. */
static bool may_be_local(const char *symbol)
{
	return strstarts(symbol, "_Z") &&
	       (strstarts(symbol, "_ZL") || strstr(symbol, "_GLOBAL__N_") || strstr(symbol, "Ul"));
}

/* The functions of an outline that have only their names from the source. */
struct source_names {
	struct strtab stems; /* These are the names in the source, without template arguments. */
	/* (stem, 0) counts the functions with that stem, and (stem, N) is the Nth of them. */
	struct hashmap funcs;
};

static void source_names__init(struct source_names *names, const struct profile *outline)
{
	vec__for_each(&outline->funcs, func) {
		const char *text = (*func)->name->text, *stem;
		struct hashmap_entry *entry;

		if (strstarts(text, "_Z"))
			continue;
		stem = strtab__intern_len(&names->stems, text, strcspn(text, "<"));
		entry = hashmap__get(&names->funcs, (uintptr_t)stem, 0);
		entry = hashmap__get(&names->funcs, (uintptr_t)stem, ++entry->val);
		entry->ptr = *func;
	}
}

/* Add each function of @names that is called @stem to @outline as @symbol. */
static void source_names__copy(const struct source_names *names, const char *stem,
			       struct profile *outline, const struct profile_name *symbol)
{
	const struct profile_merge how = { .weight = 1 };
	const struct hashmap_entry *entry;

	stem = strtab__find(&names->stems, stem);
	for (u64 i = 1; (entry = hashmap__find(&names->funcs, (uintptr_t)stem, i)); i++)
		profile__merge_func(outline,
				    profile__func(outline, profile__copy_name(outline, symbol)),
				    entry->ptr, &how);
}

/* The same for each name that @symbol spells out: a length and that many letters, or a lambda's. */
static void source_names__copy_all(const struct source_names *names, struct profile *outline,
				   const struct profile_name *symbol)
{
	if (strstr(symbol->text, "_cl"))
		source_names__copy(names, "operator()", outline, symbol);
	for (const char *at = symbol->text; (at = strpbrk(at, "123456789")); at++) {
		char stem[128], *start;
		size_t length = strtoul(at, &start, 10);

		if (length < sizeof(stem) && strnlen(start, length) == length) {
			snprintf(stem, sizeof(stem), "%.*s", (int)length, start);
			source_names__copy(names, stem, outline, symbol);
		}
	}
}

void outline__name_locals(struct profile *outline, const struct profile *flat)
{
	struct source_names names = {};

	source_names__init(&names, outline);
	vec__for_each(&flat->funcs, func)
		if (may_be_local((*func)->name->text) &&
		    !profile__find_counterpart(outline, NULL, *func))
			source_names__copy_all(&names, outline, (*func)->name);
	strtab__exit(&names.stems);
	hashmap__exit(&names.funcs);
}
