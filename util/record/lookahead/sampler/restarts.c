// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <linux/hw_breakpoint.h>
#include <linux/kernel.h>
#include "util/base/hashmap.h"
#include "util/record/lookahead/sampler/restarts.h"
#include "util/record/plan/target.h"

#define REGION_SIZE 256
/* Restart points are used while ->need is above this. It follows about this many runs. */
#define LEAST_NEED 0.25
#define NEED_RUNS 16
/* A run must pass a restart point in each stretch of one part in this of its length. */
#define LEAST_PASSES 3
/* A run that goes far adds 1 to the score of its start, and one that ends at once takes this off. */
#define FAILURE_SCORE 2
#define MAX_SCORE 8
/* This many branch targets of a run are considered for a try. */
#define CANDIDATES 16
/*
 * A point loses this much if the thread is late to reach it. The time includes that of the sample,
 * which differs between machines, so it must also be some times the least that has been seen.
 */
#define LATE_SCORE 4
#define LATE_NS (100 * NSEC_PER_USEC)
#define LATE_FACTOR 4

static s8 *restarts__score(struct restarts *restarts, u64 program, u64 ip)
{
	return &restarts->scores[hash_pair(program, ip) % ARRAY_SIZE(restarts->scores)];
}

/* Return the region that holds @ip. It takes the place of any other with the same index. */
static struct restart_region *restarts__region(struct restarts *restarts, u64 program, u64 ip)
{
	u64 key = hash_pair(program, ip / REGION_SIZE);
	struct restart_region *region = &restarts->regions[key % ARRAY_SIZE(restarts->regions)];

	if (region->key != key)
		*region = (struct restart_region){ .key = key };
	return region;
}

static void restarts__note_need(struct restarts *restarts, bool needed)
{
	restarts->need += (needed - restarts->need) / NEED_RUNS;
}

void restarts__add_failure(struct restarts *restarts, const struct queued_run *run)
{
	s8 *score = restarts__score(restarts, run->program, run->start);

	pthread_mutex_lock(&restarts->lock);
	restarts__note_need(restarts, true);
	restarts__region(restarts, run->program, run->start)->has_failed = true;
	*score = max(*score - FAILURE_SCORE, -MAX_SCORE);
	pthread_mutex_unlock(&restarts->lock);
}

/* Whether the @nr @branches keep passing @point. Runs from any other would favour the code near it. */
static bool keeps_passing(const struct model_branch *branches, size_t nr, u64 point)
{
	size_t last = 0;

	for (size_t i = 1; i < nr; i++) {
		if (branches[i - 1].to <= point && point <= branches[i].from)
			last = i;
		else if (i - last > nr / LEAST_PASSES)
			return false;
	}
	return last;
}

/* Make @point the restart point for the code of @run, except where another has done as well. */
static void restarts__offer(struct restarts *restarts, const struct queued_run *run,
			    const struct model_branch *branches, u64 point)
{
	s8 score = *restarts__score(restarts, run->program, point);

	for (size_t i = 0; i < 2 * run->nr; i++) {
		u64 ip = i % 2 ? branches[i / 2].to : branches[i / 2].from;
		struct restart_region *region = restarts__region(restarts, run->program, ip);

		if (!region->point ||
		    *restarts__score(restarts, run->program, region->point) < score)
			region->point = point;
	}
}

/* Ticks seldom fall on the best points, such as where a call returns. So give a branch target a try. */
static void restarts__explore(struct restarts *restarts, const struct queued_run *run,
			      const struct model_branch *branches)
{
	for (int i = 0; i < CANDIDATES; i++) {
		u64 point = branches[hash_pair(run->time, i) % run->nr].to;
		s8 *score = restarts__score(restarts, run->program, point);

		if (*score >= 0 && keeps_passing(branches, run->nr, point)) {
			*score = *score ?: 1;
			restarts__offer(restarts, run, branches, point);
			return;
		}
	}
}

static void restarts__learn(struct restarts *restarts, const struct queued_run *run,
			    const struct model_branch *branches)
{
	s8 *score = restarts__score(restarts, run->program, run->start);

	if (keeps_passing(branches, run->nr, run->start)) {
		*score = min(*score + 1, MAX_SCORE);
		restarts__offer(restarts, run, branches, run->start);
	} else if (run->restarted) {
		*score = -MAX_SCORE;
	}
	if (*score < MAX_SCORE)
		restarts__explore(restarts, run, branches);
}

void restarts__add_run(struct restarts *restarts, const struct queued_run *run,
		       const struct model_branch *branches)
{
	pthread_mutex_lock(&restarts->lock);
	restarts__note_need(restarts, run->restarted);
	if (restarts->need > LEAST_NEED / 2)
		restarts__learn(restarts, run, branches);
	pthread_mutex_unlock(&restarts->lock);
}

u64 restarts__find(struct restarts *restarts, u64 program, u64 ip)
{
	const struct restart_region *region;
	u64 point = 0;

	if (pthread_mutex_trylock(&restarts->lock))
		return 0;
	region = restarts__region(restarts, program, ip);
	if (restarts->need > LEAST_NEED && region->has_failed && region->point &&
	    *restarts__score(restarts, program, region->point) > 0)
		point = region->point;
	pthread_mutex_unlock(&restarts->lock);
	return point;
}

bool restart__arm(struct restart *restart, pid_t tid, int cpu, const struct perf_event_attr *timer,
		  int ring_fd)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(attr),
		.bp_type = HW_BREAKPOINT_X,
		.bp_addr = restart->point,
		.bp_len = sizeof(long),
		.sample_period = RESTART_PERIOD,
		.sample_type = timer->sample_type,
		.sample_regs_user = timer->sample_regs_user,
		.sample_stack_user = timer->sample_stack_user,
		.use_clockid = timer->use_clockid,
		.clockid = timer->clockid,
		.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
		.wakeup_events = 1,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int fd;

	/* A debugger may want all the debug registers. */
	if (task__status(tid, "TracerPid", 10))
		return false;
	fd = syscall(SYS_perf_event_open, &attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	/* The second call enables the event until its first sample. */
	if (fd >= 0 && (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) ||
			ioctl(fd, PERF_EVENT_IOC_REFRESH, 1))) {
		close(fd);
		return false;
	}
	restart->fd = fd;
	return fd >= 0;
}

void restarts__disarm(struct restarts *restarts, const struct restart *restart)
{
	s8 *score = restarts__score(restarts, restart->program, restart->point);
	struct {
		u64 hits, cpu_time;
	} wait = {};

	if (read(restart->fd, &wait, sizeof(wait)) > 0 && !pthread_mutex_trylock(&restarts->lock)) {
		if (wait.hits && (!restarts->least_wait || wait.cpu_time < restarts->least_wait))
			restarts->least_wait = wait.cpu_time;
		if (wait.cpu_time > max_t(u64, LATE_NS, LATE_FACTOR * restarts->least_wait))
			*score = max(*score - LATE_SCORE, -MAX_SCORE);
		pthread_mutex_unlock(&restarts->lock);
	}
	close(restart->fd);
}
