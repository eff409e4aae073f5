// SPDX-License-Identifier: GPL-2.0
/* Rewrites a profile for the quirks of one GCC release's reader, which release.h lists. */
#include "util/profile/merge.h"
#include "util/symbol/names.h"
#include "util/toolchain/gcc-reader.h"
#include "util/toolchain/release.h"

/* The releases that need stand-ins take anything with this count for hot. */
#define HOT_COUNT 2
/* The lowest discriminators that a call can have, which always get a stand-in. */
#define STAND_INS 8
#define MAX_STAND_INS 64

struct adapter {
	struct profile out;
	const struct compiler_release *gcc;
	struct hashmap namesakes; /* the text of a name -> how many names of the input have it */
};

/* Cut a name as the reader will, which would let the last of equal names replace the rest. */
static const struct profile_name *adapt_name(struct adapter *adapter,
					     const struct profile_name *name)
{
	bool cuts = adapter->gcc->cuts_names_at_dot;
	size_t len = cuts ? strcspn(name->text, ".") : 0;
	char *text = xstrndup(name->text, len ?: name__source_length(name->text));

	name = profile__name(&adapter->out, text, cuts ? NULL : name->file);
	free(text);
	return name;
}

/* @name with @variant as its digit, if it is a constructor's or destructor's; else @name. */
static const struct profile_name *structor_name(struct profile *profile,
						const struct profile_name *name, char variant)
{
	char *text = xstrdup(name->text);
	char *digit = name__structor_digit(text);

	if (digit)
		*digit = variant;
	name = profile__name(profile, text, name->file);
	free(text);
	return name;
}

/*
 * Functions of one name from several files get a suffix each. GCC 16 cuts that from outermost
 * functions, but drops an inlined one that has it. The place of the call tells them apart anyway.
 */
static const struct profile_name *inlined_name(struct adapter *adapter,
					       const struct profile_name *name)
{
	bool is_shared = hashmap__find(&adapter->namesakes, (uintptr_t)name->text, 0)->val > 1;

	name = adapt_name(adapter, name);
	if (is_shared)
		name = profile__name(&adapter->out, name->text, NULL);
	return structor_name(&adapter->out, name, adapter->gcc->abstract_structors ? '4' : '2');
}

static void copy_targets(struct adapter *adapter, struct profile_line *to,
			 const struct profile_line *from)
{
	if (adapter->gcc->crashes_on_targets)
		return;
	vec__for_each(&from->targets, each)
		profile__add_calls(&adapter->out, to, adapt_name(adapter, (*each)->name),
				   (*each)->count);
}

/*
 * Given one count for all the blocks of a mixed line, the reader takes its rare branches for certain.
 * Without a count it keeps its own guesses, which are far better. A line whose hot part makes calls
 * keeps its count, since only hot calls are inlined.
 */
static bool is_misleading(const struct profile_line *line)
{
	return line->is_mixed && profile_line__calls(line) < line->count / PROFILE_COLD_RATIO;
}

/*
 * Return the largest count that may be left out of @func. Some other line must be nearly as hot, or
 * the function would pass for a cold one.
 */
static u64 most_left_out(const struct profile_func *func)
{
	u64 most = 0;

	vec__for_each(&func->lines, line)
		if ((*line)->count > most && !is_misleading(*line))
			most = (*line)->count;
	return count__mul(most, PROFILE_COLD_RATIO);
}

/* Where discriminators are dropped, a line takes the largest of their counts. @from is sorted. */
static void copy_lines(struct adapter *adapter, struct profile_func *to,
		       const struct profile_func *from)
{
	u64 limit = adapter->gcc->one_count_per_line ? most_left_out(from) : 0;
	struct profile_line *last = NULL;
	u64 added = 0;

	vec__for_each(&from->lines, each) {
		struct profile_loc loc = (*each)->loc;
		struct profile_line *line;

		if (is_misleading(*each) && (*each)->count <= limit)
			continue;
		if (adapter->gcc->one_count_per_line)
			loc.discriminator = 0;
		line = profile__line(&adapter->out, to, loc);
		copy_targets(adapter, line, *each);
		if (!last || line != last)
			added = 0;
		if ((*each)->count > added) {
			line->count = count__add(line->count, (*each)->count - added);
			added = (*each)->count;
		}
		last = line;
	}
}

static void copy_func(struct adapter *adapter, struct profile_func *to,
		      const struct profile_func *from)
{
	copy_lines(adapter, to, from);
	vec__for_each(&from->inlined, each) {
		struct profile_loc loc = (*each)->loc;

		if (profile_func__is_stand_in(*each))
			continue;
		if (adapter->gcc->inlined_at_zero)
			loc.discriminator = 0;
		copy_func(adapter,
			  profile__inlined(&adapter->out, to, loc,
					   inlined_name(adapter, (*each)->name)),
			  *each);
	}
}

/* A hot one-line stand-in for a call of @name, at the line of @func and discriminators [@from, @to). */
static void add_range(struct profile *profile, const struct profile_func *func,
		      const struct profile_name *name, u32 from, u32 to)
{
	for (u32 i = from; i < to; i++) {
		struct profile_loc loc = { func->loc.offset, i };
		struct profile_line *line =
			profile__line(profile, profile__inlined(profile, func->caller, loc, name),
				      PROFILE_STAND_IN_LOC);

		line->count = HOT_COUNT;
	}
}

static u32 likely_discriminators(const struct profile_func *func)
{
	u32 nr = STAND_INS;

	vec__for_each(&func->caller->lines, each) {
		struct profile_loc loc = (*each)->loc;

		if (loc.offset == func->loc.offset && loc.discriminator + STAND_INS / 2 > nr)
			nr = loc.discriminator + STAND_INS / 2;
	}
	return nr < MAX_STAND_INS ? nr : MAX_STAND_INS;
}

/*
 * The reader decides to inline by looking under the call's discriminator and the variant of a
 * constructor that is called. Its DWARF gives neither, and it then takes the counts from under 0
 * and the abstract variant. A stand-in wherever it may look makes it inline. Whole copies would
 * multiply at each level of inlining.
 */
static void add_stand_ins(struct adapter *adapter, struct profile_func *func)
{
	struct profile *out = &adapter->out;
	const struct profile_name *complete = structor_name(out, func->name, '1');
	u32 nr = adapter->gcc->needs_stand_ins ? likely_discriminators(func) : 1;

	if (complete == func->name) {
		add_range(out, func, func->name, 1, nr);
	} else {
		add_range(out, func, complete, 0, nr);
		add_range(out, func, structor_name(out, func->name, '2'), 0, nr);
	}
}

/* The smallest count above 0, or else 0: a guess at the calls of a function seen only in loops. */
static u64 least_count(const struct profile_func *func)
{
	u64 least = 0;

	vec__for_each(&func->lines, line) {
		if ((*line)->count && (!least || (*line)->count < least))
			least = (*line)->count;
	}
	vec__for_each(&func->inlined, callee) {
		u64 count = least_count(*callee);

		if (count && (!least || count < least))
			least = count;
	}
	return least;
}

/* Given 0, the reader may guess that a block which never ran is a likely one. */
static void raise_zeros(struct profile_func *func)
{
	vec__for_each(&func->lines, line)
		(*line)->count = (*line)->count ?: 1;
	vec__for_each(&func->inlined, callee)
		raise_zeros(*callee);
}

static void adapt_funcs(struct adapter *adapter, const struct profile *profile)
{
	struct profile *out = &adapter->out;

	vec__for_each(&profile->names, name)
		hashmap__add(&adapter->namesakes, (uintptr_t)(*name)->text, 0, 1);
	vec__for_each(&profile->funcs, each) {
		const struct profile_func *from = *each;
		struct profile_func *to;

		if (profile_func__is_stand_in(from))
			continue;
		to = profile__func(out, adapt_name(adapter, from->name));
		copy_func(adapter, to, from);
		to->head = count__add(to->head, from->head);
		profile_func__seen_at(to, from->timestamp);
	}
	profile__sort(out);
	vec__for_each(&out->funcs, func) {
		/* A reader that scales a function to its head would otherwise lose its counts. */
		(*func)->head = (*func)->head ?: least_count(*func);
		if (adapter->gcc->zero_is_unknown && (*func)->head)
			raise_zeros(*func);
	}
	if (adapter->gcc->inlines_by_symbol)
		profile__add_offline_copies(out);
	profile__for_each_func(out, func) {
		if (adapter->gcc->inlined_at_zero && func->caller &&
		    !profile_func__is_stand_in(func) && profile_func__sum(func) >= HOT_COUNT)
			add_stand_ins(adapter, func);
	}
	profile__sum_totals(out);
}

int profile__adapt_to_gcc(struct profile *profile, unsigned int release, struct error *err)
{
	struct adapter adapter = { .gcc = gcc_release(release) };

	if (profile->probes)
		return error__set(
			err, -EINVAL,
			"GCC cannot use a pseudo-probe profile; write it with --format llvm");
	profile__sort(profile);
	adapt_funcs(&adapter, profile);
	hashmap__exit(&adapter.namesakes);
	profile__exit(profile);
	*profile = adapter.out;
	return 0;
}
