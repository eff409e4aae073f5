/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_CHANNEL_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_CHANNEL_H

/*
 * What passes between the recorder and the sandbox. For each CPU, a worker in the sandbox and a
 * broker in the recorder share a channel. The recorder trusts nothing that comes through it.
 */

#include "arch/model.h"
#include "util/base/clock.h"
#include "util/record/lookahead/sampler/task.h"

/* A thread that is due a sample, which will stand for @period ns of its time in user mode. */
struct tick {
	pid_t pid, tid;
	u64 period;
};

/* What became of a tick. */
enum outcome {
	OUTCOME_HELD,
	OUTCOME_STOPPED,
	OUTCOME_MISSED, /* the thread ran on, slept or ended */
	OUTCOME_IN_KERNEL, /* or in another state that the model cannot start from */
	OUTCOME_32_BIT,
	OUTCOME_FORBIDDEN,
	OUTCOME_REALTIME,
	OUTCOME_OVERFLOW, /* the file could not be written fast enough */
	OUTCOME_MAX,
	OUTCOME_NEEDS_STOP, /* not final */
};

struct run_stats {
	u64 outcomes[OUTCOME_MAX], ends[MODEL_END_MAX];
	u64 busy; /* ns that sampling took */
	u64 served; /* ns of the target's CPU time, in all */
};

/* A worker asks, and for REQUEST_FILES waits for a struct files_reply. */
struct request {
	enum {
		REQUEST_FILES,
		REQUEST_STOP, /* the thread was held, and the run needs more registers */
		REQUEST_LATE_STOP, /* the thread could not be held */
		REQUEST_END_FIRST_TICKS,
	} kind;
	struct tick tick;
};

/* It comes with the descriptors. */
struct files_reply {
	int error;
	/* When the broker woke, or 0 if it then lost its CPU before it read the thread's usage. */
	u64 woken;
	struct task_files files;
};

/* A broker has stopped a thread, and waits for a struct stop_reply until @release. */
struct stop_job {
	struct tick tick;
	u64 time, deadline, release; /* of the stop, for the run, and for the reply */
	struct model_registers regs;
};

struct stop_reply {
	u64 time; /* the job's */
	u64 usual_cost; /* as in struct spacing */
	bool sampled;
	bool new_mappings; /* the run went through code that none before it had, or there was none */
};

/* A finished run. Its branches follow it, and then their cycles. */
struct queued_run {
	struct tick tick;
	u64 time, program;
	u64 nr, certain, stable;
	u64 blocked; /* not 0 if it ended at something in the program, rather than at a limit of ours */
};

/* In memory that both sides map. */
struct channel_shared {
	atomic_uint head, tail; /* of the queue of runs, which follows */
	atomic_ullong busy_since; /* when the worker's present run began, or 0 */
	atomic_ullong maps_ns; /* the most that recent runs took to read all of /proc/PID/maps */
	struct run_stats stats;
};

enum {
	SIDE_RECORDER,
	SIDE_SANDBOX
};

struct channel {
	int cpu;
	int ring_fd, first_ring_fd; /* the timers' ring buffers, or -1 */
	int requests[2], stops[2]; /* sockets, by SIDE_* */
	struct channel_shared *shared;
	size_t depth, nr_slots;
	/* The time of a run that stays in the queue until its mappings are in the recording, or 0. */
	atomic_ullong withheld;
};

/* Set the first three members first. 0 or -errno; exit also after a failure. */
int channel__init(struct channel *channel, size_t depth, size_t nr_slots);
void channel__exit(struct channel *channel);

/* A run is given this long, and the time to read the mappings where the kernel needs that. */
#define HOLD_NS (900 * NSEC_PER_USEC)
#define MAX_MAPS_NS (10 * NSEC_PER_MSEC)

/* When a run must end, after a tick or a stop at @time. */
u64 channel__deadline(const struct channel *channel, u64 time);

/* Send one message, with NR_TASK_FILES descriptors unless @fds is NULL. Never blocks. */
bool channel__send(int socket, const void *message, size_t size, const int *fds);
/* Receive one of just this size: 0, -EAGAIN if none is there, -EMFILE or another -errno. */
int channel__receive(int socket, void *message, size_t size, int *fds);

/* For the worker. False if the queue is full. */
bool channel__push(struct channel *channel, const struct queued_run *head,
		   const struct model_run *run);
/* For the recorder: copy the oldest run out, to buffers for ->depth branches. False if none. */
bool channel__pop(struct channel *channel, struct queued_run *head, struct model_branch *branches,
		  u16 *cycles);

#endif
