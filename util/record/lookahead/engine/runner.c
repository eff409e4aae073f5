// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/record/lookahead/engine/runner.h"

static const u8 *runner__code(struct model_memory *view, u64 page)
{
	struct runner *runner = container_of(view, struct runner, memory.view);
	const u8 *bytes = code__page(&runner->code, &runner->memory, page);

	view->failure = runner->memory.failure;
	return bytes;
}

static struct model_module runner__module(struct model_memory *view, u64 addr)
{
	struct runner *runner = container_of(view, struct runner, memory.view);

	return code__module(&runner->code, &runner->memory, addr);
}

static void runner__delete(struct runner *runner)
{
	runner->ops->delete (runner->model);
	memory__exit(&runner->memory);
	code__exit(&runner->code);
	code_cache__exit(&runner->cache);
	free(runner->run.branches);
	free(runner->run.cycles);
	free(runner);
}

int runner__new(struct runner **out, const struct arch_model_ops *ops, size_t depth,
		struct page_history *history, struct error *err)
{
	struct runner *runner = xcalloc(1, sizeof(*runner));
	int ret;

	runner->ops = ops;
	runner->memory.view.code = runner__code;
	runner->memory.view.module = runner__module;
	runner->run = (struct model_run){ .memory = &runner->memory.view, .depth = depth };
	runner->run.branches = xcalloc(depth, sizeof(*runner->run.branches));
	runner->run.cycles = xcalloc(depth + 1, sizeof(*runner->run.cycles));
	memory__init(&runner->memory, history);
	ret = code_cache__init(&runner->cache, err);
	if (!ret)
		ret = ops->create(&runner->model, &runner->cache.view, err);
	if (ret)
		runner__delete(runner);
	else
		*out = runner;
	return ret;
}

void runner__run(struct runner *runner, const struct task *task, const struct task_usage *held,
		 u64 epoch, u64 deadline)
{
	struct model_run *run = &runner->run;

	if (code_cache__make_room(&runner->cache))
		runner->ops->forget_code(runner->model);
	/* The second try decodes everything afresh. */
	for (int tries = 0; tries < 2; tries++) {
		memory__reset(&runner->memory, task, held, deadline);
		code__select(&runner->code, task->state.program, epoch);
		run->code_version = runner->code.version;
		runner->ops->run(runner->model, run);
		code__check(&runner->code, &runner->memory, run);
		if (!runner->code.stale)
			break;
		run->nr = 0;
		run->end = MODEL_NEW_CODE;
	}
	if (!memory__check_hold(&runner->memory) && runner->memory.unchecked <= run->nr) {
		run->nr = runner->memory.unchecked;
		run->end = MODEL_LIMIT;
	}
	if (run->nr)
		memory__recheck(&runner->memory);
	runner->certain = min(run->nr, runner->memory.certain);
	runner->stable = min(run->nr, runner->memory.stable);
}
