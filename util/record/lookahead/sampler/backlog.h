/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_BACKLOG_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_BACKLOG_H

/*
 * Turns runs and ticks into perf.data records, which hold code addresses only: no registers, and
 * no data. Workers only queue their runs, so that the program need not wait while they are written.
 */

#include <pthread.h>
#include "util/record/lookahead/sampler/deferred.h"
#include "util/record/lookahead/sampler/paths.h"
#include "util/record/lookahead/sampler/rates.h"
#include "util/record/lookahead/sampler/restarts.h"
#include "util/record/lookahead/sampler/throttle.h"
#include "util/record/session/recording.h"

/* The file's events, in their order there. */
enum {
	BACKLOG_RUNS,
	BACKLOG_TICKS,
	BACKLOG_RATES,
};

/* All samples have the same fields. Ticks and rates have an empty stack, as some tools expect one. */
#define BACKLOG_SAMPLE_TYPE (PLAN_SAMPLE_TYPE | PERF_SAMPLE_PERIOD | PERF_SAMPLE_BRANCH_STACK)

struct address_sample {
	struct sample_head head;
	u64 period, nr;
};

struct backlog {
	struct recording *rec; /* set it before the first sample */
	struct throttle *throttle; /* it is told of each run; NULL if the user chose the rate */
	/*
	 * Numbers of branches: those that other threads cannot have misled, those that they may have
	 * but that earlier runs confirm, and those that were left out.
	 */
	u64 certain, doubted, cut;

	struct paths paths;
	struct rates rates;
	struct restarts restarts;
	struct deferred deferred;
	struct hashmap first_runs; /* the time of each process's first run in this part */
	struct model_branch *branches; /* room for one run */
	u16 *cycles;
	pthread_mutex_t lock; /* guards ->addresses */
	VEC(struct address_sample) addresses;
};

/* @backlog starts zeroed. @end_fd becomes readable when sampling is to end. */
void backlog__init(struct backlog *backlog, size_t depth, int end_fd);
void backlog__exit(struct backlog *backlog);

/* Queue the address of a tick. Any thread may call this. */
void backlog__add_address(struct backlog *backlog, const struct tick *tick, u64 time, u64 ip);
/* Queue a measurement of how often @addr runs in a second of user time. Any thread may call this. */
void backlog__add_rate(struct backlog *backlog, pid_t pid, pid_t tid, u64 addr, u64 rate);
/* Write the addresses, and the runs in the @nr @channels, as of no time before @earliest. */
void backlog__flush(struct backlog *backlog, struct channel *channels, size_t nr, u64 earliest);

#endif
