// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include "util/base/words.h"
#include "util/optimize/recipe/result.h"
#include "util/optimize/stages/exports.h"
#include "util/optimize/stages/via-export.h"
#include "util/optimize/stages/workspace.h"

/* These files are in the store. The first is written last, and makes the rest valid. */
#define REQUEST_NAME "request"
#define INPUTS_NAME "inputs"
#define CALLS_NAME "calls"
#define EXPORTS_NAME "exports"
#define TEST_ENDINGS_NAME "test-endings"

static struct path workspace__stored(const struct workspace *space, const char *name)
{
	return path__format("%s/%s", space->store.str, name);
}

static struct path judged__snapshot_folder(const struct judged *judged)
{
	return path__format("%s/snapshot", judged->folder.str);
}

const char *judged__name(const struct judged *judged)
{
	return judged->is_existing ? EXISTING_NAME : judged->attempt.name;
}

struct judged *workspace__add(struct workspace *space, const struct variant *variant,
			      const char *key)
{
	struct judged *judged = xcalloc(1, sizeof(*judged));

	judged->variant = variant;
	judged->attempt.name = variant ? variant->name : PLAIN_VARIANT;
	judged->attempt.recipe = xstrdup(key);
	judged->attempt.overall = !variant;
	judged->folder = workspace__stored(space, key);
	judged->result = path__format("%s/result", judged->folder.str);
	judged->subject.build.result = variant ? judged->result.str : NULL;
	vec__push(&space->builds, judged);
	return judged;
}

bool workspace__load(struct workspace *space, struct judged *judged)
{
	struct build *build = &judged->subject.build;
	struct result result = {};
	bool is_there = space->is_resumed;

	if (is_there && judged->variant)
		is_there = !result__read(&result, build->result, NULL) &&
			   !result__stamp(&result, build->result, &build->result_stamp, NULL);
	result__exit(&result);
	if (is_there &&
	    snapshot__load(&judged->subject.snapshot, judged__snapshot_folder(judged).str))
		return true;
	path__remove_folder(judged->folder.str);
	return false;
}

int workspace__build(struct workspace *space, enum step step, struct build *build, const char *what,
		     struct error *err)
{
	const struct optimize_request *request = space->request;
	struct path log = path__format("%s/build.log", space->builder.scratch.temp.str);
	bool is_plain = build == &space->plain->subject.build;
	struct job job = {
		/* The journal of a build for profiling, or of the first, must list all sources. */
		.kind = build->recorded || (is_plain && !build->journal.nr) ? JOB_FULL_BUILD :
									      JOB_BUILD,
		.command = { WORDS("/bin/sh", "-c", request->build), .log = log.str,
			     .title = "Building", .expected = space->build_seconds },
		.what = what,
	};
	int ret;

	if (space->build_seconds)
		request->tell(step, "Running %s (about %.0f s)", what, space->build_seconds + 0.5);
	else
		request->tell(step, "Running %s: %s", what, request->build);
	space->has_our_flags |= !is_plain;
	ret = request->export ? via_export__prepare(space, build, err) : 0;
	if (!ret)
		ret = builder__run(&space->builder, build, &job, err);
	if (!ret && request->export && build->recorded)
		ret = via_export__list_calls(space, build, err);
	space->has_our_flags &= !is_plain || ret;
	space->build_seconds = space->build_seconds ?: job.command.wall;
	job__exit(&job);
	return ret;
}

int workspace__put_in_tree(struct workspace *space, enum step step, struct judged *judged,
			   struct error *err)
{
	char *what;
	int ret;

	if (space->builder.in_tree == &judged->subject.build)
		return 0;
	if (judged->is_existing)
		what = xasprintf("the build with the result in %s", space->request->folder);
	else
		what = judged->variant ? xasprintf("the build '%s'", judged->variant->name) :
					 xstrdup("the plain build");
	ret = workspace__build(space, step, &judged->subject.build, what, err);
	free(what);
	return ret;
}

static int workspace__test(struct workspace *space, enum step step, struct judged *judged,
			   struct error *err)
{
	struct path log = path__format("%s/test.log", space->builder.scratch.temp.str);
	struct job job = {
		.kind = JOB_TEST,
		.command = { WORDS("/bin/sh", "-c", space->request->test), .log = log.str,
			     .adopts = true },
		.what = judged->variant ? "the test" : "the test of the plain build",
	};
	int ret;

	space->request->tell(step, "Testing it: %s", space->request->test);
	ret = builder__run(&space->builder, &judged->subject.build, &job, err);
	if (!ret) {
		behaviour__add(&judged->test, &job, &judged->subject.build);
		ret = behaviour__check_endings(&judged->test, &space->plain->test, job.what, err);
	}
	job__exit(&job);
	return ret;
}

/* LTO may drop or rename a symbol that other programs need, such as one that assembly defines. */
static int workspace__check_exports(struct workspace *space, const struct judged *judged,
				    struct error *err)
{
	struct path path = workspace__stored(space, EXPORTS_NAME);

	if (judged->variant)
		return judged->variant->stage == STAGE_LTO ? exports__compare(path.str, err) : 0;
	return path__make_folder(space->store.str, err) ?:
		       exports__save(&judged->subject.build.journal, path.str, err);
}

int workspace__check(struct workspace *space, enum step step, struct judged *judged,
		     struct error *err)
{
	int ret = space->request->test ? workspace__test(space, step, judged, err) : 0;

	if (!ret && space->request->test)
		ret = workspace__check_exports(space, judged, err);
	if (ret || !space->request->bench)
		return ret;
	space->request->tell(step, "Running the benchmark once: %s", space->request->bench);
	ret = bench__warm_up(&space->race.bench, &judged->subject,
			     judged__snapshot_folder(judged).str, err);
	if (ret == -ENOENT && space->request->export)
		error__append(err, ". If the build had nothing to do, have it clean first");
	vec__for_each(&judged->subject.snapshot.others, path)
		if (snapshot__find(&space->plain->subject.snapshot, *path) >= 0)
			messages__warn(
				space->request->messages,
				"the benchmark runs %s, which stays a copy of the plain build's, so any gain in that is not measured",
				*path);
	return ret;
}

void workspace__drop(struct workspace *space, struct judged *judged, const struct error *why)
{
	judged->attempt.verdict = VERDICT_FAILED;
	path__remove_folder(judged__snapshot_folder(judged).str);
	if (judged->is_existing)
		messages__warn(space->request->messages, "the result in %s is dropped: %s",
			       space->request->folder, why->msg);
	else
		messages__warn(space->request->messages, "the build '%s' is dropped: %s",
			       judged->attempt.name, why->msg);
}

/* List what must be the same for a run to go on from an earlier one, apart from the sources. */
static void workspace__describe(const struct workspace *space, struct texts *lines)
{
	const struct optimize_request *request = space->request;
	static const char *const variables[] = { "PATH",    "CC",	 "CXX",	     "FC",
						 "CFLAGS",  "CXXFLAGS",	 "CPPFLAGS", "FFLAGS",
						 "LDFLAGS", "RUSTFLAGS", "GOFLAGS",  "MAKEFLAGS",
						 NULL };

	words__add(lines, WORDS(AUTOFDO_VERSION, request->build, request->train ?: "",
				request->bench ?: "", request->test ?: "", request->export ?: ""));
	texts__add(lines, "%g %08x", request->train_limit, space->data_checksum);
	for (const char *const *name = variables; *name; name++)
		texts__add(lines, "%s=%s", *name, getenv(*name) ?: "");
}

static bool workspace__has_same_request(const struct workspace *space)
{
	struct texts then = {}, now = {};
	bool is_same = path__read_list(workspace__stored(space, REQUEST_NAME).str, &then);

	workspace__describe(space, &now);
	is_same &= then.nr == now.nr;
	for (size_t i = 0; is_same && i < now.nr; i++)
		is_same = !strcmp(then.v[i], now.v[i]);
	texts__exit(&then);
	texts__exit(&now);
	return is_same;
}

static bool workspace__resume(struct workspace *space)
{
	struct builder *builder = &space->builder;
	struct judged *plain = space->plain;

	space->is_resumed = workspace__has_same_request(space) &&
			    inputs__load(&builder->inputs,
					 workspace__stored(space, INPUTS_NAME).str) &&
			    !inputs__check(&builder->inputs, builder->scratch.root.str, NULL);
	space->is_resumed = workspace__load(space, plain);
	if (!space->is_resumed) {
		inputs__exit(&builder->inputs);
		path__remove_folder(space->store.str);
		return false;
	}
	journal__read(&plain->subject.build.journal, workspace__stored(space, CALLS_NAME).str,
		      NULL);
	path__read_list(workspace__stored(space, TEST_ENDINGS_NAME).str, &plain->test.endings);
	return true;
}

static int workspace__save(const struct workspace *space)
{
	const struct judged *plain = space->plain;
	struct texts lines = {};
	int ret = inputs__save(&space->builder.inputs, workspace__stored(space, INPUTS_NAME).str,
			       NULL);

	if (ret || space->is_resumed)
		return ret;
	vec__for_each(&plain->subject.build.journal, call)
		ret = ret   ?:
			      journal_entry__append(call, workspace__stored(space, CALLS_NAME).str,
						    NULL);
	if (!ret)
		ret = path__write_list(workspace__stored(space, TEST_ENDINGS_NAME).str,
				       &plain->test.endings, NULL);
	workspace__describe(space, &lines);
	if (!ret)
		ret = path__write_list(workspace__stored(space, REQUEST_NAME).str, &lines, NULL);
	texts__exit(&lines);
	return ret;
}

static int workspace__configure(const struct workspace *space, struct error *err)
{
	struct path log = path__format("%s/configure.log", space->builder.scratch.temp.str);
	const char *setup = space->request->setup;
	struct command command = { WORDS("/bin/sh", "-c", setup), .log = log.str };

	if (!setup)
		return 0;
	space->request->tell(STEP_PLAIN, "Configuring: %s", setup);
	return command__succeed(&command, "configuring", err);
}

int workspace__init(struct workspace *space, const struct optimize_request *request,
		    struct error *err)
{
	int ret;

	*space = (struct workspace){
		.request = request,
		.race = { .bench = { &space->builder, request->bench, .metric = request->metric },
			  .pairing = request->pairing,
			  .limit = request->race_limit,
			  .messages = request->messages },
	};
	ret = builder__init(&space->builder, err);
	if (ret)
		return ret;
	space->builder.watches_inputs = true;
	space->builder.only_watches = request->export;
	return 0;
}

int workspace__start(struct workspace *space, struct error *err)
{
	const struct optimize_request *request = space->request;
	int ret;

	space->store = path__format("%s/builds", space->builder.scratch.cache.str);
	space->plain = workspace__add(space, NULL, PLAIN_VARIANT);
	if (workspace__resume(space)) {
		request->tell(
			STEP_PLAIN,
			"Going on from the builds and the training of the last run, which was undecided");
		return 0;
	}
	ret = workspace__configure(space, err);
	if (ret || (!request->bench && !request->test))
		return ret;
	return workspace__put_in_tree(space, STEP_PLAIN, space->plain, err);
}

void workspace__exit(struct workspace *space, bool keep)
{
	if (*space->store.str && (!keep || workspace__save(space)))
		path__remove_folder(space->store.str);
	vec__for_each(&space->builds, judged) {
		benchmarked__exit(&(*judged)->subject);
		behaviour__exit(&(*judged)->test);
		free((*judged)->attempt.recipe);
		free(*judged);
	}
	vec__exit(&space->builds);
	builder__exit(&space->builder);
}
