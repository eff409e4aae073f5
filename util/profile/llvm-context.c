// SPDX-License-Identifier: GPL-2.0
/*
 * LLVM's context-sensitive profiles have a record for each chain of calls that led to a function.
 * They are read into the nested form that llvm-profgen writes by default, where a callee's record
 * is an inlined copy in its caller's.
 */
#include <linux/kernel.h>
#include "util/profile/codec.h"
#include "util/profile/merge.h"

enum frame_kind {
	FRAME_NONE, /* an inlined copy within a record */
	FRAME_CALLER, /* only a part of other records' contexts */
	FRAME_RECORD,
};

static enum frame_kind frame_kind(const struct decoder *dec, const struct profile_func *func)
{
	const struct hashmap_entry *entry = func ? hashmap__find(&dec->frames, func->id, 0) : NULL;

	return entry ? entry->val : FRAME_NONE;
}

static struct profile_func *mark(struct decoder *dec, struct profile_func *func,
				 enum frame_kind kind)
{
	struct hashmap_entry *entry = func ? hashmap__get(&dec->frames, func->id, 0) : NULL;

	if (entry && entry->val < kind)
		entry->val = kind;
	return func;
}

struct profile_func *decoder__frame(struct decoder *dec, struct profile_func *caller,
				    struct profile_loc loc, const struct profile_name *name)
{
	/* A function with no context is a record already. */
	if (!caller && profile__find_func(dec->profile, NULL, loc, name))
		return decoder__func(dec, NULL, loc, name);
	return mark(dec, decoder__func(dec, caller, loc, name), FRAME_CALLER);
}

struct profile_func *decoder__record(struct decoder *dec, struct profile_func *frame)
{
	return frame_kind(dec, frame) ? mark(dec, frame, FRAME_RECORD) : frame;
}

/* Copy @line, less the calls that become inlined copies. Those are added to *@removed. */
static void nest_line(const struct decoder *dec, struct profile *nested, struct profile_func *into,
		      const struct profile_func *func, const struct profile_line *line,
		      u64 *removed)
{
	struct profile_line *copy = NULL;
	u64 count = line->count;

	vec__for_each(&line->targets, target) {
		const struct profile_name *name = (*target)->name;

		if (frame_kind(dec, profile__find_func(dec->profile, func, line->loc, name)) ==
		    FRAME_RECORD) {
			count -= min(count, (*target)->count);
			continue;
		}
		copy = profile__line(nested, into, line->loc);
		profile__add_calls(nested, copy, profile__copy_name(nested, name),
				   (*target)->count);
	}
	*removed = count__add(*removed, line->count - count);
	if (!count && !copy && line->targets.nr)
		return;
	copy = profile__line(nested, into, line->loc);
	copy->count = count__add(copy->count, count);
}

/* Add @func under @caller, and set *@total to its total with the records that it calls. */
static void nest(const struct decoder *dec, struct profile *nested, struct profile_func *caller,
		 const struct profile_func *func, u64 *total)
{
	struct profile_func *into = NULL;
	u64 removed = 0;

	/* The callees of a frame that has no record become outermost functions. */
	if (frame_kind(dec, func) != FRAME_CALLER) {
		const struct profile_name *name = profile__copy_name(nested, func->name);

		into = caller ? profile__inlined(nested, caller, func->loc, name) :
				profile__func(nested, name);
	}
	*total = func->total;
	vec__for_each(&func->inlined, callee) {
		u64 inner = 0;

		nest(dec, nested, into, *callee, &inner);
		if (frame_kind(dec, *callee) == FRAME_RECORD)
			*total = count__add(*total, inner);
	}
	if (!into)
		return;
	vec__for_each(&func->lines, line)
		nest_line(dec, nested, into, func, *line, &removed);
	*total -= min(*total, removed);
	into->total = count__add(into->total, *total);
	into->head = caller ? 0 : count__add(into->head, func->head);
	into->checksum = max(into->checksum, func->checksum);
	profile__add_attributes(nested, into, func->attributes);
}

void decoder__nest_contexts(struct decoder *dec)
{
	struct profile nested = {};
	u64 total;

	if (dec->ret || !dec->frames.nr)
		return;
	profile__merge_flags(&nested, dec->profile);
	vec__for_each(&dec->profile->funcs, func)
		nest(dec, &nested, NULL, *func, &total);
	profile__exit(dec->profile);
	*dec->profile = nested;
}
