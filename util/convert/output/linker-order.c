// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/base/output.h"
#include "util/base/words.h"
#include "util/convert/output/linker-order.h"

int linker_order__build(function_order *order, struct output_job *job, struct error *err)
{
	if (function_order__build(order, job->binary, job->counts))
		return error__nomem(err);
	job->functions = order->nr;
	if (!order->nr)
		return error__set(
			err, -ENODATA,
			"no sample lies in a named function of %s; record a build that is not stripped",
			job->binary->path);
	return 0;
}

/* The files have comments, patterns and quotes, and no way to escape those. */
bool linker_order__is_plain(const char *name)
{
	for (const unsigned char *c = (const unsigned char *)name; *c; c++)
		if (*c <= ' ' || strchr("\"#*?[]\\", *c))
			return false;
	return true;
}

int linker_order__add_names(struct texts *names, const function_order *order,
			    const struct binary *binary, const char *suffix)
{
	vec__for_each(order, symbol)
		elf_symbol__for_each_alias(binary, *symbol, alias)
			if (texts__add(names, "%s%s", alias->name, suffix))
				return -ENOMEM;
	return 0;
}

/*
 * Print each section that -ffunction-sections may put @name in, between @before and @after. The
 * part that a compiler splits off as NAME.cold is in a section named after NAME.
 */
static void print_sections(const char *name, const char *before, const char *after, FILE *fp)
{
	static const char *const whole[] = { "", "hot.", "startup.", NULL };
	static const char *const split[] = { "unlikely.", "split.", NULL };
	size_t len = strlen(name), suffix = strlen(COLD_SUFFIX);
	bool is_split = len > suffix && !strcmp(name + len - suffix, COLD_SUFFIX);

	for (const char *const *prefix = is_split ? split : whole; *prefix; prefix++)
		fprintf(fp, "%s.text.%s%.*s%s", before, *prefix, (int)(len - is_split * suffix),
			name, after);
}

static void print_for_ld(const char *name, FILE *fp)
{
	fputs("*(", fp);
	print_sections(name, " \"", "\"", fp);
	fputs(" )\n", fp);
}

static void print_for_gold(const char *name, FILE *fp)
{
	print_sections(name, "", "\n", fp);
}

static void print_for_lld(const char *name, FILE *fp)
{
	fprintf(fp, "%s\n", name);
}

static const struct {
	void (*print)(const char *name, FILE *fp);
	const char *head, *tail; /* of the file */
	const char *choice, *option, *quiet; /* The first and the last may be NULL. */
} linkers[NR_LINKERS] = {
	/* With INSERT, the script adds to the linker's default one. */
	[LINKER_LD] = { print_for_ld, "SECTIONS {\n.text.ordered : {\n",
			"}\n} INSERT BEFORE .text;\n", NULL, "--script", NULL },
	[LINKER_GOLD] = { print_for_gold, "", "", "-fuse-ld=gold", "--section-ordering-file",
			  NULL },
	[LINKER_LLD] = { print_for_lld, "", "", "-fuse-ld=lld", "--symbol-ordering-file",
			 "-Wl,--no-warn-symbol-ordering" },
};

int linker__write_order(enum linker linker, const struct texts *names, const char *path,
			struct error *err)
{
	struct output out;
	int ret = file__check_output(path, FILE_OTHER, err) ?: output__open(&out, path, err);

	if (ret)
		return ret;
	fputs(linkers[linker].head, out.fp);
	vec__for_each(names, name)
		if (linker_order__is_plain(*name))
			linkers[linker].print(*name, out.fp);
	fputs(linkers[linker].tail, out.fp);
	return output__commit(&out, err);
}

int linker__add_options(enum linker linker, const char *path, struct texts *flags)
{
	const char *option = linkers[linker].option;
	int ret;

	/* -Wl would split a path at its commas. */
	if (strchr(path, ','))
		ret = texts__add(flags, "-Xlinker") ?: texts__add(flags, "%s=%s", option, path);
	else
		ret = texts__add(flags, "-Wl,%s=%s", option, path);
	return ret ?: words__add(flags, WORDS(linkers[linker].quiet));
}

int linker__add_flags(enum linker linker, const char *path, struct texts *flags)
{
	int ret = words__add(flags, WORDS("-ffunction-sections", linkers[linker].choice));

	return ret ?: linker__add_options(linker, path, flags);
}

static int write_order(struct output_job *job, const char *path, enum linker linker,
		       struct error *err)
{
	function_order order = {};
	struct texts names = {};
	int ret = linker_order__build(&order, job, err);

	if (!ret && (linker__add_flags(linker, path, job->flags) ||
		     linker_order__add_names(&names, &order, job->binary, "")))
		ret = error__nomem(err);
	ret = ret ?: linker__write_order(linker, &names, path, err);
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
