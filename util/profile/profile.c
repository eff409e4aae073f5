// SPDX-License-Identifier: GPL-2.0
#include "util/profile/profile.h"

/* A list up to this length is searched, which is faster than a large index that is not in cache. */
#define SHORT_LIST 16

static u64 loc_key(struct profile_loc loc)
{
	return (u64)loc.offset << 32 | loc.discriminator;
}

/* A caller, a place and a name need three words, so the name is folded into the caller's. */
static u64 func_key(const struct profile_func *caller, const struct profile_name *name)
{
	return (u64)caller->id << 32 | name->id;
}

static void *lookup(const struct hashmap *index, u64 a, u64 b)
{
	struct hashmap_entry *entry = hashmap__find(index, a, b);

	return entry ? entry->ptr : NULL;
}

static void index__add(struct hashmap *index, u64 a, u64 b, void *node)
{
	hashmap__get(index, a, b)->ptr = node;
}

/* The first item that the index lacks, of a list that has just grown to @nr. */
static size_t first_unindexed(size_t nr)
{
	if (nr <= SHORT_LIST)
		return nr;
	return nr == SHORT_LIST + 1 ? 0 : nr - 1;
}

/* As vec__grow(), for a full list of pointers. */
static void *profile__grow(struct profile *profile, void *items, size_t *cap)
{
	size_t want = *cap ? 2 * *cap : 2;
	void *bigger = arena__alloc(&profile->arena, want * sizeof(void *));

	if (items)
		memcpy(bigger, items, *cap * sizeof(void *));
	*cap = want;
	return bigger;
}

/* Append a zeroed node to @list, and return it. */
#define profile__add_node(profile, list)                                                        \
	({                                                                                      \
		if ((list)->nr == (list)->cap)                                                  \
			(list)->v = profile__grow(profile, (list)->v, &(list)->cap);            \
		(list)->v[(list)->nr++] = arena__alloc(&(profile)->arena, sizeof(**(list)->v)); \
	})

void profile__exit(struct profile *profile)
{
	hashmap__exit(&profile->target_index);
	hashmap__exit(&profile->line_index);
	hashmap__exit(&profile->func_index);
	hashmap__exit(&profile->name_index);
	arena__exit(&profile->arena);
	arena__exit(&profile->name_arena);
	vec__exit(&profile->names);
	strtab__exit(&profile->symbols);
	strtab__exit(&profile->strings);
	*profile = (struct profile){};
}

const struct profile_name *profile__find_name(const struct profile *profile, const char *text,
					      const char *file)
{
	const char *own_text = strtab__find(&profile->strings, text);
	const char *own_file = file ? strtab__find(&profile->strings, file) : NULL;

	if (!own_text || (file && !own_file))
		return NULL;
	return lookup(&profile->name_index, (uintptr_t)own_text, (uintptr_t)own_file);
}

const struct profile_name *profile__name(struct profile *profile, const char *text,
					 const char *file)
{
	const char *own_text = strtab__intern(&profile->strings, *text ? text : "<unnamed>");
	const char *own_file = file && *file ? strtab__intern(&profile->strings, file) : NULL;
	struct profile_name *name;

	name = lookup(&profile->name_index, (uintptr_t)own_text, (uintptr_t)own_file);
	if (name)
		return name;
	name = arena__alloc(&profile->name_arena, sizeof(*name));
	index__add(&profile->name_index, (uintptr_t)own_text, (uintptr_t)own_file, name);
	*name = (struct profile_name){ own_text, own_file, profile->names.nr,
				       .length = strlen(own_text) + strlen(own_file ?: "") };
	vec__push(&profile->names, name);
	return name;
}

struct profile_func *profile__find_func(const struct profile *profile,
					const struct profile_func *caller, struct profile_loc loc,
					const struct profile_name *name)
{
	if (!name)
		return NULL;
	if (!caller)
		return loc_key(loc) ? NULL : name->outermost;
	if (caller->inlined.nr > SHORT_LIST)
		return lookup(&profile->func_index, func_key(caller, name), loc_key(loc));
	vec__for_each(&caller->inlined, callee)
		if ((*callee)->name == name && loc_key((*callee)->loc) == loc_key(loc))
			return *callee;
	return NULL;
}

struct profile_func *profile__find_counterpart(const struct profile *profile,
					       const struct profile_func *caller,
					       const struct profile_func *other)
{
	return profile__find_func(profile, caller, other->loc,
				  profile__find_name(profile, other->name->text,
						     other->name->file));
}

static struct profile_func *profile__get_func(struct profile *profile, struct profile_func *caller,
					      struct profile_loc loc,
					      const struct profile_name *name)
{
	struct profile_func *func = profile__find_func(profile, caller, loc, name);
	struct profile_funcs *siblings = caller ? &caller->inlined : &profile->funcs;

	if (func)
		return func;
	func = profile__add_node(profile, siblings);
	func->name = name;
	func->caller = caller;
	func->loc = loc;
	func->depth = caller ? caller->depth + 1 : 0;
	func->id = profile->last ? profile->last->id + 1 : 1;
	*(profile->last ? &profile->last->next : &profile->first) = func;
	profile->last = func;
	if (!caller)
		profile->names.v[name->id]->outermost = func;
	for (size_t i = first_unindexed(siblings->nr); caller && i < siblings->nr; i++)
		index__add(&profile->func_index, func_key(caller, siblings->v[i]->name),
			   loc_key(siblings->v[i]->loc), siblings->v[i]);
	return func;
}

void profile__set_source(struct profile *profile, const struct profile_name *name,
			 const char *source, u32 first_line)
{
	struct profile_name *own = profile->names.v[name->id];

	if (own->source || !*source || !first_line)
		return;
	own->source = strtab__intern(&profile->strings, source);
	own->first_line = first_line;
}

struct profile_func *profile__func(struct profile *profile, const struct profile_name *name)
{
	return profile__get_func(profile, NULL, (struct profile_loc){}, name);
}

struct profile_func *profile__inlined(struct profile *profile, struct profile_func *caller,
				      struct profile_loc loc, const struct profile_name *name)
{
	return profile__get_func(profile, caller, loc, name);
}

/* Files list their lines in order, and those need no index: it would take most of a merge. */
struct profile_line *profile__find_line(const struct profile *profile,
					const struct profile_func *func, struct profile_loc loc)
{
	size_t low = 0, high = func->lines.nr;

	if (func->unordered && high > SHORT_LIST)
		return lookup(&profile->line_index, func->id, loc_key(loc));
	if (func->unordered) {
		vec__for_each(&func->lines, line)
			if (loc_key((*line)->loc) == loc_key(loc))
				return *line;
		return NULL;
	}
	while (low < high) {
		size_t middle = (low + high) / 2;
		u64 key = loc_key(func->lines.v[middle]->loc);

		if (key == loc_key(loc))
			return func->lines.v[middle];
		if (key < loc_key(loc))
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

struct profile_line *profile__line(struct profile *profile, struct profile_func *func,
				   struct profile_loc loc)
{
	struct profile_line *line;
	bool in_order;
	size_t nr = func->lines.nr;

	in_order = !func->unordered && (!nr || loc_key(func->lines.v[nr - 1]->loc) < loc_key(loc));
	line = in_order ? NULL : profile__find_line(profile, func, loc);
	if (line)
		return line;
	line = profile__add_node(profile, &func->lines);
	line->loc = loc;
	if (in_order)
		return line;
	nr++;
	for (size_t i = func->unordered || nr <= SHORT_LIST ? first_unindexed(nr) : 0; i < nr; i++)
		index__add(&profile->line_index, func->id, loc_key(func->lines.v[i]->loc),
			   func->lines.v[i]);
	func->unordered = true;
	return line;
}

static struct profile_target *profile__find_target(const struct profile *profile,
						   const struct profile_line *line,
						   const struct profile_name *name)
{
	if (line->targets.nr > SHORT_LIST)
		return lookup(&profile->target_index, (uintptr_t)line, name->id);
	vec__for_each(&line->targets, target)
		if ((*target)->name == name)
			return *target;
	return NULL;
}

static struct profile_target *profile__target(struct profile *profile, struct profile_line *line,
					      const struct profile_name *name)
{
	struct profile_target *target;

	target = profile__find_target(profile, line, name);
	if (target)
		return target;
	target = profile__add_node(profile, &line->targets);
	target->name = name;
	for (size_t i = first_unindexed(line->targets.nr); i < line->targets.nr; i++)
		index__add(&profile->target_index, (uintptr_t)line, line->targets.v[i]->name->id,
			   line->targets.v[i]);
	return target;
}

void profile__add_calls(struct profile *profile, struct profile_line *line,
			const struct profile_name *name, u64 count)
{
	struct profile_target *target = profile__target(profile, line, name);

	target->count = count__add(target->count, count);
}

u64 profile_func__own(const struct profile_func *func)
{
	u64 sum = 0;

	vec__for_each(&func->lines, line)
		sum = count__add(sum, (*line)->count);
	return sum;
}

u64 profile_func__sum(const struct profile_func *func)
{
	u64 sum = profile_func__own(func);

	vec__for_each(&func->inlined, callee)
		sum = count__add(sum, profile_func__sum(*callee));
	return sum;
}

static u64 profile_func__sum_totals(struct profile_func *func)
{
	func->total = profile_func__own(func);
	vec__for_each(&func->inlined, callee)
		func->total = count__add(func->total, profile_func__sum_totals(*callee));
	return func->total;
}

void profile__sum_totals(struct profile *profile)
{
	vec__for_each(&profile->funcs, func)
		profile_func__sum_totals(*func);
}

u32 profile__discriminator_bits(const struct profile *profile)
{
	u32 bits = 0;

	profile__for_each_func(profile, func) {
		bits |= func->loc.discriminator;
		vec__for_each(&func->lines, line)
			bits |= (*line)->loc.discriminator;
	}
	return bits;
}

bool profile__has_files(const struct profile *profile)
{
	vec__for_each(&profile->names, name)
		if ((*name)->file)
			return true;
	return false;
}

int profile_name__compare(const struct profile_name *a, const struct profile_name *b)
{
	return strcmp(a->text, b->text) ?: strcmp(a->file ?: "", b->file ?: "");
}

static int compare_funcs(const void *left, const void *right)
{
	const struct profile_func *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(loc_key(a->loc), loc_key(b->loc)) ?: profile_name__compare(a->name, b->name);
}

static int compare_lines(const void *left, const void *right)
{
	const struct profile_line *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(loc_key(a->loc), loc_key(b->loc));
}

static int compare_targets(const void *left, const void *right)
{
	const struct profile_target *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(b->count, a->count) ?: profile_name__compare(a->name, b->name);
}

void profile__sort(struct profile *profile)
{
	vec__sort(&profile->funcs, compare_funcs);
	profile__for_each_func(profile, func) {
		vec__sort(&func->inlined, compare_funcs);
		if (func->unordered)
			vec__sort(&func->lines, compare_lines);
		vec__for_each(&func->lines, line)
			vec__sort(&(*line)->targets, compare_targets);
	}
}

static void profile__cut_line(struct profile *profile, struct profile_line *line, size_t nr)
{
	while (line->targets.nr > nr) {
		struct profile_target *target = line->targets.v[--line->targets.nr];

		hashmap__remove(&profile->target_index, (uintptr_t)line, target->name->id);
	}
}

void profile__cut_targets(struct profile *profile, size_t nr)
{
	profile__sort(profile);
	profile__for_each_func(profile, func)
		vec__for_each(&func->lines, line)
			profile__cut_line(profile, *line, nr);
}

static int compare_totals(const void *left, const void *right)
{
	const struct profile_func *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(b->total, a->total) ?: profile_name__compare(a->name, b->name);
}

void profile__hottest_first(const struct profile *profile, struct profile_funcs *funcs)
{
	vec__append(funcs, profile->funcs.v, profile->funcs.nr);
	vec__sort(funcs, compare_totals);
}
