// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/string.h>
#include <sys/stat.h>
#include "util/profile/hashes.h"
#include "util/profile/merge.h"
#include "util/report/build.h"
#include "util/report/local-names.h"
#include "util/symbol/elf-file.h"

/* A folder with more programs than this is the system's, and not the result of one build. */
#define MAX_NEIGHBOURS 200

/* However well its lines match, a file is of no use to a compiler that refuses it. */
static void report_build__check_reader(struct report_build *build, enum profile_format format)
{
	const struct producer *producer = &build->target.build;
	bool gcov = profile_format__is_gcov(format);

	if (producer->toolchain.compiler == COMPILER_GCC && producer->toolchain.release &&
	    producer__release(producer)->format != format)
		snprintf(
			build->misfit, sizeof(build->misfit),
			"GCC %u built it, and cannot read this format; record again, or use 'perf autofdo merge --gcc %u'",
			producer->toolchain.release, producer->toolchain.release);
	else if (gcov && (producer->toolchain.compiler == COMPILER_CLANG ||
			  producer->toolchain.compiler == COMPILER_RUSTC))
		snprintf(
			build->misfit, sizeof(build->misfit),
			"%s built it, and cannot read this format; record again, or use 'perf autofdo merge --format llvm'",
			compiler__name(producer->toolchain.compiler));
}

int report_build__init(struct report_build *build, const char *path, const char *symfs,
		       const char *symbols, enum profile_format format, struct error *err)
{
	struct stat st;
	int ret;

	*build = (struct report_build){ .target.format = format };
	ret = binary__open(path, symfs, &build->binary, err);
	if (ret)
		return ret;
	binary__use_symbols(build->binary, symbols);
	ret = annotate__choose(&build->target, build->binary, NULL, err);
	if (ret)
		return ret;
	report_build__check_reader(build, format);
	if (!stat(path, &st))
		build->built = st.st_mtim;
	binary__list_names(build->binary, &build->symbols);
	return 0;
}

void report_build__exit(struct report_build *build)
{
	if (build->binary)
		binary__close(build->binary);
	profile__exit(&build->part);
	texts__exit(&build->neighbours);
	profile_use__exit(&build->use);
	strtab__exit(&build->symbols);
	profile__exit(&build->outline);
	free(build->fits);
}

/* The symbols name the outermost functions, and the outline of those what is inlined there. */
int report_build__unhash(struct report_build *build, struct profile *profile, struct error *err)
{
	struct profile outline = {};
	int ret;

	if (!profile__has_hashes(profile))
		return 0;
	ret = profile__unhash(profile, &build->symbols, err);
	ret = ret ?: annotate__outline(&outline, build->binary, profile, &build->target, err);
	ret = ret ?: profile__unhash_from(profile, &outline, err);
	profile__exit(&outline);
	return ret;
}

/* Whether the binary has @func, if only inlined. */
static bool report_build__has(const struct report_build *build, const struct profile_func *func)
{
	return profile__find_counterpart(&build->outline, NULL, func);
}

int report_build__outline(struct report_build *build, const struct profile *flat, const char *path,
			  struct error *err)
{
	struct profile outline = {};
	int ret = annotate__outline(&outline, build->binary, flat, &build->target, err);

	if (!ret && outline.funcs.nr && outline.probes != flat->probes)
		ret = error__set(
			err, -EINVAL,
			"none of %s fits %s: only one of them was built with -fpseudo-probe-for-profiling",
			path, build->binary->path);
	/* A profile that names no files must match the functions of any file. */
	if (!ret && !profile__has_files(flat))
		ret = profile__fold(
			&outline, &(struct profile_merge){ .weight = 1, .drop_files = true }, err);
	if (!ret)
		profile__flatten(&build->outline, &outline, false);
	if (!ret && build->target.build.toolchain.compiler == COMPILER_GCC)
		outline__name_locals(&build->outline, flat);
	profile__exit(&outline);
	return ret;
}

/*
 * Add the functions of @profile that @build lacks and the file at @path has to @foreign, unless
 * that file has most of @build's own too: then it is another build of the same thing.
 */
static void report_build__ask_neighbour(struct report_build *build, const char *path,
					const struct profile *profile, struct hashmap *foreign)
{
	struct strtab symbols = {};
	double own = 0, shared = 0;
	size_t before = foreign->nr;
	struct binary *binary;

	if (binary__open(path, NULL, &binary, NULL))
		return;
	/* Without DWARF of its own, loading it would start a search for its debug file. */
	if (binary->type != ET_REL && elf_file__has_dwarf(binary->file))
		binary__load(binary);
	binary__list_names(binary, &symbols);
	binary__close(binary);
	vec__for_each(&profile->funcs, func) {
		u64 total = report_build__has(build, *func) ? (*func)->total : 0;

		own += total;
		shared += strtab__find(&symbols, (*func)->name->text) ? total : 0;
	}
	vec__for_each(&profile->funcs, func)
		if (2 * shared < own && !report_build__has(build, *func) &&
		    strtab__find(&symbols, (*func)->name->text))
			hashmap__add(foreign, (*func)->id, 0, 1);
	if (foreign->nr > before)
		texts__add(&build->neighbours, "%s", path);
	strtab__exit(&symbols);
}

static void report_build__ask_neighbours(struct report_build *build, const struct profile *profile,
					 struct hashmap *foreign)
{
	const char *own = build->binary->path;
	int folder_length = basename(own) - own, nr;
	char *folder = folder_length ? xstrndup(own, folder_length) : xstrdup(".");
	struct texts programs = {};
	struct dirent **entries;

	nr = scandir(folder, &entries, NULL, alphasort);
	for (int i = 0; i < nr; i++) {
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%.*s%s", folder_length, own, entries[i]->d_name);
		if (programs.nr <= MAX_NEIGHBOURS && fnmatch("*.o", path, 0) &&
		    file__kind(path, false) == FILE_PROGRAM)
			texts__add(&programs, "%s", path);
		free(entries[i]);
	}
	if (nr >= 0)
		free(entries);
	vec__for_each(&programs, path)
		if (programs.nr <= MAX_NEIGHBOURS)
			report_build__ask_neighbour(build, *path, profile, foreign);
	texts__exit(&programs);
	free(folder);
}

/* Fill @foreign with the ids of the outermost functions of @profile that are other binaries'. */
static void report_build__find_foreign(struct report_build *build, const struct report_build *all,
				       size_t nr, const struct profile *profile,
				       struct hashmap *foreign)
{
	bool lacks_some = false;

	vec__for_each(&profile->funcs, func) {
		if (report_build__has(build, *func))
			continue;
		lacks_some = true;
		for (size_t i = 0; i < nr; i++)
			if (report_build__has(&all[i], *func))
				hashmap__add(foreign, (*func)->id, 0, 1);
	}
	if (lacks_some && nr == 1)
		report_build__ask_neighbours(build, profile, foreign);
}

static bool is_own(const struct profile_func *func, const void *foreign)
{
	return !hashmap__find(foreign, func->id, 0);
}

static void report_build__take_part(struct report_build *build, const struct profile *profile,
				    const struct hashmap *foreign)
{
	const struct profile_merge how = { .weight = 1, .keep = is_own, .keep_arg = foreign };
	struct profile part = {};

	if (!foreign->nr) {
		profile__flatten(&build->part, profile, false);
		return;
	}
	profile__merge(&part, profile, &how, NULL);
	profile__flatten(&build->part, &part, false);
	profile__exit(&part);
}

static void report_build__fit_part(struct report_build *build)
{
	build->fits = xcalloc(build->part.last ? build->part.last->id + 1 : 1,
			      sizeof(*build->fits));
	vec__for_each(&build->part.funcs, func) {
		struct func_fit *fit = &build->fits[(*func)->id];

		func_fit__init(fit, *func, &build->outline);
		build->total = count__add(build->total, profile_func__own(*func));
		if (!*build->misfit)
			build->fitting = count__add(build->fitting, fit->fitting);
	}
}

int report_build__judge(struct report_build *build, const struct report_build *all, size_t nr,
			const struct profile *profile, const char *path, struct error *err)
{
	struct hashmap foreign = {};

	report_build__find_foreign(build, all, nr, profile, &foreign);
	report_build__take_part(build, profile, &foreign);
	report_build__fit_part(build);
	hashmap__exit(&foreign);
	return profile_use__init(&build->use, build->binary, build->built, &build->part, path, err);
}

struct func_fit report_build__fit(const struct report_build *build, const struct profile_func *func)
{
	const struct profile_func *own = profile__find_counterpart(&build->part, NULL, func);
	struct func_fit fit = { .state = FIT_ELSEWHERE };

	if (!own)
		return fit;
	fit = build->fits[own->id];
	/* Its copies in other parts are taken to fit as well as those in this one. */
	if (profile_func__own(own))
		fit.fitting = (unsigned __int128)fit.fitting * profile_func__own(func) /
			      profile_func__own(own);
	return fit;
}
