// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <unistd.h>
#include "util/base/file.h"
#include "util/base/words.h"
#include "util/base/command.h"
#include "util/optimize/intercept/go.h"
#include "util/optimize/intercept/journal.h"
#include "util/optimize/intercept/preload.h"
#include "util/optimize/recipe/result.h"

/* The first that reads our profiles, and takes -pgo for more than one program. */
#define FIRST_RELEASE 21

static bool is_near_module(void)
{
	glob_t found = {};
	bool is_near = !glob("{.,..,../..,*}/go.{mod,work}", GLOB_BRACE, NULL, &found);

	globfree(&found);
	return is_near;
}

/* Go takes one profile for a whole build. */
static const struct result_profile *result__go_profile(const struct result *result)
{
	vec__for_each(&result->profiles, profile)
		if (profile->toolchain.compiler == COMPILER_GO)
			return profile;
	return NULL;
}

/* One of Go's settings, which may come from its own file. The caller frees it; NULL if unknown. */
static char *go_setting(const char *name, const char *work)
{
	struct path answer = path__format("%s/%s", work, name);

	command__ask(WORDS("go", "env", name), answer.str);
	return file__read_text("%s", answer.str);
}

/* Without a go on PATH to ask, the one that the build runs is taken to be recent. */
static bool reads_profiles(const char *work)
{
	char *version = go_setting("GOVERSION", work);
	unsigned int release = FIRST_RELEASE;

	if (version)
		sscanf(version, "go1.%u", &release);
	free(version);
	return release >= FIRST_RELEASE;
}

int go__fill_env(struct texts *env, const char *self, const char *work, const char *folder,
		 struct error *err)
{
	const struct result_profile *profile;
	struct result result = {};
	struct path pgo = {};
	char *own = NULL;
	int ret = folder ? result__read(&result, folder, err) : 0;

	profile = result__go_profile(&result);
	if (!ret && profile && reads_profiles(work))
		pgo = path__format(" \"-pgo=%s\"", result__path(folder, profile->name).str);
	if (!ret && (profile || is_near_module())) {
		const char *given = getenv("GOFLAGS");

		own = given && *given ? strdup(given) : go_setting("GOFLAGS", work);
		/* GOFLAGS has quotes, but no escapes. */
		if (strpbrk(self, "'\"") || (profile && folder && strchr(folder, '"')))
			ret = error__set(
				err, -EINVAL,
				"Go cannot be given a path that has a quote; move the result or TMPDIR");
		else if (texts__add(env,
				    "GOFLAGS=%s \"-toolexec='%s' " LAUNCH_OPTION " " GO_LAUNCH
				    "\"%s",
				    own ?: "", self, pgo.str))
			ret = error__nomem(err);
	}
	free(own);
	result__exit(&result);
	return ret;
}

static int note_build(struct journal_entry *entry, const char *work, struct error *err)
{
	const char *folder = getenv(ENV_RESULT);
	const struct result_profile *profile;
	struct result result = {};
	int ret = folder ? result__read(&result, folder, err) : 0;

	profile = result__go_profile(&result);
	if (profile && entry->toolchain.release < FIRST_RELEASE)
		entry->treatment = TREATED_OTHER_COMPILER;
	else if (profile)
		entry->treatment = toolchain__same(&profile->toolchain, &entry->toolchain) ?
					   TREATED_PROFILED :
					   TREATED_OTHER_RELEASE;
	result__exit(&result);
	return ret ?: journal_entry__append(entry, path__format("%s/" JOURNAL_NAME, work).str, err);
}

/*
 * Every build of a program asks for the linker's version, even if all is cached. The answer is part
 * of the cache's key, so a mark in it keeps a link for profiling apart from a plain one.
 */
static int answer_version(const char *const *argv, const char *work, struct error *err)
{
	struct path answer = path__format("%s/go-link-version", work);
	struct journal_entry entry = {};
	char *version;

	command__ask(argv, answer.str);
	version = file__read_text("%s", answer.str);
	if (!version)
		return error__errno(err, "cannot run %s: %m", argv[0]);
	printf("%s%s\n", version, getenv(ENV_RECORD) ? " unstripped" : "");
	toolchain__parse(&entry.toolchain, version);
	free(version);
	return entry.toolchain.compiler == COMPILER_GO ? note_build(&entry, work, err) : 0;
}

int go__launch(const char *const *argv, struct error *err)
{
	bool is_link = !strcmp(basename(argv[0]), "link");
	const char *work = getenv(ENV_WORK);
	struct texts words = {};
	int ret = 0;

	if (is_link && argv[1] && !strcmp(argv[1], "-V=full"))
		return answer_version(argv, work, err);
	for (; !ret && *argv; argv++)
		if (!is_link || !getenv(ENV_RECORD) ||
		    !word__matches(*argv, WORDS("-[sw]", "-[sw]=*")))
			ret = texts__add(&words, "%s", *argv);
	if (ret || !words__argv(&words)) {
		ret = error__nomem(err);
	} else {
		execvp(words.v[0], words.v);
		ret = error__errno(err, "cannot run %s: %m", words.v[0]);
	}
	texts__exit(&words);
	return ret;
}
