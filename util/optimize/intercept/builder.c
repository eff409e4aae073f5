// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include <zlib.h>
#include <linux/string.h>
#include "util/base/clock.h"
#include "util/base/strbuf.h"
#include "util/base/words.h"
#include "util/optimize/intercept/applied.h"
#include "util/optimize/intercept/builder.h"
#include "util/optimize/intercept/bundled.h"

#define MOST_NAMED 8

int builder__init(struct builder *builder, struct error *err)
{
	int ret;

	*builder = (struct builder){};
	ret = scratch__init(&builder->scratch, err);
	if (ret)
		return ret;
	builder->self = path__format("%s/" SCRATCH_SELF, builder->scratch.temp.str);
	builder->start = clock__read(CLOCK_REALTIME);
	ledger__load(&builder->ledger, builder->scratch.cache.str);
	return 0;
}

void builder__exit(struct builder *builder)
{
	ledger__exit(&builder->ledger);
	inputs__exit(&builder->inputs);
	scratch__exit(&builder->scratch);
}

static u32 build__stamp(const struct build *build)
{
	const char *purpose = build->keeps_symbols ? "symbols" : "";
	const char *recorded = build->recorded ? build->recorded->name : purpose;
	u32 stamp = crc32(build->result_stamp, (const u8 *)recorded, strlen(recorded));

	return stamp == STAMP_UNKNOWN ? ~stamp : stamp;
}

static bool job__builds(const struct job *job)
{
	return job->kind == JOB_BUILD || job->kind == JOB_FULL_BUILD;
}

static u32 builder__flags(const struct builder *builder, const struct job *job)
{
	static const u32 flags[] = {
		[JOB_BUILD] = SESSION_REBUILDS | SESSION_LOGS_READS,
		[JOB_FULL_BUILD] = SESSION_REBUILDS | SESSION_LOGS_READS,
		[JOB_TEST] = SESSION_REBUILDS | SESSION_LOGS_PROCESSES,
		[JOB_TRAINING] = SESSION_REBUILDS,
		[JOB_WARM_UP] = SESSION_REBUILDS | SESSION_LOGS_PROCESSES | SESSION_LOGS_USES |
				SESSION_AUDITS,
		[JOB_TIMED] = SESSION_LOGS_PROCESSES,
	};

	if (!builder->watches_inputs)
		return SESSION_REBUILDS;
	return flags[job->kind] | SESSION_LOGS_WRITES |
	       (job->redirects_libraries ? SESSION_AUDITS : 0);
}

static int builder__open_session(struct builder *builder, struct build *build, struct job *job,
				 struct error *err)
{
	struct session *session = &job->session;
	bool is_timed = job->kind == JOB_TIMED;
	struct session_header *header;
	int ret = session__open(session, &builder->scratch,
				is_timed ? 0 : ledger__nr_files(&builder->ledger),
				is_timed ? job->redirected->nr : 0, err);

	if (ret)
		return ret;
	header = session->header;
	header->flags = builder__flags(builder, job);
	header->stamp = build__stamp(build);
	/* A build may use a compiler that it has made. A benchmark that runs one is measuring it. */
	header->own_since = job__builds(job) ? UINT64_MAX : builder->start;
	if (builder->only_watches)
		header->own_since = 0;
	header->keeps_symbols = build->keeps_symbols;
	stpcpy(header->work, build->work.str);
	stpcpy(header->recorded, build->recorded ? build->recorded->name : "");
	if (build->result && !realpath(build->result, header->result))
		return error__errno(err, "%s: %m", build->result);
	if (!is_timed) {
		ledger__fill_session(&builder->ledger, session,
				     job->kind == JOB_FULL_BUILD ? STAMP_UNKNOWN : header->stamp);
		return 0;
	}
	stpcpy(header->mirror, job->mirror);
	vec__for_each(job->redirected, path)
		session__redirect(session, *path);
	return 0;
}

static void builder__prepare_command(const struct builder *builder, struct job *job)
{
	session__start(&job->session, job__builds(job) ? IN_BUILD_TOOL : IN_COMMAND, &job->env);
	vec__for_each(&job->env, entry) {
		char *given = *entry;

		if (job->kind != JOB_TRAINING || !strstarts(given, "LD_PRELOAD="))
			continue;
		*entry = xasprintf(DEFERRED_PRELOAD "%s", strchr(given, '='));
		free(given);
	}
	/* The command may be a compiler or a static program, so the library must see it start. */
	if (job__builds(job) && strcmp(job->command.argv[0], "/bin/sh") != 0) {
		words__add(&job->argv, WORDS(builder->self.str, LAUNCH_OPTION, LAUNCH_COMMAND));
		words__add(&job->argv, job->command.argv);
		job->command.argv = (const char **)words__argv(&job->argv);
	}
	job->command.env = &job->env;
	job->command.collected = &job->collected;
}

/* List the stems of the sources and programs that get a profile from the result in @folder. */
static void list_profiled(struct strtab *stems, const char *folder)
{
	struct result result = {};

	if (folder && !result__read(&result, folder, NULL)) {
		vec__for_each(&result.entries, entry)
			if (entry->profiles && entry->kind != ENTRY_INCLUDE)
				strtab__intern(stems, path__stem(entry->key).str);
	}
	result__exit(&result);
}

static void builder__verify(struct builder *builder, struct build *build, const struct job *job)
{
	struct strtab profiled = {};
	struct texts stale = {};
	struct verification verification = {
		.ledger = &builder->ledger,
		.session = &job->session,
		.changed = build->recorded || build->keeps_symbols ? NULL : &profiled,
		.stale = job__builds(job) ? &build->stale : &stale,
		.census = &build->census,
		.earlier_run = build->recorded ? builder->first_end : 0,
	};

	list_profiled(&profiled, build->result);
	verification__run(&verification, &job->calls);
	strtab__exit(&profiled);
	texts__exit(&stale);
}

/* Learn what the job has made, also if it failed. */
static int builder__take_stock(struct builder *builder, struct build *build, struct job *job,
			       bool succeeded, struct error *err)
{
	struct path journal = path__format("%s/" JOURNAL_NAME, build->work.str);
	size_t before = build->journal.nr;
	int ret = session__end(&job->session, err);

	if (!ret)
		ret = journal__read(&build->journal, journal.str, err);
	unlink(journal.str);
	if (ret)
		return ret;
	if (build->journal.nr > before)
		job->calls = (struct journal){ build->journal.v + before,
					       build->journal.nr - before, 0 };
	if (job->kind == JOB_TIMED && job->calls.nr)
		builder->in_tree = NULL;
	if (job->kind != JOB_TIMED) {
		if (build->result)
			journal__check_applied(&job->calls, build->result,
					       builder->scratch.root.str);
		vec__for_each(&job->calls, call)
			ledger__add_call(&builder->ledger, call, build__stamp(build), job->end);
		if (succeeded && !builder->only_watches)
			builder__verify(builder, build, job);
		ledger__save(&builder->ledger, builder->scratch.cache.str);
	}
	if (!builder->watches_inputs)
		return 0;
	return inputs__update(&builder->inputs, &job->session, &job->calls, job__builds(job), err);
}

static int builder__begin_build(struct builder *builder, struct build *build, const struct job *job,
				struct error *err)
{
	if (job__builds(job)) {
		builder->in_tree = build;
		texts__exit(&build->stale);
		bundled__prune(builder->scratch.cache.str, build__stamp(build));
	}
	if (*build->work.str)
		return 0;
	build->work = path__format("%s/build-%u", builder->scratch.temp.str, ++builder->nr_builds);
	if (mkdir(build->work.str, 0700) ||
	    mkdir(path__format("%s/" KEPT_BINARIES, build->work.str).str, 0700))
		return error__errno(err, "cannot make %s: %m; set TMPDIR to another folder",
				    build->work.str);
	return 0;
}

int builder__start(struct builder *builder, struct build *build, struct job *job, struct error *err)
{
	int ret = builder__begin_build(builder, build, job, err);

	if (!ret)
		ret = builder__open_session(builder, build, job, err);
	if (ret)
		return ret;
	job->was_built = job->kind != JOB_FULL_BUILD &&
			 ledger__has_stamp(&builder->ledger, build__stamp(build));
	builder__prepare_command(builder, job);
	return 0;
}

int builder__finish(struct builder *builder, struct build *build, struct job *job, int ret,
		    struct error *err)
{
	struct error later;
	int failed;

	if (!ret && job->what)
		ret = command__check(&job->command, job->what, err);
	job->end = file_clock__now();
	if (job__builds(job)) {
		builder->first_end = builder->first_end ?: job->end;
		build->start = job->session.header->start;
		build->end = job->end;
	}
	failed = builder__take_stock(builder, build, job, !ret && !job->command.status, &later);
	/* An edit may well be the reason why the command failed. */
	if (failed && (!ret || (ret == -ECHILD && failed == -ESTALE))) {
		*err = later;
		return failed;
	}
	if (ret || !job__builds(job) || job->command.status || job->calls.nr || job->was_built ||
	    builder->only_watches)
		return ret;
	return error__set(
		err, -ENOENT,
		"the build made no call of GCC, Clang, rustc or Go that could be seen. If it had nothing to do, give a command that cleans first. A compiler is not seen if it runs in a container, in a daemon or under sudo; such a build takes its flags from 'perf autofdo export', or from the option --export of 'optimize'");
}

int builder__run(struct builder *builder, struct build *build, struct job *job, struct error *err)
{
	return builder__start(builder, build, job, err) ?:
		       builder__finish(builder, build, job, command__run(&job->command, err), err);
}

void job__exit(struct job *job)
{
	texts__exit(&job->env);
	texts__exit(&job->argv);
	session__close(&job->session);
	vec__exit(&job->collected);
}

int build__check_omissions(const struct build *build, struct error *err)
{
	vec__for_each(&build->journal, call)
		if (call->omission.nr)
			return error__set(err, -ECHILD, "%s lacks a stage of the result: %s",
					  basename(call->output.v[0]), call->omission.v[0]);
	return 0;
}

void build__tell(const struct build *build, const struct builder *builder,
		 struct messages *messages)
{
	size_t own = journal__count(&build->journal, RESOLVED_OWN_PROFILE);
	struct strbuf names = {};

	for (size_t i = 0; i < build->stale.nr && i < MOST_NAMED; i++)
		strbuf__addf(&names, "%s%s", i ? ", " : "",
			     path__below(build->stale.v[i], builder->scratch.root.str) ?:
				     build->stale.v[i]);
	if (build->stale.nr > MOST_NAMED)
		strbuf__addf(&names, " and %zu more", build->stale.nr - MOST_NAMED);
	if (build->stale.nr)
		messages__warn(
			messages,
			"the build ended without rebuilding %s, so that code gets no profile; if this command is meant to build %s, clean the tree fully and run it again",
			strbuf__str(&names), build->stale.nr > 1 ? "them" : "it");
	if (build->census.compiles[RESOLVED_NOT_APPLIED])
		messages__warn(
			messages,
			"%zu objects show that the compiler did not apply their profile; if their functions have changed, run 'perf autofdo optimize' again, and otherwise look for a wrapper or an option that drops it",
			build->census.compiles[RESOLVED_NOT_APPLIED]);
	if (own)
		messages__warn(
			messages,
			"%zu compiler calls have profile or coverage flags of their own, and were left alone",
			own);
	strbuf__exit(&names);
}

void build__exit(struct build *build)
{
	if (*build->work.str)
		path__remove_folder(build->work.str);
	journal__exit(&build->journal);
	texts__exit(&build->stale);
	census__exit(&build->census);
	*build = (struct build){};
}
