/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_BUILDER_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_BUILDER_H

#include "util/base/messages.h"
#include "util/optimize/intercept/inputs.h"
#include "util/optimize/intercept/verify.h"

/*
 * This runs the user's commands in the current folder, with the launcher in place of their
 * compilers. It runs each once, and writes nothing in the tree by itself.
 */

struct builder {
	struct scratch scratch;
	struct path self; /* Our program, under its own name. */
	struct ledger ledger;
	bool watches_inputs; /* The caller sets this if it is going to compare builds. */
	bool only_watches; /* With this, no compiler is replaced and no date is changed. */
	struct inputs inputs;
	u64 start, first_end; /* When we started, and when the first build ended. */
	unsigned int nr_builds;
	const struct build
		*in_tree; /* The last build that was made, unless a race has disturbed it. */
};

/* One way to build the project, and what has come of it. */
struct build {
	/* The caller sets these, and zeroes the rest. */
	const char *result; /* The folder to apply, or NULL. */
	u32 result_stamp; /* See result__stamp(). */
	const struct variant *recorded; /* What the build will be recorded for, or NULL. */
	bool keeps_symbols; /* See symbols.h. */

	struct path work; /* Its scratch folder. */
	u64 start, end; /* When its build command last ran. */
	struct journal journal; /* The calls of that run, and of the commands after it. */
	struct census census;
	struct texts stale; /* The products that it left, but would not make in a clean tree. */
};

enum job_kind {
	JOB_BUILD,
	JOB_FULL_BUILD, /* Everything is compiled again, so that the journal has all calls. */
	/* These run on the build that is in the tree. They may call the build system too. */
	JOB_TEST,
	JOB_TRAINING, /* The command is a recorder, and gets LD_PRELOAD as DEFERRED_PRELOAD. */
	JOB_WARM_UP, /* The files that the command uses are logged. */
	JOB_TIMED, /* The command sees the files in ->mirror, whichever build is in the tree. */
};

#define DEFERRED_PRELOAD "PERF_AUTOFDO_LD_PRELOAD"

/* One run of one command. */
struct job {
	/* The caller sets these, and zeroes the rest. */
	enum job_kind kind;
	struct command command; /* All but its ->env. */
	const char *what; /* Unless NULL, a status other than 0 is an error that says this. */
	const struct texts *redirected; /* The paths that have a copy in ->mirror. */
	const char *mirror;
	bool redirects_libraries;

	struct texts env, argv; /* What ->command runs with. */
	bool was_built; /* The ledger has products of this very recipe. */
	u64 end;
	struct session session;
	struct collected_list collected;
	struct journal calls; /* It borrows the entries, which lie in the build's journal. */
};

/* Take the current folder for ourselves. Call builder__exit() whatever the result. */
int builder__init(struct builder *builder, struct error *err);
void builder__exit(struct builder *builder);

/*
 * Run @job with the recipe of @build, and call job__exit() whatever the result. For a build command
 * that succeeds, it is an error if no compiler was seen and nothing had been built this way before.
 */
int builder__run(struct builder *builder, struct build *build, struct job *job, struct error *err);
/* The same in two steps, between which the caller runs ->command. @ret is what that returned. */
int builder__start(struct builder *builder, struct build *build, struct job *job,
		   struct error *err);
int builder__finish(struct builder *builder, struct build *build, struct job *job, int ret,
		    struct error *err);
void job__exit(struct job *job);

/* Fail with -ECHILD, and the reason, if some call could not get a stage of the result. */
int build__check_omissions(const struct build *build, struct error *err);
/* Warn of its stale products, and of the calls that were left alone. */
void build__tell(const struct build *build, const struct builder *builder,
		 struct messages *messages);
void build__exit(struct build *build);

#endif
