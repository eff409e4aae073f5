// SPDX-License-Identifier: GPL-2.0
#include "util/optimize/apply.h"
#include "util/optimize/drift/adapt.h"
#include "util/optimize/intercept/symbols.h"

static bool is_profiled(enum resolved outcome)
{
	return outcome == RESOLVED_PROFILED || outcome == RESOLVED_OTHER_RELEASE;
}

static void application__count(struct application *applied)
{
	for (int outcome = 0; outcome < NR_RESOLVED; outcome++) {
		size_t nr = journal__count(&applied->build.journal, outcome);

		applied->nr_calls += nr;
		applied->nr_profiled += is_profiled(outcome) ? nr : 0;
		applied->has_profile |= is_profiled(outcome) &&
					(nr || applied->build.census.compiles[outcome]);
	}
}

static void application__tell_omissions(struct application *applied)
{
	struct error why;

	if (result__lacks_bolt(&applied->result)) {
		messages__warn(
			applied->messages,
			"llvm-bolt is not installed, so this build has all of the result but BOLT's layout");
		texts__add_once(&applied->faults, "omitted-stage");
	}
	if (build__check_omissions(&applied->build, &why)) {
		messages__warn(applied->messages, "%s", why.msg);
		texts__add_once(&applied->faults, "omitted-stage");
	}
}

static int application__judge(struct application *applied, const struct builder *builder,
			      const char *root, struct error *err)
{
	const struct build *build = &applied->build;
	int ret;

	applied->root = builder->scratch.root;
	application__count(applied);
	build__tell(build, builder, applied->messages);
	if (build->stale.nr)
		texts__add(&applied->faults, "stale-products");
	if (!applied->result.variant)
		return 0;
	application__tell_omissions(applied);
	if (result__warn_of_changes(&applied->result, applied->folder, applied->messages))
		texts__add(&applied->faults, "unmeasured-file");
	ret = drift__measure(&applied->drift, &applied->result, applied->folder, build, root, err);
	drift__tell(&applied->drift, applied->messages);
	if (applied->drift.present.compiler || build->census.compiles[RESOLVED_OTHER_RELEASE] ||
	    build->census.compiles[RESOLVED_OTHER_COMPILER])
		texts__add(&applied->faults, "other-compiler");
	if (build->census.compiles[RESOLVED_NOT_APPLIED])
		texts__add(&applied->faults, "not-applied");
	if (build->census.compiles[RESOLVED_MOVED]) {
		messages__warn(
			applied->messages,
			"static functions get no profile here, as it names them after another folder; run 'perf autofdo optimize' again");
		texts__add(&applied->faults, "moved");
	}
	if (drift__matters(&applied->drift))
		texts__add(&applied->faults, "drift");
	if (!applied->has_profile)
		texts__add(&applied->faults, "no-profile");
	if (!applied->has_profile && applied->nr_calls)
		messages__warn(applied->messages,
			       "none of the %zu compiler calls got a profile from %s%s",
			       applied->nr_calls, applied->folder,
			       journal__count(&build->journal, RESOLVED_UNOPTIMIZED) ?
				       "; the build must optimize, as -O2 does" :
				       "");
	return ret;
}

/* A first release has no result yet, and is built only for its symbols. */
static int application__read_result(struct application *applied, struct error *err)
{
	if (applied->symbols && !path__exists(applied->folder)) {
		messages__note(applied->messages,
			       "There is no result in %s yet, so this build gets no profile.",
			       applied->folder);
		texts__add(&applied->faults, "no-profile");
		applied->folder = NULL;
		return 0;
	}
	return result__read(&applied->result, applied->folder, err) ?:
		       result__stamp(&applied->result, applied->folder,
				     &applied->build.result_stamp, err);
}

static int application__publish_symbols(struct application *applied, const struct builder *builder,
					struct error *err)
{
	int ret = symbols__publish(builder->scratch.cache.str, applied->symbols, &applied->kept,
				   err);

	if (!ret && !applied->kept.nr) {
		messages__warn(
			applied->messages,
			"the build linked no program or shared library through a compiler, so %s got nothing",
			applied->symbols);
		texts__add(&applied->faults, "no-symbols");
	}
	return ret;
}

int application__run(struct application *applied, const char *const *argv, struct error *err)
{
	struct job job = { JOB_BUILD, .command.argv = argv };
	struct build *build = &applied->build;
	struct builder builder;
	struct path root = {};
	int ret = application__read_result(applied, err);

	build->keeps_symbols = applied->symbols;
	if (!ret && applied->symbols)
		ret = path__make_folder(applied->symbols, err);
	if (ret)
		return ret;
	ret = builder__init(&builder, err);
	/*
	 * The stamp stays that of the user's folder. Moving a function's counts changes only the code
	 * that is made from its file, which the edit rebuilds anyway.
	 */
	build->result = applied->folder;
	if (!ret && applied->folder) {
		root = result__find_root(&applied->result, applied->folder);
		applied->adapted = path__format("%s/" ADAPTED_RESULT, builder.scratch.cache.str);
		ret = result__adapt(&build->result, root.str, applied->adapted.str, err);
	}
	if (!ret)
		ret = builder__run(&builder, build, &job, err);
	applied->status = job.command.status;
	if (!ret && !applied->status)
		ret = application__judge(applied, &builder, root.str, err);
	if (!ret && !applied->status && applied->symbols)
		ret = application__publish_symbols(applied, &builder, err);
	job__exit(&job);
	builder__exit(&builder);
	return ret;
}

static void journal_entry__json(const struct journal_entry *call, const char *root,
				struct json *json)
{
	json__begin_object(json, NULL);
	json__string(json, "reason", resolved__name(call->outcome));
	json__begin_array(json, "sources");
	vec__for_each(&call->sources, source)
		json__string(json, NULL, path__below(*source, root) ?: *source);
	json__end_array(json);
	json__end_object(json);
}

void application__json(const struct application *applied, struct json *json)
{
	const struct journal *calls = &applied->build.journal;

	json__begin_object(json, NULL);
	json__u64(json, "status", applied->status);
	json__string(json, "variant",
		     applied->result.variant ? result__last_stage(&applied->result)->name :
					       PLAIN_VARIANT);
	json__bool(json, "measured", applied->folder && !applied->result.is_unmeasured);
	json__bool(json, "applied", !applied->status && !applied->faults.nr);
	json__texts(json, "faults", &applied->faults);
	json__u64(json, "calls", applied->nr_calls);
	json__u64(json, "with_profile", applied->nr_profiled);
	json__u64(json, "without_profile", applied->nr_calls - applied->nr_profiled);
	json__begin_object(json, "reasons");
	for (int outcome = 0; outcome < NR_RESOLVED; outcome++)
		if (!is_profiled(outcome) && journal__count(calls, outcome))
			json__u64(json, resolved__name(outcome), journal__count(calls, outcome));
	json__end_object(json);
	json__begin_array(json, "calls_without_profile");
	vec__for_each(calls, call)
		if (journal_entry__compiles(call) && !is_profiled(call->outcome))
			journal_entry__json(call, applied->root.str, json);
	json__end_array(json);
	json__texts(json, "stale", &applied->build.stale);
	json__texts(json, "symbols", &applied->kept);
	drift__json(&applied->drift, json);
	messages__json(applied->messages, json);
	json__end_object(json);
}

void application__exit(struct application *applied)
{
	build__exit(&applied->build);
	result__exit(&applied->result);
	drift__exit(&applied->drift);
	texts__exit(&applied->faults);
	texts__exit(&applied->kept);
}
