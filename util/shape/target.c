// SPDX-License-Identifier: GPL-2.0
/* Which compiler built a binary, and so which profile it needs. */
#include <ctype.h>
#include <linux/string.h>
#include "util/base/debug.h"
#include "util/count/counts.h"
#include "util/shape/shape.h"
#include "util/symbol/debuginfo.h"
#include "util/symbol/names.h"
#include "util/symbol/probes.h"

/* The last release whose reader is known. */
#define NEWEST_GCC 16

/* Without counts, so many functions spread over the binary speak for it. */
#define POLL_SIZE 64
/* So many of the hottest functions show whether the build has discriminators. */
#define DISCRIMINATOR_POLL 16

static const char *after(const char *text, const char *part)
{
	const char *found = strstr(text, part);

	return found ? found + strlen(part) : NULL;
}

/* GCC lists its options, unless told not to: "GNU C17 12.2.0 -mtune=generic -g -O2". */
static void parse_gcc_options(struct shape_build *build, const char *producer)
{
	const char *level = NULL;

	for (const char *next = producer; (next = after(next, " -O"));)
		level = next;
	build->optimized = level ? *level != '0' : !strstr(producer, " -g");
	build->lto = strstarts(producer, "GNU GIMPLE ");
	build->other_level = !level || *level != '2';
	build->loop_flags = !level || *level == '3' || *level == 'f' ||
			    strstr(producer, " -funroll") || strstr(producer, "vectorize");
}

static struct shape_build parse_producer(const char *producer)
{
	struct shape_build build = { .optimized = true };
	const char *version;

	if (strstr(producer, "rustc version ")) {
		build.compiler = SHAPE_RUSTC;
	} else if ((version = after(producer, "clang version ") ?:
				      after(producer, "flang version "))) {
		build.compiler = SHAPE_CLANG;
		build.release = strtoul(version, NULL, 10);
	} else if (strstarts(producer, "GNU ") && !strstarts(producer, "GNU AS ")) {
		version = strchr(producer + 4, ' ');
		while (version && !isdigit(version[1]))
			version = strchr(version + 1, ' ');
		build.compiler = SHAPE_GCC;
		build.release = version ? strtoul(version, NULL, 10) : 0;
		parse_gcc_options(&build, producer);
	}
	return build;
}

struct poll {
	struct debuginfo *info;
	struct hashmap weights; /* of functions */
	VEC(struct hashmap_entry) ranked;
};

static int poll__add(struct poll *poll, u64 address, u64 weight, struct error *err)
{
	struct source_function *function;
	u64 end;
	int ret = debuginfo__function_at(poll->info, address, &function, &end, err);

	if (!ret && function && hashmap__add(&poll->weights, (uintptr_t)function, 0, weight))
		return error__nomem(err);
	return ret;
}

static struct source_function *entry_function(const struct hashmap_entry *entry)
{
	return (struct source_function *)(uintptr_t)entry->a;
}

static int compare_weights(const void *a, const void *b)
{
	const struct hashmap_entry *x = a, *y = b;

	return compare(y->val, x->val) ?:
					 compare(entry_function(x)->entry, entry_function(y)->entry);
}

static int poll__take(struct poll *poll, const struct binary *binary, const struct counts *counts,
		      struct error *err)
{
	int ret = 0;

	for (size_t i = 0; counts && !ret && i < counts->spans.nr; i++)
		ret = poll__add(poll, counts->spans.v[i].start, counts->spans.v[i].count, err);
	if (!poll->weights.nr) {
		for (size_t i = 0; !ret && i < binary->symbols.nr;
		     i += poll->weights.nr ? binary->symbols.nr / POLL_SIZE + 1 : 1)
			ret = poll__add(poll, binary->symbols.v[i].address, 1, err);
	}
	hashmap__for_each(&poll->weights, entry) {
		if (!ret && vec__push(&poll->ranked, *entry))
			ret = error__nomem(err);
	}
	vec__sort(&poll->ranked, compare_weights);
	return ret;
}

/* The compiler and release with the most weight; the rest is as for their hottest function. */
static int poll__winner(const struct poll *poll, struct shape_build *out, struct error *err)
{
	struct hashmap totals = {};
	u64 most = 0;
	int ret = 0;

	for (int pass = 0; pass < 2; pass++) {
		vec__for_each(&poll->ranked, entry) {
			struct shape_build build = parse_producer(entry_function(entry)->producer);
			struct hashmap_entry *total = hashmap__get(&totals, build.compiler,
								   build.release);

			if (!total) {
				ret = error__nomem(err);
			} else if (!pass) {
				total->val = count__add(total->val, entry->val);
			} else if (build.compiler != SHAPE_UNKNOWN && total->val > most) {
				most = total->val;
				*out = build;
			}
		}
	}
	hashmap__exit(&totals);
	return ret;
}

static int poll__find_discriminators(const struct poll *poll, struct shape_build *build,
				     struct error *err)
{
	for (size_t i = 0; i < poll->ranked.nr && i < DISCRIMINATOR_POLL && !build->discriminators;
	     i++) {
		struct source_function *function = entry_function(&poll->ranked.v[i]);
		int ret = debuginfo__read(poll->info, function, err);

		if (ret)
			return ret;
		vec__for_each(&function->rows, row)
			build->discriminators |= row->discriminator != 0;
	}
	return 0;
}

/* With only line tables, Clang leaves out first lines, and functions that inline nothing. */
static int check_first_lines(const struct poll *poll, const struct binary *binary,
			     struct error *err)
{
	vec__for_each(&poll->ranked, entry) {
		if (entry_function(entry)->decl->line)
			return 0;
	}
	return error__set(
		err, -ENODATA,
		"the debug information of %s does not say where its functions start; build with -g -fdebug-info-for-profiling, and record again",
		binary->path);
}

static int read_build(struct shape_build *build, struct binary *binary, const struct counts *counts,
		      struct error *err)
{
	struct poll poll = {};
	u64 address;
	int ret = binary__load(binary, err);
	bool probes = !ret && binary__has_probes(binary);

	*build = (struct shape_build){ .compiler = probes ? SHAPE_CLANG : SHAPE_UNKNOWN,
				       .optimized = true };
	if (!ret && (!probes || binary__has_debuginfo(binary, NULL))) {
		ret = binary__debuginfo(binary, &poll.info, err);
		ret = ret ?: poll__take(&poll, binary, counts, err);
		ret = ret ?: poll__winner(&poll, build, err);
		ret = ret ?: poll__find_discriminators(&poll, build, err);
	}
	if (!ret && !probes && build->compiler != SHAPE_GCC &&
	    (build->compiler == SHAPE_CLANG || !poll.ranked.nr))
		ret = check_first_lines(&poll, binary, err);
	hashmap__exit(&poll.weights);
	vec__exit(&poll.ranked);
	if (ret || build->compiler == SHAPE_GCC)
		return ret;
	build->probes = probes;
	build->flow_sensitive = binary__lookup(binary, "__llvm_fs_discriminator__", &address);
	vec__for_each(&binary->symbols, symbol) {
		build->unique_names |= symbol->local && strstr(symbol->name, ".__uniq.");
		/* ThinLTO renames the statics that it shares; full LTO makes one file of all. */
		build->lto |= name__has_suffix(symbol->name, "llvm") ||
			      (symbol->file && !strcmp(symbol->file, "ld-temp.o"));
	}
	return 0;
}

/* The release to shape for when only the file's version is known. */
static unsigned int release_for(enum profile_format format, const struct shape_build *build)
{
	if (build->compiler == SHAPE_GCC && profile_format__for_gcc(build->release) == format)
		return build->release;
	return format == PROFILE_GCOV1 ? 11 : format == PROFILE_GCOV2 ? 12 : NEWEST_GCC;
}

static const char *llvm_compiler(const struct shape_build *build)
{
	return build->compiler == SHAPE_CLANG ? "Clang" : "rustc";
}

static void warn_of_mismatch(const struct shape_target *target, const char *path)
{
	const struct shape_build *build = &target->build;
	bool gcov = profile_format__is_gcov(target->format);

	if (build->compiler == SHAPE_UNKNOWN)
		return;
	if (build->compiler != SHAPE_GCC) {
		if (gcov)
			pr_warning("%s was built by %s, which cannot read a gcov profile", path,
				   llvm_compiler(build));
	} else if (profile_format__for_gcc(build->release) != target->format) {
		pr_warning("%s was built by GCC %u, which will refuse this profile (%s)", path,
			   build->release, profile_format__describe(target->format));
	} else if (build->release > NEWEST_GCC) {
		pr_warning("GCC %u is newer than this tool; writing the profile as for GCC %u",
			   build->release, NEWEST_GCC);
	} else if (target->gcc != build->release && target->gcc > 12) {
		pr_warning(
			"%s was built by GCC %u; GCC %u numbers the blocks of a line differently",
			path, build->release, target->gcc);
	}
}

int shape__choose(struct shape_target *target, struct binary *binary, const struct counts *counts,
		  struct error *err)
{
	const struct shape_build *build = &target->build;
	int ret = read_build(&target->build, binary, counts, err);

	if (ret)
		return ret;
	if (!target->format && !target->gcc && build->compiler == SHAPE_GCC)
		target->gcc = build->release;
	if (!target->format && target->gcc)
		target->format = profile_format__for_gcc(target->gcc);
	if (!target->format && target->any_gcov && build->compiler != SHAPE_UNKNOWN &&
	    build->compiler != SHAPE_GCC)
		return error__set(
			err, -EINVAL,
			"%s was built by %s, which reads LLVM profiles; use --format llvm (or create_llvm_prof), or name a GCC release with --gcc (or --gcov_version)",
			binary->path, llvm_compiler(build));
	if (!target->format && (target->any_gcov || build->compiler == SHAPE_UNKNOWN))
		return error__set(
			err, -EINVAL,
			"%s does not say which GCC built it; give --gcc N, or --format llvm for Clang",
			binary->path);
	target->format = target->format ?: PROFILE_LLVM;
	if (profile_format__is_gcov(target->format) && !target->gcc)
		target->gcc = release_for(target->format, build);
	if (counts)
		warn_of_mismatch(target, binary->path);
	return 0;
}
