// SPDX-License-Identifier: GPL-2.0
#include "util/convert/annotate/statements.h"

/* A line and a column, as one number that sorts. */
#define POSITION(at) ((u64)(at)->line << 16 | (at)->column)

/* The scopes of a function, sorted by where their source starts. */
struct start {
	const char *path;
	u64 position;
	u32 scope;
	u64 entry;
	u64 last; /* the last position that has an instruction, in any scope with this source */
};

struct starts {
	struct start *v;
	size_t nr, cap;
};

static int compare_sources(const struct start *x, const struct start *y)
{
	return compare(x->path, y->path) ?: compare(x->position, y->position);
}

static int compare_starts(const void *a, const void *b)
{
	const struct start *x = a, *y = b;

	return compare_sources(x, y) ?: compare(x->entry, y->entry) ?: compare(x->scope, y->scope);
}

/* The last start in @path that is not after @position and @entry. */
static struct start *start_upto(const struct starts *starts, const char *path, u64 position,
				u64 entry)
{
	const struct start key = { path, position, UINT32_MAX, entry, 0 };
	size_t low = 0, high = starts->nr;

	while (low < high) {
		size_t mid = (low + high) / 2;

		if (compare_starts(&starts->v[mid], &key) <= 0)
			low = mid + 1;
		else
			high = mid;
	}
	return low && starts->v[low - 1].path == key.path ? &starts->v[low - 1] : NULL;
}

/* @scope or the nearest of its callers that has the source of @owner. */
static u32 enclosing(const struct source_function *function, u32 scope, const struct start *owner)
{
	while (scope != SOURCE_NO_SCOPE) {
		const struct source_decl *decl = function->scopes.v[scope].decl;

		if (decl->path == owner->path && POSITION(decl) == owner->position)
			break;
		scope = scope ? function->scopes.v[scope].parent : SOURCE_NO_SCOPE;
	}
	return scope;
}

/*
 * The source that @row lies in is the last to start before it, unless that is a lambda which has
 * ended. DWARF gives no ends, so a lambda counts as ended if all its code precedes @row while some
 * code of the function around it does not.
 */
static const struct start *find_owner(const struct source_function *function,
				      const struct starts *starts, const struct source_row *row)
{
	const struct start *nearest = start_upto(starts, row->path, POSITION(row), UINT64_MAX);
	const struct start *outer = nearest;

	while (outer && outer->last < POSITION(row) && outer->position &&
	       function->scopes.v[outer->scope].decl->nested)
		outer = start_upto(starts, row->path, outer->position - 1, UINT64_MAX);
	return outer && outer->last >= POSITION(row) ? outer : nearest;
}

/* @before is the scope of the code that precedes @row. */
static u32 find_scope(const struct source_function *function, const struct starts *starts,
		      const struct source_row *row, u32 before)
{
	const struct start *owner, *entered;
	u32 scope;

	owner = find_owner(function, starts, row);
	if (!owner)
		return row->scope; /* as after a #line or #include within the function */
	scope = enclosing(function, row->scope, owner);
	if (scope != SOURCE_NO_SCOPE)
		return scope;
	entered = start_upto(starts, row->path, owner->position, row->address);
	if (entered && entered->position != owner->position)
		entered = NULL;
	if (entered && entered->entry == row->address)
		return entered->scope;
	scope = enclosing(function, before, owner);
	if (scope != SOURCE_NO_SCOPE)
		return scope;
	if (owner == starts->v || compare_sources(owner - 1, owner))
		return owner->scope;
	/* Of several calls, the one that was entered last is the likeliest. */
	return entered ? entered->scope : SOURCE_NO_SCOPE;
}

/* Only the last of equal starts gets its ->last set, as that is the one that start_upto() finds. */
static void find_last_positions(const struct source_function *function, struct starts *starts)
{
	vec__for_each(&function->rows, row) {
		const struct source_decl *decl = function->scopes.v[row->scope].decl;
		struct start *start;

		if (!row->size || row->path != decl->path)
			continue;
		start = start_upto(starts, decl->path, POSITION(decl), UINT64_MAX);
		if (POSITION(row) > start->last)
			start->last = POSITION(row);
	}
}

void statements__find_scopes(struct source_function *function)
{
	struct starts starts = {};
	u32 before = 0;

	vec__reserve(&starts, function->scopes.nr);
	vec__for_each(&function->scopes, scope) {
		starts.v[starts.nr] = (struct start){ scope->decl->path, POSITION(scope->decl),
						      starts.nr, scope->entry, 0 };
		starts.nr++;
	}
	vec__sort(&starts, compare_starts);
	find_last_positions(function, &starts);
	vec__for_each(&function->rows, row) {
		u32 original = row->scope;

		if (row->statement && row->path)
			row->scope = find_scope(function, &starts, row, before);
		if (row->size)
			before = original;
	}
	vec__exit(&starts);
}
