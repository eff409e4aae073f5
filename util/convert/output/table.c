// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/convert/output/bolt.h"
#include "util/convert/output/linker-order.h"
#include "util/convert/output/pprof.h"
#include "util/convert/output/propeller.h"
#include "util/convert/output/sample-profile.h"

#define SAMPLE_PROFILE OUTPUT_FROM_PROFILE, sample_profile__choose, sample_profile__write

static const struct output_format formats[] = {
	{ "gcov", SAMPLE_PROFILE, .any_gcov = true },
	{ "llvm", SAMPLE_PROFILE, .profile = PROFILE_LLVM },
	{ "llvm-text", SAMPLE_PROFILE, .profile = PROFILE_LLVM_TEXT },
	{ "bolt", OUTPUT_FROM_COUNTS, bolt__choose, .write = bolt__write },
	{ "pprof", OUTPUT_FROM_CALL_GRAPH, pprof_output__choose, .write = pprof_output__write },
	{ "propeller", OUTPUT_FROM_FLOW, propeller__choose, .write = propeller__write },
	{ "lld-order", OUTPUT_FROM_FLOW, lld_order__choose, .write = lld_order__write },
	{ "gold-order", OUTPUT_FROM_FLOW, gold_order__choose, .write = gold_order__write },
	{ "ld-order", OUTPUT_FROM_FLOW, ld_order__choose, .write = ld_order__write },
};

const struct output_format *output_format__find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!strcmp(formats[i].name, name))
			return &formats[i];
	return NULL;
}

const struct output_format *output_format__or_default(const struct output_format *format)
{
	static const struct output_format by_compiler = { NULL, SAMPLE_PROFILE, .profile = 0 };

	return format ?: &by_compiler;
}

int output_format__settle(const struct output_format **format, const struct output_job *job,
			  struct error *err)
{
	const struct annotate_target *target = &job->target;
	struct producer build;
	int ret;

	if ((*format)->name || target->format || target->gcc || target->any_gcov)
		return 0;
	ret = producer__read(&build, job->binary, job->counts, err);
	if (!ret && build.toolchain.compiler == COMPILER_GO)
		*format = output_format__find("pprof");
	return ret;
}

struct output_names output_format__names(bool summable_only)
{
	const char *listed[ARRAY_SIZE(formats)];
	struct output_names names = {};
	size_t nr = 0, length = 0;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!summable_only || output_format__is_summable(&formats[i]))
			listed[nr++] = formats[i].name;
	for (size_t i = 0; i < nr && length < sizeof(names.str); i++) {
		const char *separator = i + 1 < nr ? ", " : " or ";

		length += snprintf(names.str + length, sizeof(names.str) - length, "%s%s",
				   i ? separator : "", listed[i]);
	}
	return names;
}
