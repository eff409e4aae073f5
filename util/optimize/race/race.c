// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <sys/random.h>
#include <unistd.h>
#include "util/base/clock.h"
#include "util/base/debug.h"
#include "util/base/words.h"
#include "util/optimize/race/mirror.h"
#include "util/optimize/race/race.h"

/*
 * Selection looks at its interval about ten times, and each look is a chance of a false verdict.
 * At this confidence, they add up to less than RACE_CONFIDENCE allows.
 */
#define SELECTION_CONFIDENCE 0.997
/* The fewest pairs that can reach that confidence. They are run if they take only so long. */
#define FIRST_LOOK 10
#define FIRST_LOOK_SECONDS 10
#define FEWEST_SELECTING 4
#define FEWEST_CONFIRMING 8
/* Confirmation takes at least this share of the limit, for a narrower interval. */
#define CONFIRMING_SHARE 0.15
#define LAST_LINE_BYTES 4096

const char *const metric_names[NR_METRICS] = { "cpu", "wall", "higher", "lower" };

const char *race__parse_figure(const char *output, double *figure, struct error *err)
{
	const char *end = output + strlen(output), *line;
	int nr = 0;

	while (end > output && isspace((unsigned char)end[-1]))
		end--;
	for (line = end; line > output && line[-1] != '\n' && line[-1] != '\r';)
		line--;
	/* The digits of a name such as p99 or x86-64 are no number. */
	for (const char *at = line; at < end;) {
		const char *digits = at + (*at == '-');
		char *rest = (char *)at + 1;

		if (isdigit((unsigned char)digits[*digits == '.'])) {
			*figure = strtod(at, &rest);
			nr++;
		} else if (isalpha((unsigned char)*at)) {
			while (isalnum((unsigned char)*rest) || *rest == '_' || *rest == '-')
				rest++;
		}
		at = rest;
	}
	if (nr == 1 && isnormal(*figure) && *figure > 0)
		return line;
	error__format(
		err, -EINVAL,
		"the last line of the benchmark's output must hold one number above 0, with no commas, but is '%.*s'",
		(int)(end - line < 200 ? end - line : 200), line);
	return NULL;
}

/* A benchmark may print 900ms for one build and 1.2s for another, as Go's durations do. */
static int race__check_unit(struct race *race, const char *line, struct error *err)
{
	const char *end = line + strlen(line);
	char unit[sizeof(race->unit)] = "?";

	/* The figure is the last number on its line, unless a name such as p99 follows it. */
	while (end > line && !isdigit((unsigned char)end[-1]))
		end--;
	sscanf(end, "%15s", unit);
	if (!*race->unit)
		memcpy(race->unit, unit, sizeof(unit));
	if (!strcmp(race->unit, unit))
		return 0;
	return error__set(
		err, -EDOM,
		"the benchmark's figure is in '%s' in one run and in '%s' in another; have it print one unit",
		race->unit, unit);
}

/* Read the figure from the output at @path, and cut its line off, as that is expected to differ. */
static int race__take_figure(struct race *race, const char *path, double *figure, struct error *err)
{
	int ret, fd = open(path, O_RDWR | O_CLOEXEC);
	char tail[LAST_LINE_BYTES + 1] = "";
	const char *line;
	off_t start;
	ssize_t got;

	if (fd < 0)
		return error__errno(err, "%s: %m", path);
	start = lseek(fd, 0, SEEK_END);
	start = start > LAST_LINE_BYTES ? start - LAST_LINE_BYTES : 0;
	got = pread(fd, tail, LAST_LINE_BYTES, start);
	for (ssize_t i = 0; i < got; i++)
		tail[i] = tail[i] ?: '?';
	line = race__parse_figure(tail, figure, err);
	ret = line ? race__check_unit(race, line, err) : -EINVAL;
	if (!ret && ftruncate(fd, start + (line - tail)))
		ret = error__errno(err, "%s: %m", path);
	close(fd);
	return ret;
}

/* Run the benchmark as @job says otherwise. */
static int race__run(struct race *race, struct benchmarked *subject, struct job *job,
		     double *figure, struct error *err)
{
	struct path log = path__format("%s/bench.log", race->builder->scratch.temp.str);
	struct path out = path__format("%s/bench.out", race->builder->scratch.temp.str);
	int ret;

	job->what = "the benchmark";
	job->command = (struct command){ WORDS("/bin/sh", "-c", race->bench), .log = log.str,
					 .out = out.str, .adopts = true };
	ret = builder__run(race->builder, &subject->build, job, err);
	race->left_running |= job->command.left_running;
	*figure = fmax(race->metric == METRIC_WALL ? job->command.wall : job->command.cpu, 1e-6);
	if (!ret) {
		if (race->metric == METRIC_HIGHER || race->metric == METRIC_LOWER)
			ret = race__take_figure(race, out.str, figure, err);
		behaviour__add(&subject->behaviour, job, &subject->build);
		/* A crash explains a missing figure. */
		ret = behaviour__check_crashes(&subject->behaviour, job->what, err) ?: ret;
	}
	/* Once the plain build has given a figure, a build that gives none is at fault. */
	if (ret == -EINVAL && subject->build.result)
		ret = -ECHILD;
	race->failed = ret == -ECHILD ? subject : NULL;
	job->command = (struct command){ .cpu = job->command.cpu,
					 .system = job->command.system,
					 .wall = job->command.wall };
	return ret;
}

static int fail_unused(struct error *err)
{
	return error__set(
		err, -ENOENT,
		"the benchmark neither runs nor reads anything that the build wrote, so it cannot tell two builds apart; have it use the programs that --build makes, and not a copy of them, a running server, a container or sudo");
}

int race__warm_up(struct race *race, struct benchmarked *subject, const char *folder,
		  struct error *err)
{
	struct job job = { .kind = JOB_WARM_UP };
	double figure;
	int ret = race__run(race, subject, &job, &figure, err);

	if (!ret)
		ret = snapshot__take(&subject->snapshot, folder, race->builder, &subject->build,
				     &job, err);
	job__exit(&job);
	if (!ret && !subject->snapshot.paths.nr && !subject->snapshot.compiles)
		return fail_unused(err);
	return ret;
}

/* The pairs of runs of one race. */
struct series {
	struct race *race;
	struct benchmarked *builds[2]; /* The baseline and the candidate. */
	struct mirror mirror;
	double ratios[INTERVAL_MAX_PAIRS];
	size_t nr;
	u64 start;
};

static int series__init(struct series *series, struct race *race, struct benchmarked *baseline,
			struct benchmarked *candidate, struct error *err)
{
	*series = (struct series){ race, { baseline, candidate }, .start = clock__now() };
	vec__for_each(&baseline->snapshot.others, path)
		if (snapshot__find(&candidate->snapshot, *path) >= 0)
			return error__set(
				err, -EINVAL,
				"the benchmark uses %s, which only one of two builds wrote; give a --build that cleans first",
				*path);
	return mirror__init(&series->mirror, race->builder->scratch.temp.str, &baseline->snapshot,
			    &candidate->snapshot, err);
}

static double series__seconds(const struct series *series)
{
	return (double)(clock__now() - series->start) / NSEC_PER_SEC;
}

static void series__exit(struct series *series)
{
	progress__end();
	series->race->pair_seconds = series__seconds(series) / (series->nr ?: 1);
	mirror__exit(&series->mirror);
}

static bool job__used_build(const struct job *job, const struct snapshot *snapshot)
{
	vec__for_each(&job->session.events, logged)
		if (logged->event.kind == EVENT_REDIRECT)
			return true;
	return snapshot->compiles && job->calls.nr;
}

static int series__run_once(struct series *series, struct benchmarked *subject, double *figure,
			    struct error *err)
{
	struct mirror *mirror = &series->mirror;
	struct job job = { .kind = JOB_TIMED,
			   .redirected = &mirror->filled,
			   .mirror = mirror->folder.str,
			   .redirects_libraries = mirror->has_libraries };
	/* Each run gets new copies, since where a file's pages lie in memory can change its speed. */
	int ret = mirror__fill(mirror, &subject->snapshot, err);

	if (!ret)
		ret = race__run(series->race, subject, &job, figure, err);
	if (!ret && !job__used_build(&job, &subject->snapshot))
		ret = fail_unused(err);
	subject->cpu += job.command.cpu;
	subject->system += job.command.system;
	subject->wall += job.command.wall;
	job__exit(&job);
	return ret;
}

static int series__run_pair(struct series *series, double seconds_left, struct error *err)
{
	double figures[2] = { 1, 1 }, spent = series__seconds(series);
	char *title;
	u8 coin;
	int ret = getrandom(&coin, 1, 0) < 0 ? error__errno(err, "getrandom: %m") : 0;

	seconds_left = fmax(seconds_left, 1);
	title = xasprintf("Pair %zu, at most %.0f s left", series->nr + 1, seconds_left);
	progress__update(title, spent, spent + seconds_left);
	free(title);
	for (int turn = 0; !ret && turn < 2; turn++) {
		int side = (coin + turn) % 2;

		ret = series__run_once(series, series->builds[side], &figures[side], err);
	}
	if (ret)
		return ret;
	pr_debug("%s: %g before, %g after", metric_names[series->race->metric], figures[0],
		 figures[1]);
	series->ratios[series->nr++] = series->race->metric == METRIC_HIGHER ?
					       figures[1] / figures[0] :
					       figures[0] / figures[1];
	return 0;
}

static bool is_decided(const struct interval *speedup)
{
	return interval__is_faster(speedup) || interval__is_slower(speedup) ||
	       (speedup->low > 1 - RACE_NEGLIGIBLE && speedup->high < 1 + RACE_NEGLIGIBLE);
}

static bool series__is_over(const struct series *series)
{
	double seconds = series__seconds(series);

	if (series->nr < FEWEST_SELECTING ||
	    (series->nr < FIRST_LOOK && seconds < FIRST_LOOK_SECONDS))
		return false;
	return series->nr == INTERVAL_MAX_PAIRS || seconds > series->race->limit;
}

int race__select(struct race *race, struct benchmarked *baseline, struct benchmarked *candidate,
		 struct interval *speedup, struct error *err)
{
	size_t next_look = FIRST_LOOK;
	struct series series;
	int ret = series__init(&series, race, baseline, candidate, err);

	while (!ret &&
	       !(ret = series__run_pair(&series, race->limit - series__seconds(&series), err))) {
		bool is_over = series__is_over(&series);

		if (series.nr < next_look && !is_over)
			continue;
		next_look += next_look / 2;
		interval__estimate(speedup, series.ratios, series.nr, SELECTION_CONFIDENCE);
		if (is_over || is_decided(speedup))
			break;
	}
	series__exit(&series);
	return ret;
}

int race__confirm(struct race *race, struct benchmarked *baseline, struct benchmarked *candidate,
		  unsigned int pairs, double confidence, struct interval *speedup,
		  struct error *err)
{
	double affordable = race->limit / (race->pair_seconds ?: race->limit);
	size_t wanted =
		fmin(fmax(fmax(2 * pairs, FEWEST_CONFIRMING), CONFIRMING_SHARE * affordable),
		     fmin(fmax(affordable, FEWEST_CONFIRMING), INTERVAL_MAX_PAIRS));
	struct series series;
	int ret = series__init(&series, race, baseline, candidate, err);

	while (!ret && series.nr < wanted)
		ret = series__run_pair(&series, race->pair_seconds * (wanted - series.nr), err);
	if (!ret)
		interval__estimate(speedup, series.ratios, series.nr, confidence);
	series__exit(&series);
	return ret;
}

void benchmarked__exit(struct benchmarked *subject)
{
	build__exit(&subject->build);
	snapshot__exit(&subject->snapshot);
	behaviour__exit(&subject->behaviour);
}
