// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/profile/format.h"
#include "util/report/profile-use.h"
#include "util/symbol/debuginfo.h"
#include "util/symbol/names.h"

/* Where the profile names none of the functions, about this many stand for the binary. */
#define NR_SPREAD_FUNCTIONS 256
#define GCC_DEFAULT_PROFILE "fbdata.afdo"

struct survey {
	struct debuginfo *info;
	const char *profile;
	struct timespec built;
	struct strtab paths; /* These are the profiles that the units' options name. */
	VEC(enum built_with) kinds; /* by the id of the path */
	double weights[NR_BUILT_WITH];
	const char *examples[NR_BUILT_WITH];
};

/* Whether the option that starts at @word is @name, with or without a value. */
static bool is_option(const char *word, const char *name)
{
	return strstarts(word, name) && strchr("= ", word[strlen(name)]);
}

/* The last option of @producer that turns a sample profile on, unless one turns it off after. */
static const char *find_option(const char *producer)
{
	const char *found = NULL;

	for (const char *word = producer; (word = strstr(word, " -f")); word++) {
		if (is_option(word, " -fauto-profile") || is_option(word, " -fprofile-sample-use"))
			found = word[strcspn(word + 1, "= ") + 1] == '=' ? word : found ?: word;
		else if (is_option(word, " -fno-auto-profile") ||
			 is_option(word, " -fno-profile-sample-use"))
			found = NULL;
	}
	return found;
}

/*
 * The file that @option names, for the caller to free. Clang escapes its spaces. GCC does not,
 * but lists nothing except options.
 */
static char *option_value(const char *option, bool is_gcc)
{
	const char *from = option + strcspn(option + 1, "= ") + 1;
	char *value, *to;

	if (*from++ != '=')
		return xstrdup(GCC_DEFAULT_PROFILE);
	if (is_gcc)
		return xstrndup(from, (strstr(from, " -") ?: strchr(from, '\0')) - from);
	value = xcalloc(1, strlen(from) + 1);
	for (to = value; *from && *from != ' '; *to++ = *from++)
		from += *from == '\\' && from[1];
	return value;
}

static bool have_same_contents(const char *a, const char *b)
{
	char *data[2] = {};
	size_t size[2];
	bool same = !file__read(a, PROFILE_MAX_SIZE, &data[0], &size[0], NULL) &&
		    !file__read(b, PROFILE_MAX_SIZE, &data[1], &size[1], NULL) &&
		    size[0] == size[1] && !memcmp(data[0], data[1], size[0]);

	free(data[0]);
	free(data[1]);
	return same;
}

static enum built_with survey__compare(const struct survey *survey, const char *path)
{
	struct stat used, ours;

	if (strstarts(path, "/proc/self/fd/"))
		return BUILT_WITH_DESCRIPTOR;
	/* A profile that came through a pipe cannot be read again. */
	if (stat(survey->profile, &ours) || !S_ISREG(ours.st_mode))
		return BUILT_WITH_UNKNOWN;
	if (stat(path, &used) || !S_ISREG(used.st_mode))
		return strcmp(basename(path), basename(survey->profile)) ? BUILT_WITH_OTHER :
									   BUILT_WITH_SAME_NAME;
	if ((compare(used.st_mtim.tv_sec, survey->built.tv_sec) ?:
		     compare(used.st_mtim.tv_nsec, survey->built.tv_nsec)) > 0)
		return BUILT_WITH_REWRITTEN;
	return have_same_contents(path, survey->profile) ? BUILT_WITH_THIS : BUILT_WITH_OTHER;
}

/* Give @weight to the profile that the compiler, running in @folder, was given as @name. */
static void survey__add_profile(struct survey *survey, const char *folder, const char *name,
				double weight)
{
	bool relative = folder && *name != '/';
	enum built_with kind;
	const char *path;
	char *text;

	text = xasprintf("%s%s%s", relative ? folder : "", relative ? "/" : "", name);
	path = strtab__intern(&survey->paths, text);
	free(text);
	if (strtab__id(path) == survey->kinds.nr)
		vec__push(&survey->kinds, survey__compare(survey, path));
	kind = survey->kinds.v[strtab__id(path)];
	survey->weights[kind] += weight;
	survey->examples[kind] = survey->examples[kind] ?: path;
}

static int survey__add(struct survey *survey, u64 address, double weight, struct error *err)
{
	struct source_function *function;
	const char *option;
	char *name;
	u64 end;
	int ret = debuginfo__function_at(survey->info, address, &function, &end, err);

	if (ret || !function)
		return ret;
	option = find_option(function->producer);
	if (!option) {
		/* Every build with debug information has an option that starts so. */
		survey->weights[strstr(function->producer, " -g") ? BUILT_WITH_NONE :
								    BUILT_WITH_UNKNOWN] += weight;
		return 0;
	}
	name = option_value(option, strstarts(function->producer, "GNU "));
	survey__add_profile(survey, debuginfo__folder_at(survey->info, address), name, weight);
	free(name);
	return ret;
}

static double survey__total(const struct survey *survey)
{
	double total = 0;

	for (int kind = 0; kind < NR_BUILT_WITH; kind++)
		total += survey->weights[kind];
	return total;
}

static int survey__run(struct survey *survey, const struct binary *binary,
		       const struct profile *flat, struct error *err)
{
	size_t step = binary->symbols.nr / NR_SPREAD_FUNCTIONS + 1;
	struct hashmap totals = {}; /* by the text of the name */
	int ret = 0;

	vec__for_each(&flat->funcs, func)
		hashmap__add(&totals, (uintptr_t)(*func)->name->text, 0, (*func)->total);
	vec__for_each(&binary->symbols, symbol) {
		char *name = xstrndup(symbol->name, name__source_length(symbol->name));
		const struct hashmap_entry *total =
			hashmap__find(&totals, (uintptr_t)strtab__find(&flat->strings, name), 0);

		if (!ret && total && total->val)
			ret = survey__add(survey, symbol->address, total->val, err);
		free(name);
	}
	hashmap__exit(&totals);
	if (survey__total(survey))
		return ret;
	for (size_t i = 0; !ret && i < binary->symbols.nr; i += step)
		ret = survey__add(survey, binary->symbols.v[i].address, 1, err);
	return ret;
}

int profile_use__init(struct profile_use *use, struct binary *binary, struct timespec built,
		      const struct profile *flat, const char *path, struct error *err)
{
	struct survey survey = { .profile = path, .built = built };
	int ret = 0;

	*use = (struct profile_use){ .share = 1 };
	/* Probes need no debug information. */
	if (binary__has_debuginfo(binary, NULL))
		ret = binary__debuginfo(binary, &survey.info, err) ?:
			      survey__run(&survey, binary, flat, err);
	for (int kind = 0; kind < NR_BUILT_WITH; kind++)
		if (survey.weights[kind] > survey.weights[use->kind])
			use->kind = kind;
	if (survey.weights[use->kind])
		use->share = survey.weights[use->kind] / survey__total(&survey);
	if (!ret && survey.examples[use->kind])
		use->path = xstrdup(survey.examples[use->kind]);
	strtab__exit(&survey.paths);
	vec__exit(&survey.kinds);
	return ret;
}

void profile_use__exit(struct profile_use *use)
{
	free(use->path);
}

const char *profile_use__name(const struct profile_use *use)
{
	static const char *const names[] = {
		[BUILT_WITH_UNKNOWN] = "unknown",     [BUILT_WITH_NONE] = "none",
		[BUILT_WITH_OTHER] = "other",	      [BUILT_WITH_REWRITTEN] = "rewritten",
		[BUILT_WITH_SAME_NAME] = "same_name", [BUILT_WITH_THIS] = "this",
		[BUILT_WITH_DESCRIPTOR] = "build",
	};

	return names[use->kind];
}
