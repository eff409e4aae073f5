// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <unistd.h>
#include "util/base/words.h"
#include "util/optimize/race/bench.h"
#include "util/optimize/race/supervisor.h"

#define LAST_LINE_BYTES 4096
/* A benchmark whose CPU time is more than this many times its wall time needs several CPUs. */
#define MOST_CPUS 1.3
/* Two runs at once may each have this share of the machine's memory. */
#define MEMORY_SHARE 0.2

const char *const metric_names[NR_METRICS] = { "cpu", "wall", "higher", "lower" };

const char *bench__parse_figure(const char *output, double *figure, struct error *err)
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
static int bench__check_unit(struct bench *bench, const char *line, struct error *err)
{
	const char *end = line + strlen(line);
	char unit[sizeof(bench->unit)] = "?";

	/* The figure is the last number on its line, unless a name such as p99 follows it. */
	while (end > line && !isdigit((unsigned char)end[-1]))
		end--;
	sscanf(end, "%15s", unit);
	if (!*bench->unit)
		memcpy(bench->unit, unit, sizeof(unit));
	if (!strcmp(bench->unit, unit))
		return 0;
	return error__set(
		err, -EDOM,
		"the benchmark's figure is in '%s' in one run and in '%s' in another; have it print one unit",
		bench->unit, unit);
}

/* Read the figure from the output at @path, and cut its line off, as that is expected to differ. */
static int bench__take_figure(struct bench *bench, const char *path, double *figure,
			      struct error *err)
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
	line = bench__parse_figure(tail, figure, err);
	ret = line ? bench__check_unit(bench, line, err) : -EINVAL;
	if (!ret && ftruncate(fd, start + (line - tail)))
		ret = error__errno(err, "%s: %m", path);
	close(fd);
	return ret;
}

/* One run of the benchmark. */
struct bench_run {
	struct benchmarked *subject;
	struct job job;
	const char *argv[4];
	struct path log, out;
};

/* Open the session of @run, whose ->job has its kind. @slot keeps the files of two runs apart. */
static int bench__start(struct bench *bench, struct bench_run *run, size_t slot, struct error *err)
{
	const char *temp = bench->builder->scratch.temp.str;

	run->log = path__format("%s/bench-%zu.log", temp, slot);
	run->out = path__format("%s/bench-%zu.out", temp, slot);
	memcpy(run->argv, WORDS("/bin/sh", "-c", bench->command), sizeof(run->argv));
	run->job.what = "the benchmark";
	run->job.command = (struct command){ run->argv, .log = run->log.str, .out = run->out.str,
					     .adopts = true };
	return builder__start(bench->builder, &run->subject->build, &run->job, err);
}

/* The same for a run of @subject's copies in @mirror. */
static int bench__start_in(struct bench *bench, struct bench_run *run, struct mirror *mirror,
			   size_t slot, struct error *err)
{
	/* Each run gets new copies, since where a file's pages lie in memory can change its speed. */
	int ret = mirror__fill(mirror, &run->subject->snapshot, err);

	run->job = (struct job){ .kind = JOB_TIMED,
				 .redirected = &mirror->filled,
				 .mirror = mirror->folder.str,
				 .redirects_libraries = mirror->has_libraries };
	return ret ?: bench__start(bench, run, slot, err);
}

static int fail_unused(struct error *err)
{
	return error__set(
		err, -ENOENT,
		"the benchmark neither runs nor reads anything that the build wrote, so it cannot tell two builds apart; have it use the programs that --build makes, and not a copy of them, a running server, a container or sudo");
}

static bool job__used_build(const struct job *job, const struct snapshot *snapshot)
{
	vec__for_each(&job->session.events, logged)
		if (logged->event.kind == EVENT_REDIRECT)
			return true;
	return snapshot->compiles && job->calls.nr;
}

/* Judge @run, whose command has ended, and set *@figure. @ret is what running the command returned. */
static int bench__finish(struct bench *bench, struct bench_run *run, int ret, double *figure,
			 struct error *err)
{
	struct benchmarked *subject = run->subject;
	struct job *job = &run->job;

	ret = builder__finish(bench->builder, &subject->build, job, ret, err);
	bench->left_running |= job->command.left_running;
	*figure = fmax(bench->metric == METRIC_WALL ? job->command.wall : job->command.cpu, 1e-6);
	if (!ret) {
		if (bench->metric == METRIC_HIGHER || bench->metric == METRIC_LOWER)
			ret = bench__take_figure(bench, run->out.str, figure, err);
		behaviour__add(&subject->behaviour, job, &subject->build);
		/* A crash explains a missing figure. */
		ret = behaviour__check_crashes(&subject->behaviour, job->what, err) ?: ret;
	}
	/* Once the plain build has given a figure, a build that gives none is at fault. */
	if (ret == -EINVAL && subject->build.result)
		ret = -ECHILD;
	bench->failed = ret == -ECHILD ? subject : NULL;
	if (!ret && job->kind == JOB_TIMED && !job__used_build(job, &subject->snapshot))
		return fail_unused(err);
	return ret;
}

static void benchmarked__add_time(struct benchmarked *subject, const struct command *command)
{
	subject->cpu += command->cpu;
	subject->system += command->system;
	subject->wall += command->wall;
}

int bench__warm_up(struct bench *bench, struct benchmarked *subject, const char *folder,
		   struct error *err)
{
	struct bench_run run = { subject, .job.kind = JOB_WARM_UP };
	int ret = bench__start(bench, &run, 0, err);
	double figure;

	if (!ret)
		ret = bench__finish(bench, &run, command__run(&run.job.command, err), &figure, err);
	if (!ret)
		ret = snapshot__take(&subject->snapshot, folder, bench->builder, &subject->build,
				     &run.job, err);
	benchmarked__add_time(subject, &run.job.command);
	job__exit(&run.job);
	if (!ret && !subject->snapshot.paths.nr && !subject->snapshot.compiles)
		return fail_unused(err);
	return ret;
}

int bench__time(struct bench *bench, struct benchmarked *const *subjects, struct mirror *mirrors,
		size_t nr, double *figures, struct error *err)
{
	struct supervisor supervisors[2] = {};
	struct bench_run runs[2] = {};
	int ret = 0, cpu = sched_getcpu();

	for (size_t i = 0; !ret && i < nr; i++) {
		runs[i].subject = subjects[i];
		supervisors[i] = (struct supervisor){ &runs[i].job.command, .cpu = cpu };
		ret = bench__start_in(bench, &runs[i], &mirrors[i], i, err);
	}
	if (!ret && nr == 1) {
		ret = command__run(&runs[0].job.command, err);
		benchmarked__add_time(subjects[0], &runs[0].job.command);
	} else if (!ret) {
		ret = supervisors__run(supervisors, nr, err);
	}
	for (size_t i = 0; i < nr; i++) {
		if (!ret)
			ret = bench__finish(bench, &runs[i], 0, &figures[i], err);
		job__exit(&runs[i].job);
	}
	if (ret == -ECHILD && nr > 1)
		error__append(
			err,
			"\nBoth builds ran at once; if they disturb each other, give --race turns");
	return ret;
}

/* Add the footprint of one run to @uses. */
static int bench__watch(struct bench *bench, struct benchmarked *subject, struct mirror *mirror,
			struct texts *uses, struct error *err)
{
	double memory = (double)sysconf(_SC_PHYS_PAGES) * getpagesize();
	struct bench_run run = { .subject = subject };
	const struct command *command = &run.job.command;
	int ret = bench__start_in(bench, &run, mirror, 0, err);

	if (!ret)
		ret = supervisors__run(
			&(struct supervisor){ &run.job.command, -1, .footprint = uses }, 1, err);
	if (ret == -EIO || (!ret && command->status))
		ret = error__set(err, -EBUSY, "it cannot be watched for the files that it writes");
	else if (!ret && command->cpu > MOST_CPUS * command->wall)
		ret = error__set(err, -EBUSY, "it uses several CPUs");
	else if (!ret && command->peak_bytes > MEMORY_SHARE * memory)
		ret = error__set(err, -EBUSY, "it needs much memory");
	job__exit(&run.job);
	return ret;
}

/* Names that differ only in their digits may hold the time or a counter, and collide after all. */
static struct path without_digits(const char *use)
{
	struct path name = path__format("%s", use);
	char *to = name.str;

	for (const char *from = name.str; *from; from++)
		if (*use != '/' || !isdigit((unsigned char)*from))
			*to++ = *from;
	*to = '\0';
	return name;
}

int bench__check_can_share(struct bench *bench, struct benchmarked *subject, struct mirror *mirror,
			   struct error *err)
{
	struct strtab earlier = {};
	struct stat st;
	int ret = 0;

	if (subject->snapshot.compiles)
		return error__set(err, -EBUSY, "it compiles the project");
	vec__for_each(&subject->snapshot.others, path)
		if (!stat(*path, &st) && (st.st_mode & (S_ISUID | S_ISGID)))
			return error__set(err, -EBUSY, "it runs the privileged program %s", *path);
	/* A second run shows whether the names of what the first has used are new each time. */
	for (int run = 0; !ret && (!run || (run == 1 && earlier.strings.nr)); run++) {
		struct texts uses = {};

		ret = bench__watch(bench, subject, mirror, &uses, err);
		vec__for_each(&uses, use) {
			if (path__below(*use, bench->builder->scratch.temp.str) &&
			    !path__below(*use, mirror->folder.str))
				continue;
			if (!run)
				strtab__intern(&earlier, without_digits(*use).str);
			else if (!ret && strtab__find(&earlier, without_digits(*use).str))
				ret = error__set(err, -EBUSY, "each run of it writes or uses %s",
						 *use);
		}
		texts__exit(&uses);
	}
	strtab__exit(&earlier);
	return ret;
}

void benchmarked__exit(struct benchmarked *subject)
{
	build__exit(&subject->build);
	snapshot__exit(&subject->snapshot);
	behaviour__exit(&subject->behaviour);
}
