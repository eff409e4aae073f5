// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/lookahead/runner.h"

static void *runner__data(struct model_memory *view, u64 addr, size_t size, bool write)
{
	struct runner *runner = container_of(view, struct runner, view);
	void *at = memory__data(&runner->memory, addr, size, write);

	view->failure = runner->memory.failure;
	return at;
}

static const u8 *runner__code(struct model_memory *view, u64 page)
{
	struct runner *runner = container_of(view, struct runner, view);
	const u8 *bytes = code__page(&runner->code, &runner->memory, page);

	view->failure = runner->memory.failure;
	return bytes;
}

int runner__new(struct runner **out, const struct arch_model_ops *ops, size_t depth,
		struct error *err)
{
	struct runner *runner = calloc(1, sizeof(*runner));
	int ret;

	if (!runner)
		return error__nomem(err);
	runner->ops = ops;
	runner->view = (struct model_memory){ .data = runner__data, .code = runner__code };
	runner->run = (struct model_run){ .memory = &runner->view, .depth = depth };
	runner->run.branches = calloc(depth, sizeof(*runner->run.branches));
	if (!runner->run.branches || memory__init(&runner->memory))
		ret = error__nomem(err);
	else
		ret = ops->create(&runner->model, err);
	if (ret)
		runner__delete(runner);
	else
		*out = runner;
	return ret;
}

void runner__delete(struct runner *runner)
{
	if (!runner)
		return;
	runner->ops->delete (runner->model);
	memory__exit(&runner->memory);
	code__exit(&runner->code);
	free(runner->run.branches);
	free(runner);
}

void runner__run(struct runner *runner, const struct task *task, u64 epoch)
{
	const struct code_identity identity = { task->state.program, task->state.image + task->pid,
						epoch };
	struct model_run *run = &runner->run;

	/* The second try decodes everything afresh. */
	for (int tries = 0; tries < 2; tries++) {
		memory__reset(&runner->memory, task->tid, task->maps_fd);
		code__select(&runner->code, &identity);
		run->code_version = runner->code.version;
		runner->ops->run(runner->model, run);
		code__check(&runner->code, &runner->memory, run);
		if (!runner->code.stale)
			return;
	}
	run->nr = 0;
	run->end = MODEL_NEW_CODE;
}
