/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_CHANNEL_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_CHANNEL_H

/*
 * What passes between the recorder and the sandbox. On each CPU, a sampler in the recorder sends
 * jobs to a worker in the sandbox, and the worker queues the runs in shared memory. The recorder
 * trusts nothing that comes back.
 */

#include <stdatomic.h>
#include "arch/model.h"
#include "util/base/clock.h"
#include "util/record/lookahead/engine/task.h"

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
	OUTCOME_UNSAFE, /* a stop could have interrupted another thread's system call */
	OUTCOME_OVERFLOW, /* the file could not be written fast enough */
	OUTCOME_MAX,
};

/* A request to run ahead of a thread. The descriptors of its task are sent with it. */
struct job {
	struct tick tick;
	struct task task;
	u64 time; /* of the tick or the stop */
	u64 deadline; /* for the run */
	u64 epoch; /* see code__select() */
	/* For a stopped thread, the time until which the sampler waits for a reply; else 0. */
	u64 release;
	bool restarted; /* The sample is from a restart point (see sampler/restarts.h). */
	struct task_usage usage; /* of a held thread, which has run if this changes */
	struct model_registers regs;
};

/* The worker sends this when it is done with a stopped thread. */
struct job_reply {
	u64 time; /* the job's */
	bool new_mappings; /* false if earlier runs went through all the mappings that this did */
};

/* A finished run. Its branches follow it, and then their cycles. */
struct queued_run {
	struct tick tick;
	u64 time, program;
	u64 start; /* the address of its first instruction */
	u64 nr, certain, stable; /* numbers of branches; see engine/memory.h */
	u32 blocked; /* not 0 if it ended at an instruction that no run gets past */
	u32 predicted; /* the model's */
	u32 unknown; /* not 0 if it ended with MODEL_UNKNOWN */
	u32 restarted; /* the job's */
};

/* Totals of one CPU's workers. */
struct run_stats {
	u64 outcomes[OUTCOME_MAX], ends[MODEL_END_MAX];
	u64 busy; /* CPU time, in ns */
	u64 branches;
};

/* Both sides map this. */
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
	int sockets[2]; /* by SIDE_* */
	struct channel_shared *shared;
	size_t depth, nr_slots;
	/* The time of a run that stays in the queue until its mappings are in the recording, or 0. */
	atomic_ullong withheld;
};

/* Returns 0 or -errno. Call channel__exit() after a failure too. */
int channel__init(struct channel *channel, int cpu, size_t depth, size_t nr_slots);
void channel__exit(struct channel *channel);

/* A run is given this long, and the time to read the mappings where the kernel needs that. */
#define HOLD_NS (900 * NSEC_PER_USEC)
#define MAX_MAPS_NS (10 * NSEC_PER_MSEC)

/* When a run must end, after a tick or a stop at @time. */
u64 channel__deadline(const struct channel *channel, u64 time);

/* Send one message, with NR_TASK_FILES descriptors unless @fds is NULL. This never blocks. */
bool channel__send(int socket, const void *message, size_t size, const int *fds);
/* Receive a message of exactly @size bytes. Returns 0, -EAGAIN if none is there, or -errno. */
int channel__receive(int socket, void *message, size_t size, int *fds);

/* The worker queues a run. Returns false if the queue is full. */
bool channel__push(struct channel *channel, const struct queued_run *head,
		   const struct model_run *run);
/* The recorder copies the oldest run to buffers for ->depth branches. False if there is none. */
bool channel__pop(struct channel *channel, struct queued_run *head, struct model_branch *branches,
		  u16 *cycles);

#endif
