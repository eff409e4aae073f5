/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_LOOKAHEAD_RUNNER_H
#define AUTOFDO_UTIL_LOOKAHEAD_RUNNER_H

#include "util/lookahead/code.h"
#include "util/lookahead/task.h"

/* All that it takes to run ahead of one thread at a time. It gets faster with use. */
struct runner {
	const struct arch_model_ops *ops;
	struct model *model; /* load a thread's state into it, then call runner__run() */
	struct model_run run; /* the result */

	struct model_memory view;
	struct memory memory;
	struct code code;
};

/* Runs will end after @depth branches. */
int runner__new(struct runner **out, const struct arch_model_ops *ops, size_t depth,
		struct error *err);
void runner__delete(struct runner *runner);

/* Run ahead of @task, which must not run meanwhile. @epoch is as in struct code_identity. */
void runner__run(struct runner *runner, const struct task *task, u64 epoch);

#endif
