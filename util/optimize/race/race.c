// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <sys/random.h>
#include <unistd.h>
#include "util/base/clock.h"
#include "util/base/debug.h"
#include "util/base/words.h"
#include "util/optimize/race/race.h"

/*
 * Selection looks at its interval about ten times, and each look is a chance of a false verdict.
 * At this confidence, they add up to less than RACE_CONFIDENCE allows.
 */
#define SELECTION_CONFIDENCE 0.997
#define FIRST_LOOK 10 /* the fewest pairs that can reach that confidence */
#define FEWEST_SELECTING 4
#define FEWEST_CONFIRMING 8
/* Builds that differ by less than this are not worth telling apart. */
#define NEGLIGIBLE 0.005
/* Confirmation takes at least this share of the limit, for a narrower interval. */
#define CONFIRMING_SHARE 0.15
#define LAST_LINE_BYTES 4096

const char *const metric_names[NR_METRICS] = { "cpu", "wall", "higher", "lower" };

int race__parse_figure(const char *output, double *figure, struct error *err)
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
		return 0;
	return error__set(
		err, -EINVAL,
		"the last line of the benchmark's output must hold one number above 0, with no commas, but is '%.*s'",
		(int)(end - line < 200 ? end - line : 200), line);
}

static int read_figure(const char *path, double *figure, struct error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char tail[LAST_LINE_BYTES + 1] = "";
	off_t size;
	ssize_t got;

	if (fd < 0)
		return error__errno(err, "%s: %m", path);
	size = lseek(fd, 0, SEEK_END);
	got = pread(fd, tail, LAST_LINE_BYTES, size > LAST_LINE_BYTES ? size - LAST_LINE_BYTES : 0);
	close(fd);
	for (ssize_t i = 0; i < got; i++)
		tail[i] = tail[i] ?: '?';
	return race__parse_figure(tail, figure, err);
}

int race__run_once(struct race *race, struct snapshot *snapshot, double *figure, struct error *err)
{
	struct path log = path__format("%s/bench.log", race->work);
	struct path out = path__format("%s/bench.out", race->work);
	bool prints = race->metric == METRIC_HIGHER || race->metric == METRIC_LOWER;
	struct command command = { WORDS("/bin/sh", "-c", race->bench), .log = log.str,
				   .out = prints ? out.str : NULL, .adopts = true };
	u64 start = clock__now();
	const char *replaced;
	/* Even if it is in place: where a file's pages lie in memory can change its speed. */
	int ret = snapshot__install_fresh(snapshot, err) ?:
			  command__succeed(&command, "the benchmark", err);

	race->run_seconds = (double)(clock__now() - start) / NSEC_PER_SEC;
	race->left_running |= command.left_running;
	race->failed = ret == -ECHILD ? snapshot : NULL;
	if (ret)
		return ret;
	replaced = snapshot__find_replaced(snapshot);
	if (replaced)
		return error__set(
			err, -EINVAL,
			"the benchmark rebuilds %s, so two builds cannot be compared; give a --bench that only runs it",
			replaced);
	*figure = fmax(race->metric == METRIC_WALL ? command.wall : command.cpu, 1e-6);
	return prints ? read_figure(out.str, figure, err) : 0;
}

/* The runs of one race. */
struct heat {
	struct race *race;
	struct snapshot *builds[2]; /* the holder and the challenger */
	double ratios[INTERVAL_MAX_PAIRS];
	size_t nr;
	u64 start;
};

static double heat__seconds(const struct heat *heat)
{
	return (double)(clock__now() - heat->start) / NSEC_PER_SEC;
}

static int heat__run_pair(struct heat *heat, double seconds_left, struct error *err)
{
	double figures[2] = { 1, 1 }, spent = heat__seconds(heat);
	u8 coin;
	int ret = getrandom(&coin, 1, 0) < 0 ? error__errno(err, "getrandom: %m") : 0;

	seconds_left = fmax(seconds_left, 1);
	progress__update(
		path__format("Pair %zu, at most %.0f s left", heat->nr + 1, seconds_left).str,
		spent, spent + seconds_left);
	for (int turn = 0; !ret && turn < 2; turn++) {
		int side = (coin + turn) % 2;

		ret = race__run_once(heat->race, heat->builds[side], &figures[side], err);
	}
	if (ret)
		return ret;
	pr_debug("%s: %g before, %g after", metric_names[heat->race->metric], figures[0],
		 figures[1]);
	heat->ratios[heat->nr++] = heat->race->metric == METRIC_HIGHER ? figures[1] / figures[0] :
									 figures[0] / figures[1];
	return 0;
}

static bool is_decided(const struct interval *speedup)
{
	return interval__is_faster(speedup) || interval__is_slower(speedup) ||
	       (speedup->low > 1 - NEGLIGIBLE && speedup->high < 1 + NEGLIGIBLE);
}

int race__select(struct race *race, struct snapshot *holder, struct snapshot *challenger,
		 struct interval *speedup, struct error *err)
{
	struct heat heat = { race, { holder, challenger }, .start = clock__now() };
	size_t next_look = FIRST_LOOK;
	int ret;

	while (!(ret = heat__run_pair(&heat, race->limit - heat__seconds(&heat), err))) {
		bool is_over = heat.nr == INTERVAL_MAX_PAIRS ||
			       (heat.nr >= FEWEST_SELECTING && heat__seconds(&heat) > race->limit);

		if (heat.nr < next_look && !is_over)
			continue;
		next_look += next_look / 2;
		if (interval__estimate(speedup, heat.ratios, heat.nr, SELECTION_CONFIDENCE))
			ret = error__nomem(err);
		if (ret || is_over || is_decided(speedup))
			break;
	}
	progress__end();
	race->run_seconds = heat__seconds(&heat) / 2 / (heat.nr ?: 1);
	return ret;
}

int race__confirm(struct race *race, struct snapshot *holder, struct snapshot *challenger,
		  unsigned int pairs, struct interval *speedup, struct error *err)
{
	struct heat heat = { race, { holder, challenger }, .start = clock__now() };
	double affordable = race->limit / (2 * race->run_seconds);
	size_t wanted = fmin(fmax(2 * pairs, CONFIRMING_SHARE * affordable),
			     fmin(fmax(affordable, FEWEST_CONFIRMING), INTERVAL_MAX_PAIRS));
	int ret = 0;

	while (!ret && heat.nr < wanted)
		ret = heat__run_pair(&heat, 2 * race->run_seconds * (wanted - heat.nr), err);
	progress__end();
	if (!ret && interval__estimate(speedup, heat.ratios, heat.nr, RACE_CONFIDENCE))
		ret = error__nomem(err);
	return ret;
}
