// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#include <sys/prctl.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/record/lookahead/sampler/broker.h"
#include "util/record/lookahead/sandbox/confine.h"
#include "util/record/lookahead/sampler/scheduling.h"
#include "util/record/session/synth.h"

/* A stopped thread is let go this long after its run should have ended, whatever the worker does. */
#define GRACE_NS (100 * NSEC_PER_USEC)
#define MAX_ARREARS 3
/* A list of mappings of this size takes about 0.2 ms to read. */
#define SHORT_MAPS_SIZE (32 << 10)

static bool broker__has_ticked(const struct broker *broker, const struct tick *tick)
{
	unsigned int nr_regs = __builtin_popcountll(broker->sandbox->config->ops->sample_regs);

	return ring_view__has_ticked(&broker->ticks, nr_regs, tick->pid, tick->tid) ||
	       ring_view__has_ticked(&broker->first_ticks_view, nr_regs, tick->pid, tick->tid);
}

static void broker__send_files(struct broker *broker, const struct tick *tick)
{
	long switches = scheduling__switches();
	struct files_reply reply = { .woken = clock__now(), .error = -ESRCH };
	int socket = broker->channel->requests[SIDE_RECORDER];
	bool sent;

	if (tick->tid == broker->stopped || broker__has_ticked(broker, tick))
		reply.error = task_files__open(&reply.files, tick->pid, tick->tid);
	if (scheduling__switches() != switches)
		reply.woken = 0;
	if (!reply.error) {
		sent = sandbox__send(broker->sandbox, tick->tid, socket, &reply, sizeof(reply),
				     reply.files.fds);
		task_files__close(&reply.files);
		if (sent && broker->sandbox->config->reports_mappings)
			synth__comm(broker->backlog->rec, tick->pid, tick->tid,
				    broker->channel->withheld - 1);
		if (sent)
			return;
		reply = (struct files_reply){ .error = -EAGAIN };
	}
	channel__send(socket, &reply, sizeof(reply), NULL);
}

/* A real-time thread must never wait for us, and a sleeping one has nothing to show. */
static bool broker__request_stop(struct broker *broker, const struct tick *tick)
{
	enum outcome outcome = OUTCOME_MISSED;
	struct task_state state;
	int ret;

	if (task__read_state(tick->pid, tick->tid, &state) && (state.runnable || state.realtime)) {
		ret = state.realtime ? 0 : stops__request(&broker->stops, tick);
		if (state.realtime)
			outcome = OUTCOME_REALTIME;
		else if (!ret)
			return true;
		else if (task__check_access(tick->tid))
			outcome = OUTCOME_FORBIDDEN;
	}
	broker->outcomes[outcome]++;
	return false;
}

/*
 * Stops fail more often than holds, which would count against the code that needs them. So a
 * stop also stands for the time of those that failed before it.
 */
static void broker__settle_arrears(struct broker *broker, struct tick *tick)
{
	tick->period += min(broker->arrears, MAX_ARREARS * tick->period);
	broker->arrears = tick->period;
}

/* Returns whether a thread has been asked to stop. */
static bool broker__serve_request(struct broker *broker)
{
	struct request request;

	if (channel__receive(broker->channel->requests[SIDE_RECORDER], &request, sizeof(request),
			     NULL))
		return false;
	switch (request.kind) {
	case REQUEST_FILES:
		broker__send_files(broker, &request.tick);
		return false;
	case REQUEST_STOP:
	case REQUEST_LATE_STOP:
		if (!broker->sandbox->config->may_stop || !request.tick.period ||
		    !broker__has_ticked(broker, &request.tick))
			return false;
		if (request.kind == REQUEST_STOP)
			broker__settle_arrears(broker, &request.tick);
		if (!broker__request_stop(broker, &request.tick))
			return false;
		broker->late_stops += request.kind == REQUEST_LATE_STOP;
		return true;
	case REQUEST_END_FIRST_TICKS:
		if (broker->first_ticks)
			evlist__disable(broker->first_ticks);
		return false;
	}
	return false;
}

static bool broker__await_reply(struct broker *broker, const struct stop_job *job,
				struct stop_reply *reply)
{
	struct pollfd fds[] = { { broker->channel->stops[SIDE_RECORDER], POLLIN, 0 },
				{ broker->channel->requests[SIDE_RECORDER], POLLIN, 0 } };
	struct stop_reply any;

	for (u64 now; (now = clock__now()) < job->release;) {
		if (ppoll(fds, ARRAY_SIZE(fds), &(struct timespec){ 0, job->release - now },
			  NULL) <= 0)
			continue;
		if (fds[1].revents)
			broker__serve_request(broker);
		if (fds[0].revents && !channel__receive(fds[0].fd, &any, sizeof(any), NULL) &&
		    any.time == job->time) {
			*reply = any;
			return true;
		}
	}
	return false;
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

/* Have the worker run ahead of a stopped thread, and let the thread go. */
static void broker__sample(struct broker *broker, const struct stop *stop)
{
	const struct sampler_config *config = broker->sandbox->config;
	struct stop_job job = { .tick = stop->tick, .time = clock__now() };
	struct stop_reply reply = { .new_mappings = true };
	bool in_user = config->ops->read_stopped(job.tick.tid, &job.regs);
	/* Where the kernel writes no records, we write them. */
	bool describes = config->reports_mappings && in_user;
	char *maps = NULL;

	job.deadline = channel__deadline(broker->channel, job.time);
	job.release = job.deadline + GRACE_NS;
	broker->stopped = job.tick.tid;
	if (describes)
		broker->channel->withheld = job.time;
	if (!in_user)
		broker->outcomes[OUTCOME_IN_KERNEL]++;
	else if (!sandbox__send(broker->sandbox, job.tick.tid,
				broker->channel->stops[SIDE_RECORDER], &job, sizeof(job), NULL))
		broker->outcomes[OUTCOME_MISSED]++;
	else if (broker__await_reply(broker, &job, &reply))
		broker->spacing.usual_cost = min(reply.usual_cost,
						 (u64)(10 * HOLD_NS + MAX_MAPS_NS));
	if (reply.sampled)
		broker->arrears = 0;
	if (describes && reply.new_mappings) {
		synth__comm(broker->backlog->rec, job.tick.pid, job.tick.tid, job.time - 1);
		maps = read_short_maps(&job.tick);
	}
	broker->stopped = 0;
	stops__release(&broker->stops, stop);

	if (!describes)
		return;
	if (reply.new_mappings)
		synth__process(broker->backlog->rec, job.tick.pid, job.time - 1, maps);
	broker->channel->withheld = 0;
	backlog__add_address(broker->backlog, &job.tick, job.time, job.regs.ip);
}

static void broker__serve_stops(struct broker *broker, bool linger)
{
	struct stop stop;

	for (; stops__next(&broker->stops, linger, &stop); linger = false) {
		if (stop.tick.period) {
			broker__sample(broker, &stop);
		} else {
			broker->outcomes[OUTCOME_IN_KERNEL]++;
			stops__release(&broker->stops, &stop);
		}
	}
}

/* Returns whether a thread has been asked to stop. */
static bool broker__read_mailbox(struct broker *broker)
{
	struct tick tick;

	if (read(broker->mailbox[0], &tick, sizeof(tick)) != sizeof(tick))
		return false;
	broker->served += tick.period;
	broker->spacing.elapsed += tick.period;
	broker->unsampled += tick.period;
	if (spacing__wait(&broker->spacing, broker->sandbox->config->budget))
		return false;
	tick.period = broker->unsampled;
	broker->unsampled = broker->spacing.elapsed = 0;
	return broker__request_stop(broker, &tick);
}

void broker__post(struct broker *broker, const struct tick *tick)
{
	/* A broker that is this far behind can do without. */
	if (write(broker->mailbox[1], tick, sizeof(*tick)) < 0)
		return;
}

static void *broker__main(void *arg)
{
	struct broker *broker = arg;
	const struct sampler_config *config = broker->sandbox->config;
	struct pollfd fds[] = {
		{ broker->channel->requests[SIDE_RECORDER], POLLIN, 0 },
		{ broker->mailbox[0], POLLIN, 0 },
		{ broker->end_fd, POLLIN, 0 },
	};

	prctl(PR_SET_NAME, "broker");
	stops__init(&broker->stops, config->ops);
	confine__hide_page_frames();
	scheduling__raise_weight();
	scheduling__settle(broker->channel->cpu, config->online);
	while (!fds[2].revents) {
		bool asked = false;

		if (poll(fds, ARRAY_SIZE(fds), broker->stops.pending.nr ? 1 : -1) > 0) {
			asked |= fds[0].revents && broker__serve_request(broker);
			asked |= fds[1].revents && broker__read_mailbox(broker);
		}
		broker__serve_stops(broker, asked);
	}
	stops__exit(&broker->stops);
	return NULL;
}

int broker__start(struct broker *broker, struct error *err)
{
	int ret = pipe2(broker->mailbox, O_CLOEXEC | O_NONBLOCK) ? error__last() : 0;

	ret = ret ?: ring_view__init(&broker->ticks, broker->channel->ring_fd);
	ret = ret ?: ring_view__init(&broker->first_ticks_view, broker->channel->first_ring_fd);
	ret = ret ?: -pthread_create(&broker->thread, NULL, broker__main, broker);
	broker->started = !ret;
	if (!ret)
		return 0;
	return error__set(err, ret, "cannot start look-ahead's threads: %m; raise the limit (%s)",
			  ret == -EAGAIN ? "ulimit -u" : "ulimit -n");
}

void broker__join(struct broker *broker)
{
	if (broker->started) {
		/* A real-time thread may have its CPU. */
		pthread_setaffinity_np(broker->thread, sizeof(struct cpuset),
				       (const cpu_set_t *)broker->sandbox->config->online);
		pthread_join(broker->thread, NULL);
	}
	if (broker->mailbox[1]) {
		close(broker->mailbox[0]);
		close(broker->mailbox[1]);
	}
	ring_view__exit(&broker->ticks);
	ring_view__exit(&broker->first_ticks_view);
	broker->started = false;
	broker->mailbox[1] = 0;
}
