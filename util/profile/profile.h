/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PROFILE_PROFILE_H
#define AUTOFDO_UTIL_PROFILE_PROFILE_H

#include <stdbool.h>
#include <stdint.h>
#include "util/base/strtab.h"

/*
 * This holds a source-level profile in memory, whatever its file format. Each function is a tree of
 * the calls that were inlined into it, with counts by line.
 *
 * The calls that return a node find it, or add it empty. Nodes belong to the profile and never
 * move, and callers set their counts. A node's lists lie in the profile's arena, so only these
 * calls may add to them.
 */

/*
 * Readers refuse a file that is past these limits. Code that builds a profile must keep to the
 * depth.
 */
#define PROFILE_MAX_DEPTH 1000
#define PROFILE_MAX_NAME (1 << 20) /* bytes */
#define PROFILE_MAX_NAMES (1 << 24)
#define PROFILE_MAX_NAME_USE (1ULL << 32) /* bytes, with each name counted wherever it is used */
#define PROFILE_MAX_OFFSET 0xffff

/* Clang's -funique-internal-linkage-names adds this and a number to a static function's name. */
#define PROFILE_UNIQUE_SUFFIX ".__uniq."
/* LLVM's attribute for an inlined copy that the compiler is to inline at any cost. */
#define PROFILE_SHOULD_INLINE 2

struct profile_name {
	const char *text; /* the assembler name, or its hash; see hashes.h */
	/*
	 * The source file, or NULL. It keeps static functions of one name apart in
	 * gcov 3; the other formats add them up as they are written.
	 */
	const char *file;
	u32 id; /* position in profile->names */
	u32 length; /* This is the length of ->text and ->file together. */
	/* Only pprof says where a function starts. These are NULL and 0 otherwise. */
	const char *source;
	u32 first_line;

	/* private */
	struct profile_func *outermost;
};

struct profile_loc {
	u32 offset; /* lines after the function's first, modulo 2^16; or a probe's id */
	u32 discriminator; /* This is the value that the compiler looks up. gcov holds 16 bits. */
};

struct profile_target {
	const struct profile_name *name;
	u64 count;
};

/* A part of a line is cold if the line ran over this many times as often. */
#define PROFILE_COLD_RATIO 8

struct profile_line {
	struct profile_loc loc;
	u64 count;
	VEC(struct profile_target *) targets;
	bool is_mixed; /* Much of its code ran far less often than @count. No format stores this. */
};

/* The vec__ macros work on this list. */
struct profile_funcs {
	struct profile_func **v;
	size_t nr, cap;
};

/* A function, or one inlined copy of it. */
struct profile_func {
	const struct profile_name *name;
	struct profile_func *caller; /* what it is inlined into, or NULL */
	struct profile_loc loc; /* This is the call site in ->caller. */
	u32 id; /* from 1, in the order added */
	u32 depth; /* 0 where @caller is NULL */
	u32 attributes; /* LLVM's, carried through as read */
	u64 head; /* This is the entry count. No format stores it for an inlined copy. */
	u64 total; /* LLVM's weight, inlined copies included; gcov files imply the sum of counts */
	u64 timestamp; /* This is the time of the first sample, or 0. Only gcov 3 stores it. */
	/* With pseudo probes, this is the control-flow graph's checksum, or 0 if unknown. */
	u64 checksum;
	VEC(struct profile_line *) lines;
	struct profile_funcs inlined;

	/* private */
	struct profile_func *next;
	bool unordered; /* some line was added out of order */
};

/* A zero-initialized profile is empty. */
struct profile {
	struct profile_funcs funcs;
	VEC(struct profile_name *) names;
	/* The strings are the binary's functions, sampled or not: LLVM's profile symbol list. */
	struct strtab symbols;
	bool probes; /* offsets are pseudo-probe ids */
	bool flow_sensitive; /* discriminators are LLVM's flow-sensitive ones */
	bool partial; /* LLVM: code without samples is not known to be cold */
	bool preinlined; /* LLVM: @attributes hold inlining decisions */
	bool hides_unique_names; /* LLVM: some hashes are of names with PROFILE_UNIQUE_SUFFIX */
	bool had_vtables; /* LLVM: the file also counted the types of objects, which is not kept */

	/* private */
	struct profile_func *first, *last;
	struct strtab strings;
	struct arena name_arena, arena;
	/* Every name is indexed. The other items are indexed only in long lists. */
	struct hashmap name_index, func_index, line_index, target_index;
};

void profile__exit(struct profile *profile);

/* Both strings are copied. @file may be NULL. An empty @text, which crashes GCC, is replaced. */
const struct profile_name *profile__name(struct profile *profile, const char *text,
					 const char *file);
/* The same for a name of another profile. */
static inline const struct profile_name *profile__copy_name(struct profile *profile,
							    const struct profile_name *name)
{
	return profile__name(profile, name->text, name->file);
}

/* Say where the function @name of @profile starts, unless that is known. @source is copied. */
void profile__set_source(struct profile *profile, const struct profile_name *name,
			 const char *source, u32 first_line);

struct profile_func *profile__func(struct profile *profile, const struct profile_name *name);
struct profile_func *profile__inlined(struct profile *profile, struct profile_func *caller,
				      struct profile_loc loc, const struct profile_name *name);
struct profile_line *profile__line(struct profile *profile, struct profile_func *func,
				   struct profile_loc loc);
/* Add @count to @line's calls of @name. */
void profile__add_calls(struct profile *profile, struct profile_line *line,
			const struct profile_name *name, u64 count);

/*
 * These look up a node without adding it. A NULL @caller, with a zero @loc, finds an outermost
 * function.
 */
const struct profile_name *profile__find_name(const struct profile *profile, const char *text,
					      const char *file);
struct profile_func *profile__find_func(const struct profile *profile,
					const struct profile_func *caller, struct profile_loc loc,
					const struct profile_name *name);
/* Return the node under @caller with the name and place of @other, which is of another profile. */
struct profile_func *profile__find_counterpart(const struct profile *profile,
					       const struct profile_func *caller,
					       const struct profile_func *other);
struct profile_line *profile__find_line(const struct profile *profile,
					const struct profile_func *func, struct profile_loc loc);

/* Declares @func: each function and inlined copy in turn, callers first, in no other order. */
#define profile__for_each_func(profile, func) \
	for (struct profile_func *func = (profile)->first; func; func = func->next)

/* Counts stop at the largest value rather than wrap, which keeps sums associative. */
static inline u64 count__add(u64 a, u64 b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static inline u64 count__mul(u64 a, u64 b)
{
	u64 product;

	return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* Keep the earlier timestamp; 0 is none. */
static inline void profile_func__seen_at(struct profile_func *func, u64 timestamp)
{
	if (timestamp && (!func->timestamp || timestamp < func->timestamp))
		func->timestamp = timestamp;
}

static inline void profile__add_attributes(struct profile *profile, struct profile_func *func,
					   u32 attributes)
{
	func->attributes |= attributes;
	profile->preinlined |= !!(attributes & PROFILE_SHOULD_INLINE);
}

/* Return the sum of the counts of the line's targets. */
static inline u64 profile_line__calls(const struct profile_line *line)
{
	u64 calls = 0;

	vec__for_each(&line->targets, target)
		calls = count__add(calls, (*target)->count);
	return calls;
}

/* These sum the line counts of @func, without and with the calls that are inlined into it. */
u64 profile_func__own(const struct profile_func *func);
u64 profile_func__sum(const struct profile_func *func);
/* Set every total to profile_func__sum(). */
void profile__sum_totals(struct profile *profile);

/* Return the bits that are set in any discriminator. */
u32 profile__discriminator_bits(const struct profile *profile);
/* Return whether any name has a source file. */
bool profile__has_files(const struct profile *profile);

int profile_name__compare(const struct profile_name *a, const struct profile_name *b);
/* Order functions by name, lines and inlined copies by place, and targets hottest first. */
void profile__sort(struct profile *profile);

/* Sort, and keep only the @nr hottest targets of each line. */
void profile__cut_targets(struct profile *profile, size_t nr);
/* Fill the empty @funcs with the outermost functions, the largest total first. */
void profile__hottest_first(const struct profile *profile, struct profile_funcs *funcs);

#endif
