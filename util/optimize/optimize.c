// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <math.h>
#include <signal.h>
#include "util/base/clock.h"
#include "util/base/words.h"
#include "util/optimize/drift/adapt.h"
#include "util/optimize/optimize.h"
#include "util/optimize/recipe/result.h"
#include "util/optimize/stages/lineup.h"
#include "util/optimize/stages/selection.h"
#include "util/optimize/stages/stages.h"
#include "util/optimize/stages/via-export.h"

/* Time that a profile cannot help is named as a cause if it has at least this share. */
#define TELLING_SHARE 0.3

struct optimization {
	const struct optimize_request *request;
	struct workspace space;
	struct stages stages;
	struct lineup lineup;
	u64 start;
	struct judged *existing; /* The result that is in the user's folder, if it still works. */
	struct path adapted; /* The folder for that, as `build` would apply it. */
	struct judged *leader; /* The best new build, and at the end the best of all. */
	unsigned int nr_tried;
	bool is_damaged; /* The folder has a result that cannot be read. */
};

static void judged__name_recipe(struct judged *judged)
{
	struct result result = {};

	if (!result__read(&result, judged->result.str, NULL)) {
		free(judged->attempt.recipe);
		judged->attempt.recipe = result__describe(&result);
	}
	result__exit(&result);
}

static int optimization__add_existing(struct optimization *run, struct error *err)
{
	const char *folder = run->request->folder, *root = run->space.builder.scratch.root.str;
	struct result result = {};
	struct judged *existing;
	struct loss loss = {};
	bool has_drifted;
	u32 stamp;
	bool is_built;
	int ret = result__read(&result, folder, err);
	const struct variant *variant = result__last_stage(&result);

	if (!ret)
		ret = result__stamp(&result, folder, &stamp, err) ?:
			      result__weigh(&result, folder, root, NULL, &loss, err);
	has_drifted = loss__matters(&loss) || result__find_renaming(&result, root) ||
		      (result__has_counts_of_gcc(&result) &&
		       result__has_edited_file(&result, root));
	loss__exit(&loss);
	result__exit(&result);
	run->is_damaged = ret && path__exists(path__format("%s/" MANIFEST, folder).str);
	if (run->is_damaged)
		messages__warn(run->request->messages, "the existing result cannot race: %s",
			       err->msg);
	if (ret || !variant)
		return 0;
	existing = workspace__add(&run->space, variant,
				  path__format(EXISTING_NAME "-%08x", stamp).str);
	existing->is_existing = true;
	existing->has_drifted = has_drifted;
	existing->result = path__format("%s", folder);
	existing->subject.build.result_stamp = stamp;
	judged__name_recipe(existing);
	is_built = workspace__load(&run->space, existing);
	run->adapted = path__format("%s/" ADAPTED_RESULT, run->space.builder.scratch.cache.str);
	ret = result__adapt(&existing->subject.build.result, root, run->adapted.str, err);
	if (!ret && !is_built) {
		ret = workspace__put_in_tree(&run->space, STEP_PLAIN, existing, err);
		if (!ret)
			ret = workspace__check(&run->space, STEP_PLAIN, existing, err);
	}
	if (ret == -ECHILD) {
		workspace__drop(&run->space, existing, err);
		return 0;
	}
	existing->attempt.verdict = VERDICT_KEPT;
	run->existing = existing;
	return ret;
}

static bool build__has_profile(const struct build *build)
{
	return journal__count(&build->journal, RESOLVED_PROFILED) ||
	       build->census.compiles[RESOLVED_PROFILED];
}

/* Returns with *@is_own_fault set if the failure says nothing about the other variants. */
static int optimization__make(struct optimization *run, struct judged *judged,
			      const struct judged *base, bool *is_own_fault, struct error *err)
{
	int ret = stages__run(&run->stages, judged, base, err);

	/* The first variant has shown that the commands work. */
	*is_own_fault = (ret == -ECHILD && run->nr_tried) ||
			(ret == -ENODATA && variant__is_stage(judged->variant));
	if (ret)
		return ret;
	judged__name_recipe(judged);
	ret = workspace__put_in_tree(&run->space, STEP_PROFILED, judged, err);
	if (!ret && run->nr_tried)
		ret = build__check_omissions(&judged->subject.build, err);
	*is_own_fault = ret == -ECHILD && run->nr_tried;
	if (ret)
		return ret;
	if (!run->request->export && !build__has_profile(&judged->subject.build))
		return error__set(
			err, -ENOENT, "%s",
			judged->subject.build.census.compiles[RESOLVED_NOT_APPLIED] ?
				"the compiler was given the profile, but did not apply it; look for a wrapper or an option that drops it" :
				"the build did not compile the code that was profiled again; give a --build that cleans first");
	ret = workspace__check(&run->space, STEP_PROFILED, judged, err);
	*is_own_fault = ret == -ECHILD;
	return ret;
}

static int optimization__try(struct optimization *run, const struct variant *variant,
			     struct error *err)
{
	const struct judged *base = lineup__base_for(&run->lineup, variant);
	bool is_stage = variant__is_stage(variant), is_own_fault = false;
	struct path key = path__format("%s%s%s", is_stage ? base->attempt.recipe : "",
				       is_stage ? "+" : "", variant->name);
	struct judged *judged = workspace__add(&run->space, variant, key.str);
	int ret = 0;

	if (!workspace__load(&run->space, judged))
		ret = optimization__make(run, judged, base, &is_own_fault, err);
	run->nr_tried++;
	if (is_own_fault) {
		workspace__drop(&run->space, judged, err);
		return 0;
	}
	if (ret)
		return ret;
	if (run->existing && !is_stage) {
		judged->attempt.verdict = VERDICT_KEPT;
		run->leader = judged;
	} else {
		ret = selection__challenge(&run->space, &run->leader, judged, err);
	}
	lineup__update_base(&run->lineup, judged, run->leader);
	return ret;
}

static int optimization__try_variants(struct optimization *run, struct error *err)
{
	const struct optimize_request *request = run->request;
	u64 start = clock__now();
	struct lineup *lineup = &run->lineup;
	int ret = 0;

	lineup__list_variants(lineup);
	for (size_t i = 0; !ret && i < lineup->variants.nr && (!i || lineup->base); i++) {
		double minutes = (double)(clock__now() - start) / NSEC_PER_SEC / 60;
		const struct variant *variant = lineup->variants.v[i];

		if (i && lineup__is_pointless(lineup, variant)) {
			messages__note(
				request->messages,
				"The stage '%s' is not tried, as it could add nothing to those before it.",
				variant->name);
			continue;
		}
		if (i && clock__now() - run->start > request->limit * NSEC_PER_SEC) {
			messages__note(request->messages, "--time-limit left no time to try '%s'.",
				       variant->name);
			continue;
		}
		if (i)
			request->tell(
				STEP_RECORDED,
				"Stage %zu of %zu: adding '%s' to '%s' (about %.0f min left in all)",
				i, lineup->variants.nr - 1, variant->name,
				lineup__base_for(lineup, variant)->attempt.recipe,
				ceil(minutes / i * (lineup->variants.nr - i)));
		ret = optimization__try(run, variant, err);
	}
	return ret;
}

/* The existing result may have all the stages, so only the last new leader races it. */
static int optimization__challenge_existing(struct optimization *run, struct error *err)
{
	struct judged *challenger = run->leader;

	run->leader = run->existing;
	return challenger->variant ?
		       selection__challenge(&run->space, &run->leader, challenger, err) :
		       0;
}

static int optimization__select(struct optimization *run, struct error *err)
{
	const struct optimize_request *request = run->request;
	struct workspace *space = &run->space;
	bool checks_first = request->export && !space->is_resumed;
	struct error why;
	int ret = checks_first ? workspace__check(space, STEP_PLAIN, space->plain, err) : 0;

	if (!ret)
		ret = lineup__list_toolchains(&run->lineup, err);
	if (!ret && !space->is_resumed && !checks_first)
		ret = workspace__check(space, STEP_PLAIN, space->plain, err);
	if (!ret && request->only && lineup__check_suits(&run->lineup, request->only, &why))
		ret = error__set(err, -EINVAL,
				 "the variant '%s' cannot be tried, as %s; leave --variant out",
				 request->only->name, why.msg);
	run->leader = space->plain;
	if (!ret)
		ret = optimization__add_existing(run, err);
	if (!ret)
		ret = optimization__try_variants(run, err);
	if (!ret && run->existing)
		ret = optimization__challenge_existing(run, err);
	return ret ?: selection__settle(space, &run->leader, err);
}

/* Without a benchmark, the build with the new profile leads as soon as it has passed the test. */
static int optimization__adopt(struct optimization *run, struct error *err)
{
	const struct variant *variant = run->stages.production.variant;
	struct workspace *space = &run->space;
	bool is_own_fault;
	int ret = run->request->test ? workspace__check(space, STEP_PLAIN, space->plain, err) : 0;

	if (ret)
		return ret;
	run->leader = workspace__add(space, variant, variant->name);
	run->leader->attempt.verdict = VERDICT_KEPT;
	return optimization__make(run, run->leader, NULL, &is_own_fault, err);
}

/* Name the time in the benchmark and the training that no profile of the project can shorten. */
static void optimization__explain(const struct optimization *run)
{
	const struct benchmarked *timed = &run->leader->subject;
	struct messages *messages = run->request->messages;

	if (timed->cpu && timed->system / timed->cpu >= TELLING_SHARE)
		messages__note(
			messages,
			"%.0f%% of the benchmark's CPU time was in the kernel, which the project's profile cannot speed up.",
			100 * timed->system / timed->cpu);
	if (run->request->metric != METRIC_CPU && timed->wall &&
	    1 - timed->cpu / timed->wall >= TELLING_SHARE)
		messages__note(
			messages,
			"The benchmark spent %.0f%% of its time waiting, for input or for a free CPU.",
			100 - 100 * timed->cpu / timed->wall);
	if (run->stages.foreign_share >= TELLING_SHARE)
		messages__note(
			messages,
			"%.0f%% of the training's time in user code was outside of what this build compiles, most of all in %s.",
			100 * run->stages.foreign_share, run->stages.top_foreign);
}

static void optimization__sum_up(struct optimization *run, struct outcome *outcome)
{
	const struct judged *winner = run->leader;

	vec__for_each(&run->space.builds, each) {
		struct judged *judged = *each;
		struct attempt *attempt;

		judged->attempt.code_size =
			snapshot__code_size(&judged->subject.snapshot,
					    judged->variant ? &run->space.plain->subject.snapshot :
							      &winner->subject.snapshot);
		if (!judged->variant)
			continue;
		attempt = judged->is_existing ? &outcome->existing : vec__add(&outcome->attempts);
		*attempt = judged->attempt;
		attempt->recipe = xstrdup(attempt->recipe);
	}
	outcome->kept = winner->attempt.name;
	outcome->recipe = xstrdup(winner->attempt.recipe);
	outcome->speedup = winner->variant ? winner->attempt.speedup :
					     (struct interval){ 1, 1, .high = 1 };
	outcome->plain_code_size = run->space.plain->attempt.code_size;
	outcome->code_size = winner->attempt.code_size;
	outcome->is_resumed = run->space.is_resumed;
	if (!winner->variant || winner->is_existing)
		optimization__explain(run);
}

/* Leave the winner in the tree, with its objects, and its result in the user's folder. */
static int optimization__finish(struct optimization *run, struct outcome *outcome,
				struct error *err)
{
	struct judged *winner = run->leader;
	const char *folder = winner->result.str;
	int ret = workspace__put_in_tree(&run->space, STEP_CONFIRM, winner, err);

	if (ret)
		return ret;
	optimization__sum_up(run, outcome);
	if (winner->is_existing)
		return 0;
	if (!winner->variant && (run->is_damaged || outcome->existing.verdict == VERDICT_FAILED))
		return error__set(
			err, -EINVAL,
			"the result in %s no longer works, and no build has won its place; the tree has the plain build. Remove that folder, or mend what the warning names",
			run->request->folder);
	ret = path__make_folder(folder, err);
	if (!ret && !winner->variant)
		ret = result__write(&(struct result){}, folder, err);
	if (!ret)
		ret = outcome__write(outcome, path__format("%s/" MEASUREMENT, folder).str, err);
	if (!ret && command__interrupted())
		return error__set(err, -EINTR, "interrupted");
	return ret ?: result__publish(folder, run->request->folder, err);
}

/* No build system knows that its products have our flags, so a plain make would leave them. */
static void optimization__restore_plain(struct optimization *run)
{
	struct workspace *space = &run->space;

	if (command__interrupted() == SIGINT) {
		run->request->tell(STEP_PLAIN, "Interrupted. Ctrl-C again skips this last step.");
		command__resume();
	} else if (!command__interrupted()) {
		run->request->tell(
			STEP_PLAIN,
			"Back to the plain build, after the failure that is described below.");
	}
	space->builder.watches_inputs = false;
	if (command__interrupted() || workspace__put_in_tree(space, STEP_PLAIN, space->plain, NULL))
		messages__warn(
			run->request->messages,
			"the tree holds a build of ours that has not been judged; clean it, or run 'perf autofdo optimize' or 'build'");
}

int optimize__check_folder(const char *folder, struct error *err)
{
	bool is_ours = path__exists(result__path(folder, MANIFEST).str);
	DIR *listing = is_ours ? NULL : opendir(folder);
	int ret = result__check_folder(folder, err);

	for (struct dirent *entry; !ret && listing && (entry = readdir(listing));)
		if (word__matches(entry->d_name, WORDS("*.afdo", "*.prof", "*.pprof", MEASUREMENT)))
			ret = error__set(
				err, -EEXIST,
				"%s/%s is no part of a result, and could be overwritten; move it, or name another folder with -o",
				folder, entry->d_name);
	if (listing)
		closedir(listing);
	return ret;
}

int optimize__run(const struct optimize_request *request, struct outcome *outcome,
		  struct error *err)
{
	struct optimization *run = xcalloc(1, sizeof(*run));
	int ret;

	run->request = request;
	run->start = clock__now();
	run->stages.space = &run->space;
	run->lineup = (struct lineup){ &run->space, .production = &run->stages.production };
	outcome->metric = request->metric;

	outcome->is_unmeasured = !request->bench;
	ret = workspace__init(&run->space, request, err);
	if (!ret && !request->train) {
		request->tell(STEP_PLAIN, "Reading the profiles");
		ret = production__read(&run->stages.production, request,
				       run->space.builder.scratch.temp.str, err);
		run->space.data_checksum = run->stages.production.checksum;
	}
	if (!ret)
		ret = workspace__start(&run->space, err);
	if (!ret)
		ret = request->bench ? optimization__select(run, err) :
				       optimization__adopt(run, err);
	if (!ret)
		ret = optimization__finish(run, outcome, err);
	outcome->signal = ret ? command__interrupted() : 0;
	if (ret && run->space.has_our_flags)
		optimization__restore_plain(run);
	if (ret && request->export && run->space.plain)
		via_export__restore(&run->space);
	stages__exit(&run->stages);
	if (run->space.race.bench.left_running || run->stages.left_running)
		messages__warn(
			request->messages,
			"the training or the benchmark left a process running, which was ended; have it stop what it starts");
	workspace__exit(&run->space, !ret && outcome__is_undecided(outcome));
	lineup__exit(&run->lineup);
	free(run);
	return ret;
}
