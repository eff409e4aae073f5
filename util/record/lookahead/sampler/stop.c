// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/base/file.h"
#include "util/record/lookahead/sampler/stop.h"
#include "util/record/lookahead/sampler/tracer.h"
#include "util/record/lookahead/sandbox/scheduling.h"
#include "util/record/session/synth.h"

/* A stopped thread is let go this long after its run should have ended, whatever the worker does. */
#define GRACE_NS (100 * NSEC_PER_USEC)
/* What a stop costs the thread, beside the time for which it is stopped. */
#define STOP_COST_NS (40 * NSEC_PER_USEC)
/* A list of mappings of this size takes about 0.2 ms to read. */
#define SHORT_MAPS_SIZE (32 << 10)

/* Returns OUTCOME_STOPPED if the thread has been asked to stop. */
static enum outcome request_stop(struct sampler *sampler, struct tracer *tracer,
				 const struct tick *tick)
{
	long switches = scheduling__switches();
	struct task_state state;

	if (!task__read_state(tick->pid, tick->tid, &state))
		return OUTCOME_MISSED;
	/* A real-time thread must never wait for us. */
	if (state.realtime)
		return OUTCOME_REALTIME;
	if (state.has_siblings &&
	    call__may_interrupt_sibling(&sampler->group->fragile, tick->pid, tick->tid, &state))
		return OUTCOME_UNSAFE;
	/* A sleeping thread has nothing to show. */
	if (!state.runnable)
		return OUTCOME_MISSED;
	/* If we have been off the CPU, what was found above may be long out of date. */
	if (scheduling__switches() != switches)
		return OUTCOME_MISSED;
	if (!tracer__request(tracer, tick))
		return OUTCOME_STOPPED;
	return task__check_access(tick->tid) ? OUTCOME_FORBIDDEN : OUTCOME_MISSED;
}

/* Returns whether a thread has been asked to stop. */
static bool read_mailbox(struct sampler *sampler, struct tracer *tracer)
{
	enum outcome outcome;
	struct tick tick;

	if (read(sampler->mailbox[0], &tick, sizeof(tick)) != sizeof(tick))
		return false;
	sampler->served += tick.period;
	sampler->spacing.elapsed += tick.period;
	sampler->unsampled += tick.period;
	if (spacing__wait(&sampler->spacing, &sampler->group->budget))
		return false;
	tick.period = sampler->unsampled;
	sampler->unsampled = 0;
	outcome = request_stop(sampler, tracer, &tick);
	if (outcome != OUTCOME_STOPPED) {
		sampler->outcomes[outcome]++;
		sampler->spacing.elapsed = 0;
	}
	return outcome == OUTCOME_STOPPED;
}

/* Have the worker run ahead of the thread. Returns whether its mappings need to be recorded. */
static bool run_job(struct sampler *sampler, struct job *job)
{
	struct pollfd replies = { sampler->channel->sockets[SIDE_RECORDER], POLLIN, 0 };
	struct task *task = sampler__get_task(sampler, &job->tick);
	struct job_reply reply;
	bool sent;

	if (!task)
		return true;
	job->deadline = channel__deadline(sampler->channel, job->time);
	job->release = job->deadline + GRACE_NS;
	sent = sampler__send(sampler, task, job);
	task__put(task);
	for (u64 now; sent && (now = clock__now()) < job->release;) {
		if (ppoll(&replies, 1, &(struct timespec){ 0, job->release - now }, NULL) > 0 &&
		    !channel__receive(replies.fd, &reply, sizeof(reply), NULL) &&
		    reply.time == job->time)
			return reply.new_mappings;
	}
	return true;
}

/*
 * Once a thread is let go, it may exit or run another program. So its mappings are read while it
 * is stopped, unless there are so many that it would wait long; the result is then NULL.
 */
static char *read_short_maps(const struct tick *tick)
{
	char path[64], *maps;
	size_t size;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/maps", tick->pid, tick->tid);
	return file__read(path, SHORT_MAPS_SIZE, &maps, &size, NULL) ? NULL : maps;
}

/* Sample a stopped thread, and let it go. @named has the threads whose names are recorded. */
static void sample(struct sampler *sampler, struct tracer *tracer, const struct stop *stop,
		   pid_t named[64])
{
	struct backlog *backlog = &sampler->group->backlog;
	struct job job = { .tick = stop->tick, .time = clock__now() };
	pid_t pid = job.tick.pid, tid = job.tick.tid;
	bool new_mappings;
	char *maps = NULL;

	if (!job.tick.period || !tracer->ops->read_stopped(tid, &job.regs)) {
		sampler->outcomes[OUTCOME_IN_KERNEL]++;
		tracer__release(tracer, stop);
		return;
	}
	sampler->channel->withheld = job.time;
	new_mappings = run_job(sampler, &job);
	if (new_mappings || named[tid % 64] != tid)
		synth__comm(backlog->rec, pid, tid, job.time - 1);
	named[tid % 64] = tid;
	if (new_mappings)
		maps = read_short_maps(&job.tick);
	tracer__release(tracer, stop);
	sampler__charge(sampler, STOP_COST_NS);

	if (new_mappings)
		synth__process(backlog->rec, pid, job.time - 1, maps);
	sampler->channel->withheld = 0;
	backlog__add_address(backlog, &job.tick, job.time, job.regs.ip);
}

void sampler__stop_threads(struct sampler *sampler)
{
	struct pollfd fds[] = { { sampler->mailbox[0], POLLIN, 0 },
				{ sampler->group->end_fd, POLLIN, 0 } };
	struct tracer tracer;
	pid_t named[64] = {};

	tracer__init(&tracer, sampler->group->sandbox.config->ops);
	while (!fds[1].revents) {
		bool asked = poll(fds, ARRAY_SIZE(fds), tracer.pending.nr ? 1 : -1) > 0 &&
			     fds[0].revents && read_mailbox(sampler, &tracer);
		struct stop stop;

		for (; tracer__next(&tracer, asked, &stop); asked = false)
			sample(sampler, &tracer, &stop, named);
	}
	tracer__exit(&tracer);
}
