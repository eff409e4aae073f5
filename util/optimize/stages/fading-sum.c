// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <linux/string.h>
#include "util/optimize/recipe/result.h"
#include "util/optimize/stages/fading-sum.h"
#include "util/profile/merge.h"
#include "util/toolchain/gcc-reader.h"

/* Each version of a Rust crate gives its functions other names. */
static int fading_sum__rename(const struct fading_sum *sum, struct profile *profile,
			      struct error *err)
{
	const char **renames = xcalloc(profile->names.nr + 1, sizeof(*renames));
	int ret;

	vec__for_each(&profile->names, name)
		if (strstarts((*name)->text, "_R"))
			renames[(*name)->id] = present_binary__spelling(sum->present,
									(*name)->text);
	ret = profile__fold(profile, &(struct profile_merge){ .weight = 1, .renames = renames },
			    err);
	free(renames);
	return ret;
}

static double anchored_profile__total(const struct anchored_profile *anchored)
{
	double total = 0;

	if (anchored->format == PROFILE_PPROF)
		return pprof__weight(&anchored->pprof);
	vec__for_each(&anchored->profile.funcs, func)
		total += profile_func__sum(*func);
	return total;
}

int fading_sum__add(struct fading_sum *sum, struct anchored_profile *anchored,
		    const struct probe_places *probes, double weight, struct error *err)
{
	double total;
	int ret;

	anchored_profile__move(anchored, false);
	anchored_profile__add_present_texts(anchored, &sum->out.texts);
	ret = profile__drop_stand_ins(&anchored->profile, err);
	if (!ret && sum->toolchain->compiler == COMPILER_RUSTC)
		ret = fading_sum__rename(sum, &anchored->profile, err);
	profile__sort(&anchored->profile);
	total = anchored_profile__total(anchored);
	if (weight == FADING_SUM_EQUAL)
		weight = sum->total && total ? sum->total / total : 1;
	sum->total += weight * total;
	vec__push(&sum->terms, { anchored, probes, weight });
	return ret;
}

/* A half is rounded down, so that a count which is halved again and again comes to 0. */
static u64 scaled(u64 count, double weight)
{
	return weight == 1 ? count : (u64)fmin(count * weight + 0.49, 0x1p63);
}

static struct hashmap_entry *fading_sum__checksum(struct fading_sum *sum, const char *name)
{
	return hashmap__get(&sum->checksums,
			    (uintptr_t)profile__name(&sum->out.profile, name, NULL)->text, 0);
}

/*
 * Counts by probe add up only within one control flow. That of the present source is taken if some
 * term has it or can be renumbered to it, and otherwise the newest, which Clang matches as it can.
 */
static int fading_sum__choose_checksums(struct fading_sum *sum, struct binary *binary,
					struct error *err)
{
	struct probe_places present = {};
	struct profile wanted = {};
	int ret;

	vec__for_each(&sum->terms, term)
		vec__for_each(&term->anchored->profile.names, name)
			profile__copy_name(&wanted, *name);
	ret = probe_places__read(&present, binary, &wanted, err);
	vec__for_each(&sum->terms, term)
		renumbering__add(&sum->renumbering, term->probes, &present, term->anchored);
	vec__for_each(&sum->terms, term) {
		profile__for_each_func(&term->anchored->profile, func) {
			struct hashmap_entry *chosen = fading_sum__checksum(sum, func->name->text);
			u64 checksum = renumbering__checksum(&sum->renumbering, func);

			if (!chosen->val ||
			    (checksum &&
			     checksum == probe_places__checksum(&present, func->name->text)))
				chosen->val = checksum;
		}
	}
	probe_places__exit(&present);
	profile__exit(&wanted);
	return ret;
}

static bool fading_sum__is_outdated(struct fading_sum *sum, const struct profile_func *func)
{
	return func->checksum && renumbering__checksum(&sum->renumbering, func) !=
					 fading_sum__checksum(sum, func->name->text)->val;
}

/*
 * Whether the link has inlined @callee into the function @outermost from another unit, and the
 * compiler reads its profile before that.
 */
static bool fading_sum__is_out_of_reach(const struct fading_sum *sum,
					const struct profile_func *outermost,
					const struct profile_func *callee)
{
	const struct function_texts *texts = &sum->out.texts;
	const struct function_text *outer, *inner;

	if (!toolchain__release(sum->toolchain)->loses_lto_inlining)
		return false;
	outer = function_texts__find(texts, outermost->name->text, NULL);
	inner = outer ? function_texts__find(texts, callee->name->text, outer->key) : NULL;
	return inner && inner->key != outer->key &&
	       strtab__find(&sum->present->sources.units,
			    path__format("%s/%s", sum->root, inner->key).str);
}

static void fading_sum__add_func(struct fading_sum *sum, struct profile_func *to,
				 const struct profile_func *from, double weight);

/* Add @from, which is outermost or is to become so, under its own name. */
static void fading_sum__add_outermost(struct fading_sum *sum, const struct profile_func *from,
				      double weight)
{
	struct profile *out = &sum->out.profile;
	struct profile_func *to;

	if (fading_sum__is_outdated(sum, from)) {
		vec__for_each(&from->inlined, callee)
			fading_sum__add_outermost(sum, *callee, weight);
		return;
	}
	if (!scaled(profile_func__sum(from), weight) && (weight < 1 || from->caller))
		return;
	to = profile__func(out, profile__copy_name(out, from->name));
	to->head = count__add(
		to->head, scaled(from->caller ? profile_func__entries(from) : from->head, weight));
	fading_sum__add_func(sum, to, from, weight);
}

/* In place of the inlined @callee, @to gets a call of it at @loc. */
static void fading_sum__add_call(struct fading_sum *sum, struct profile_func *to,
				 struct profile_loc loc, const struct profile_func *callee,
				 double weight)
{
	struct profile *out = &sum->out.profile;
	const struct profile_line *own = profile__find_line(&sum->term->anchored->profile,
							    callee->caller, callee->loc);
	struct profile_line *line = profile__line(out, to, loc);
	u64 calls = scaled(profile_func__entries(callee), weight);

	if (!own)
		line->count = count__add(line->count, calls);
	fading_sum__add_outermost(sum, callee, weight);
}

static void fading_sum__add_func(struct fading_sum *sum, struct profile_func *to,
				 const struct profile_func *from, double weight)
{
	struct profile *out = &sum->out.profile;
	const struct profile_func *outermost = to;

	while (outermost->caller)
		outermost = outermost->caller;
	to->total = count__add(to->total, scaled(from->total, weight));
	to->checksum = to->checksum ?: renumbering__checksum(&sum->renumbering, from);
	profile_func__seen_at(to, from->timestamp);
	profile__add_attributes(out, to, from->attributes);
	vec__for_each(&from->lines, each) {
		struct profile_loc loc = (*each)->loc;
		struct profile_line *line;

		if (!renumbering__move(&sum->renumbering, from, &loc))
			continue;
		line = profile__line(out, to, loc);
		line->count = count__add(line->count, scaled((*each)->count, weight));
		vec__for_each(&(*each)->targets, target)
			if (scaled((*target)->count, weight))
				profile__add_calls(out, line,
						   profile__copy_name(out, (*target)->name),
						   scaled((*target)->count, weight));
	}
	vec__for_each(&from->inlined, each) {
		const struct profile_func *callee = *each;
		struct profile_loc loc = callee->loc;

		if (!renumbering__move(&sum->renumbering, from, &loc))
			fading_sum__add_outermost(sum, callee, weight);
		else if (fading_sum__is_outdated(sum, callee) ||
			 fading_sum__is_out_of_reach(sum, outermost, callee))
			fading_sum__add_call(sum, to, loc, callee, weight);
		else if (weight >= 1 || scaled(profile_func__sum(callee), weight))
			fading_sum__add_func(
				sum,
				profile__inlined(out, to, loc,
						 profile__copy_name(out, callee->name)),
				callee, weight);
	}
}

static int fading_sum__add_up(struct fading_sum *sum, struct binary *binary, struct error *err)
{
	struct profile *out = &sum->out.profile;
	int ret = fading_sum__choose_checksums(sum, binary, err);

	vec__for_each(&sum->terms, term) {
		sum->term = term;
		profile__merge_flags(out, &term->anchored->profile);
		vec__for_each(&term->anchored->profile.funcs, func)
			fading_sum__add_outermost(sum, *func, term->weight);
	}
	sum->out.format = toolchain__release(sum->toolchain)->format;
	if (!ret && sum->toolchain->compiler == COMPILER_GCC)
		ret = profile__adapt_to_gcc(out, sum->toolchain->release, err);
	profile__fit(out, sum->out.format);
	return ret;
}

static int fading_sum__add_up_pprof(struct fading_sum *sum, const char *path, struct error *err)
{
	int ret = 0;

	vec__for_each(&sum->terms, term)
		ret = ret   ?:
			      pprof__add(&sum->out.pprof, &term->anchored->pprof, basename(path),
					 term->weight, err);
	pprof__to_profile(&sum->out.pprof, &sum->out.profile);
	sum->out.format = PROFILE_PPROF;
	return ret;
}

int fading_sum__write(struct fading_sum *sum, struct binary *binary, const char *path,
		      struct error *err)
{
	struct anchored_profile *out = &sum->out;
	int ret = sum->toolchain->compiler == COMPILER_GO ?
			  fading_sum__add_up_pprof(sum, path, err) :
			  fading_sum__add_up(sum, binary, err);

	/* This adds the functions of the terms that came without their lines. */
	if (!ret)
		ret = anchored_profile__anchor(out, binary, &sum->present->index, err);
	if (!ret)
		ret = anchored_profile__write(out, path, err);
	if (!ret)
		ret = anchored_profile__write_lines(out, path__format("%s" LINES_SUFFIX, path).str,
						    err);
	return ret;
}

void fading_sum__exit(struct fading_sum *sum)
{
	anchored_profile__exit(&sum->out);
	hashmap__exit(&sum->checksums);
	renumbering__exit(&sum->renumbering);
	vec__exit(&sum->terms);
}
