// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/profile/merge.h"
#include "util/report/fit.h"
#include "util/report/listing.h"

/* How far lines are looked for. Further off, they fail to match at all. */
#define MAX_MOVE 100
/* Optimizing leaves a few lines without code in one build and not in another. */
#define GOOD_SHARE 0.8
/* The evidence for a move: places that match only after it, and the share that match then. */
#define MIN_GAIN 2
#define MOVED_SHARE 0.9

static void flatten_func(struct profile *flat, const struct profile_func *func,
			 const struct profile_merge *how)
{
	struct profile_func *into = profile__func(flat, profile__merge_name(flat, func->name, how));
	struct profile_func body = *func;

	body.inlined.nr = 0;
	if (func->caller)
		body.total = 0;
	profile__merge_func(flat, into, &body, how);
	vec__for_each(&func->inlined, callee) {
		const struct profile_name *name = profile__merge_name(flat, (*callee)->name, how);
		struct profile_loc loc = (*callee)->loc;
		struct profile_func *call;

		loc.discriminator &= ~how->drop_discriminator;
		call = profile__inlined(flat, into, loc, name);
		call->total = count__add(call->total, (*callee)->total);
	}
}

void profile__flatten(struct profile *flat, const struct profile *profile, bool by_line)
{
	const struct profile_merge how = {
		.weight = 1,
		.drop_discriminator = by_line ? UINT32_MAX : 0,
		.known = xcalloc(profile->names.nr + 1, sizeof(const struct profile_name *)),
	};

	flat->probes = profile->probes;
	profile__for_each_func(profile, func)
		flatten_func(flat, func, &how);
	free(how.known);
	profile__sort(flat);
}

/* What a function has at an offset, as the second key of a set: code, or more exactly this. */
#define MARK_CODE 0
#define MARK_DISCRIMINATOR(discriminator) (1ULL << 32 | (discriminator))
#define MARK_CALLEE(name) (2ULL << 32 | (name)->id)

struct mark {
	u32 offset;
	u64 kind;
};

struct marks {
	VEC(struct mark) list; /* by offset, once sorted */
	struct hashmap set;
};

static void marks__add(struct marks *marks, u32 offset, u64 kind)
{
	if (hashmap__find(&marks->set, offset, kind))
		return;
	hashmap__get(&marks->set, offset, kind);
	if (offset < FAR_OFFSET)
		vec__push(&marks->list, (struct mark){ offset, kind });
}

static int compare_marks(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;

	return compare(a->offset, b->offset);
}

static void marks__init(struct marks *marks, const struct profile_func *func,
			const struct profile *outline)
{
	vec__for_each(&func->lines, line) {
		struct profile_loc loc = (*line)->loc;

		marks__add(marks, loc.offset, MARK_CODE);
		if (loc.discriminator)
			marks__add(marks, loc.offset, MARK_DISCRIMINATOR(loc.discriminator));
	}
	vec__for_each(&func->inlined, callee) {
		const struct profile_name *name = profile__find_name(outline, (*callee)->name->text,
								     (*callee)->name->file);

		marks__add(marks, (*callee)->loc.offset, MARK_CODE);
		if (name)
			marks__add(marks, (*callee)->loc.offset, MARK_CALLEE(name));
	}
	vec__sort(&marks->list, compare_marks);
}

static void marks__exit(struct marks *marks)
{
	vec__exit(&marks->list);
	hashmap__exit(&marks->set);
}

static bool marks__has(const struct marks *marks, u32 offset, u64 kind)
{
	return hashmap__find(&marks->set, offset, kind);
}

/*
 * After an edit, most moved counts still land on some line of code. So look for the tail of the
 * function that matches clearly better when moved. Returns where it starts, or FAR_OFFSET.
 */
static u32 find_move(const struct marks *old, const struct marks *new, int *moved_by)
{
	int best = MIN_GAIN - 1;
	u32 start = FAR_OFFSET;

	for (int step = 2; step <= 2 * MAX_MOVE + 1; step++) {
		int by = step % 2 ? -step / 2 : step / 2, moved = 0, unmoved = 0;

		for (size_t i = old->list.nr; i--;) {
			const struct mark *mark = &old->list.v[i];
			size_t seen = old->list.nr - i;

			moved += marks__has(new, mark->offset + by, mark->kind);
			unmoved += marks__has(new, mark->offset, mark->kind);
			if (i && mark[-1].offset == mark->offset)
				continue;
			if (moved - unmoved > best && moved >= MOVED_SHARE * seen) {
				best = moved - unmoved;
				start = mark->offset;
				*moved_by = by;
			}
		}
	}
	return start;
}

static void fit_lines(struct func_fit *fit, const struct profile_func *func,
		      const struct profile_func *counterpart, const struct profile *outline)
{
	struct marks old = {}, new = {};
	u32 moved_from;
	u64 placed = 0, lineless = 0, own = profile_func__own(func);

	marks__init(&old, func, outline);
	marks__init(&new, counterpart, outline);
	moved_from = find_move(&old, &new, &fit->moved_by);
	vec__for_each(&func->lines, line) {
		u32 offset = (*line)->loc.offset;

		/* Such a place moves whenever the function does, and carries little meaning. */
		if (offset >= FAR_OFFSET)
			lineless = count__add(lineless, (*line)->count);
		else if (offset < moved_from && marks__has(&new, offset, MARK_CODE))
			placed = count__add(placed, (*line)->count);
	}
	fit->fitting = count__add(placed, lineless);
	if (fit->fitting < GOOD_SHARE * own)
		fit->state = fit->moved_by ? FIT_MOVED : FIT_CHANGED;
	marks__exit(&old);
	marks__exit(&new);
}

void func_fit__init(struct func_fit *fit, const struct profile_func *func,
		    const struct profile *outline)
{
	const struct profile_func *counterpart = profile__find_counterpart(outline, NULL, func);

	*fit = (struct func_fit){ .state = FIT_GOOD };
	if (!counterpart)
		fit->state = FIT_MISSING;
	else if (!outline->probes)
		fit_lines(fit, func, counterpart, outline);
	else if (counterpart->checksum == func->checksum)
		fit->fitting = profile_func__own(func);
	else
		fit->state = FIT_CHANGED;
}

const char *func_fit__name(const struct func_fit *fit)
{
	static const char *const names[] = {
		[FIT_GOOD] = "fits",   [FIT_MISSING] = "missing", [FIT_ELSEWHERE] = "elsewhere",
		[FIT_MOVED] = "moved", [FIT_CHANGED] = "changed",
	};

	return names[fit->state];
}
