// SPDX-License-Identifier: GPL-2.0
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/base/debug.h"
#include "util/convert/assess.h"
#include "util/convert/live/background.h"
#include "util/convert/privileges.h"

#define NICE_STEP 10
/* The growth of the samples between verdicts. */
#define GROWTH 1.4
/*
 * One of many verdicts can pass by chance, and the recording's last samples then undo it. So a
 * second one, after this much growth, must agree.
 */
#define GROWTH_TO_CONFIRM 1.15
#define PASSES_NEEDED 2
/* After a verdict, the thread rests for this long, and for this many times the CPU time it took. */
#define REST_NS (250 * NSEC_PER_MSEC)
#define REST_FACTOR 20

static bool is_enough(const struct conversion *conversion)
{
	vec__for_each(&conversion->profiles, profile)
		if (!converted__is_enough(profile))
			return false;
	return conversion->profiles.nr;
}

/* The caller's options, with the one input at *@path, or with none. */
static struct convert_options background__options(const struct background *bg, const char **path)
{
	struct convert_options opts = *bg->opts;

	opts.messages = NULL; /* The conversion at the end gives them, once. */
	opts.inputs.v = path;
	opts.inputs.nr = !!path;
	return opts;
}

/* These are called with the lock held, and release it while they work. */

static void background__fail(struct background *bg, const struct error *err)
{
	if (err->code != bg->last_failure)
		bg->failure = *err;
	bg->last_failure = err->code;
}

static void background__delete_old_parts(struct background *bg)
{
	while (bg->max_parts && bg->parts.nr > bg->max_parts && bg->nr_added) {
		char *path = bg->parts.v[0];
		struct error err = {};
		int ret;

		memmove(bg->parts.v, bg->parts.v + 1, --bg->parts.nr * sizeof(path));
		bg->nr_added--;
		pthread_mutex_unlock(&bg->lock);
		ret = privileges__unlink(path);
		if (ret && ret != -ENOENT)
			error__format(&err, ret, "cannot delete %s: %m", path);
		free(path);
		pthread_mutex_lock(&bg->lock);
		if (err.code)
			background__fail(bg, &err);
	}
}

static int background__read_part(struct background *bg, const char *path, struct error *err)
{
	struct convert_options opts = background__options(bg, &path);
	int ret = convert__read(&bg->conversion, &opts, err);

	if (ret)
		error__prefix(err, "a part is left out of the profile: ");
	return ret;
}

static void background__add_parts(struct background *bg)
{
	background__delete_old_parts(bg);
	while (bg->nr_added < bg->parts.nr) {
		const char *path = bg->parts.v[bg->nr_added];
		struct error err;
		int ret;

		pthread_mutex_unlock(&bg->lock);
		ret = bg->opts ? background__read_part(bg, path, &err) : 0;
		pthread_mutex_lock(&bg->lock);
		if (ret)
			background__fail(bg, &err);
		bg->nr_added++;
		background__delete_old_parts(bg);
	}
	/* With no limit, the names are not needed again. */
	if (!bg->max_parts) {
		texts__exit(&bg->parts);
		bg->nr_added = 0;
	}
}

static void background__write_profiles(struct background *bg)
{
	struct convert_options opts = background__options(bg, NULL);
	struct error err;
	int ret;

	pthread_mutex_unlock(&bg->lock);
	ret = convert__run(&bg->conversion, &opts, &err);
	malloc_trim(0);
	pthread_mutex_lock(&bg->lock);
	bg->enough = !ret && is_enough(&bg->conversion);
	if (!ret && !bg->failure.code)
		bg->last_failure = 0;
	if (ret && ret != CONVERT_UNSAMPLED) {
		error__prefix(&err, "the profile is not brought up to date: ");
		background__fail(bg, &err);
	}
}

/* A failure only means "not yet". The conversion at the end explains one that lasts. */
static void background__give_verdict(struct background *bg)
{
	u64 start = clock__read(CLOCK_THREAD_CPUTIME_ID);
	const char *path = bg->to_judge;
	struct convert_options opts = background__options(bg, &path);
	struct conversion conversion = {};
	struct error err;
	bool passed;

	pthread_mutex_unlock(&bg->lock);
	opts.judge_only = true;
	passed = !convert__run(&conversion, &opts, &err) && is_enough(&conversion);
	conversion__exit(&conversion);
	pthread_mutex_lock(&bg->lock);

	bg->passes = passed ? bg->passes + 1 : 0;
	bg->enough = bg->passes >= PASSES_NEEDED;
	bg->next_samples = bg->judged_samples * (passed ? GROWTH_TO_CONFIRM : GROWTH);
	bg->next_time = clock__now() + REST_NS +
			(clock__read(CLOCK_THREAD_CPUTIME_ID) - start) * REST_FACTOR;
	bg->to_judge = NULL;
}

static void *background__main(void *arg)
{
	struct background *bg = arg;

	debug__mute_thread();
	/* On Linux, each thread has its own. */
	setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + NICE_STEP);
	pthread_mutex_lock(&bg->lock);
	while (!bg->ending) {
		if (bg->nr_added < bg->parts.nr) {
			background__add_parts(bg);
			if (bg->opts && !bg->ending)
				background__write_profiles(bg);
		} else if (bg->opts && bg->to_judge) {
			background__give_verdict(bg);
		} else {
			pthread_cond_wait(&bg->wake, &bg->lock);
		}
	}
	pthread_mutex_unlock(&bg->lock);
	return NULL;
}

int background__start(struct background *bg, struct error *err)
{
	int ret;

	pthread_mutex_init(&bg->lock, NULL);
	pthread_cond_init(&bg->wake, NULL);
	ret = -pthread_create(&bg->thread, NULL, background__main, bg);
	bg->started = !ret;
	if (ret)
		return error__set(
			err, ret,
			"cannot start a thread to convert in: %m; raise the limit (ulimit -u)");
	return 0;
}

void background__add_part(struct background *bg, const char *path)
{
	pthread_mutex_lock(&bg->lock);
	texts__add(&bg->parts, "%s", path);
	pthread_cond_signal(&bg->wake);
	pthread_mutex_unlock(&bg->lock);
}

void background__judge(struct background *bg, const char *path, u64 samples)
{
	pthread_mutex_lock(&bg->lock);
	if (!bg->to_judge && !bg->enough && samples > bg->next_samples &&
	    clock__now() >= bg->next_time) {
		bg->to_judge = path;
		bg->judged_samples = samples;
		pthread_cond_signal(&bg->wake);
	}
	pthread_mutex_unlock(&bg->lock);
}

bool background__has_enough(struct background *bg)
{
	bool enough;

	pthread_mutex_lock(&bg->lock);
	enough = bg->enough;
	pthread_mutex_unlock(&bg->lock);
	return enough;
}

bool background__take_failure(struct background *bg, struct error *err)
{
	bool failed;

	pthread_mutex_lock(&bg->lock);
	failed = bg->failure.code;
	if (failed)
		*err = bg->failure;
	bg->failure.code = 0;
	pthread_mutex_unlock(&bg->lock);
	return failed;
}

static void background__join(struct background *bg)
{
	if (!bg->started)
		return;
	pthread_mutex_lock(&bg->lock);
	bg->ending = true;
	pthread_cond_signal(&bg->wake);
	pthread_mutex_unlock(&bg->lock);
	pthread_join(bg->thread, NULL);
	bg->started = false;
}

void background__finish(struct background *bg)
{
	background__join(bg);
	pthread_mutex_lock(&bg->lock);
	background__add_parts(bg);
	pthread_mutex_unlock(&bg->lock);
}

void background__exit(struct background *bg)
{
	background__join(bg);
	texts__exit(&bg->parts);
	conversion__exit(&bg->conversion);
}
