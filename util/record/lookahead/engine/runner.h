/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_ENGINE_RUNNER_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_ENGINE_RUNNER_H

#include "util/record/lookahead/engine/cache.h"
#include "util/record/lookahead/engine/code.h"

/* All that it takes to run ahead of one thread at a time. It gets faster with use. */
struct runner {
	const struct arch_model_ops *ops;
	struct model *model; /* load a thread's state into it, then call runner__run() */
	struct model_run run; /* the result */
	size_t certain, stable; /* numbers of its branches; memory.h defines the terms */

	struct memory memory;
	struct code code;
	struct code_cache cache;
};

/* Runs will end after @depth branches. Borrows @history. */
int runner__new(struct runner **out, const struct arch_model_ops *ops, size_t depth,
		struct page_history *history, struct error *err);

/*
 * Run ahead of @task, and be done soon after clock__now() reaches @deadline. @held is the usage
 * of a held thread, or NULL for a stopped one. @epoch is as for code__select().
 */
void runner__run(struct runner *runner, const struct task *task, const struct task_usage *held,
		 u64 epoch, u64 deadline);

#endif
