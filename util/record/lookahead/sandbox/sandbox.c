// SPDX-License-Identifier: GPL-2.0
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/base/debug.h"
#include "util/record/lookahead/sandbox/confine.h"
#include "util/record/lookahead/sandbox/sandbox.h"
#include "util/record/lookahead/sandbox/scheduling.h"

/* A run that takes this long is stuck. */
#define STUCK_NS (2 * NSEC_PER_SEC)
/* A real-time thread can keep a worker off its CPU, and so from starting or ending, for 1 s. */
#define START_MS 10000
#define END_MS 100
/* A sandbox is not replaced sooner than this, which grows while they keep being short-lived. */
#define LEAST_LIFE_NS (50 * NSEC_PER_MSEC)
#define MOST_LIFE_NS (3 * NSEC_PER_SEC)

static int keep_own_descriptors(const struct sandbox_config *config, int control, struct error *err)
{
	VEC(int) keep = {};
	int ret;

	vec__push(&keep, control);
	vec__for_each(&config->channels, channel)
		vec__push(&keep, channel->sockets[SIDE_SANDBOX]);
	ret = confine__descriptors(keep.v, keep.nr, err);
	vec__exit(&keep);
	return ret;
}

static int set_up(const struct sandbox_config *config, int control, struct error *err)
{
	int ret;

	/* With autogroup, a session has its own share of the CPU however many threads are busy. */
	setsid();
	scheduling__raise_weight();
	/* Further arenas would grow by mprotect(), which the filter refuses. */
	mallopt(M_ARENA_MAX, 1);
	ret = keep_own_descriptors(config, control, err);
	if (!ret)
		ret = workers__init(config, err);
	if (!ret)
		ret = confine__privileges(err);
	if (ret)
		return ret;
	/* A change of user would have undone this. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	ret = workers__start(err);
	if (!ret)
		ret = confine__system_calls(err);
	if (!ret)
		workers__release();
	return ret;
}

static __noreturn void sandbox__main(const struct sandbox_config *config, int control)
{
	struct error err = {};
	int ret;

	prctl(PR_SET_NAME, "lookahead-box");
	ret = set_up(config, control, &err);
	channel__send(control, &err, sizeof(err), NULL);
	while (!ret && poll(&(struct pollfd){ control, POLLIN, 0 }, 1, -1) <= 0)
		;
	_exit(!!ret);
}

static bool sandbox__has_ended(const struct sandbox *sandbox, int timeout_ms)
{
	struct pollfd end = { sandbox->control, 0, 0 };

	return poll(&end, 1, timeout_ms) > 0;
}

static void sandbox__end(struct sandbox *sandbox)
{
	if (!sandbox->pid)
		return;
	/* Once it has ended, the recorder may have reaped it among the workload's orphans. */
	if (!sandbox__has_ended(sandbox, 0)) {
		kill(sandbox->pid, SIGKILL);
		shutdown(sandbox->control, SHUT_WR);
	}
	if (sandbox__has_ended(sandbox, END_MS))
		waitpid(sandbox->pid, NULL, 0);
	close(sandbox->control);
	sandbox->pid = 0;
}

static int sandbox__start(struct sandbox *sandbox, struct error *err)
{
	struct error outcome;
	int control[2];
	pid_t pid;

	sandbox->started = clock__now();
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control))
		return error__errno(err, "cannot start its sandbox: %m");
	pid = fork();
	if (!pid)
		sandbox__main(sandbox->config, control[SIDE_SANDBOX]);
	if (pid < 0) {
		int ret = error__errno(err, "cannot start its sandbox: %m");

		close(control[SIDE_SANDBOX]);
		close(control[SIDE_RECORDER]);
		return ret;
	}
	close(control[SIDE_SANDBOX]);
	sandbox->control = control[SIDE_RECORDER];
	sandbox->pid = pid;

	poll(&(struct pollfd){ sandbox->control, POLLIN, 0 }, 1, START_MS);
	if (channel__receive(sandbox->control, &outcome, sizeof(outcome), NULL))
		error__format(&outcome, -EIO, "its sandbox did not start");
	if (!outcome.code)
		return 0;
	sandbox__end(sandbox);
	return error__set(err, outcome.code, "%.*s", (int)sizeof(outcome.msg) - 1, outcome.msg);
}

int sandbox__init(struct sandbox *sandbox, const struct sandbox_config *config, struct error *err)
{
	*sandbox = (struct sandbox){ .config = config,
				     .lock = PTHREAD_RWLOCK_INITIALIZER,
				     .min_life = LEAST_LIFE_NS };
	return sandbox__start(sandbox, err);
}

void sandbox__exit(struct sandbox *sandbox)
{
	sandbox__end(sandbox);
}

static bool sandbox__is_stuck(const struct sandbox *sandbox)
{
	vec__for_each(&sandbox->config->channels, channel) {
		u64 since = channel->shared->busy_since;

		if (since && clock__now() - since > STUCK_NS)
			return true;
	}
	return false;
}

/* What the last sandbox left unread is not for the next. */
static void discard_messages(int socket)
{
	char byte;

	while (recv(socket, &byte, 1, MSG_DONTWAIT) > 0)
		;
}

void sandbox__watch(struct sandbox *sandbox)
{
	bool crashed = !sandbox->pid || sandbox__has_ended(sandbox, 0) ||
		       sandbox__is_stuck(sandbox);
	u64 life = clock__now() - sandbox->started;
	struct error err;

	if ((!crashed && !sandbox->wrong_owner) || life < sandbox->min_life)
		return;
	sandbox->min_life = life > 2 * MOST_LIFE_NS ? LEAST_LIFE_NS :
						      min(2 * sandbox->min_life, (u64)MOST_LIFE_NS);
	sandbox->crashes += crashed;

	pthread_rwlock_wrlock(&sandbox->lock);
	sandbox__end(sandbox);
	vec__for_each(&sandbox->config->channels, channel) {
		discard_messages(channel->sockets[SIDE_SANDBOX]);
		channel->shared->busy_since = 0;
	}
	sandbox->owner = 0;
	sandbox->wrong_owner = false;
	if (sandbox__start(sandbox, &err))
		pr_debug("look-ahead: %s", err.msg);
	pthread_rwlock_unlock(&sandbox->lock);
}

bool sandbox__send(struct sandbox *sandbox, struct channel *channel, const struct job *job)
{
	unsigned long long owner = job->task.owner, bound = 0;
	bool sent = false;

	if (!owner || pthread_rwlock_tryrdlock(&sandbox->lock))
		return false;
	if (atomic_compare_exchange_strong(&sandbox->owner, &bound, owner) || bound == owner)
		sent = channel__send(channel->sockets[SIDE_RECORDER], job, sizeof(*job),
				     job->task.fds);
	else
		sandbox->wrong_owner = true;
	pthread_rwlock_unlock(&sandbox->lock);
	return sent;
}
