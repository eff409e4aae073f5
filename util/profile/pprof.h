/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PROFILE_PPROF_H
#define AUTOFDO_UTIL_PROFILE_PPROF_H

#include "util/profile/profile.h"

/*
 * This holds a CPU profile in pprof's format, which Go reads and writes: call stacks, each with a
 * value in every column. To add up files with weights:
 *
 *	struct pprof sum = {};
 *
 *	ret = pprof__add(&sum, &new, "new.pprof", 1, err) ?:
 *		pprof__add(&sum, &old, "old.pprof", 0.5, err) ?: pprof__write(&sum, path, err);
 *	pprof__exit(&sum);
 *
 * Items refer to each other by id, which is the position in their list plus 1; 0 is none. Strings
 * are positions in ->strings. The calls that return an id find an equal item, or add one.
 */

/* Go's compiler takes the weights of calls from the first column that has one of these names. */
#define PPROF_SAMPLES "samples"
#define PPROF_CPU "cpu"
/* Our own files also have this column. Its stacks consist of inlined calls only. */
#define PPROF_INSTRUCTIONS "instructions"
/* Readers refuse a file with more. */
#define PPROF_MAX_COLUMNS 16

struct pprof_column {
	u64 name, unit;
	VEC(u64) values; /* by the position of the sample; at most INT64_MAX */
};

/* The next four consist of u64 alone, so that they can be compared word by word. */
struct pprof_mapping {
	u64 start, limit, offset, file, build_id;
	u64 has_functions, has_files, has_lines, has_inlined;
};

struct pprof_function {
	u64 name, system_name, file, start_line;
};

struct pprof_line {
	u64 function, line;
};

struct pprof_label {
	u64 key, text, number, unit;
};

/* One place in the code. Its lines are a range of ->lines, the innermost inlined call first. */
struct pprof_location {
	u64 mapping, address;
	size_t first, nr;
};

/* Ranges of ->stacks, with the innermost location first, and of ->labels. */
struct pprof_sample {
	size_t first, nr, first_label, nr_labels;
};

/* A zero-initialized struct pprof is empty. */
struct pprof {
	struct strtab strings;
	VEC(struct pprof_column) columns;
	u64 default_column; /* the name of the one that the viewer shows, or 0 for the last */
	u64 period, start_time, duration; /* nanoseconds, or 0 if unknown */
	VEC(struct pprof_mapping) mappings;
	VEC(struct pprof_function) functions;
	VEC(struct pprof_location) locations;
	VEC(struct pprof_sample) samples;
	VEC(struct pprof_line) lines;
	VEC(u64) stacks;
	VEC(struct pprof_label) labels;

	/* private: the contents of each item as a string, in the order of its list */
	struct strtab mapping_keys, function_keys, location_keys, sample_keys;
};

void pprof__exit(struct pprof *pprof);

u64 pprof__string(struct pprof *pprof, const char *text);
static inline const char *pprof__text(const struct pprof *pprof, u64 string)
{
	return string ? pprof->strings.strings.v[string] : "";
}

/* Add all columns before the first sample. */
void pprof__add_column(struct pprof *pprof, const char *name, const char *unit);
const struct pprof_column *pprof__find_column(const struct pprof *pprof, const char *name);
/* Return the column that Go's compiler reads, or NULL. */
const struct pprof_column *pprof__calls(const struct pprof *pprof);

u64 pprof__mapping(struct pprof *pprof, struct pprof_mapping mapping);
u64 pprof__function(struct pprof *pprof, struct pprof_function function);
u64 pprof__location(struct pprof *pprof, u64 mapping, u64 address, const struct pprof_line *lines,
		    size_t nr);
/* Add @values, one for each column, to the sample with these @nr locations and these labels. */
void pprof__add_sample(struct pprof *pprof, const u64 *stack, size_t nr,
		       const struct pprof_label *labels, size_t nr_labels, const u64 *values);

/*
 * Return the sum of the column that Go's compiler reads. Ours counts calls and Go's own counts
 * timer ticks, so divide by this to give a file a certain share of a sum.
 */
double pprof__weight(const struct pprof *pprof);
/*
 * Add @src, which @path names in errors, to @sum, with its values times @weight, rounded. A sample
 * that becomes 0 is left out. As in `go tool pprof`, only the columns that both have remain.
 * -EINVAL leaves @sum as it was.
 */
int pprof__add(struct pprof *sum, const struct pprof *src, const char *path, double weight,
	       struct error *err);

/* Fill the empty @profile with the counts by line and the calls, for showing and comparing. */
void pprof__to_profile(const struct pprof *pprof, struct profile *profile);

/* Return whether @data, which may be gzipped, is meant as a pprof file. It may still be damaged. */
bool pprof__matches(const void *data, size_t size);
/* Read into the empty @pprof, which a failure leaves empty. "-" is standard input. */
int pprof__read(struct pprof *pprof, const char *path, struct error *err);
/* Read from memory; @path names it in errors. */
int pprof__parse(struct pprof *pprof, const char *path, const void *data, size_t size,
		 struct error *err);
/* Append the file, before compression, to @out. */
struct bytes;
void pprof__encode(const struct pprof *pprof, struct bytes *out);
/* Write the gzipped file whole or not at all. Calls file__check_output(). */
int pprof__write(const struct pprof *pprof, const char *path, struct error *err);

#endif
