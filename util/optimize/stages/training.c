// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>
#include "util/base/clock.h"
#include "util/base/debug.h"
#include "util/base/words.h"
#include "util/convert/assess.h"
#include "util/convert/emit.h"
#include "util/convert/match.h"
#include "util/optimize/recipe/result.h"
#include "util/optimize/stages/training.h"
#include "util/toolchain/instrumented.h"

/* Training goes on for the binaries that have this share of the project's samples. */
#define MAIN_SHARE 0.05
/* The samples grow by at most this factor between two verdicts. */
#define MOST_GROWTH 4
/* After this long without a sample in the project's code, more runs will not bring one. */
#define HOPELESS_SECONDS 5
/*
 * Look-ahead's default rate spares a program in production. A training can afford more.
 * Many shorter runs say more than a few long ones of the same size.
 */
#define DENSE_RATE "--freq=1500"
#define DENSE_DEPTH "--depth=1000"

static bool training__looks_ahead(const struct training *training)
{
	vec__for_each(&training->conversion.totals.binaries, sampled)
		if (sampled->hits.ticks)
			return true;
	return false;
}

/* Run the command @times times in one recording, and add the samples to those before. */
static int training__record(struct training *training, unsigned int times, struct error *err)
{
	static const char repeat[] =
		"export LD_PRELOAD=\"$" DEFERRED_PRELOAD "\"; unset " DEFERRED_PRELOAD "; "
		"n=$1; while [ $n -gt 0 ]; do /bin/sh -c \"$0\" || exit; n=$((n - 1)); done";
	struct path data = path__format("%s/perf.data", training->build->work.str);
	struct path log = path__format("%s/training.log", training->build->work.str);
	bool is_dense = training__looks_ahead(training);
	char *count = xasprintf("%u", times);
	struct job job = {
		.kind = JOB_TRAINING,
		.what = "the training",
		.command = {
			WORDS(training->builder->self.str, "record", "--no-profile", "-q", "-o", data.str,
			      is_dense ? DENSE_RATE : "--method=auto", is_dense ? DENSE_DEPTH : "-q", "--",
			      "/bin/sh", "-c", repeat, training->command, count),
			.log = log.str,
			.adopts = true,
			.title = "Training",
			.expected = training->runs ? training->seconds / training->runs * times : 0,
		},
	};
	struct convert_options opts = { .inputs = { &(const char *){ data.str }, 1, 0 } };
	int ret = builder__run(training->builder, training->build, &job, err);

	if (!ret)
		ret = convert__read(&training->conversion, &opts, err);
	training->runs += times;
	training->seconds += job.command.wall;
	training->left_running |= job.command.left_running;
	job__exit(&job);
	free(count);
	unlink(data.str);
	return ret;
}

static bool build__compiled_any(const struct build *build, const struct sources *sources)
{
	vec__for_each(&build->journal, entry)
		if (sources__has_call(sources, entry))
			return true;
	return false;
}

/* Open the binary if the build made it. One that no compiler linked has no copy, but may be there. */
static int trained__open(struct trained *trained, const struct build *build, struct error *err)
{
	char text[BUILD_ID_TEXT_SIZE];
	struct path path = path__format("%s/" KEPT_BINARIES "/%s", build->work.str,
					build_id__text(&trained->id, text));
	struct build_id id;
	int ret;

	if (!trained->id.size || !path__exists(path.str)) {
		build_id__read(&id, trained->ran_as);
		if (trained->id.size && !build_id__matches(&id, &trained->id))
			return 0;
		path = path__format("%s", trained->ran_as);
	}
	ret = sources__read(&trained->sources, path.str, err);
	/* A file of the system's may be unreadable, but one that this build linked may not. */
	if (ret || !build__compiled_any(build, &trained->sources))
		return strcmp(path.str, trained->ran_as) ? ret : 0;
	return binary__open(path.str, NULL, &trained->binary, err);
}

static bool trained__is(const struct trained *trained, const struct image *image)
{
	return trained->id.size ? build_id__matches(&trained->id, &image->id) :
				  !image->id.size && !strcmp(trained->ran_as, image->path);
}

static int training__count(struct training *training, const struct sampled_binary *sampled,
			   struct error *err)
{
	struct trained *added;

	vec__for_each(&training->binaries, known) {
		if (trained__is(known, &sampled->image)) {
			known->samples = sampled_binary__samples(sampled);
			return 0;
		}
	}
	added = vec__add(&training->binaries);
	added->id = sampled->image.id;
	added->samples = sampled_binary__samples(sampled);
	added->ran_as = xstrdup(sampled->image.path);
	return trained__open(added, training->build, err);
}

static int most_sampled_first(const void *left, const void *right)
{
	const struct trained *a = left, *b = right;

	return compare(b->samples, a->samples);
}

/* Bring ->binaries up to date, and add the samples of the project's own to *@samples. */
static int training__list_binaries(struct training *training, u64 *samples, struct error *err)
{
	int ret = 0;

	vec__for_each(&training->conversion.totals.binaries, sampled)
		if (!ret && sampled->image.kind == IMAGE_FILE)
			ret = training__count(training, sampled, err);
	vec__sort(&training->binaries, most_sampled_first);
	vec__for_each(&training->binaries, trained)
		*samples += trained->binary ? trained->samples : 0;
	return ret;
}

int training__convert(struct training *training, const struct trained *trained,
		      struct convert_options opts, struct converted *out, struct error *err)
{
	struct conversion *conversion = &training->conversion;
	int ret = -ENOENT;

	opts.judge_only = !opts.output;
	opts.target.base_names = true;
	vec__for_each(&conversion->totals.binaries, sampled)
		if (trained__is(trained, &sampled->image))
			ret = emit__profile(conversion, sampled, trained->binary, &opts, err);
	if (!ret)
		*out = conversion->profiles.v[--conversion->profiles.nr];
	return ret;
}

int trained__index_sources(const struct trained *trained, const struct training *training,
			   struct source_index *index, struct error *err)
{
	return source_index__scan(index, trained->binary->path, training->builder->scratch.root.str,
				  &(struct texts){}, err);
}

/* Set *@factor to how many times as many samples the main binaries need. */
static int training__judge(struct training *training, u64 samples, double *factor,
			   struct error *err)
{
	*factor = samples ? 1 : MOST_GROWTH;
	vec__for_each(&training->binaries, trained) {
		struct converted verdict;
		int ret;

		if (!trained->binary || trained->samples < MAIN_SHARE * samples)
			continue;
		ret = trained->samples < 2 * FEWEST_SAMPLES ?
			      CONVERT_UNSAMPLED :
			      training__convert(training, trained, (struct convert_options){},
						&verdict, err);
		if (ret && ret != CONVERT_UNSAMPLED)
			return ret;
		*factor = fmax(*factor, ret ? MOST_GROWTH : converted__run_longer(&verdict));
		if (!ret)
			converted__exit(&verdict);
	}
	return 0;
}

static int training__repeat(struct training *training, struct error *err)
{
	double times = 1, factor;

	while (times >= 1) {
		u64 samples = 0;
		int ret = training__record(training, times, err);

		if (!ret)
			ret = training__list_binaries(training, &samples, err);
		if (!ret)
			ret = training__judge(training, samples, &factor, err);
		if (ret || (!samples && training->seconds > HOPELESS_SECONDS))
			return ret;
		pr_debug("after %u runs, %.0f times the samples would be enough", training->runs,
			 factor);
		training->is_enough = factor <= 1;
		times = fmin(ceil(training->runs * (fmin(factor, MOST_GROWTH) - 1)),
			     training->runs * (training->limit / training->seconds - 1));
	}
	return 0;
}

void convert_options__set_compiler(struct convert_options *opts, const struct toolchain *toolchain)
{
	if (toolchain->compiler == COMPILER_GO) {
		opts->format = output_format__find("pprof");
		return;
	}
	opts->target.built_by = toolchain->compiler;
	opts->target.format = toolchain__release(toolchain)->format;
}

const char *compiler__profile_suffix(enum compiler compiler)
{
	if (compiler == COMPILER_GO)
		return ".pprof";
	return compiler == COMPILER_GCC ? ".afdo" : ".prof";
}

/* The name leaves out the version of a library. */
struct path training__name(const struct training *training, const struct trained *trained,
			   const char *suffix)
{
	struct path path, stem = path__format("%.100s", basename(trained->ran_as));
	char *version = strstr(stem.str, ".so.");

	if (version)
		version[strlen(".so")] = '\0';
	for (char *c = stem.str; *c; c++)
		if (!isalnum((unsigned char)*c) && (c == stem.str || !strchr(".+-", *c)))
			*c = '_';
	path = path__format("%s/%s%s", training->folder.str, stem.str, suffix);
	for (int i = 2; path__exists(path.str); i++)
		path = path__format("%s/%s.%d%s", training->folder.str, stem.str, i, suffix);
	return path;
}

static int training__write_one(struct training *training, struct trained *trained,
			       struct error *err)
{
	struct path name, temp = path__format("%s/new", training->folder.str);
	struct converted *profile = &trained->profile;
	int ret = training__convert(training, trained,
				    (struct convert_options){ .output = temp.str }, profile, err);

	if (ret)
		return ret;
	name = training__name(training, trained,
			      !strcmp(profile->format, "gcov")	? ".afdo" :
			      !strcmp(profile->format, "pprof") ? ".pprof" :
								  ".prof");
	if (rename(temp.str, name.str))
		return error__errno(err, "cannot write %s: %m", name.str);
	free(profile->path);
	profile->path = xstrdup(name.str);
	return 0;
}

static int training__explain_no_profile(const struct training *training, struct error *err)
{
	error__format(err, -ENODATA,
		      "the training spent next to no time in the optimized code of this build");
	match__list_binaries(&training->conversion.totals, err);
	vec__for_each(&training->binaries, trained) {
		if (!trained->binary)
			continue;
		error__append(err,
			      ". A profile needs %d samples, and %s got %" PRIu64
			      " in %.1f s; a larger --train-time gives more",
			      FEWEST_SAMPLES, basename(trained->ran_as), trained->samples,
			      training->seconds);
		break;
	}
	error__append(
		err,
		". Give a --train that starts the programs that were built, a server too, and keeps them busy");
	return -ENODATA;
}

static int training__write(struct training *training, struct error *err)
{
	const struct trained *first = NULL;
	size_t nr = 0;

	vec__for_each(&training->binaries, trained) {
		int ret;

		if (!trained->binary || trained->samples < FEWEST_SAMPLES)
			continue;
		if (nr == RESULT_MAX_PROFILES) {
			messages__warn(training->messages,
				       "only the %zu most sampled binaries get a profile", nr);
			break;
		}
		first = first ?: trained;
		ret = training__write_one(training, trained, err);
		if (ret && trained == first)
			return ret;
		if (ret)
			messages__warn(training->messages, "%s gets no profile: %s",
				       trained->ran_as, err->msg);
		nr += !ret;
	}
	return nr ? 0 : training__explain_no_profile(training, err);
}

int training__run_instrumented(struct training *training, struct error *err)
{
	struct path log = path__format("%s/training.log", training->build->work.str);
	struct job job = {
		.kind = JOB_TEST,
		.what = "the training of the instrumented build",
		.command = { WORDS("/bin/sh", "-c", training->command), .log = log.str,
			     .adopts = true },
	};
	int ret;

	instrumented__reset(training->build->work.str);
	ret = builder__run(training->builder, training->build, &job, err);
	training->left_running |= job.command.left_running;
	job__exit(&job);
	return ret;
}

int training__run(struct training *training, struct error *err)
{
	int ret;

	training->folder = path__format("%s/profiles", training->build->work.str);
	ret = path__make_folder(training->folder.str, err) ?: training__repeat(training, err);
	if (!ret && !training->build->recorded->layout)
		ret = training__write(training, err);
	if (!ret && !training->is_enough)
		messages__note(
			training->messages,
			"The training stopped at its limit, before there was enough data; a larger --train-time may give a better profile.");
	return ret;
}

void training__exit(struct training *training)
{
	vec__for_each(&training->binaries, trained) {
		if (trained->binary)
			binary__close(trained->binary);
		sources__exit(&trained->sources);
		converted__exit(&trained->profile);
		free(trained->ran_as);
	}
	vec__exit(&training->binaries);
	conversion__exit(&training->conversion);
}
