// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include "util/optimize/stages/blend.h"
#include "util/optimize/stages/candidate.h"
#include "util/optimize/stages/stacking.h"
#include "util/optimize/stages/stages.h"

int journal__check_optimizes(const struct journal *calls, struct error *err)
{
	if (journal__count(calls, RESOLVED_NOT_SAMPLED))
		return 0;
	if (journal__count(calls, RESOLVED_OWN_PROFILE))
		return error__set(
			err, -EINVAL,
			"the build has profile or coverage flags of its own; turn them off");
	if (journal__count(calls, RESOLVED_UNOPTIMIZED))
		return error__set(
			err, -EINVAL,
			"the build does not optimize, so no profile can help it; give it -O2, as -DCMAKE_BUILD_TYPE=Release, --buildtype=release or cargo's --release does");
	return error__set(
		err, -EINVAL,
		"the build links, but compiles nothing for this machine; give a --build that cleans first");
}

static void stages__forget_recording(struct stages *stages)
{
	stages->left_running |= stages->training.left_running;
	training__exit(&stages->training);
	stages->training = (struct training){};
	build__exit(&stages->recorded);
}

static void stages__note_training(struct stages *stages)
{
	const struct training *training = &stages->training;
	u64 all = 0, foreign = 0;

	vec__for_each(&training->binaries, trained) {
		if (trained->profile.path)
			stages->space->request->tell(STEP_TRAINING,
						     "%s: %" PRIu64 " samples in %u run%s",
						     basename(trained->ran_as), trained->samples,
						     training->runs,
						     training->runs == 1 ? "" : "s");
		else if (trained->binary && trained->samples < FEWEST_SAMPLES)
			stages->space->request->tell(STEP_TRAINING,
						     "%s: %" PRIu64
						     " sample%s, too few for a profile",
						     basename(trained->ran_as), trained->samples,
						     trained->samples == 1 ? "" : "s");
		all += trained->samples;
		foreign += trained->binary ? 0 : trained->samples;
		if (!trained->binary && !stages->top_foreign)
			stages->top_foreign = xstrdup(basename(trained->ran_as));
	}
	if (!stages->nr_trainings++ && all)
		stages->foreign_share = (double)foreign / all;
}

/* Build with the result of @base, and with what a recording for @variant needs. Then train that. */
static int stages__record(struct stages *stages, const struct variant *variant,
			  const struct build *base, struct error *err)
{
	struct workspace *space = stages->space;
	const struct optimize_request *request = space->request;
	struct training *training = &stages->training;
	int ret;

	stages__forget_recording(stages);
	stages->recorded = (struct build){ base->result, base->result_stamp, .recorded = variant };
	*training = (struct training){ request->train, request->train_limit, &space->builder,
				       &stages->recorded,
				       .messages = stages->nr_trainings ? NULL :
									  request->messages };
	ret = workspace__build(
		space, STEP_RECORDED, &stages->recorded,
		variant->stage ? "the instrumented build" : "the build for profiling", err);
	if (!ret)
		ret = build__check_omissions(&stages->recorded, err);
	if (!ret && variant->stage) {
		request->tell(STEP_TRAINING, "Training it once: %s", request->train);
		return training__run_instrumented(training, err);
	}
	if (!ret) {
		build__tell(&stages->recorded, &space->builder, training->messages);
		request->tell(STEP_TRAINING, "Training (at most about %g s): %s",
			      request->train_limit, request->train);
		ret = training__run(training, err);
	}
	if (ret == -ENODATA && stages->recorded.stale.nr)
		error__append(
			err, ". If the build makes it only once, give a --build that cleans first");
	if (ret)
		stages__forget_recording(stages);
	else
		stages__note_training(stages);
	return ret;
}

static int stages__write_profiles(struct stages *stages, struct judged *judged, struct error *err)
{
	path__remove_folder(judged->result.str);
	return candidate__write(&stages->training, &stages->space->plain->subject.build.journal,
				judged->variant, judged->result.str,
				&judged->subject.build.result_stamp, err);
}

static int stages__add_stage(struct stages *stages, struct judged *judged,
			     const struct judged *base, struct error *err)
{
	const struct variant *stage = judged->variant;
	int ret = 0;

	if (variant__needs_training(stage))
		ret = stages__record(stages, stage, &base->subject.build, err);
	if (ret)
		return ret;
	return stacking__write(stage, &stages->training, base->result.str, judged->result.str,
			       &judged->subject.build.result_stamp, err);
}

/* The build for profiling is not recorded here. It shows what the present sources' binaries hold. */
static int stages__blend(struct stages *stages, const struct variant *variant, struct error *err)
{
	struct workspace *space = stages->space;
	int ret;

	stages->recorded = (struct build){ .recorded = variant, .keeps_symbols = true };
	stages->training = (struct training){ .builder = &space->builder,
					      .build = &stages->recorded,
					      .messages = space->request->messages };
	ret = workspace__build(space, STEP_RECORDED, &stages->recorded,
			       "a build to match the profiles with", err);
	if (ret)
		return ret;
	build__tell(&stages->recorded, &space->builder, space->request->messages);
	return journal__check_optimizes(&stages->recorded.journal, err) ?:
		       production__blend(&stages->production, space->request, &stages->training,
					 err);
}

static int stages__run_from_production(struct stages *stages, struct judged *judged,
				       struct error *err)
{
	const struct optimize_request *request = stages->space->request;
	const struct result *existing = &stages->production.existing;
	int ret = stages__blend(stages, judged->variant, err);

	if (!ret)
		ret = stages__write_profiles(stages, judged, err);
	if (ret)
		return ret;
	if (existing->layout && existing->layout->layout == LAYOUT_BLOCKS)
		messages__note(
			request->messages,
			"The new profile keeps the order of functions, but not Propeller's order of blocks, which only a training can make.");
	if (existing->stages & STAGE_INSTRUMENTED)
		messages__note(
			request->messages,
			"The new profile takes the place of the counts of instrumented PGO, which only a training can renew.");
	return candidate__inherit(judged->result.str, existing, request->folder, !request->bench,
				  &judged->subject.build.result_stamp, err);
}

int stages__run(struct stages *stages, struct judged *judged, const struct judged *base,
		struct error *err)
{
	if (variant__is_stage(judged->variant))
		return stages__add_stage(stages, judged, base, err);
	if (!stages->space->request->train)
		return stages__run_from_production(stages, judged, err);
	return stages__record(stages, judged->variant, &stages->space->plain->subject.build, err) ?:
		       stages__write_profiles(stages, judged, err);
}

void stages__exit(struct stages *stages)
{
	stages__forget_recording(stages);
	production__exit(&stages->production);
	free(stages->top_foreign);
}
