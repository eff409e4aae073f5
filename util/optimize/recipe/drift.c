// SPDX-License-Identifier: GPL-2.0
#include "util/optimize/recipe/drift.h"

#define RENEW "run 'perf autofdo optimize' again"

static const struct toolchain *result__toolchain_like(const struct result *result,
						      const struct toolchain *toolchain)
{
	vec__for_each(&result->profiles, profile)
		if (profile->toolchain.compiler == toolchain->compiler)
			return &profile->toolchain;
	return &result->profiles.v[0].toolchain;
}

static void tell_compiler(const struct result *result, const struct build *build,
			  enum treatment treatment, const char *outcome, struct messages *messages)
{
	vec__for_each(&build->journal, entry) {
		const struct toolchain *now = &entry->toolchain, *then;

		if (entry->treatment != treatment)
			continue;
		then = result__toolchain_like(result, now);
		messages__warn(
			messages,
			"the compiler has changed: the profile was made with %s %s, and this is %s %s. %s; " RENEW,
			compiler__name(then->compiler), then->version,
			compiler__name(now->compiler), now->version, outcome);
		return;
	}
}

static void note_if_changed(struct texts *changed, const struct result_entry *entry,
			    const char *path)
{
	if (entry && entry->profiles && result_entry__has_drifted(entry, path))
		texts__add_once(changed, "%s", entry->key);
}

static void tell_sources(const struct result *result, const struct build *build, const char *root,
			 struct messages *messages)
{
	size_t unlisted = build__count(build, TREATED_UNLISTED);
	struct texts changed = {};

	vec__for_each(&result->entries, entry)
		if (entry->kind != ENTRY_LINK)
			note_if_changed(&changed, entry,
					path__format("%s/%s", root, entry->key).str);
	/* The build may have been started in another folder than the project's root. */
	vec__for_each(&build->journal, call)
		vec__for_each(&call->sources, source)
			if (!path__below(*source, root))
				note_if_changed(&changed,
						result__find_source(result, *source, root),
						*source);
	if (changed.nr)
		messages__warn(
			messages,
			"the source has drifted: %s%s changed since the profile was recorded, so it may fit less well; " RENEW,
			changed.v[0],
			changed.nr > 1 ?
				path__format(" and %zu more files have", changed.nr - 1).str :
				" has");
	if (unlisted)
		messages__warn(
			messages,
			"the source has drifted: %zu compiler call%s files that are new since the profile was recorded, and got none; " RENEW,
			unlisted, unlisted > 1 ? "s have" : " has");
	texts__exit(&changed);
}

void drift__tell(const struct result *result, const struct build *build, const char *root,
		 struct messages *messages)
{
	if (!result->profiles.nr)
		return;
	tell_compiler(result, build, TREATED_OTHER_RELEASE,
		      "It was used, but the gain has not been measured", messages);
	tell_compiler(result, build, TREATED_OTHER_COMPILER, "It was not used", messages);
	tell_sources(result, build, root, messages);
}
