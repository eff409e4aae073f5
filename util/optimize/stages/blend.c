// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <linux/string.h>
#include "util/optimize/drift/adapt.h"
#include "util/optimize/stages/blend.h"
#include "util/optimize/stages/fading-sum.h"
#include "util/optimize/stages/present.h"
#include "util/profile/merge.h"
#include "util/toolchain/gcc-reader.h"

/* With less than this share of its counts in a binary's functions, a profile is another program's. */
#define LEAST_FIT 0.5
/* Recordings are refused if they are less than this share of enough. */
#define LEAST_SUFFICIENCY 0.1
/* A profile that comes as a file is refused if its counts add up to less. */
#define FEWEST_COUNTS 1000

/* The contributions to the profile of one binary for one compiler. */
struct group {
	struct present_binary *present;
	struct toolchain toolchain;
	VEC(struct contribution *) members; /* In the order of production->list. */
};

struct blender {
	const struct optimize_request *request;
	struct training *training;
	struct present_binaries binaries;
	struct source_tree tree;
	VEC(struct group) groups;
	struct texts refusals; /* Why contributions were left out. */
};

static void __printf(3, 4)
	blender__leave_out(struct blender *blender, const struct contribution *contribution,
			   const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	if (!contribution->is_minor)
		vec__push(&blender->refusals, xvasprintf(fmt, args));
	va_end(args);
}

/* The compiler of the present build that is to read @contribution for @present, or NULL. */
static const struct toolchain *blender__toolchain(const struct blender *blender,
						  const struct present_binary *present,
						  const struct contribution *contribution)
{
	enum compiler compiler = contribution->compiler;

	if (!compiler)
		compiler = present->sources.has_rust ? COMPILER_RUSTC : COMPILER_CLANG;
	return sources__toolchain(&present->sources, &(struct toolchain){ .compiler = compiler },
				  &blender->training->build->journal);
}

static void blender__join_group(struct blender *blender, struct contribution *contribution,
				struct present_binary *present, const struct toolchain *toolchain)
{
	struct group *added;

	vec__for_each(&blender->groups, group) {
		if (group->present == present && group->toolchain.compiler == toolchain->compiler) {
			vec__push(&group->members, contribution);
			return;
		}
	}
	added = vec__add(&blender->groups);
	*added = (struct group){ present, .toolchain = *toolchain };
	vec__push(&added->members, contribution);
}

static void blender__tell(const struct blender *blender, const struct contribution *contribution,
			  const struct loss *loss)
{
	char *samples = contribution->samples ?
				xasprintf("%" PRIu64 " samples; ", contribution->samples) :
				xstrdup("");

	if (contribution->anchored.texts.list.nr)
		blender->request->tell(STEP_TRAINING,
				       "%s: %s%.1f%% of its counts fit the present sources",
				       contribution->label, samples,
				       100 - 100 * loss__share(loss, loss->lost));
	else if (contribution->origin != ORIGIN_RESULT)
		messages__note(
			blender->request->messages,
			"%s has no hashes of its source lines, so it is taken to be of the present sources.",
			contribution->label);
	free(samples);
}

static int blender__locate(struct blender *blender, struct anchored_profile *anchored,
			   const struct present_binary *present, struct error *err)
{
	struct function_texts compiled = {};
	struct binary *binary;
	int ret = binary__open(present->path, NULL, &binary, err);

	if (ret)
		return ret;
	binary__load(binary);
	ret = function_texts__add_profiled(&compiled, &anchored->profile, binary, &present->index,
					   err);
	if (!ret)
		anchored_profile__locate(anchored, &blender->tree, &compiled);
	function_texts__exit(&compiled);
	binary__close(binary);
	return ret;
}

static int blender__place(struct blender *blender, struct contribution *contribution,
			  struct error *err)
{
	struct anchored_profile *anchored = &contribution->anchored;
	const struct toolchain *toolchain;
	struct present_binary *present;
	struct loss loss = {};
	double fit, rewritten;
	int ret = present_binaries__match(&blender->binaries, &anchored->profile,
					  contribution->binary, LEAST_FIT, &present, &fit, err);

	if (ret)
		return ret;
	if (fit < LEAST_FIT) {
		blender__leave_out(
			blender, contribution,
			"%s is of another program: no binary of this build has more than %.0f%% of its counts in functions of the same names",
			contribution->label, 100 * fit);
		return 0;
	}
	toolchain = blender__toolchain(blender, present, contribution);
	if (!toolchain) {
		blender__leave_out(
			blender, contribution,
			"%s is for %s, which does not build %s now; record a release that was built with the present compiler",
			contribution->label,
			contribution->compiler ? compiler__name(contribution->compiler) :
						 "Clang or rustc",
			present->index.binary);
		return 0;
	}

	ret = blender__locate(blender, anchored, present, err);
	if (ret)
		return ret;
	anchored_profile__weigh(anchored, &loss);
	rewritten = loss__share(&loss, loss.rewritten);
	if (rewritten > 1 - LEAST_FIT) {
		blender__leave_out(
			blender, contribution,
			"%s is of another program, or of too old a release: %.0f%% of its counts are in code that the present sources lack",
			contribution->label, 100 * rewritten);
	} else if (contribution->origin == ORIGIN_FILE && contribution->compiler != COMPILER_GO &&
		   loss.total < FEWEST_COUNTS) {
		blender__leave_out(
			blender, contribution,
			"too little data: the counts of %s add up to only %.0f; record for longer",
			contribution->label, loss.total);
	} else {
		blender__tell(blender, contribution, &loss);
		blender__join_group(blender, contribution, present, toolchain);
	}
	loss__exit(&loss);
	return 0;
}

/* Leave the recordings out of @group if they are too short, even taken together. */
static void blender__judge(struct blender *blender, struct group *group)
{
	const struct contribution *first = group->members.v[0];
	double sufficiency = 0;
	u64 samples = 0;
	size_t nr = 0;

	vec__for_each(&group->members, member) {
		sufficiency += (*member)->origin == ORIGIN_FILE ? 1 : (*member)->sufficiency;
		samples += (*member)->samples;
	}
	if (sufficiency >= 1 || !samples || first->is_minor)
		return;
	if (sufficiency >= LEAST_SUFFICIENCY) {
		messages__note(
			blender->request->messages,
			"Recordings of %s about %.0f times as long may give a better profile.",
			first->binary, ceil(1 / sufficiency));
		return;
	}
	blender__leave_out(
		blender, first,
		"too little data: %s has %" PRIu64
		" samples, and needs about %.0f times as many; record it for longer, or on more machines",
		first->binary, samples, ceil(1 / sufficiency));
	vec__for_each(&group->members, member)
		if ((*member)->origin == ORIGIN_RESULT)
			group->members.v[nr++] = *member;
	group->members.nr = nr;
}

/* The new data counts by its samples and its release. The result's counts as much as all of that. */
static int group__add_up(const struct group *group, struct fading_sum *sum, struct error *err)
{
	double weight = 1;
	u64 date = 0;

	vec__for_each(&group->members, each) {
		struct contribution *member = *each;
		int ret;

		if (member->origin == ORIGIN_RECORDINGS) {
			weight *= member->date < date ? RELEASE_WEIGHT : 1;
			date = member->date;
		}
		ret = fading_sum__add(sum, &member->anchored, &member->probes,
				      member->origin == ORIGIN_RESULT ? FADING_SUM_EQUAL : weight,
				      err);
		if (ret) {
			error__prefix(err, "%s: ", member->label);
			return ret;
		}
	}
	return 0;
}

/* Add the binary of @group to the training, with the profile in @sum. */
static int blender__add_trained(struct blender *blender, const struct group *group,
				struct fading_sum *sum, struct error *err)
{
	const struct contribution *first = group->members.v[0];
	const char *path = group->present->path;
	struct training *training = blender->training;
	enum compiler compiler = group->toolchain.compiler;
	struct trained *trained = vec__add(&training->binaries);
	struct producer producers[COMPILER_GO + 1];
	struct path suffix = path__format("%s", compiler__profile_suffix(compiler));
	int ret = producers__read(producers, path, err) ?:
							  sources__read(&trained->sources, path, err);

	if (!ret)
		ret = binary__open(path, NULL, &trained->binary, err);
	if (ret)
		return ret;
	trained->id = trained->binary->id;
	trained->ran_as = xstrdup(group->present->index.binary);
	trained->profile.build = producers[compiler];
	trained->profile.build.toolchain = group->toolchain;
	trained->profile.build.traits |= first->traits & RECORDED_TRAITS;
	if (!first->traits && journal__is_mostly_cxx(&training->build->journal))
		trained->profile.build.traits |= TRAIT_CXX;
	if (first->is_minor && compiler != COMPILER_GO)
		suffix = path__format("@%s%s", toolchain__key(&group->toolchain), suffix.str);
	trained->profile.path = xstrdup(training__name(training, trained, suffix.str).str);
	return fading_sum__write(sum, trained->binary, trained->profile.path, err);
}

static int blender__write(struct blender *blender, const struct group *group, struct error *err)
{
	struct fading_sum sum = { group->present, &group->toolchain, .root = blender->tree.root };
	int ret = group__add_up(group, &sum, err) ?:
						    blender__add_trained(blender, group, &sum, err);

	fading_sum__exit(&sum);
	return ret;
}

/* Without any new data, the first reason for that is the error. Otherwise each is a warning. */
static int blender__tell_refusals(const struct blender *blender, struct error *err)
{
	bool has_new_data = false;

	vec__for_each(&blender->groups, group)
		has_new_data |= group->members.nr && group->members.v[0]->origin != ORIGIN_RESULT &&
				!group->members.v[0]->is_minor;
	for (size_t i = !has_new_data; i < blender->refusals.nr; i++)
		messages__warn(blender->request->messages, "left out: %s", blender->refusals.v[i]);
	if (has_new_data)
		return 0;
	return error__set(err, -ENODATA, "%s",
			  blender->refusals.nr ? blender->refusals.v[0] :
						 "no profile could be used");
}

static int blender__run(struct blender *blender, struct production *production, struct error *err)
{
	struct training *training = blender->training;
	int ret = present_binaries__list(&blender->binaries, training->builder->scratch.cache.str,
					 training->build->start, err);

	training->folder = path__format("%s/profiles", training->build->work.str);
	if (!ret)
		ret = path__make_folder(training->folder.str, err);
	for (size_t i = 0; !ret && i < production->list.nr; i++)
		ret = blender__place(blender, production->list.v[i], err);
	if (ret)
		return ret;
	vec__for_each(&blender->groups, group)
		blender__judge(blender, group);
	ret = blender__tell_refusals(blender, err);
	vec__for_each(&blender->groups, group)
		if (!ret && group->members.nr && training->binaries.nr < RESULT_MAX_PROFILES)
			ret = blender__write(blender, group, err);
	return ret;
}

int production__blend(struct production *production, const struct optimize_request *request,
		      struct training *training, struct error *err)
{
	struct blender blender = { request, training,
				   .tree.root = training->builder->scratch.root.str };
	int ret = blender__run(&blender, production, err);

	vec__for_each(&blender.groups, group)
		vec__exit(&group->members);
	vec__exit(&blender.groups);
	texts__exit(&blender.refusals);
	source_tree__exit(&blender.tree);
	present_binaries__exit(&blender.binaries);
	return ret;
}
