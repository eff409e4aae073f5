// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/path.h"
#include "util/base/strbuf.h"
#include "util/base/words.h"
#include "util/symbol/elf-file.h"
#include "util/toolchain/rewrite.h"

/*
 * The warnings that our flags or a profile can bring about, mostly through inlining. They must not
 * fail -Werror, while all others still do. A compiler refuses one that is newer than itself.
 */
static const struct {
	enum compiler compiler;
	unsigned int first_release;
	const char *const *names;
} warnings[] = {
	{ COMPILER_GCC, 0,
	  WORDS("aggressive-loop-optimizations", "alloc-size-larger-than=", "alloca-larger-than=",
		"array-bounds", "clobbered", "disabled-optimization", "format-overflow",
		"format-truncation", "frame-larger-than=", "free-nonheap-object", "inline",
		"maybe-uninitialized", "nonnull", "null-dereference", "restrict",
		"return-local-addr", "stack-protector", "stack-usage=", "strict-overflow",
		"stringop-overflow", "stringop-truncation", "suggest-attribute=const",
		"suggest-attribute=noreturn", "suggest-attribute=pure", "vla-larger-than=") },
	{ COMPILER_GCC, 11,
	  WORDS("attribute-warning", "mismatched-dealloc", "stringop-overread",
		"suggest-attribute=cold", "suggest-attribute=malloc", "zero-length-bounds") },
	{ COMPILER_GCC, 12, WORDS("dangling-pointer", "use-after-free") },
	{ COMPILER_GCC, 16, WORDS("auto-profile") },
	{ COMPILER_CLANG, 0,
	  WORDS("backend-plugin", "frame-larger-than=", "pass-failed",
		"unused-command-line-argument") },
	{ COMPILER_CLANG, 14, WORDS("attribute-warning") },
};

/* lld optimizes bitcode even without -flto. */
static bool rewrite__may_link_bitcode(const struct rewrite *rewrite)
{
	const struct call *call = rewrite->call;

	return rewrite__is(rewrite, COMPILER_CLANG) && call->links &&
	       (call__has(call, OPTION_LTO) || call->uses_lld);
}

static unsigned int call__traits(const struct call *call)
{
	unsigned int traits = call->level == '2' ? 0 : TRAIT_NOT_O2;

	if (call__has(call, OPTION_UNROLLS | OPTION_VECTORIZES) || strchr("3f", call->level))
		traits |= TRAIT_LOOP_OPTIONS;
	return traits;
}

static bool call__has_rust_debuginfo(const struct call *call)
{
	bool has = false;

	vec__for_each(&call->words, word)
		if (word__matches(*word, WORDS("-g", "debuginfo=*", "-Cdebuginfo=*")))
			has = word__matches(*word, WORDS("-g", "*=[12]", "*=limited", "*=full"));
	return has;
}

/* Whether the project asks rustc for any debug information, even if too little for a profile. */
static bool call__has_rust_lines(const struct call *call)
{
	bool has = false;

	vec__for_each(&call->words, word)
		if (word__matches(*word, WORDS("-g", "debuginfo=*", "-Cdebuginfo=*")))
			has = !word__matches(*word, WORDS("*=0", "*=none"));
	return has;
}

static void rewrite__spare_warnings(struct rewrite *rewrite)
{
	const struct toolchain *toolchain = rewrite->toolchain;

	if (rewrite->call->linker_warnings_fail && rewrite__may_link_bitcode(rewrite))
		texts__add_once(&rewrite->after, "-Wl,--no-fatal-warnings");
	for (size_t i = 0;
	     call__has(rewrite->call, OPTION_WARNINGS_FAIL) && i < ARRAY_SIZE(warnings); i++) {
		if (warnings[i].compiler != toolchain->compiler ||
		    warnings[i].first_release > toolchain->release)
			continue;
		for (const char *const *name = warnings[i].names; *name; name++)
			texts__add_once(&rewrite->after, "-Wno-error=%s", *name);
	}
}

static void rewrite__add_flags(struct rewrite *rewrite, const struct texts *flags)
{
	const struct call *call = rewrite->call;

	/* LLVM's options matter to the code that the link generates, but do not reach it. */
	if (rewrite__may_link_bitcode(rewrite))
		flags__add_for_link(&rewrite->before, flags);
	if (call__compiles(call) || rewrite__is(rewrite, COMPILER_GCC))
		flags__add_suitable(&rewrite->before, flags, rewrite->toolchain->compiler,
				    call__traits(call));
	if (!rewrite__is(rewrite, COMPILER_RUSTC)) {
		rewrite__spare_warnings(rewrite);
		return;
	}
	texts__add(&rewrite->environment, "RUSTC_BOOTSTRAP=1");
	/* rustc matches a profile by debug information, and does not make that unasked. */
	if (!call__has_rust_debuginfo(call))
		texts__add(&rewrite->after, FLAG_RUST_DEBUGINFO);
}

void rewrite__add_step(struct rewrite *rewrite, enum build_step step, unsigned int traits)
{
	struct texts flags = {};

	flags__add(&flags, rewrite->toolchain, step, traits);
	rewrite__add_flags(rewrite, &flags);
	texts__exit(&flags);
}

static void rewrite__label(struct rewrite *rewrite, unsigned int traits)
{
	/* Clang makes no pseudo-probes beside instrumented PGO. */
	if (rewrite->has_counts)
		traits &= TRAIT_DISCRIMINATORS;
	if (!rewrite->has_profile)
		rewrite__add_step(rewrite, BUILD_RECORDED, traits);
}

void rewrite__for_recording(struct rewrite *rewrite, unsigned int traits)
{
	const struct call *call = rewrite->call;
	bool lto = call__has(call, OPTION_LTO);

	rewrite__label(rewrite, traits);
	if (rewrite__is(rewrite, COMPILER_RUSTC)) {
		words__add(&rewrite->after, WORDS("-Cstrip=none", "-Csplit-debuginfo=off"));
		return;
	}
	rewrite->keeps_debug_info = true;
	if (call__compiles(call) || lto)
		words__add(&rewrite->after, WORDS("-g", "-grecord-gcc-switches"));
	if (lto && !(traits & TRAIT_LTO) &&
	    toolchain__release(rewrite->toolchain)->loses_lto_inlining) {
		/* A link keeps its LTO, as some of its objects may have been compiled only for that. */
		if (!call->links || !call->objects.nr)
			texts__add(&rewrite->after, "-fno-lto");
		texts__add(&rewrite->after, "-fno-whole-program");
	}
	if (call->links)
		texts__add(&rewrite->after, "-Wl,--build-id=sha1");
}

void rewrite__for_symbols(struct rewrite *rewrite, unsigned int traits)
{
	const struct call *call = rewrite->call;

	if (rewrite__is(rewrite, COMPILER_RUSTC)) {
		rewrite__label(rewrite, traits);
		/* rustc strips through the linker's options, which reach the launcher in turn. */
		if (!call__has_rust_lines(call))
			texts__add(&rewrite->after, "-Clink-arg=-Wl,--strip-debug");
		return;
	}
	if (!call__has(call, OPTION_OWN_PROFILE) && (call->links || call__optimizes(call)))
		rewrite__label(rewrite, traits);
	if (!call__has(call, OPTION_DEBUG_INFO) && call__compiles(call))
		words__add(&rewrite->after,
			   WORDS("-g", FLAG_ADDED_DEBUG_INFO, "-grecord-gcc-switches"));
	else if (call__has(call, OPTION_LTO) && !call__has(call, OPTION_DEBUG_INFO))
		texts__add(&rewrite->after, "-g");
	if (call->links && !call->has_build_id)
		texts__add(&rewrite->after, "-Wl,--build-id=sha1");
}

void rewrite__add_strip_options(const struct rewrite *rewrite, const struct elf_file *output,
				bool has_only_our_debug_info, struct texts *options)
{
	static const struct {
		const char *section, *option;
	} labels[] = { { ".pseudo_probe", FLAG_PROBES },
		       { ".pseudo_probe_desc", FLAG_PROBES },
		       { ".llvm_bb_addr_map", FLAG_BLOCK_MAP } };
	unsigned int strips = rewrite->call->strips;

	if (strips & STRIP_ALL)
		texts__add(options, "--strip-all");
	else if ((strips & STRIP_DEBUG) || has_only_our_debug_info)
		words__add(options, WORDS("--strip-debug", "--keep-file-symbols"));
	if (strips & STRIP_LOCALS)
		texts__add(options, "--discard-all");
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
		if (elf_file__has_section(output, labels[i].section) &&
		    !texts__has(&rewrite->call->words, labels[i].option))
			texts__add(options, "--remove-section=%s", labels[i].section);
}

bool rewrite__takes_profile(const struct rewrite *rewrite)
{
	return call__compiles(rewrite->call) || call__has(rewrite->call, OPTION_LTO) ||
	       rewrite__may_link_bitcode(rewrite);
}

void rewrite__for_profile(struct rewrite *rewrite, const char *path, const struct texts *flags)
{
	const struct call *call = rewrite->call;

	rewrite->has_profile = true;
	if (rewrite__is(rewrite, COMPILER_CLANG) && !call__compiles(call))
		texts__add(&rewrite->before, FLAG_LTO_OPTION "sample-profile=%s", path);
	else
		flags__add_profile(&rewrite->before, rewrite->toolchain, path);
	rewrite__add_flags(rewrite, flags);
}

void rewrite__split_sections(struct rewrite *rewrite)
{
	if (call__compiles(rewrite->call) || call__has(rewrite->call, OPTION_LTO))
		texts__add(&rewrite->before, FLAG_FUNCTION_SECTIONS);
}

bool rewrite__takes_blocks(const struct rewrite *rewrite)
{
	const struct call *call = rewrite->call;

	/* With LTO it is the linker that generates the code. */
	if (call__has(call, OPTION_LTO))
		return rewrite__is(rewrite, COMPILER_CLANG) && call->links;
	return rewrite__is(rewrite, COMPILER_CLANG) && call__compiles(call);
}

void rewrite__for_blocks(struct rewrite *rewrite, const char *path)
{
	if (!call__has(rewrite->call, OPTION_LTO)) {
		texts__add(&rewrite->after, "%s%s", path ? FLAG_BLOCK_LIST : FLAG_BLOCK_MAP,
			   path ?: "");
		return;
	}
	/* No such option is part of the key of ThinLTO's cache, so that is turned off. */
	if (!rewrite->call->uses_lld) {
		texts__add(&rewrite->after, "%s%s",
			   path ? FLAG_PLUGIN_BLOCK_LIST : FLAG_PLUGIN_BLOCK_MAP, path ?: "");
		texts__add(&rewrite->after, FLAG_LTO_OPTION "cache-dir=");
		return;
	}
	texts__add(&rewrite->after, "%s%s", path ? FLAG_LLD_BLOCK_LIST : FLAG_LLD_BLOCK_MAP,
		   path ?: "");
	texts__add(&rewrite->after, "-Wl,--thinlto-cache-dir=");
}

static bool rewrite__drops_options(const struct rewrite *rewrite)
{
	return rewrite->keeps_debug_info ||
	       ((rewrite->is_for_symbols || rewrite->is_for_bolt) && rewrite->call->strips);
}

static bool rewrite__drops_linker_option(const struct rewrite *rewrite, const char *option)
{
	return linker_option__strips(option) &
	       (rewrite->keeps_debug_info ? ~0u : STRIP_ALL | STRIP_DEBUG | STRIP_LOCALS);
}

/* Append what is left of @word, "-Wl,A,B", without the options that strip. */
static void rewrite__add_unstripped(const struct rewrite *rewrite, struct texts *words,
				    const char *word)
{
	char *copy = xstrdup(word + strlen("-Wl,"));
	struct strbuf kept = {};

	for (char *rest = copy; rest;) {
		const char *option = strsep(&rest, ",");

		if (!rewrite__drops_linker_option(rewrite, option))
			strbuf__addf(&kept, ",%s", option);
	}
	if (kept.nr)
		texts__add(words, "-Wl%s", strbuf__str(&kept));
	strbuf__exit(&kept);
	free(copy);
}

/* Append the call's words up to "--", without those that would hide debug information if asked. */
static void rewrite__add_options(const struct rewrite *rewrite, struct texts *words)
{
	const struct call *call = rewrite->call;

	for (size_t i = 0; i < call->nr_before_dashes; i++) {
		const char *word = call->words.v[i];
		unsigned int properties = driver_option__find(word)->sets;

		if (!rewrite__drops_options(rewrite)) {
			texts__add(words, "%s", word);
			continue;
		}
		if ((properties & OPTION_TAKES_VALUE) && i + 1 < call->nr_before_dashes) {
			const char *value = call->words.v[++i];

			if (strcmp(word, "-Xlinker") ||
			    !rewrite__drops_linker_option(rewrite, value))
				words__add(words, WORDS(word, value));
		} else if (strstarts(word, "-Wl,")) {
			rewrite__add_unstripped(rewrite, words, word);
		} else if (!rewrite->keeps_debug_info) {
			words__add(words, WORDS(strcmp(word, "-s") ? word : NULL));
		} else if (strstarts(word, "-ffile-prefix-map=")) {
			texts__add(words, "-fmacro%s", word + strlen("-ffile"));
		} else if (!(properties & OPTION_HIDES_DEBUG_INFO)) {
			texts__add(words, "%s", word);
		}
	}
}

int rewrite__arguments(const struct rewrite *rewrite, const char *const *argv, const char *work,
		       struct texts *arguments, struct error *err)
{
	struct path path = path__format("%s/arguments-%d", work, getpid());
	const struct call *call = rewrite->call;
	struct texts words = {};
	int ret;

	words__append(arguments, &rewrite->before);
	if (!rewrite__drops_options(rewrite) &&
	    (!rewrite->after.nr || call->nr_before_dashes == call->words.nr)) {
		words__add(arguments, argv);
		words__append(arguments, &rewrite->after);
		return 0;
	}
	rewrite__add_options(rewrite, &words);
	words__append(&words, &rewrite->after);
	for (size_t i = call->nr_before_dashes; i < call->words.nr; i++)
		texts__add(&words, "%s", call->words.v[i]);
	ret = call__pass_words(call, &words, path.str, arguments, err);
	texts__exit(&words);
	return ret;
}

void rewrite__exit(struct rewrite *rewrite)
{
	texts__exit(&rewrite->before);
	texts__exit(&rewrite->after);
	texts__exit(&rewrite->environment);
}
