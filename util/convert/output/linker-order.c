// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/convert/output/linker-order.h"

int linker_order__build(function_order *order, struct output_job *job, struct error *err)
{
	function_order__build(order, job->binary, job->counts);
	job->functions = order->nr;
	if (!order->nr)
		return error__set(
			err, -ENODATA,
			"no sample lies in a named function of %s; record a build that is not stripped",
			job->binary->path);
	return 0;
}

void linker_order__add_names(struct texts *names, const function_order *order,
			     const struct binary *binary, const char *suffix)
{
	vec__for_each(order, symbol)
		elf_symbol__for_each_alias(binary, *symbol, alias)
			texts__add(names, "%s%s", alias->name, suffix);
}

static int write_order(struct output_job *job, const char *path, enum linker linker,
		       struct error *err)
{
	function_order order = {};
	struct texts names = {};
	int ret = linker_order__build(&order, job, err);

	if (!ret) {
		linker__add_flags(linker, path, job->flags);
		linker_order__add_names(&names, &order, job->binary, "");
		ret = linker__write_order(linker, &names, path, err);
	}
	texts__exit(&names);
	vec__exit(&order);
	return ret;
}

static int choose(struct output_job *job, const char *name, const char *description,
		  const char *suffix)
{
	job->name = name;
	job->description = description;
	job->suffix = suffix;
	return 0;
}

int lld_order__choose(struct output_job *job, struct error *err __maybe_unused)
{
	return choose(job, "lld-order", "the order of functions, for lld", ".order");
}

int lld_order__write(struct output_job *job, const char *path, struct error *err)
{
	return write_order(job, path, LINKER_LLD, err);
}

int gold_order__choose(struct output_job *job, struct error *err __maybe_unused)
{
	return choose(job, "gold-order", "the order of functions, for gold", ".sections");
}

int gold_order__write(struct output_job *job, const char *path, struct error *err)
{
	return write_order(job, path, LINKER_GOLD, err);
}

int ld_order__choose(struct output_job *job, struct error *err __maybe_unused)
{
	return choose(job, "ld-order", "the order of functions, for GNU ld", ".order.ld");
}

int ld_order__write(struct output_job *job, const char *path, struct error *err)
{
	return write_order(job, path, LINKER_LD, err);
}
