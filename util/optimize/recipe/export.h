/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RECIPE_EXPORT_H
#define AUTOFDO_UTIL_OPTIMIZE_RECIPE_EXPORT_H

#include "util/base/messages.h"
#include "util/optimize/recipe/result.h"

/* This writes a recipe as plain files, for a build that runs without us. */

struct export_request {
	const struct result *result; /* has passed result__stamp() */
	const char *from, *to; /* the result's folder or NULL, and the one to write */
	const char *options; /* the project's own compiler options, or NULL for those of the result */
	/* Unless NULL, there is no result, and the flags are those that make a build recordable. */
	const struct variant *recorded;
	const struct toolchain *recorded_by;
	u64 relink; /* Unless 0, this number goes into a flag that only makes Bazel link again. */
	struct messages *messages; /* takes what the files cannot carry */
};

int export__write(const struct export_request *request, struct error *err);

/* The rest is for the files that make up this module. */

/* In a flag, this byte stands for the path of the exported folder. */
#define EXPORT_FOLDER '\1'
/* The first line of each file for a build system has this, which tells it from a user's own. */
#define EXPORT_MARK "Written by 'perf autofdo export'."

/* What the code that belongs to a set of profiles gets. */
struct export_flags {
	u64 profiles;
	const struct result_profile *first; /* the most sampled of them; NULL if there is none */
	char *file; /* the name of the exported profile, which is their sum */
	struct texts compile, link, environment;
};

struct export_plan {
	const struct export_request *request;
	/* For builders that give the same flags to all calls of a compiler. */
	struct export_flags c, rust, go;
	/* For each set of profiles that some C, C++ or Fortran file has, the largest set first. */
	VEC(struct export_flags) sets;
};

void export__print_shell(const struct export_plan *plan, FILE *fp);
void export__print_cmake(const struct export_plan *plan, FILE *fp);
void export__print_meson(const struct export_plan *plan, FILE *fp);
void export__print_bazelrc(const struct export_plan *plan, FILE *fp);
void export__print_bazel_package(const struct export_plan *plan, FILE *fp);

#endif
