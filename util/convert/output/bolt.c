// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <linux/kernel.h>
#include "util/base/hashmap.h"
#include "util/base/output.h"
#include "util/base/strtab.h"
#include "util/convert/bolt/bolt-map.h"
#include "util/convert/bolt/bolt-sum.h"
#include "util/convert/output/bolt-translate.h"
#include "util/convert/output/bolt.h"
#include "util/symbol/elf-file.h"

static void print_address(FILE *fp, u64 addr)
{
	if (addr == COUNTS_FOREIGN)
		fputs(" X:0", fp);
	else
		fprintf(fp, " %" PRIx64, addr);
}

/* From a run that was entered from outside, BOLT infers that the call before it returned. */
static void print_branches(FILE *fp, const struct counts *counts, const struct binary *binary)
{
	struct hashmap arrivals = {}; /* (target, from outside its function?) -> count */
	bool has_symbols = elf_file__has_section(binary->file, ".symtab");

	vec__for_each(&counts->branches, branch) {
		bool outside = binary__symbol_at(binary, branch->from) !=
			       binary__symbol_at(binary, branch->to);

		hashmap__add(&arrivals, branch->to, outside, branch->count);
		fputc('B', fp);
		print_address(fp, branch->from);
		print_address(fp, branch->to);
		fprintf(fp, " %" PRIu64 " %" PRIu64 "\n", branch->count, branch->mispredicts);
	}
	vec__for_each(&counts->ranges, range) {
		const struct hashmap_entry *in = hashmap__find(&arrivals, range->start, false);
		const struct hashmap_entry *out = hashmap__find(&arrivals, range->start, true);
		double share = out ? (double)out->val / (out->val + (in ? in->val : 0)) : 0;
		u64 parts[2];

		/* BOLT does not read the PLT, and takes runs there for a sign of the wrong binary. */
		if (has_symbols && !binary__symbol_at(binary, range->start))
			continue;
		parts[1] = round(range->count * share);
		parts[0] = range->count - parts[1];
		for (int i = 0; i < 2; i++)
			if (parts[i])
				fprintf(fp, "%c %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", "Ff"[i],
					range -> start, range -> last, parts[i]);
	}
	hashmap__exit(&arrivals);
}

static void print_symbol(FILE *fp, const struct elf_symbol *symbol, u64 rank)
{
	bolt__print_name(fp, symbol->name);
	if (symbol->local)
		fprintf(fp, "/%" PRIu64, rank);
}

/* BOLT numbers the local symbols of one name from 1, by address. */
static void print_samples(FILE *fp, const struct counts *counts, const struct binary *binary,
			  size_t *nr)
{
	const struct span *end = counts->spans.v + counts->spans.nr;
	struct hashmap ranks = {};
	struct strtab names = {};

	fputs("no_lbr cycles:\n", fp);
	vec__for_each(&binary->symbols, symbol) {
		const char *name = symbol->local ? strtab__intern(&names, symbol->name) : "";
		struct hashmap_entry *rank = hashmap__get(&ranks, (unsigned long)name, 0);

		rank->val++;
		for (const struct span *span = counts__span_from(counts, symbol->address);
		     span < end && binary__symbol_at(binary, span->start) == symbol; span++) {
			fputs("1 ", fp);
			print_symbol(fp, symbol, rank->val);
			fprintf(fp, " %" PRIx64 " %" PRIu64 "\n", span->start - symbol->address,
				span->count);
			++*nr;
		}
	}
	hashmap__exit(&ranks);
	strtab__exit(&names);
}

bool bolt__has_rewritten(const struct binary *binary)
{
	return elf_file__has_section(binary->file, ".note.bolt_info");
}

static bool is_translated(const struct binary *binary)
{
	return elf_file__has_section(binary->file, BOLT_MAP_SECTION);
}

/* Pre-aggregated branches name addresses, and the table gives only offsets in functions. */
static bool is_pre_aggregated(const struct output_job *job)
{
	return job->counts->kind == COUNTS_TRACED && !is_translated(job->binary);
}

int bolt__choose(struct output_job *job, struct error *err)
{
	bool traced = is_pre_aggregated(job);

	if (bolt__has_rewritten(job->binary) && !is_translated(job->binary))
		return error__set(
			err, -ENODATA,
			"%s went through BOLT without --enable-bat, so its addresses cannot be traced back; add that option to llvm-bolt, or record the binary that BOLT was given",
			job->binary->path);
	job->name = "bolt";
	job->use = "Run llvm-bolt";
	job->description = bolt_form__describe(traced ? BOLT_PRE_AGGREGATED : BOLT_ADDRESSES);
	job->suffix = traced ? ".bolt" : ".fdata";
	return 0;
}

/* BOLT optimizes nothing unless it is asked to. Moving functions takes the link's relocations. */
static void add_flags(struct output_job *job, const char *path, bool pre_aggregated)
{
	struct texts *flags = job->flags;

	if (pre_aggregated)
		texts__add(flags, "--pa");
	texts__add(flags, "--%s=%s", pre_aggregated ? "perfdata" : "data", path);
	texts__add(flags, "--reorder-blocks=ext-tsp");
	texts__add(flags, "--split-functions");
	texts__add(flags, "--split-all-cold");
	if (is_translated(job->binary)) {
		texts__add(flags, "--enable-bat");
		texts__add(
			job->advice,
			"%s went through BOLT. The profile is translated for the binary that BOLT was given; run llvm-bolt on that.",
			job->binary->path);
	}
	/* BOLT drops the relocations, and renames the section of the code that it moved by them. */
	if (elf_file__has_section(job->binary->file, ".rela.text") ||
	    elf_file__has_section(job->binary->file, ".bolt.org.text")) {
		texts__add(flags, "--reorder-functions=cdsort");
		return;
	}
	texts__add(job->advice,
		   "For BOLT to order the functions too, link with -Wl,--emit-relocs.");
}

int bolt__write(struct output_job *job, const char *path, struct error *err)
{
	const struct binary *binary = job->binary;
	const struct counts *counts = job->counts;
	bool traced = is_pre_aggregated(job);
	size_t nr = counts->ranges.nr;
	struct output out;
	int ret;

	add_flags(job, path, traced);
	ret = file__check_output(path, FILE_PROFILE, err) ?: output__open(&out, path, err);
	if (ret)
		return ret;
	if (is_translated(binary))
		ret = bolt__translate(out.fp, binary, counts, &nr, err);
	else if (traced)
		print_branches(out.fp, counts, binary);
	else
		print_samples(out.fp, counts, binary, &nr);
	if (!ret && !nr)
		ret = error__set(
			err, -ENODATA,
			"no sample lies in a named function of %s; BOLT needs a binary that is not stripped",
			binary->path);
	if (!ret)
		return output__commit(&out, err);
	output__abort(&out);
	return ret;
}
