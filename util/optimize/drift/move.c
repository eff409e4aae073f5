// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/optimize/drift/move.h"
#include "util/profile/merge.h"

/* The counts of a removed line at offset N may be kept at this offset plus N. */
#define UNUSED_OFFSETS 0x7000

int anchored_profile__read(struct anchored_profile *anchored, const char *path, struct error *err)
{
	int ret = profile__read_to_show(&anchored->profile, path, &anchored->format, err);

	if (!ret && anchored->format == PROFILE_PPROF)
		ret = pprof__read(&anchored->pprof, path, err);
	return ret;
}

static void profile__list_functions(const struct profile *profile, struct strtab *names)
{
	profile__for_each_func(profile, func)
		function_names__add(names, func->name->text);
}

int function_texts__add_profiled(struct function_texts *texts, const struct profile *profile,
				 struct binary *binary, const struct source_index *index,
				 struct error *err)
{
	struct strtab wanted = {};
	int ret;

	profile__list_functions(profile, &wanted);
	ret = function_texts__add_binary(texts, binary, index, &wanted, false, err);
	strtab__exit(&wanted);
	return ret;
}

int anchored_profile__anchor(struct anchored_profile *anchored, struct binary *binary,
			     const struct source_index *index, struct error *err)
{
	return function_texts__add_profiled(&anchored->texts, &anchored->profile, binary, index,
					    err);
}

int anchored_profile__write_lines(struct anchored_profile *anchored, const char *path,
				  struct error *err)
{
	struct strtab wanted = {};
	int ret;

	profile__list_functions(&anchored->profile, &wanted);
	ret = function_texts__write(&anchored->texts, &wanted, path, err);
	strtab__exit(&wanted);
	return ret;
}

int anchored_profile__write(struct anchored_profile *anchored, const char *path, struct error *err)
{
	if (anchored->format == PROFILE_PPROF)
		return pprof__write(&anchored->pprof, path, err);
	return profile__write(&anchored->profile, path, anchored->format, err);
}

void anchored_profile__exit(struct anchored_profile *anchored)
{
	profile__exit(&anchored->profile);
	pprof__exit(&anchored->pprof);
	function_texts__exit(&anchored->texts);
	vec__for_each(&anchored->fates, fate)
		vec__exit(&fate->fates);
	vec__exit(&anchored->fates);
	hashmap__exit(&anchored->fate_index);
}

void anchored_profile__locate(struct anchored_profile *anchored, struct source_tree *tree,
			      const struct function_texts *compiled)
{
	vec__for_each(&anchored->texts.list, text) {
		hashmap__get(&anchored->fate_index, (uintptr_t)*text, 0)->val = anchored->fates.nr;
		source_tree__find(tree, *text, compiled, vec__add(&anchored->fates));
	}
}

const struct function_fate *anchored_profile__fate(const struct anchored_profile *anchored,
						   const struct function_text *text)
{
	const struct hashmap_entry *entry = hashmap__find(&anchored->fate_index, (uintptr_t)text,
							  0);

	return entry ? &anchored->fates.v[entry->val] : NULL;
}

/* Of static functions that share a name, an inlined one is most likely from its caller's file. */
static const struct function_text *anchored_profile__text(const struct anchored_profile *anchored,
							  const struct profile_func *func)
{
	const struct function_text *text = function_texts__find(&anchored->texts, func->name->text,
								func->name->file);
	const struct function_text *caller = NULL;

	if (text && text->is_ambiguous)
		return NULL;
	if (text && text->namesake && !func->name->file && func->caller)
		caller = anchored_profile__text(anchored, func->caller);
	return caller ? function_texts__find(&anchored->texts, func->name->text, caller->key) :
			text;
}

/* A place that lies outside the function's text, as that of included code does, stays as it is. */
static struct line_fate function_fate__line(const struct function_fate *fate, u32 offset)
{
	if (fate && offset < fate->fates.nr)
		return fate->fates.v[offset];
	return (struct line_fate){ LINE_KEPT, offset };
}

struct weigher {
	const struct anchored_profile *anchored;
	struct loss *loss;
	struct hashmap lost; /* This maps the text of a name to the counts that it has lost. */
};

static void weigher__add(struct weigher *weigher, const struct profile_func *func)
{
	const struct anchored_profile *anchored = weigher->anchored;
	const struct function_fate *fate =
		anchored_profile__fate(anchored, anchored_profile__text(anchored, func));
	/* Probes are numbered within a function, and hold while its control flow does. */
	bool by_line = !anchored->profile.probes;
	bool is_lost = fate &&
		       (!fate->key || fate->is_doubtful || (!by_line && fate->has_new_flow));
	struct loss *loss = weigher->loss;
	u64 lost = 0;

	if (profile_func__is_stand_in(func))
		return;
	if (!func->caller && fate && !fate->key)
		loss->absent += profile_func__sum(func);
	vec__for_each(&func->lines, each) {
		const struct profile_line *line = *each;
		struct line_fate now = function_fate__line(by_line ? fate : NULL, line->loc.offset);

		loss->total += line->count;
		loss->rewritten += fate ? line->count * (1 - fate->kept) : 0;
		if (is_lost || now.state != LINE_KEPT)
			lost = count__add(lost, line->count);
		else if (now.offset != line->loc.offset)
			loss->moved += line->count;
	}
	vec__for_each(&func->inlined, callee) {
		u64 sum;

		if (!by_line ||
		    function_fate__line(fate, (*callee)->loc.offset).state != LINE_REMOVED) {
			weigher__add(weigher, *callee);
			continue;
		}
		sum = profile_func__sum(*callee);
		loss->total += sum;
		lost = count__add(lost, sum);
	}
	if (lost)
		hashmap__add(&weigher->lost, (uintptr_t)func->name->text, 0, lost);
}

static int most_lost_first(const void *left, const void *right)
{
	const struct lost_function *a = left, *b = right;

	return compare(b->counts, a->counts) ?: strcmp(a->name, b->name);
}

void anchored_profile__weigh(const struct anchored_profile *anchored, struct loss *loss)
{
	struct weigher weigher = { anchored, .loss = loss };

	vec__for_each(&anchored->profile.funcs, func)
		weigher__add(&weigher, *func);
	hashmap__for_each(&weigher.lost, entry) {
		vec__push(&loss->functions,
			  { xstrdup((const char *)(uintptr_t)entry->a), entry->val });
		loss->lost += entry->val;
	}
	vec__sort(&loss->functions, most_lost_first);
	hashmap__exit(&weigher.lost);
}

void loss__exit(struct loss *loss)
{
	vec__for_each(&loss->functions, function)
		free(function->name);
	vec__exit(&loss->functions);
	*loss = (struct loss){};
}

struct mover {
	const struct anchored_profile *anchored;
	struct profile out;
	bool keeps_sums;
};

/* GCC 16 ignores the counts of a function that the profile has in another file. */
static const struct profile_name *mover__name(struct mover *mover, const struct profile_name *name)
{
	const struct anchored_profile *anchored = mover->anchored;
	const struct function_text *text =
		name->file ? function_texts__find(&anchored->texts, name->text, name->file) : NULL;
	const struct function_fate *fate = anchored_profile__fate(anchored, text);
	bool has_left = text && fate && fate->key && strcmp(fate->key, text->key) != 0;

	return profile__name(&mover->out, name->text, has_left ? basename(fate->key) : name->file);
}

/* Returns false if the counts at *@loc are to be dropped. */
static bool mover__move(const struct mover *mover, const struct function_fate *fate,
			struct profile_loc *loc)
{
	struct line_fate now = function_fate__line(fate, loc->offset);

	loc->offset = now.state == LINE_REMOVED ? UNUSED_OFFSETS + loc->offset : now.offset;
	return now.state != LINE_REMOVED || mover->keeps_sums;
}

static void mover__copy(struct mover *mover, struct profile_func *to,
			const struct profile_func *from)
{
	const struct anchored_profile *anchored = mover->anchored;
	const struct function_fate *fate =
		anchored_profile__fate(anchored, anchored_profile__text(anchored, from));

	to->head = count__add(to->head, from->head);
	to->total = count__add(to->total, from->total);
	profile_func__seen_at(to, from->timestamp);
	profile__add_attributes(&mover->out, to, from->attributes);
	vec__for_each(&from->lines, each) {
		struct profile_loc loc = (*each)->loc;
		struct profile_line *line;

		if (!mover__move(mover, fate, &loc))
			continue;
		line = profile__line(&mover->out, to, loc);
		line->count = count__add(line->count, (*each)->count);
		vec__for_each(&(*each)->targets, target)
			profile__add_calls(&mover->out, line, mover__name(mover, (*target)->name),
					   (*target)->count);
	}
	vec__for_each(&from->inlined, callee) {
		struct profile_loc loc = (*callee)->loc;

		if (mover__move(mover, fate, &loc))
			mover__copy(mover,
				    profile__inlined(&mover->out, to, loc,
						     mover__name(mover, (*callee)->name)),
				    *callee);
	}
}

/* Go counts a call's line from the first line that the profile itself gives its function. */
static void anchored_profile__move_pprof(struct anchored_profile *anchored)
{
	struct pprof *pprof = &anchored->pprof;

	vec__for_each(&pprof->lines, line) {
		const struct pprof_function *function;
		const struct function_text *text;
		struct line_fate now;

		if (!line->function)
			continue;
		function = &pprof->functions.v[line->function - 1];
		text = function_texts__find(&anchored->texts, pprof__text(pprof, function->name),
					    NULL);
		if (line->line < function->start_line)
			continue;
		now = function_fate__line(anchored_profile__fate(anchored, text),
					  line->line - function->start_line);
		line->line = now.state == LINE_REMOVED ? line->line + UNUSED_OFFSETS :
							 function->start_line + now.offset;
	}
}

bool anchored_profile__move(struct anchored_profile *anchored, bool keeps_sums)
{
	struct mover mover = { anchored, .keeps_sums = keeps_sums };
	struct profile *profile = &anchored->profile;
	bool has_files = profile__has_files(profile), must_move = false;

	vec__for_each(&anchored->texts.list, text) {
		const struct function_fate *fate = anchored_profile__fate(anchored, *text);

		must_move |= fate->has_moved_lines ||
			     (has_files && fate->key && strcmp(fate->key, (*text)->key) != 0);
	}
	if (!must_move || profile->probes)
		return false;
	if (anchored->format == PROFILE_PPROF) {
		anchored_profile__move_pprof(anchored);
		return true;
	}
	profile__merge_flags(&mover.out, profile);
	vec__for_each(&profile->funcs, func)
		mover__copy(&mover, profile__func(&mover.out, mover__name(&mover, (*func)->name)),
			    *func);
	profile__exit(profile);
	*profile = mover.out;
	return true;
}

void anchored_profile__add_present_texts(const struct anchored_profile *anchored,
					 struct function_texts *texts)
{
	vec__for_each(&anchored->texts.list, old) {
		const struct function_fate *fate = anchored_profile__fate(anchored, *old);
		struct function_text *text = fate->key ? function_texts__add(texts, (*old)->name,
									     fate->key,
									     fate->first_line) :
							 NULL;
		size_t nr = 1;

		if (!text)
			continue;
		text->is_ambiguous = (*old)->is_ambiguous;
		text->scope = fate->scope;
		vec__for_each(&fate->fates, line)
			if (line->state != LINE_REMOVED && line->offset < FUNCTION_MAX_LINES)
				nr = line->offset + 1;
		vec__append(&text->lines, fate->lines.v, nr);
	}
}
