// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>
#include "util/base/words.h"
#include "util/toolchain/rewrite.h"
#include "util/convert/annotate/annotate.h"

static const char *const strip_options[] = {
	"-[sSx]", "-strip-*", "--strip-*", "--discard-all", "--compress-debug-sections=*", NULL
};

/* The warnings that a profile can bring about, mostly through inlining, must not fail -Werror. */
static const char *const gcc_warnings[] = {
	"-Wno-error=array-bounds",	  "-Wno-error=format-overflow",
	"-Wno-error=format-truncation",	  "-Wno-error=inline",
	"-Wno-error=maybe-uninitialized", "-Wno-error=stringop-overflow",
	"-Wno-error=stringop-truncation", NULL
};
static const char *const clang_warnings[] = { "-Wno-error=backend-plugin", "-Wno-error=pass-failed",
					      NULL };

/* Keep what is left of "-Wl,A,B" without the options that strip. */
static int rewrite__keep_linker_options(struct rewrite *rewrite, const char *word)
{
	char *copy = strdup(word), *kept = calloc(strlen(word) + 1, 1), *end = kept;
	int ret = copy && kept ? 0 : -ENOMEM;

	for (char *rest = copy; !ret && rest;) {
		const char *option = strsep(&rest, ",");

		if (word__matches(option, strip_options))
			rewrite->drops = true;
		else
			end = stpcpy(stpcpy(end, end == kept ? "" : ","), option);
	}
	if (!ret && strchr(kept, ','))
		ret = texts__add(&rewrite->words, "%s", kept);
	free(copy);
	free(kept);
	return ret;
}

/* Leave out the words that would remove debug information, move it or change its paths. */
static int rewrite__drop_words(struct rewrite *rewrite)
{
	const struct texts *words = &rewrite->call->words;
	int ret = 0;

	for (size_t i = 0; !ret && i < words->nr; i++) {
		const char *word = words->v[i];

		if (call__takes_value(word) && i + 1 < words->nr) {
			const char *value = words->v[++i];

			if (!strcmp(word, "-Xlinker") && word__matches(value, strip_options))
				rewrite->drops = true;
			else
				ret = words__add(&rewrite->words, WORDS(word, value));
		} else if (strstarts(word, "-Wl,")) {
			ret = rewrite__keep_linker_options(rewrite, word);
		} else if (strstarts(word, "-ffile-prefix-map=")) {
			rewrite->drops = true;
			ret = texts__add(&rewrite->words, "-fmacro%s", word + strlen("-ffile"));
		} else if (word__matches(word,
					 WORDS("-s", "-gtoggle", "-gsplit-dwarf*", "-gz", "-gz=*",
					       "-fdebug-prefix-map=*", "-f*-compilation-dir=*"))) {
			rewrite->drops = true;
		} else {
			ret = texts__add(&rewrite->words, "%s", word);
		}
	}
	return ret;
}

/* GCC's flags are those for -O2, some of which would undo what another level asks for. */
static int rewrite__add_flags(struct rewrite *rewrite, const struct texts *flags)
{
	const struct compiler_release *release = toolchain__release(rewrite->toolchain);
	bool is_gcc = rewrite->toolchain->compiler == COMPILER_GCC;
	const struct call *call = rewrite->call;
	int ret = 0;

	/* LLVM's options matter to the code that the link generates, but do not reach it. */
	if (rewrite->toolchain->compiler == COMPILER_CLANG && call->links &&
	    (call->lto || call->uses_lld))
		ret = annotate__link_flags(&rewrite->before, flags);
	vec__for_each(flags, flag) {
		/* Clang's link takes only the options above. */
		if (!is_gcc && !call->sources.nr)
			break;
		if (is_gcc && call->transforms_loops && word__matches(*flag, release->loop_flags))
			continue;
		if (is_gcc && call->level != '2' && word__matches(*flag, release->inlining_flags))
			continue;
		ret = ret ?: texts__add(&rewrite->before, "%s", *flag);
	}
	return ret;
}

static bool call__has_rust_debuginfo(const struct call *call)
{
	bool has = false;

	vec__for_each(&call->words, word)
		if (word__matches(*word, WORDS("-g", "debuginfo=*", "-Cdebuginfo=*")))
			has = word__matches(*word, WORDS("-g", "*=[12]", "*=limited", "*=full"));
	return has;
}

/* rustc matches a profile by debug information, and does not make that unasked. */
static int rewrite__add_rust_debuginfo(struct rewrite *rewrite)
{
	return call__has_rust_debuginfo(rewrite->call) ?
		       0 :
		       texts__add_once(&rewrite->after, "-Cdebuginfo=1");
}

int rewrite__for_recording(struct rewrite *rewrite, const struct variant *variant)
{
	const struct call *call = rewrite->call;
	struct texts flags = {};
	int ret = variant__record_flags(variant, rewrite->toolchain, &flags);

	/* The flags of a profile include these. */
	if (!ret && !rewrite->before.nr)
		ret = rewrite__add_flags(rewrite, &flags);
	texts__exit(&flags);
	if (rewrite->toolchain->compiler == COMPILER_RUSTC)
		return ret					    ?:
			       rewrite__add_rust_debuginfo(rewrite) ?:
								      words__add(&rewrite->after,
										 WORDS("-Cstrip=none", "-Csplit-debuginfo=off"));
	ret = ret ?: rewrite__drop_words(rewrite);
	if (!ret && (call->sources.nr || call->lto))
		ret = texts__add(&rewrite->after, "-g");
	if (!ret && call->lto && !variant->layout &&
	    toolchain__release(rewrite->toolchain)->loses_lto_inlining)
		ret = texts__add(&rewrite->after, "-fno-lto");
	return ret ?: call->links ? texts__add(&rewrite->after, "-Wl,--build-id=sha1") : 0;
}

int rewrite__for_profile(struct rewrite *rewrite, const char *path, const struct texts *flags)
{
	enum compiler compiler = rewrite->toolchain->compiler;
	const struct call *call = rewrite->call;
	int ret;

	/* lld optimizes bitcode even without -flto. */
	if (!call->sources.nr && !call->lto && !(compiler == COMPILER_CLANG && call->uses_lld))
		return 0;
	if (compiler == COMPILER_CLANG && !call->sources.nr)
		ret = texts__add(&rewrite->before, "-Wl,-plugin-opt=sample-profile=%s", path);
	else
		ret = variant__profile_flag(rewrite->toolchain, path, &rewrite->before);
	ret = ret ?: rewrite__add_flags(rewrite, flags);
	if (!ret && compiler == COMPILER_RUSTC)
		return rewrite__add_rust_debuginfo(rewrite);
	if (!ret && call->fails_on_warnings && (compiler == COMPILER_GCC || call->sources.nr))
		ret = words__add(&rewrite->after,
				 compiler == COMPILER_GCC ? gcc_warnings : clang_warnings);
	return ret;
}

void rewrite__exit(struct rewrite *rewrite)
{
	texts__exit(&rewrite->before);
	texts__exit(&rewrite->words);
	texts__exit(&rewrite->after);
}
