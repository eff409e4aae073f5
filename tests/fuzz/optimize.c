// SPDX-License-Identifier: GPL-2.0
/* The texts that optimize and build read: a manifest, a journal, a compiler call, a tool's output. */
#include "util/base/words.h"
#include "util/optimize/intercept/journal.h"
#include "util/optimize/race/race.h"
#include "util/optimize/recipe/result.h"
#include "util/toolchain/rewrite.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void try_call(const char *text, const char *compiler)
{
	struct toolchain toolchain;
	struct texts arguments = {};
	struct call call = {};
	struct rewrite rewrite = { .call = &call, .toolchain = &toolchain };

	toolchain__init(&toolchain, compiler, "19.1");
	words__split(&call.words, text);
	call__classify(&call, toolchain.compiler, "/");
	rewrite__for_recording(&rewrite, variant__traits(variants));
	rewrite__arguments(&rewrite, WORDS(NULL), ".", &arguments, NULL);
	texts__exit(&arguments);
	rewrite__exit(&rewrite);
	call__exit(&call);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = memcpy(calloc(size + 1, 1), data, size);
	struct journal journal = {};
	struct toolchain toolchain;
	struct result result = {};
	struct error err;
	double figure;

	try_call(text, "clang");
	try_call(text, "rustc");
	toolchain__parse(&toolchain, text);
	if (bench__parse_figure(text, &figure, &err) && !(figure > 0))
		abort();
	journal__parse(&journal, text, size);
	journal__exit(&journal);
	result__parse(&result, "input", text, size, &err);
	result__exit(&result);
	free(text);
	return 0;
}
