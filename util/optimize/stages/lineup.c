// SPDX-License-Identifier: GPL-2.0
#include "util/optimize/stages/exports.h"
#include "util/optimize/stages/lineup.h"
#include "util/optimize/stages/via-export.h"
#include "util/toolchain/bolt.h"

int lineup__list_toolchains(struct lineup *lineup, struct error *err)
{
	const struct journal *calls = &lineup->space->plain->subject.build.journal;

	if (lineup->space->request->export) {
		int ret = via_export__identify(lineup->space, err);

		vec__push(&lineup->toolchains, lineup->space->exported_for);
		return ret;
	}
	vec__for_each(calls, call) {
		bool is_known = !journal_entry__compiles(call) ||
				call->outcome != RESOLVED_NOT_SAMPLED;

		vec__for_each(&lineup->toolchains, known)
			is_known |= toolchain__same(known, &call->toolchain);
		if (!is_known)
			vec__push(&lineup->toolchains, call->toolchain);
	}
	return journal__check_optimizes(calls, err);
}

int lineup__check_suits(const struct lineup *lineup, const struct variant *variant,
			struct error *err)
{
	const struct optimize_request *request = lineup->space->request;
	const struct benchmarked *plain = &lineup->space->plain->subject;

	if (!variant__suits(variant, lineup->toolchains.v, lineup->toolchains.nr))
		return error__set(err, -ENOENT, "it does not suit this project's compilers");
	if (variant__is_stage(variant) && request->export)
		return error__set(err, -ENOENT, "it cannot be tried with --export");
	if (variant__needs_training(variant) && !request->train)
		return error__set(err, -ENOENT, "it needs a training");
	if (variant->stage == STAGE_LTO && journal__has_lto(&plain->build.journal))
		return error__set(err, -ENOENT, "the project has it already");
	if (variant->stage == STAGE_DIRECT_CALLS) {
		int ret = exports__check_interposition(&plain->snapshot, &plain->build.journal,
						       err);

		if (ret)
			return ret;
	}
	if (variant->needs_test && !request->test)
		return error__set(err, -EINVAL,
				  "it needs a --test to show that the program still works");
	if (variant->layout == LAYOUT_BOLT && !*bolt__find().str)
		return error__set(err, -EINVAL, "llvm-bolt is not installed");
	return 0;
}

static bool request__wants_stage(const struct optimize_request *request,
				 const struct variant *stage)
{
	return request->only ? stage == request->only : request->tries_all || stage->is_quick;
}

bool request__may_try_stage(const struct optimize_request *request, const struct variant *stage)
{
	return variant__is_stage(stage) && request__wants_stage(request, stage) &&
	       !request->export && (request->train || !variant__needs_training(stage)) &&
	       (request->test || !stage->needs_test);
}

/* Whether the options ask for @variant. A stage that is named adds to the usual first variant. */
static bool lineup__wants(const struct lineup *lineup, const struct variant *variant)
{
	const struct optimize_request *request = lineup->space->request;

	if (variant__is_stage(variant))
		return request__wants_stage(request, variant);
	if (!request->train)
		return variant == lineup->production->variant;
	if (request->only && !variant__is_stage(request->only))
		return variant == request->only;
	return !variant->for_cxx ||
	       journal__is_mostly_cxx(&lineup->space->plain->subject.build.journal);
}

void lineup__list_variants(struct lineup *lineup)
{
	variants__for_each(variant) {
		bool is_stage = variant__is_stage(variant);
		struct error why;
		int ret;

		if ((lineup->variants.nr && !is_stage) || !lineup__wants(lineup, variant))
			continue;
		/* A profile from production has its variant already, and keeps the result's stages. */
		if (variant->stage & lineup->production->existing.stages)
			continue;
		ret = is_stage || lineup->space->request->train ?
			      lineup__check_suits(lineup, variant, &why) :
			      0;
		if (!ret)
			vec__push(&lineup->variants, variant);
		else if (ret != -ENOENT)
			messages__note(lineup->space->request->messages,
				       "The stage '%s' is not tried, as %s.", variant->name,
				       why.msg);
	}
}

bool lineup__is_pointless(const struct lineup *lineup, const struct variant *stage)
{
	const struct judged *last = lineup->space->builds.v[lineup->space->builds.nr - 1];

	/* With instrumented counts, Clang weighs each call's benefit and ignores the limit. */
	if (stage->stage == STAGE_INLINING)
		return lineup->base->variant->stage == STAGE_INSTRUMENTED &&
		       lineup->toolchains.nr == 1 &&
		       lineup->toolchains.v->compiler == COMPILER_CLANG;
	/* BOLT orders the functions too. */
	return stage->layout == LAYOUT_FUNCTIONS && last->variant->layout == LAYOUT_BOLT &&
	       last->attempt.verdict != VERDICT_FAILED;
}

/*
 * A stage that seems to gain, but too little to tell, stays under the next ones. Their sum must then
 * beat the leader.
 */
static bool lineup__builds_on(const struct lineup *lineup, const struct judged *judged,
			      const struct judged *leader)
{
	const struct attempt *attempt = &judged->attempt;

	if (judged->variant->layout || attempt->verdict == VERDICT_FAILED)
		return false;
	if (!lineup->base || leader == judged)
		return true;
	return attempt->verdict == VERDICT_UNDECIDED &&
	       attempt->speedup.value > 1 + RACE_NEGLIGIBLE &&
	       (lineup->base == leader ||
		attempt->speedup.value > lineup->base->attempt.speedup.value);
}

/*
 * Whether LTO gets a second chance under @stage, after that @verdict. It may gain nothing with samples,
 * and yet much with exact counts. In a shared library it inlines little until the calls are direct.
 */
static bool may_rescue_lto(const struct variant *stage, enum verdict verdict)
{
	bool has_tied = verdict == VERDICT_UNDECIDED || verdict == VERDICT_NOT_FASTER;

	if (stage->stage == STAGE_DIRECT_CALLS)
		return has_tied || verdict == VERDICT_SLOWER;
	return has_tied && stage->stage == STAGE_INSTRUMENTED;
}

struct judged *lineup__base_for(const struct lineup *lineup, const struct variant *stage)
{
	if (!stage->stage || lineup->base->variant->stage)
		return lineup->base;
	vec__for_each(&lineup->space->builds, each) {
		struct judged *judged = *each;

		if (judged->variant && judged->variant->stage == STAGE_LTO &&
		    !judged->is_existing && may_rescue_lto(stage, judged->attempt.verdict))
			return judged;
	}
	return lineup->base;
}

void lineup__update_base(struct lineup *lineup, struct judged *judged, const struct judged *leader)
{
	if (lineup__builds_on(lineup, judged, leader))
		lineup->base = judged;
}

void lineup__exit(struct lineup *lineup)
{
	vec__exit(&lineup->toolchains);
	vec__exit(&lineup->variants);
}
