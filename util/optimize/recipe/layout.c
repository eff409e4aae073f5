// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include "util/base/file.h"
#include "util/base/words.h"
#include "util/base/command.h"
#include "util/optimize/recipe/layout.h"
#include "util/base/path.h"
#include "util/convert/output/linker-order.h"

#define ORDER_MAX_BYTES (256 << 20)

/* With LTO it is lld that generates the code. Other linkers cannot be given these options. */
static bool call__generates_in_lld(const struct call *call)
{
	return call->links && call->lto && call->uses_lld;
}

int layout__label(struct rewrite *rewrite, const struct variant *variant)
{
	const struct call *call = rewrite->call;
	int ret = 0;

	if (variant->layout != LAYOUT_BLOCKS || rewrite->toolchain->compiler != COMPILER_CLANG)
		return 0;
	if (call->sources.nr)
		ret = texts__add(&rewrite->after, "-fbasic-block-address-map");
	if (!ret && call__generates_in_lld(call))
		ret = texts__add(&rewrite->after, "-Wl,--lto-basic-block-address-map");
	return ret;
}

int layout__order_blocks(struct rewrite *rewrite, const char *path)
{
	const struct call *call = rewrite->call;
	int ret = 0;

	if (call->sources.nr && !call->lto)
		ret = texts__add(&rewrite->after, "-fbasic-block-sections=list=%s", path);
	if (!ret && call__generates_in_lld(call))
		ret = texts__add(&rewrite->after, "-Wl,--lto-basic-block-sections=%s", path);
	return ret;
}

/* Ask the linker that this call would run for its version. NR_LINKERS stands for any other. */
static enum linker identify_linker(const struct call *call, const char *program, const char *work)
{
	static const char *const versions[NR_LINKERS] = {
		[LINKER_LD] = "GNU ld *",
		[LINKER_GOLD] = "GNU gold *",
		[LINKER_LLD] = "*LLD *",
	};
	struct path answer = path__format("%s/linker-%d", work, getpid());
	struct texts argv = {};
	int ret = words__add(&argv, WORDS(program, "-Wl,--version"));
	enum linker linker = LINKER_LD;
	const char *before = "";
	char *version;

	vec__for_each(&call->words, word) {
		if (word__matches(*word, WORDS("-fuse-ld=*", "--ld-path=*", "-B*", "-target",
					       "--target=*")) ||
		    word__matches(before, WORDS("-B", "-target")))
			ret = ret ?: texts__add(&argv, "%s", *word);
		before = *word;
	}
	if (!ret && words__argv(&argv))
		command__ask((const char *const *)argv.v, answer.str);
	texts__exit(&argv);
	version = file__read_text("%s", answer.str);
	while (linker < NR_LINKERS && !word__matches(version ?: "", WORDS(versions[linker])))
		linker++;
	free(version);
	return linker;
}

int layout__order_functions(struct rewrite *rewrite, const char *program, const char *list,
			    const char *work, struct error *err)
{
	struct path path = path__format("%s/order-%d", work, getpid());
	const struct call *call = rewrite->call;
	struct texts names = {};
	enum linker linker;
	size_t size;
	char *text;
	int ret;

	if ((call->sources.nr || call->lto) && texts__add(&rewrite->before, "-ffunction-sections"))
		return error__nomem(err);
	linker = call->links ? identify_linker(call, program, work) : NR_LINKERS;
	if (linker == NR_LINKERS)
		return 0;
	ret = file__read(list, ORDER_MAX_BYTES, &text, &size, err);
	if (ret)
		return ret;
	if (words__split(&names, text) || linker__add_options(linker, path.str, &rewrite->before))
		ret = error__nomem(err);
	ret = ret ?: linker__write_order(linker, &names, path.str, err);
	texts__exit(&names);
	free(text);
	return ret;
}
