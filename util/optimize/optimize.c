// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <sys/stat.h>
#include "util/base/clock.h"
#include "util/base/words.h"
#include "util/optimize/stages/candidate.h"
#include "util/optimize/optimize.h"
#include "util/optimize/recipe/result.h"

/* A build that takes part in races. */
struct contender {
	const struct variant *variant; /* NULL for the plain build */
	struct path folder; /* of its result */
	u32 stamp;
	struct snapshot snapshot;
	unsigned int number; /* among the builder's builds */
	size_t attempt; /* its place in the outcome */
};

struct loop {
	const struct optimize_request *request;
	struct outcome *outcome;
	struct builder builder;
	struct race race;
	u64 start;
	double build_seconds;
	VEC(struct toolchain) toolchains;
	struct journal first_calls; /* of the first plain build */
	struct contender plain, best; /* ->best has no variant while the plain build leads */
	/* What a layout builds on: the best build with a profile, though it may be behind the plain one. */
	struct contender base; /* has no snapshot */

	/* The last recording. */
	struct build recorded;
	struct training training;
	struct texts trained; /* the paths of the project's binaries that the training ran */

	struct tree_files changed; /* what was built with our flags since the last plain build */
};

#define loop__tell(loop, step, ...) (loop)->request->tell(step, path__format(__VA_ARGS__).str)

static const char *contender__name(const struct contender *contender)
{
	return contender->variant ? contender->variant->name : PLAIN_VARIANT;
}

static struct contender *loop__leader(struct loop *loop)
{
	return loop->best.variant ? &loop->best : &loop->plain;
}

/* Run the user's shell @text, if there is any. It fails with -ECHILD if that does. */
static int loop__shell(const struct loop *loop, const char *text, const char *what,
		       struct error *err)
{
	struct path log = path__format("%s/command.log", loop->builder.work.str);
	struct command command = { WORDS("/bin/sh", "-c", text), .log = log.str, .adopts = true };

	return text ? command__succeed(&command, what, err) : 0;
}

/* Keep the list of files that a plain build would have to replace, also after a failure. */
static int loop__note_changes(struct loop *loop, const struct build *build)
{
	if (!build->result && !build->recorded)
		return 0;
	vec__for_each(&build->written, file) {
		struct tree_file *copy = vec__add(&loop->changed);

		if (!copy)
			return -ENOMEM;
		*copy = *file;
		copy->path = strdup(file->path);
		if (!copy->path) {
			loop->changed.nr--;
			return -ENOMEM;
		}
	}
	return 0;
}

/* Run the build command, with the result of @contender and as @build says otherwise. */
static int loop__build(struct loop *loop, enum step step, const struct contender *contender,
		       struct build *build, struct error *err)
{
	const char *const *argv = WORDS("/bin/sh", "-c", loop->request->build);
	int ret;

	build->command = (struct command){ argv, .title = "Building",
					   .expected = loop->build_seconds };
	build->result = contender->variant ? contender->folder.str : NULL;
	build->stamp = contender->stamp;
	build->from_scratch = true;
	if (loop->build_seconds)
		loop__tell(loop, step, "Running %s (about %.0f s)", build->what,
			   loop->build_seconds + 0.5);
	else
		loop__tell(loop, step, "Running %s: %s", build->what, loop->request->build);
	ret = builder__run(&loop->builder, build, err);
	build->command.argv = NULL;
	loop->build_seconds = loop->build_seconds ?: build->command.wall;
	return loop__note_changes(loop, build) && !ret ? error__nomem(err) : ret;
}

/* Build @contender, and keep its programs. */
static int loop__build_contender(struct loop *loop, enum step step, struct contender *contender,
				 struct build *build, struct error *err)
{
	struct path what = contender->variant ?
				   path__format("the build '%s'", contender->variant->name) :
				   path__format("the plain build");
	struct snapshot snapshot = {};
	int ret;

	build->what = what.str;
	ret = loop__build(loop, step, contender, build, err) ?:
							       snapshot__take(&snapshot, build, err);
	build->what = NULL;
	if (ret) {
		snapshot__exit(&snapshot);
		return ret;
	}
	snapshot__exit(&contender->snapshot);
	contender->snapshot = snapshot;
	contender->number = loop->builder.nr_builds;
	if (!contender->variant)
		tree_files__exit(&loop->changed);
	return 0;
}

static int loop__rebuild(struct loop *loop, enum step step, struct contender *contender,
			 struct error *err)
{
	struct build build = {};
	int ret = loop__build_contender(loop, step, contender, &build, err);

	build__exit(&build);
	return ret;
}

/* Test the build that is in place, and see that the benchmark works on it. */
static int loop__check(struct loop *loop, enum step step, struct contender *contender,
		       struct error *err)
{
	const char *test = loop->request->test;
	double figure;

	if (test)
		loop__tell(loop, step, "Testing it: %s", test);
	return loop__shell(loop, test, contender->variant ? "the test" : "the test of the plain build", err) ?:
		       loop->request->bench == loop->request->train && !contender->variant ?
		       0 :
		       race__run_once(&loop->race, &contender->snapshot, &figure, err);
}

static int loop__list_toolchains(struct loop *loop, const struct build *build, struct error *err)
{
	vec__for_each(&build->journal, call) {
		bool is_known = !journal_entry__compiles(call) || call->treatment != TREATED_PLAIN;

		vec__for_each(&loop->toolchains, known)
			is_known |= toolchain__same(known, &call->toolchain);
		if (!is_known && vec__push(&loop->toolchains, call->toolchain))
			return error__nomem(err);
	}
	if (loop->toolchains.nr)
		return 0;
	if (build__count(build, TREATED_OWN_PROFILE))
		return error__set(
			err, -EINVAL,
			"the build has profile or coverage flags of its own; turn them off");
	if (build__count(build, TREATED_UNOPTIMIZED))
		return error__set(
			err, -EINVAL,
			"the build does not optimize, so no profile can help it; give it -O2, as -DCMAKE_BUILD_TYPE=Release, --buildtype=release or cargo's --release does");
	return error__set(
		err, -EINVAL,
		"the build links, but compiles nothing; give a --build that cleans first");
}

static int loop__start(struct loop *loop, struct error *err)
{
	const struct optimize_request *request = loop->request;
	struct build build = {};
	int ret;

	if (request->setup)
		loop__tell(loop, STEP_PLAIN, "Configuring: %s", request->setup);
	ret = loop__shell(loop, request->setup, "configuring", err);
	ret = ret ?: loop__build_contender(loop, STEP_PLAIN, &loop->plain, &build, err);
	ret = ret ?: loop__list_toolchains(loop, &build, err);
	loop->first_calls = build.journal;
	build.journal = (struct journal){};
	build__exit(&build);
	return ret ?: loop__check(loop, STEP_PLAIN, &loop->plain, err);
}

/*
 * The build may install its programs outside of the tree, for the training to run. A race must
 * change those too, so the plain build is made again to get them.
 */
static int loop__find_installed(struct loop *loop, const struct timespec *since, struct error *err)
{
	size_t nr_roots = loop->builder.tree.roots.nr;
	struct stat st;

	vec__for_each(&loop->training.binaries, trained) {
		if (!trained->profile.path)
			continue;
		if (texts__add_once(&loop->trained, "%s", trained->ran_as) ||
		    (!stat(trained->ran_as, &st) &&
		     (compare(st.st_ctim.tv_sec, since->tv_sec) ?:
			      compare(st.st_ctim.tv_nsec, since->tv_nsec)) <= 0 &&
		     tree__watch(&loop->builder.tree, trained->ran_as)))
			return error__nomem(err);
	}
	return loop->builder.tree.roots.nr == nr_roots ?
		       0 :
		       loop__rebuild(loop, STEP_TRAINING, &loop->plain, err);
}

static void loop__forget_recording(struct loop *loop)
{
	training__exit(&loop->training);
	if (*loop->recorded.work.str)
		path__remove_folder(path__format("%s/" KEPT_BINARIES, loop->recorded.work.str).str);
	build__exit(&loop->recorded);
	loop->recorded = (struct build){};
}

/* Build @base with what a recording for @variant needs, and train it. */
static int loop__record(struct loop *loop, const struct variant *variant,
			const struct contender *base, struct error *err)
{
	const struct optimize_request *request = loop->request;
	struct training *training = &loop->training;
	bool is_first = !loop->trained.nr;
	struct timespec built;
	int ret;

	loop__forget_recording(loop);
	loop->recorded = (struct build){ .what = "the build for profiling", .recorded = variant };
	*training = (struct training){ request->train, request->train_limit, &loop->builder,
				       &loop->recorded,
				       .messages = is_first ? request->messages : NULL };
	ret = loop__build(loop, STEP_RECORDED, base, &loop->recorded, err);
	if (ret)
		return ret;
	build__tell(&loop->recorded, &loop->builder, training->messages);
	loop__tell(loop, STEP_TRAINING, "Training (at most about %g s): %s", request->train_limit,
		   request->train);
	clock_gettime(CLOCK_REALTIME_COARSE, &built);
	ret = training__run(training, err);
	if (ret)
		return ret;
	vec__for_each(&training->binaries, trained)
		if (trained->profile.path)
			loop__tell(loop, STEP_TRAINING, "%s: %" PRIu64 " samples in %u run%s",
				   basename(trained->ran_as), trained->samples, training->runs,
				   training->runs == 1 ? "" : "s");
	return loop__find_installed(loop, &built, err);
}

static int loop__write_result(struct loop *loop, struct contender *contender, struct error *err)
{
	contender->folder = path__format("%s/result-%u", loop->builder.work.str,
					 loop->builder.nr_builds);
	if (contender->variant->layout)
		return candidate__write_layout(&loop->training, loop->base.folder.str,
					       contender->folder.str, &contender->stamp, err);
	return candidate__write(&loop->training, &loop->first_calls, contender->variant,
				contender->folder.str, &contender->stamp, err);
}

/* Record if need be, and build with the profile. */
static int loop__prepare(struct loop *loop, struct contender *contender, struct error *err)
{
	const struct variant *variant = contender->variant, *last = loop->recorded.recorded;
	struct build build = {};
	int ret = 0;

	if (variant->layout)
		loop__tell(loop, STEP_RECORDED, "Laying out the code of '%s'",
			   loop->base.variant->name);
	if (!last || !variant__shares_recording(variant, last))
		ret = loop__record(loop, variant, variant->layout ? &loop->base : &loop->plain,
				   err);
	if (!ret && variant->second_round)
		ret = loop__write_result(loop, contender, err) ?:
			      loop__record(loop, variant, contender, err);
	if (ret) {
		loop__forget_recording(loop);
		return ret;
	}
	ret = loop__write_result(loop, contender, err) ?:
		      loop__build_contender(loop, STEP_PROFILED, contender, &build, err);
	if (!ret && !build__count(&build, TREATED_PROFILED))
		ret = error__set(
			err, -ENOENT,
			"the build did not compile the code that was profiled again; give a --build that cleans first");
	build__exit(&build);
	return ret;
}

/* A variant that fails is dropped, and that is no failure of ours. */
static void loop__drop(struct loop *loop, const struct contender *contender,
		       const struct error *why)
{
	loop->outcome->attempts.v[contender->attempt].verdict = VERDICT_FAILED;
	messages__warn(loop->request->messages, "the build '%s' is dropped: %s",
		       contender__name(contender), why->msg);
}

static void loop__tell_race(const struct loop *loop, enum step step, const struct attempt *attempt)
{
	loop__tell(loop, step, "'%s' is %.3f times as fast as '%s' (%.3f to %.3f, from %u pairs)",
		   attempt->name, attempt->speedup.value, attempt->against, attempt->speedup.low,
		   attempt->speedup.high, attempt->speedup.pairs);
}

/* Test @contender and race it against the leader, whose place it takes if it seems faster. */
static int loop__challenge(struct loop *loop, struct contender *contender, struct error *err)
{
	struct attempt *attempt = &loop->outcome->attempts.v[contender->attempt];
	struct contender *leader = loop__leader(loop);
	int ret;

	if (snapshot__equals(&contender->snapshot, &leader->snapshot)) {
		loop__tell(loop, STEP_RACE, "Its programs are the same as those of '%s'",
			   contender__name(leader));
		attempt->verdict = VERDICT_NOT_FASTER;
		return 0;
	}
	ret = loop__check(loop, STEP_PROFILED, contender, err);
	if (!ret) {
		loop__tell(loop, STEP_RACE, "Racing it against '%s' (at most about %g s): %s",
			   contender__name(leader), loop->race.limit, loop->request->bench);
		ret = race__select(&loop->race, &leader->snapshot, &contender->snapshot,
				   &attempt->speedup, err);
	}
	if (ret == -ECHILD && loop->race.failed != &leader->snapshot) {
		loop__drop(loop, contender, err);
		return 0;
	}
	if (ret)
		return ret;
	attempt->against = contender__name(leader);
	attempt->code_size = snapshot__code_size(&contender->snapshot, &loop->trained);
	attempt->verdict = interval__is_slower(&attempt->speedup) ? VERDICT_SLOWER :
								    VERDICT_NOT_FASTER;
	loop__tell_race(loop, STEP_RACE, attempt);
	if (attempt->speedup.value <= 1)
		return 0;
	if (loop->best.variant)
		loop->outcome->attempts.v[loop->best.attempt].verdict = VERDICT_BEATEN;
	snapshot__exit(&loop->best.snapshot);
	loop->best = *contender;
	contender->snapshot = (struct snapshot){};
	return 0;
}

static int loop__try(struct loop *loop, const struct variant *variant, struct error *err)
{
	struct contender contender = { variant, .attempt = loop->outcome->attempts.nr };
	int ret = vec__push(&loop->outcome->attempts, (struct attempt){ .name = variant->name }) ?
			  error__nomem(err) :
			  loop__prepare(loop, &contender, err);

	/* The first has shown that the commands work, so the fault is this variant's. */
	if ((ret == -ECHILD && contender.attempt) || (ret == -ENODATA && variant->layout)) {
		loop__drop(loop, &contender, err);
		ret = 0;
	} else if (!ret) {
		ret = loop__challenge(loop, &contender, err);
	}
	snapshot__exit(&contender.snapshot);
	if (!ret && !variant->layout &&
	    loop->outcome->attempts.v[contender.attempt].verdict != VERDICT_FAILED &&
	    (!loop->base.variant || loop->best.variant == variant))
		loop->base = contender;
	return ret;
}

static bool loop__wants(const struct loop *loop, const struct variant *variant)
{
	const struct optimize_request *request = loop->request;
	const struct variant *only = request->only;
	bool is_first = !loop->outcome->attempts.nr;

	if (!variant__suits(variant, loop->toolchains.v, loop->toolchains.nr) ||
	    (variant->layout && !loop->base.variant))
		return false;
	/* A layout that is asked for by name builds on the usual first variant. */
	if (only && !(is_first && only->layout))
		return variant == only;
	return (is_first || request->tries_all) &&
	       (!variant->for_cxx || journal__is_mostly_cxx(&loop->first_calls));
}

static int loop__try_variants(struct loop *loop, struct error *err)
{
	const struct optimize_request *request = loop->request;
	int ret = 0;

	if (request->only &&
	    !variant__suits(request->only, loop->toolchains.v, loop->toolchains.nr))
		return error__set(
			err, -EINVAL,
			"the variant '%s' does not suit this project's compilers; leave --variant out",
			request->only->name);
	for (const struct variant *variant = variants; !ret && variant->name; variant++) {
		bool is_first = !loop->outcome->attempts.nr;

		if (!loop__wants(loop, variant))
			continue;
		if (is_first || clock__now() - loop->start < request->limit * NSEC_PER_SEC)
			ret = loop__try(loop, variant, err);
		else
			messages__note(request->messages, "--time-limit left no time to try '%s'.",
				       variant->name);
	}
	if (!ret && request->tries_all &&
	    !variant__suits(variant__find("propeller"), loop->toolchains.v, loop->toolchains.nr))
		messages__note(
			request->messages,
			"Propeller needs Clang 19 or later. BOLT lays out any compiler's blocks, which may gain more: see 'perf autofdo record --format bolt'.");
	return ret;
}

/* Measure the leader again, as the runs that chose it flatter it. It stays only if it is faster. */
static int loop__confirm(struct loop *loop, struct error *err)
{
	struct contender *best = &loop->best;
	struct attempt *attempt = &loop->outcome->attempts.v[best->attempt];
	int ret;

	loop__tell(loop, STEP_CONFIRM, "Measuring '%s' against the plain build, in fresh runs",
		   attempt->name);
	ret = race__confirm(&loop->race, &loop->plain.snapshot, &best->snapshot,
			    attempt->speedup.pairs, &attempt->speedup, err);
	if (ret && loop->race.failed != &best->snapshot)
		return ret;
	attempt->against = PLAIN_VARIANT;
	if (ret)
		loop__drop(loop, best, err);
	else if (interval__is_faster(&attempt->speedup))
		attempt->verdict = VERDICT_KEPT;
	else if (interval__is_slower(&attempt->speedup))
		attempt->verdict = VERDICT_SLOWER;
	if (attempt->verdict != VERDICT_KEPT)
		best->variant = NULL;
	return 0;
}

/* Say so if the race may have compared nothing. */
static void loop__tell_unbuilt(const struct loop *loop)
{
	vec__for_each(&loop->trained, path)
		if (texts__has(&loop->plain.snapshot.paths, *path))
			return;
	if (loop->trained.nr)
		messages__warn(
			loop->request->messages,
			"the training ran %s, which the build command does not write, so the race may have run one program on both sides; have --build make it",
			loop->trained.v[0]);
}

/* Leave the winner in the tree, with its objects, and its result in the user's folder. */
static int loop__finish(struct loop *loop, struct error *err)
{
	struct contender *winner = loop__leader(loop);
	struct outcome *outcome = loop->outcome;
	int ret = winner->number == loop->builder.nr_builds ?
			  snapshot__install(&winner->snapshot, err) :
			  loop__rebuild(loop, STEP_CONFIRM, winner, err);

	outcome->kept = contender__name(winner);
	outcome->speedup = winner->variant ? outcome->attempts.v[winner->attempt].speedup :
					     (struct interval){ 1, 1, .high = 1 };
	outcome->plain_code_size = snapshot__code_size(&loop->plain.snapshot, &loop->trained);
	outcome->code_size = snapshot__code_size(&winner->snapshot, &loop->trained);
	if (!ret && !winner->variant) {
		loop__tell_unbuilt(loop);
		winner->folder = loop->builder.work;
		ret = result__write(&(struct result){}, winner->folder.str, err);
	}
	ret = ret   ?:
		      outcome__write(outcome,
				     path__format("%s/" MEASUREMENT, winner->folder.str).str, err);
	if (!ret && command__interrupted())
		return error__set(err, -EINTR, "interrupted");
	return ret ?: result__publish(winner->folder.str, loop->request->folder, err);
}

/* Put the plain programs back at once, and have the next build replace the rest of ours. */
static void loop__undo(struct loop *loop)
{
	if (!loop->changed.nr)
		return;
	snapshot__install(&loop->plain.snapshot, NULL);
	vec__for_each(&loop->changed, file)
		if (!texts__has(&loop->plain.snapshot.paths, file->path))
			tree_file__discard(file);
}

int optimize__run(const struct optimize_request *request, struct outcome *outcome,
		  struct error *err)
{
	struct loop *loop = calloc(1, sizeof(*loop));
	int ret;

	if (!loop)
		return error__nomem(err);
	loop->request = request;
	loop->outcome = outcome;
	loop->start = clock__now();
	loop->race = (struct race){ request->bench, request->metric, request->race_limit,
				    .work = loop->builder.work.str };
	outcome->metric = request->metric;

	ret = builder__init(&loop->builder, err) ?: loop__start(loop, err);
	ret = ret ?: loop__try_variants(loop, err);
	if (!ret && loop->best.variant)
		ret = loop__confirm(loop, err);
	ret = ret ?: loop__finish(loop, err);
	if (ret)
		loop__undo(loop);
	if (loop->race.left_running || loop->training.left_running)
		messages__warn(
			request->messages,
			"the training or the benchmark left a process running, which was ended; have it stop what it starts");

	loop__forget_recording(loop);
	snapshot__exit(&loop->plain.snapshot);
	snapshot__exit(&loop->best.snapshot);
	tree_files__exit(&loop->changed);
	texts__exit(&loop->trained);
	vec__exit(&loop->toolchains);
	journal__exit(&loop->first_calls);
	builder__exit(&loop->builder);
	free(loop);
	return ret;
}
