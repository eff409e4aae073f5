// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/profile/merge.h"

const struct profile_name *profile__merge_name(struct profile *dst, const struct profile_name *name,
					       const struct profile_merge *how)
{
	const char *text = how->renames ? how->renames[name->id] : NULL;
	const struct profile_name *merged = how->known ? how->known[name->id] : NULL;

	merged = merged ?:
			  profile__name(dst, text ?: name->text,
					how->drop_files ? NULL : name->file);
	if (how->known)
		how->known[name->id] = merged;
	return merged;
}

static struct profile_loc merged_loc(struct profile_loc loc, const struct profile_merge *how)
{
	return (struct profile_loc){ loc.offset, loc.discriminator & ~how->drop_discriminator };
}

static void add_weighted(u64 *sum, u64 count, const struct profile_merge *how)
{
	*sum = count__add(*sum, count__mul(count, how->weight));
}

static void merge_line(struct profile *dst, struct profile_func *into,
		       const struct profile_line *src, const struct profile_merge *how)
{
	struct profile_line *line = profile__line(dst, into, merged_loc(src->loc, how));

	add_weighted(&line->count, src->count, how);
	vec__for_each(&src->targets, from)
		profile__add_calls(dst, line, profile__merge_name(dst, (*from)->name, how),
				   count__mul((*from)->count, how->weight));
}

static void merge_funcs(struct profile *dst, struct profile_func *caller,
			const struct profile_funcs *funcs, const struct profile_merge *how)
{
	vec__for_each(funcs, func) {
		const struct profile_name *name;
		struct profile_func *into;

		if (how->keep && !how->keep(*func, how->keep_arg))
			continue;
		name = profile__merge_name(dst, (*func)->name, how);
		into = caller ? profile__inlined(dst, caller, merged_loc((*func)->loc, how), name) :
				profile__func(dst, name);
		profile__merge_func(dst, into, *func, how);
	}
}

void profile__merge_func(struct profile *dst, struct profile_func *into,
			 const struct profile_func *src, const struct profile_merge *how)
{
	add_weighted(&into->head, src->head, how);
	add_weighted(&into->total, src->total, how);
	into->checksum = max(into->checksum, src->checksum);
	profile_func__seen_at(into, src->timestamp);
	profile__add_attributes(dst, into, src->attributes);

	vec__for_each(&src->lines, line)
		merge_line(dst, into, *line, how);
	merge_funcs(dst, into, &src->inlined, how);
}

/* The first of @funcs, or of their callees, that has another checksum under @caller in @dst. */
static const struct profile_func *find_changed(const struct profile *dst,
					       const struct profile_func *caller,
					       const struct profile_funcs *funcs)
{
	vec__for_each(funcs, func) {
		const struct profile_func *changed,
			*counterpart = profile__find_counterpart(dst, caller, *func);

		if (!counterpart)
			continue;
		if (counterpart->checksum && (*func)->checksum &&
		    counterpart->checksum != (*func)->checksum)
			return *func;
		changed = find_changed(dst, counterpart, &(*func)->inlined);
		if (changed)
			return changed;
	}
	return NULL;
}

static int check_probes(const struct profile *dst, const struct profile *src, struct error *err)
{
	const struct profile_func *changed;

	if (!dst->funcs.nr || !src->funcs.nr)
		return 0;
	if (dst->probes != src->probes)
		return error__set(err, -EINVAL,
				  "counts %s, and those before it %s; the two cannot be added up",
				  src->probes ? "pseudo probes" : "lines",
				  dst->probes ? "pseudo probes" : "lines");
	changed = src->probes ? find_changed(dst, NULL, &src->funcs) : NULL;
	if (changed)
		return error__set(err, -EINVAL,
				  "%.200s has another checksum than in those before it; "
				  "probe profiles add up only when made from the same source",
				  changed->name->text);
	return 0;
}

void profile__merge_flags(struct profile *dst, const struct profile *src)
{
	dst->probes |= src->probes && src->funcs.nr;
	dst->flow_sensitive |= src->flow_sensitive;
	dst->partial |= src->partial;
	dst->preinlined |= src->preinlined;
	dst->hides_unique_names |= src->hides_unique_names;
	dst->had_vtables |= src->had_vtables;
	vec__for_each(&src->symbols.strings, symbol)
		strtab__intern(&dst->symbols, *symbol);
}

int profile__merge(struct profile *dst, const struct profile *src, const struct profile_merge *how,
		   struct error *err)
{
	struct profile_merge remembering = *how;
	int ret = check_probes(dst, src, err);

	if (ret)
		return ret;
	remembering.known = xcalloc(src->names.nr + 1, sizeof(const struct profile_name *));
	profile__merge_flags(dst, src);
	merge_funcs(dst, NULL, &src->funcs, &remembering);
	free(remembering.known);
	return 0;
}

bool profile__needs_folding(const struct profile *profile, const struct profile_merge *how)
{
	return (how->drop_files && profile__has_files(profile)) ||
	       (how->drop_discriminator &&
		profile__discriminator_bits(profile) & how->drop_discriminator);
}

int profile__fold(struct profile *profile, const struct profile_merge *how, struct error *err)
{
	struct profile folded = {};
	int ret = profile__merge(&folded, profile, how, err);

	profile__exit(ret ? &folded : profile);
	if (!ret)
		*profile = folded;
	return ret;
}

bool profile_func__is_stand_in(const struct profile_func *func)
{
	const struct profile_loc loc = PROFILE_STAND_IN_LOC;

	if (func->caller && (func->lines.nr != 1 || func->inlined.nr))
		return false;
	vec__for_each(&func->lines, line)
		if (!memcmp(&(*line)->loc, &loc, sizeof(loc)))
			return true;
	return false;
}

u64 profile_func__entries(const struct profile_func *func)
{
	const struct profile_line *first = func->lines.nr ? func->lines.v[0] : NULL;

	vec__for_each(&func->inlined, callee)
		if (!profile_func__is_stand_in(*callee) &&
		    (!first || (*callee)->loc.offset < first->loc.offset))
			return profile_func__entries(*callee);
	return first ? first->count : 0;
}

static bool is_real(const struct profile_func *func, const void *keeps_inlined)
{
	return (func->caller && *(const bool *)keeps_inlined) || !profile_func__is_stand_in(func);
}

static int drop_stand_ins(struct profile *profile, bool keeps_inlined, bool *found,
			  struct error *err)
{
	const struct profile_merge how = { .weight = 1,
					   .keep = is_real,
					   .keep_arg = &keeps_inlined };
	int ret;

	profile__for_each_func(profile, func) {
		if (is_real(func, &keeps_inlined))
			continue;
		*found = true;
		ret = profile__fold(profile, &how, err);
		profile__sum_totals(profile);
		return ret;
	}
	return 0;
}

int profile__drop_stand_ins(struct profile *profile, struct error *err)
{
	return drop_stand_ins(profile, false, &(bool){ false }, err);
}

int profile__drop_offline_copies(struct profile *profile, bool *found, struct error *err)
{
	return drop_stand_ins(profile, true, found, err);
}
