// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <sched.h>
#include "util/base/file.h"
#include "util/base/strbuf.h"
#include "util/base/words.h"
#include "util/optimize/project.h"

#define FRESH_FOLDER "build"

static int count_cpus(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? 1 : CPU_COUNT(&cpus);
}

static bool has_makefile(const char *folder)
{
	return path__exists(path__format("%s/Makefile", folder).str) ||
	       path__exists(path__format("%s/makefile", folder).str) ||
	       path__exists(path__format("%s/GNUmakefile", folder).str);
}

static void project__use_folder(struct project *project, const char *folder)
{
	struct strbuf buf = {};
	const char *quoted;

	strbuf__add_quoted(&buf, folder);
	quoted = strbuf__str(&buf);
	if (path__exists(path__format("%s/CMakeCache.txt", folder).str))
		project->build = xasprintf("cmake --build %s -j %d", quoted, count_cpus());
	else if (path__exists(path__format("%s/meson-private", folder).str))
		project->build = xasprintf("meson compile -C %s", quoted);
	else if (strcmp(folder, "."))
		project->build = xasprintf("make -C %s -j%d", quoted, count_cpus());
	else
		project->build = xasprintf("make -j%d", count_cpus());
	strbuf__exit(&buf);
}

static bool names_folder(const char *command, const char *folder)
{
	struct texts words = {};
	bool found = false;

	words__split(&words, command);
	vec__for_each(&words, word) {
		const char *at = strstr(*word, folder);

		found |= at && (at == *word || strchr("/=", at[-1])) &&
			 strchr("/;", at[strlen(folder)]);
	}
	texts__exit(&words);
	return found;
}

/* List the folders that CMake, Meson or Autoconf has configured, to two levels down. */
static void list_configured(struct texts *folders)
{
	glob_t found = {};

	glob("{.,*,*/*}/{CMakeCache.txt,meson-private,config.status}", GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *folder = found.gl_pathv[i];
		bool is_nested = false;

		*strrchr(folder, '/') = '\0';
		vec__for_each(folders, outer)
			is_nested |= !strcmp(*outer, ".") || path__below(folder, *outer);
		/* A bundled library that the Makefile configures is not the project. */
		is_nested |= strcmp(folder, ".") &&
			     (path__exists(path__format("%s/configure", folder).str) ||
			      (strchr(folder, '/') && has_makefile(".")));
		if (!is_nested && (has_makefile(folder) ||
				   path__exists(path__format("%s/build.ninja", folder).str)))
			texts__add_once(folders, "%s", folder);
	}
	globfree(&found);
}

/* Returns 1 if a configured folder was chosen, 0 if there is none, or -errno. */
static int project__use_configured(struct project *project, const char *train, struct error *err)
{
	struct texts folders = {};
	const char *chosen;
	int ret = 0;

	list_configured(&folders);
	chosen = folders.nr == 1 ? folders.v[0] : NULL;
	vec__for_each(&folders, folder)
		if (names_folder(train, *folder))
			chosen = *folder;
	if (chosen)
		project__use_folder(project, chosen);
	else if (folders.nr)
		ret = error__set(err, -EINVAL,
				 "both %s and %s are build folders; give the command with --build",
				 folders.v[0], folders.v[1]);
	texts__exit(&folders);
	return ret ?: !!chosen;
}

/* Meson builds without optimization, unless the project chooses otherwise. */
static const char *meson_build_type(void)
{
	char *text = file__read_text("meson.build");
	bool chooses = text &&
		       (strstr(text, "buildtype=release") ||
			strstr(text, "buildtype=debugoptimized") || strstr(text, "'optimization="));

	free(text);
	return chooses ? "" : " --buildtype=release";
}

int project__detect(struct project *project, const char *train, struct error *err)
{
	bool in_place = (has_makefile(".") || path__exists("configure") ||
			 path__exists("configure.ac")) &&
			!names_folder(train, FRESH_FOLDER);
	int ret;

	*project = (struct project){};
	ret = project__use_configured(project, train, err);
	if (ret)
		return ret < 0 ? ret : 0;
	if (path__exists("Cargo.toml") && (!in_place || names_folder(train, "target"))) {
		project->build = xasprintf("cargo build --release");
	} else if (path__exists("meson.build") && !in_place) {
		project->setup = xasprintf("meson setup%s " FRESH_FOLDER, meson_build_type());
		project->build = xasprintf("meson compile -C " FRESH_FOLDER);
	} else if (path__exists("CMakeLists.txt") && !in_place) {
		project->setup = xasprintf("cmake -B " FRESH_FOLDER " -DCMAKE_BUILD_TYPE=Release");
		project->build = xasprintf("cmake --build " FRESH_FOLDER " -j %d", count_cpus());
	} else if (has_makefile(".")) {
		project__use_folder(project, ".");
	} else if (path__exists("configure") || path__exists("configure.ac")) {
		project->setup = xasprintf("%s./configure",
					   path__exists("configure") ? "" : "autoreconf -i && ");
		project__use_folder(project, ".");
	} else if (path__exists("go.mod")) {
		project->build = xasprintf("go build");
	} else {
		return error__set(
			err, -ENOENT,
			"this folder has no Makefile, configure, CMakeLists.txt, meson.build, Cargo.toml or go.mod; give the build command with --build");
	}
	return 0;
}

void project__exit(struct project *project)
{
	free(project->setup);
	free(project->build);
}
