// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include "util/optimize/drift/adapt.h"
#include "util/optimize/intercept/drift.h"
#include "util/optimize/intercept/product.h"

#define MOST_LISTED 10
#define RENEW "run 'perf autofdo optimize' again"

static const struct toolchain *result__toolchain_like(const struct result *result,
						      const struct toolchain *toolchain)
{
	vec__for_each(&result->profiles, profile)
		if (profile->toolchain.compiler == toolchain->compiler)
			return &profile->toolchain;
	return &result->profiles.v[0].toolchain;
}

/*
 * The changes to a file are weighed for the profiles in @weighed. For the others, a file that each
 * build writes anew, such as one with the date in it, is no edit.
 */
static void drift__compare_file(struct drift *drift, const struct build *build,
				const struct result_entry *entry, const char *path, u64 weighed)
{
	struct stat st;

	if (!entry || !entry->profiles || stat(path, &st) || date_of(st.st_ctim) >= build->start ||
	    !result_entry__has_drifted(entry, path))
		return;
	texts__add_once(&drift->changed, "%s", entry->key);
	if (entry->profiles & ~weighed)
		texts__add_once(&drift->unweighed, "%s", entry->key);
}

/* List the profiled sources that lie in the tree, but that their programs are no longer made of. */
static void list_unbuilt(struct strtab *unbuilt, const struct result *result,
			 const struct census *census)
{
	u64 linked = 0, not_linked = 0;

	vec__for_each(&result->entries, entry)
		if (entry->kind == ENTRY_LINK)
			*(strtab__find(&census->products, entry->key) ? &linked : &not_linked) |=
				entry->profiles;
	/* The calls of rustc and Go do not name every source. */
	vec__for_each(&result->entries, entry)
		if (entry->kind == ENTRY_SOURCE && !has_suffix(entry->key, ":rs:go:") &&
		    entry->profiles && !(entry->profiles & (~linked | not_linked)) &&
		    !strtab__find(&census->sources, basename(entry->key)))
			strtab__intern(unbuilt, entry->key);
}

/*
 * Weigh the files of @adapted that GCC compiles without the instrumented counts of @result: new and
 * changed ones, and all those of a binary whose headers have changed.
 */
static int drift__weigh_uncounted(struct drift *drift, const struct result *result,
				  const struct result *adapted, const char *folder,
				  const char *root, struct error *err)
{
	struct strtab counted = {}, uncounted = {};
	struct loss loss = {};
	u64 with_new_header = 0;
	int ret = 0;

	vec__for_each(&result->entries, entry)
		if (entry->kind == ENTRY_INCLUDE && texts__has(&drift->changed, entry->key))
			with_new_header |= entry->profiles;
	vec__for_each(&result->entries, entry)
		if (!(entry->profiles & with_new_header) &&
		    !texts__has(&drift->changed, entry->key))
			strtab__intern(&counted, entry->key);
	vec__for_each(&adapted->entries, entry)
		if (!strtab__find(&counted, entry->key))
			strtab__intern(&uncounted, entry->key);
	if (uncounted.strings.nr)
		ret = result__weigh(result, folder, root, &uncounted, &loss, err);
	drift->uncounted = loss__share(&loss, loss.absent);
	loss__exit(&loss);
	strtab__exit(&counted);
	strtab__exit(&uncounted);
	return ret;
}

static int drift__weigh(struct drift *drift, const struct result *result, const char *folder,
			const struct build *build, const char *root, struct error *err)
{
	struct result adapted = {};
	struct strtab unbuilt = {};
	int ret = result__read(&adapted, build->result, err);

	if (!ret) {
		list_unbuilt(&unbuilt, &adapted, &build->census);
		ret = result__weigh(result, folder, root, &unbuilt, &drift->loss, err);
	}
	/* Clang checks each function's control flow, as it does for the sampled profile. */
	if (!ret && result__has_counts_of_gcc(result))
		ret = drift__weigh_uncounted(drift, result, &adapted, folder, root, err);
	strtab__exit(&unbuilt);
	result__exit(&adapted);
	return ret;
}

int drift__measure(struct drift *drift, const struct result *result, const char *folder,
		   const struct build *build, const char *root, struct error *err)
{
	/* Only the files in the project's folder have hashes. A few others are generated ones. */
	bool is_mostly_outside = 2 * result__count_files(result, root) < result->entries.nr;
	const char *renaming = result__find_renaming(result, root);

	if (!result->profiles.nr)
		return 0;
	if (renaming) {
		texts__add(&drift->changed, "%s", renaming);
		texts__add(&drift->unweighed, "%s", renaming);
	}
	if (!result->has_lines)
		drift->unlisted = journal__count(&build->journal, RESOLVED_UNLISTED);
	vec__for_each(&result->entries, entry)
		if (entry->kind != ENTRY_LINK)
			drift__compare_file(drift, build, entry,
					    path__format("%s/%s", root, entry->key).str,
					    result->has_lines);
	vec__for_each(&build->journal, call) {
		if (call->outcome == RESOLVED_OTHER_COMPILER ||
		    (call->outcome == RESOLVED_OTHER_RELEASE && !drift->present.compiler)) {
			drift->present = call->toolchain;
			drift->recorded = *result__toolchain_like(result, &call->toolchain);
			drift->is_profile_used = call->outcome == RESOLVED_OTHER_RELEASE;
		}
		/* The build may have been started in another folder than the project's root. */
		vec__for_each(&call->sources, source)
			if (!path__below(*source, root))
				drift__compare_file(drift, build,
						    result__find_source(result, *source, root),
						    *source,
						    is_mostly_outside ? 0 : result->has_lines);
	}
	return drift__weigh(drift, result, folder, build, root, err);
}

bool drift__matters(const struct drift *drift)
{
	return loss__matters(&drift->loss) || drift->uncounted >= LOSS_THAT_MATTERS ||
	       drift->unweighed.nr || drift->unlisted;
}

void drift__tell(const struct drift *drift, struct messages *messages)
{
	const struct texts *changed = &drift->unweighed;
	const struct loss *loss = &drift->loss;

	if (drift->present.compiler)
		messages__warn(
			messages,
			"the compiler has changed: the profile was made with %s %s, and this is %s %s. %s; " RENEW,
			compiler__name(drift->recorded.compiler), drift->recorded.version,
			compiler__name(drift->present.compiler), drift->present.version,
			drift->is_profile_used ? "It was used, but the gain has not been measured" :
						 "It was not used");
	loss__warn(loss, messages);
	if (drift->uncounted >= LOSS_THAT_MATTERS)
		messages__warn(
			messages,
			"the source has drifted: GCC cannot use instrumented counts in an edited file, so code with %.1f%% of the counts is built from the samples instead; " RENEW,
			100 * drift->uncounted);
	else if ((loss->lost || loss->moved) && !loss__matters(loss))
		messages__note(messages,
			       "After the edits, %.1f%% of the profile's counts still apply.",
			       100 - 100 * loss__share(loss, loss->lost));
	if (changed->nr)
		messages__warn(
			messages,
			"the source has drifted: %s%s changed since the profile was recorded, so it may fit less well; " RENEW,
			changed->v[0], changed->nr > 1 ? " and other files have" : " has");
	if (drift->unlisted)
		messages__warn(
			messages,
			"the source has drifted: %zu compiler call%s files that are new since the profile was recorded, and got none; " RENEW,
			drift->unlisted, drift->unlisted > 1 ? "s have" : " has");
}

static void toolchain__json(const struct toolchain *toolchain, struct json *json, const char *key)
{
	json__begin_object(json, key);
	json__string(json, "compiler", toolchain__key(toolchain));
	json__string(json, "version", toolchain->version);
	json__end_object(json);
}

static void loss__json(const struct loss *loss, struct json *json)
{
	json__double(json, "lost", loss->total ? loss->lost / loss->total : NAN);
	json__double(json, "moved", loss->total ? loss->moved / loss->total : NAN);
	json__begin_array(json, "functions");
	for (size_t i = 0; i < loss->functions.nr && i < MOST_LISTED; i++) {
		json__begin_object(json, NULL);
		json__string(json, "symbol", loss->functions.v[i].name);
		json__double(json, "lost", loss__share(loss, loss->functions.v[i].counts));
		json__end_object(json);
	}
	json__end_array(json);
}

void drift__json(const struct drift *drift, struct json *json)
{
	json__begin_object(json, "drift");
	json__bool(json, "matters", drift__matters(drift));
	loss__json(&drift->loss, json);
	json__texts(json, "changed_files", &drift->changed);
	json__end_object(json);
	if (!drift->present.compiler) {
		json__string(json, "compiler_change", NULL);
		return;
	}
	json__begin_object(json, "compiler_change");
	toolchain__json(&drift->recorded, json, "recorded");
	toolchain__json(&drift->present, json, "present");
	json__end_object(json);
}

void drift__exit(struct drift *drift)
{
	loss__exit(&drift->loss);
	texts__exit(&drift->changed);
	texts__exit(&drift->unweighed);
}
