// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <linux/string.h>
#include "util/base/strbuf.h"
#include "util/symbol/binary.h"
#include "util/symbol/names.h"
#include "util/toolchain/producer.h"

/* A smaller share of counts that the compiler cannot find is not worth advice. */
#define UNFINDABLE_SHARE 0.01

static const char *after(const char *text, const char *part)
{
	const char *found = strstr(text, part);

	return found ? found + strlen(part) : NULL;
}

/* GCC lists its options, and Clang does when asked: "GNU C17 12.2.0 -mtune=generic -g -O2". */
static char parse_level(const char *text)
{
	char level = 0;

	while ((text = after(text, " -O")))
		level = *text && *text != ' ' ? *text : '1';
	return level;
}

static unsigned int gcc_traits(const char *text, char level)
{
	unsigned int traits = 0;

	if (level ? level == '0' : !!strstr(text, " -g"))
		traits |= TRAIT_UNOPTIMIZED;
	if (strstarts(text, "GNU GIMPLE "))
		traits |= TRAIT_LTO;
	if (strstarts(text, "GNU C++") && !strstr(text, FLAG_NO_LATE_INLINING))
		traits |= TRAIT_LATE_INLINING;
	if (level != '2')
		traits |= TRAIT_NOT_O2;
	if (!level || level == '3' || level == 'f' || strstr(text, " -funroll") ||
	    strstr(text, "vectorize"))
		traits |= TRAIT_LOOP_OPTIONS;
	return traits;
}

struct producer producer__parse(const char *text)
{
	const char *clang = after(text, "clang version ") ?: after(text, "flang version ");
	const char *rustc = after(text, "rustc version ");
	struct producer build = { .level = parse_level(text) };

	if (rustc) {
		build.toolchain = toolchain__from_version(COMPILER_RUSTC, rustc);
	} else if (clang) {
		build.toolchain = toolchain__from_version(COMPILER_CLANG, clang);
		if (strstr(text, " -flto") && !strstr(text, " -fno-lto"))
			build.traits = TRAIT_LTO;
	} else if (strstarts(text, "Go cmd/compile")) {
		build.toolchain = toolchain__from_version(COMPILER_GO, after(text, " go") ?: "");
	} else if (strstarts(text, "GNU ") && !strstarts(text, "GNU AS ")) {
		const char *space = strchr(text + strlen("GNU "), ' ');

		while (space && !isdigit((unsigned char)space[1]))
			space = strchr(space + 1, ' ');
		build.toolchain = toolchain__from_version(COMPILER_GCC, space ? space + 1 : "");
		build.traits = gcc_traits(text, build.level);
	}
	return build;
}

void producer__read_symbols(struct producer *build, struct binary *binary)
{
	u64 address;

	if (binary__lookup(binary, "__llvm_fs_discriminator__", &address))
		build->traits |= TRAIT_FLOW_SENSITIVE;
	vec__for_each(&binary->symbols, symbol) {
		if (symbol->local && strstr(symbol->name, ".__uniq."))
			build->traits |= TRAIT_UNIQUE_NAMES;
		if (name__is_coroutine_part(symbol->name))
			build->traits |= TRAIT_COROUTINES;
		/* ThinLTO renames the statics that it shares; full LTO makes one file of all. */
		if (name__has_suffix(symbol->name, "llvm") ||
		    (symbol->file && !strcmp(symbol->file, "ld-temp.o")))
			build->traits |= TRAIT_LTO;
	}
}

const char *producer__debug_options(const struct producer *build)
{
	if (build->toolchain.compiler == COMPILER_RUSTC)
		return FLAG_RUST_DEBUGINFO " (in Cargo.toml, debug = 1)";
	return build->toolchain.compiler == COMPILER_CLANG ? "-g " FLAG_DISCRIMINATORS : "-g";
}

void producer__add_flags(const struct producer *build, enum profile_format format, unsigned int gcc,
			 const char *path, struct texts *flags)
{
	unsigned int traits = build->traits | TRAIT_LIST_OPTIONS;
	struct toolchain reader = { .compiler = COMPILER_CLANG };

	if (profile_format__is_gcov(format))
		reader = (struct toolchain){ .compiler = COMPILER_GCC, .release = gcc };
	else if (producer__is_llvm(build))
		reader = build->toolchain;
	if (format == PROFILE_LLVM_TEXT)
		traits |= TRAIT_TEXT_PROFILE;
	flags__add_profile(flags, &reader, path);
	flags__add(flags, &reader, BUILD_PROFILED, traits);
}

void producer__add_options(const struct producer *build, struct texts *options)
{
	if (!build->level || producer__has(build, TRAIT_UNOPTIMIZED))
		return;
	texts__add(options, "-O%c", strchr("12sz", build->level) ? build->level : '3');
	if (producer__has(build, TRAIT_LOOP_OPTIONS) && strchr("12sz", build->level))
		texts__add(options, "-funroll-loops");
	if (producer__has(build, TRAIT_LTO))
		texts__add(options, "-flto");
}

/* The flags that give a recorded build @trait, each after a space. The caller frees them. */
static char *producer__flags_for(const struct producer *build, enum trait trait)
{
	struct texts flags = {};
	struct strbuf text = {};

	flags__add(&flags, &build->toolchain, BUILD_RECORDED, trait);
	vec__for_each(&flags, flag)
		strbuf__addf(&text, " %s", *flag);
	texts__exit(&flags);
	return strbuf__detach(&text);
}

/* The linker's options are not among the printed flags, as a link without -flto refuses them. */
static void producer__advise_on_lto(const struct producer *build, struct texts *advice)
{
	struct texts flags = {}, link = {};
	struct strbuf text = {};

	if (producer__release(build)->loses_lto_inlining)
		texts__add(
			advice,
			"For a better profile, record a build without -flto; the rebuild can have it.");
	flags__add(&flags, &build->toolchain, BUILD_PROFILED,
		   build->traits & (TRAIT_PROBES | TRAIT_CXX));
	flags__add_for_link(&link, &flags);
	vec__for_each(&link, option)
		strbuf__addf(&text, "%s", *option + strlen("-Wl"));
	if (link.nr)
		texts__add(advice, "With -flto, also give the link: -Wl%s", strbuf__str(&text));
	strbuf__exit(&text);
	texts__exit(&flags);
	texts__exit(&link);
}

static void producer__advise_on_rust(const struct producer *build, double unfindable,
				     struct texts *advice)
{
	char *flags = producer__flags_for(build, TRAIT_DISCRIMINATORS);

	if (unfindable > UNFINDABLE_SHARE)
		texts__add(
			advice,
			"rustc cannot find the functions that have %.0f%% of the counts by their legacy names; add %s to both builds, and record again.",
			100 * unfindable, FLAG_V0_MANGLING);
	if (!producer__has(build, TRAIT_DISCRIMINATORS))
		texts__add(advice, "For a better profile, add%s to the build that you record.",
			   flags);
	texts__add(advice, "rustc's -Z options need a nightly toolchain, or RUSTC_BOOTSTRAP=1.");
	free(flags);
}

void producer__advise(const struct producer *build, double unfindable, struct texts *advice)
{
	if (producer__has(build, TRAIT_UNOPTIMIZED)) {
		texts__add(
			advice,
			"The program was built without optimization; profile a build with -O2, as the rebuild will have.");
		return;
	}
	if (producer__has(build, TRAIT_LTO))
		producer__advise_on_lto(build, advice);
	if (producer__has(build, TRAIT_LATE_INLINING)) {
		char *flags = producer__flags_for(build, TRAIT_EARLY_INLINING);

		if (*flags)
			texts__add(
				advice,
				"For a better profile of C++, add these to the build that you record, but not to the rebuild:%s",
				flags);
		free(flags);
	}
	if (build->toolchain.compiler == COMPILER_RUSTC)
		producer__advise_on_rust(build, unfindable, advice);
	if (build->toolchain.compiler == COMPILER_CLANG &&
	    !(build->traits & (TRAIT_PROBES | TRAIT_DISCRIMINATORS)))
		texts__add(advice,
			   "For a better profile, add %s or %s to the build that you record.",
			   FLAG_PROBES, FLAG_DISCRIMINATORS);
}
